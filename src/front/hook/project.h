#pragma once

#include <filesystem>

#include "ocrmem/logs.h"

namespace ocrmem::hook {

// The folder that Claude Code was started in, if it is running us, or else `otherwise`.
std::filesystem::path launch_folder(const std::filesystem::path& otherwise);

std::filesystem::path home_folder();

// The hook's bank unless it is given another. With `prepare`, its folder is made, for the user
// alone.
std::filesystem::path default_bank(bool prepare);

}  // namespace ocrmem::hook
