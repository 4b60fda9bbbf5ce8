#include "front/cli/private_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "ocrmem/error.h"

namespace ocrmem::cli {

void make_private_folder(const std::filesystem::path& folder) {
  if (std::filesystem::create_directories(folder))
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
}

void write_private_file(const std::filesystem::path& path, std::string_view bytes) {
  const int made = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (made >= 0) close(made);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw Error(ErrorCode::kIo, path.string() + ": cannot be written");
}

}  // namespace ocrmem::cli
