#include "logs/formats/shared/folders.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <fstream>
#include <vector>

#include "base/json.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

// The folder above the log that holds one of this name.
fs::path holder_of(const fs::path& log, std::string_view name) {
  for (fs::path folder = log.empty() ? log : fs::absolute(log); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.filename() == name) return folder.parent_path();
  }
  return {};
}

std::string dashed(std::string name) {
  std::ranges::replace_if(name, std::not_fn(absl::ascii_isalnum), '-');
  return absl::StrJoin(absl::StrSplit(name, '-', absl::SkipEmpty()), "-");
}

void find_dashed(const fs::path& folder, std::string_view rest, std::vector<std::string>& found) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = dashed(entry.path().filename());
    if (name.empty() || !rest.starts_with(name) || !entry.is_directory(unreadable)) continue;
    if (rest == name) {
      found.push_back(entry.path());
    } else if (rest[name.size()] == '-') {
      find_dashed(entry, rest.substr(name.size() + 1), found);
    }
  }
}

}  // namespace

std::string folder_of_gemini_log(const fs::path& log) {
  const fs::path own = holder_of(log, "chats");
  std::string folder;
  if (own.empty() || std::getline(std::ifstream(own / ".project_root"), folder)) return folder;
  const Json known = Json::parse(std::ifstream(own / "../../projects.json"), nullptr, false);
  for (const auto& [path, name] : member(known, "projects").items()) {
    if (name == own.filename().string()) return path;
  }
  return {};
}

// Its folder's name has a dash for each sign, so a-b and a/b cannot be told apart if both exist.
std::string folder_of_cursor_log(const fs::path& log) {
  const fs::path own = holder_of(log, "agent-transcripts");
  std::vector<std::string> found;
  if (!own.empty()) find_dashed("/", dashed(own.filename()), found);
  return found.size() == 1 ? found.front() : "";
}

}  // namespace ocrmem
