#include "front/setup/places.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "base/platform.h"

namespace ocrmem::setup {

namespace fs = std::filesystem;

Path folder_named_by(const char* variable, const Path& otherwise) {
  const char* given = std::getenv(variable);
  return given != nullptr && *given != '\0' ? given : otherwise;
}

Path home_folder() {
  Path home = folder_named_by("HOME", {});
  if (home.empty()) throw std::invalid_argument("HOME is not set: give --bank");
  return home;
}

// An agent that does not know a placeholder leaves it as it is.
Path launch_folder(const Path& otherwise) {
  const Path given = folder_named_by("OCRMEM_PROJECT_DIR", {});
  return given.is_absolute() ? given : folder_named_by("CLAUDE_PROJECT_DIR", otherwise);
}

Path data_folder(bool prepare) {
  Path folder = home_folder() / ".local/share/ocrmem";
  if (prepare && fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

Path default_bank(bool prepare) { return data_folder(prepare) / "claude-code.db"; }

Path find_program(const std::string& name) {
  const auto can_run = [](const Path& file) {
    std::error_code absent;
    return fs::is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return can_run(name) ? name : "";
  const std::string path = folder_named_by("PATH", {});
  for (const std::string_view folder : absl::StrSplit(path, ':')) {
    if (folder.starts_with('/') && can_run(Path(folder) / name)) return Path(folder) / name;
  }
  return {};
}

Path own_program() {
  const Path own = program_file();
  const Path found = find_program("ocrmem");
  return !found.empty() && fs::equivalent(found, own) ? found : own;
}

std::string shown(const Path& path) {
  const Path inside = path.lexically_relative(home_folder());
  return inside.empty() || *inside.begin() == ".." ? path : ("~" / inside).lexically_normal();
}

}  // namespace ocrmem::setup
