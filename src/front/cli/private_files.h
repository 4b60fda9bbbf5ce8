#pragma once

#include <filesystem>
#include <string_view>

// Files that show a bank's text. Those that these make, only their owner may read.
namespace ocrmem::cli {

void make_private_folder(const std::filesystem::path& folder);
void write_private_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace ocrmem::cli
