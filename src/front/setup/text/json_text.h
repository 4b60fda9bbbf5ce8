#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Edits of JSON that may have comments and trailing commas, which leave every other byte as it is.
// Values are given as JSON, and places as JSON pointers.
namespace ocrmem::setup::json_text {

// The same text with spaces for its comments and trailing commas.
std::string plain(std::string_view text);

std::string_view value_at(std::string_view text, const std::string& pointer);
void replace(std::string& text, const std::string& pointer, std::string_view value);
// At the end of an object if it has a key, or else of an array.
void append(std::string& text, const std::string& pointer, const std::optional<std::string>& key,
            std::string_view value);
// Undoes an append exactly, unless that was to something empty.
void erase(std::string& text, const std::string& pointer);

}  // namespace ocrmem::setup::json_text
