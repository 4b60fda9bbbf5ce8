#include "logs/sources.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "logs/compressed.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

fs::path without_extensions(const fs::path& file) {
  return fs::absolute(uncompressed_name(file)).lexically_normal().replace_extension();
}

// Shortest first: b/c, a/b/c and so on.
std::vector<std::string> names_of(const fs::path& bare) {
  std::vector<std::string> names;
  fs::path name = bare.filename();
  for (fs::path rest = bare.parent_path(); names.empty() || rest.has_relative_path();
       rest = rest.parent_path()) {
    name = rest.filename() / name;
    names.push_back(one_line(name.string(), names.empty() ? 200 : 900));
  }
  return names;
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(*entry);
    }
  }
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::tuple(file.parent_path(), uncompressed_name(file).stem(), file.filename());
  });
  return files;
}

bool is_named_like_a_log(const fs::path& file) {
  static const std::set<std::string> kExtensions = {".json", ".jsonl", ".ndjson",
                                                    ".traj", ".log",   ".txt"};
  return file.filename() == "opencode.db" ||
         kExtensions.contains(absl::AsciiStrToLower(uncompressed_name(file).extension().string()));
}

void SourceNames::expect(const fs::path& file) {
  const fs::path bare = without_extensions(file);
  for (const std::string& name : names_of(bare)) {
    if (fs::path& owner = owners_.try_emplace(name, bare).first->second; owner != bare)
      owner.clear();
  }
}

LogSource SourceNames::source_of(const fs::path& file) {
  if (!fs::is_regular_file(file)) return {};
  expect(file);
  const std::vector<std::string> names = names_of(without_extensions(file));
  const auto own = std::find_if(names.begin(), names.end() - 1,
                                [&](const std::string& name) { return !owners_[name].empty(); });
  return {file, *own, names};
}

}  // namespace ocrmem
