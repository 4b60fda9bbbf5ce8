#pragma once

#include <filesystem>
#include <string>

// Where a session was started, for the agents whose logs do not say. Empty if that is not known.
namespace ocrmem {

std::string folder_of_gemini_log(const std::filesystem::path& log);
std::string folder_of_cursor_log(const std::filesystem::path& log);

}  // namespace ocrmem
