#include "front/hook/project.h"

namespace ocrmem::hook {
namespace {

namespace fs = std::filesystem;

}  // namespace

fs::path launch_folder(const fs::path& otherwise) {
  const char* given = std::getenv("CLAUDE_PROJECT_DIR");
  return given != nullptr && *given != '\0' ? given : otherwise;
}

fs::path home_folder() {
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw std::invalid_argument("HOME is not set: give --bank");
  return home;
}

fs::path default_bank(bool prepare) {
  const fs::path folder = home_folder() / ".local/share/ocrmem";
  if (prepare && fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return folder / "claude-code.db";
}

}  // namespace ocrmem::hook
