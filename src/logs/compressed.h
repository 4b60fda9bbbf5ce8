#pragma once

#include <filesystem>
#include <istream>
#include <memory>

namespace ocrmem {

// The path without a last .gz or .zst.
std::filesystem::path uncompressed_name(const std::filesystem::path& path);

// Unpacks a file with such a name as it is read. Throws an Error at once if it is damaged, or
// unpacks to far more than any log does.
std::unique_ptr<std::istream> open_uncompressed(const std::filesystem::path& path);

}  // namespace ocrmem
