#include <absl/strings/strip.h>

#include <fstream>
#include <string>

#include "base/environment.h"
#include "ocrmem/logs.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

// Without a last slash. A folder of another machine or user stays as it is written.
fs::path resolved(const fs::path& folder) {
  std::error_code unreadable;
  const fs::path inside = fs::absolute(folder / "-");
  const fs::path canonical = fs::weakly_canonical(inside, unreadable);
  return (unreadable ? inside.lexically_normal() : canonical).parent_path();
}

}  // namespace

// Running git would take longer than the rest of a hook.
fs::path working_tree_of(const fs::path& folder) {
  fs::path start = resolved(folder);
  const fs::path home = resolved(variable("HOME", "/"));
  std::error_code absent;
  for (fs::path tree = start; tree.has_relative_path() && tree != home; tree = tree.parent_path()) {
    if (fs::exists(tree / ".git", absent)) return tree;
  }
  return start;
}

fs::path project_of(const fs::path& folder) {
  fs::path tree = working_tree_of(folder);
  std::error_code absent;
  if (!fs::is_regular_file(tree / ".git", absent)) return tree;
  // A linked worktree names its own folder in the repository, which names the shared one.
  const fs::path own = tree / absl::StripPrefix(first_line(tree / ".git"), "gitdir: ");
  if (!fs::exists(own / "commondir", absent)) return tree;
  const fs::path shared = resolved(own / first_line(own / "commondir"));
  return shared.filename() == ".git" ? shared.parent_path() : shared;
}

}  // namespace ocrmem
