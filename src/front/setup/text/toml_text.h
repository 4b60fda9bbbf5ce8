#pragma once

#include <string>
#include <string_view>

// Edits of TOML that leave every other line as it is. A text that is wrong throws.
namespace ocrmem::setup::toml_text {

std::string to_json(std::string_view text);

// Of the table `name` inside the table `group`. Values are given as JSON, and may be strings or
// lists of them.
void set_value(std::string& text, const std::string& group, const std::string& name,
               const std::string& key, std::string_view value);
void erase_table(std::string& text, const std::string& group, const std::string& name);

}  // namespace ocrmem::setup::toml_text
