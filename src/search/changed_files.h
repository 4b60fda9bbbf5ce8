#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ocrmem {

// By its name alone.
bool may_change_files(std::string_view tool);

// The files that a call writes, moves or deletes, as it names them.
std::vector<std::string> changed_files(std::string_view tool, std::string_view arguments);

}  // namespace ocrmem
