#include "front/setup/git_files.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <reproc++/run.hpp>

#include "front/setup/settings_file.h"

namespace ocrmem::setup {
namespace {

// Empty for a file that is not in the repository.
std::string name_in(const Path& project, const Path& file) {
  const Path inside = file.lexically_relative(project);
  return project.empty() || inside.empty() || *inside.begin() == ".." ||
                 !std::filesystem::exists(project / ".git")
             ? ""
             : inside;
}

}  // namespace

bool is_tracked(const Path& project, const Path& file) {
  const std::string name = name_in(project, file);
  reproc::options quiet;
  quiet.redirect.discard = true;
  return !name.empty() && reproc::run(std::vector<std::string>{"git", "-C", project, "-c",
                                                               "core.fsmonitor=", "ls-files",
                                                               "--error-unmatch", name},
                                      quiet)
                                  .first == 0;
}

void set_ignored(const Path& project, const Path& file, bool is_ignored) {
  const std::string name = name_in(project, file);
  if (name.empty() || !std::filesystem::is_directory(project / ".git")) return;
  const Path list = project / ".git/info/exclude";
  const std::string text = read_text(list);
  const std::string lines = "\n# ocrmem\n/" + name + '\n';
  if (absl::StrContains(text, lines) != is_ignored)
    write_text(list, is_ignored ? text + lines : absl::StrReplaceAll(text, {{lines, ""}}));
}

}  // namespace ocrmem::setup
