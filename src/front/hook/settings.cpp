#include "front/hook/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <wordexp.h>

#include <format>
#include <fstream>

#include "front/hook/project.h"
#include "ocrmem/store.h"
#include "wire/checked_json.h"

namespace ocrmem::hook {
namespace {

using Settings = nlohmann::ordered_json;
using Path = std::filesystem::path;

constexpr std::array kEvents = {
    "UserPromptSubmit", "PostToolUse",  "PostToolUseFailure", "Stop",
    "SubagentStop",     "SessionStart", "PreToolUse",         "SubagentStart"};

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || absl::StrContains("/._-", byte);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

// The words of an entry's command if it runs `ocrmem hook`, and otherwise none. Nothing is run.
std::vector<std::string> our_command(const Settings& entry) {
  if (!entry.contains("command") || !entry["command"].is_string()) return {};
  const std::string command = entry["command"];
  wordexp_t split{};
  if (!absl::StrContains(command, "ocrmem") || wordexp(command.c_str(), &split, WRDE_NOCMD) != 0)
    return {};
  std::vector<std::string> words(split.we_wordv, split.we_wordv + split.we_wordc);
  wordfree(&split);
  if (words.size() < 2 || Path(words[0]).filename() != "ocrmem" || words[1] != "hook")
    words.clear();
  return words;
}

std::string value_of_flag(const std::vector<std::string>& words, const std::string& flag) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == flag && i + 1 < words.size()) return words[i + 1];
    if (words[i].starts_with(flag + '=')) return words[i].substr(flag.size() + 1);
  }
  return {};
}

// Of one event's list.
std::vector<Settings*> our_entries(Settings& groups) {
  std::vector<Settings*> found;
  for (Settings& group : groups) {
    if (!group.contains("hooks")) continue;
    for (Settings& entry : group["hooks"]) {
      if (!our_command(entry).empty()) found.push_back(&entry);
    }
  }
  return found;
}

Settings* first_entry(SettingsFile& settings) {
  if (!settings.json().contains("hooks")) return nullptr;
  for (Settings& groups : settings.json()["hooks"]) {
    if (const std::vector<Settings*> found = our_entries(groups); !found.empty()) return found[0];
  }
  return nullptr;
}

Settings& part_of(const SettingsFile& file, Settings& parent, const std::string& key,
                  const Settings& empty) {
  Settings& part = parent[key];
  if (part.is_null()) part = empty;
  if (part.type() != empty.type()) {
    throw std::invalid_argument(
        std::format(R"({}: "{}" must be an {})", file.path().string(), key, empty.type_name()));
  }
  return part;
}

// Where the session was started, if its first records say.
Path launch_folder_of(const Path& transcript) {
  std::ifstream file(transcript);
  std::string line;
  for (int count = 0; count < 200 && std::getline(file, line); ++count) {
    const auto record = nlohmann::json::parse(line, nullptr, false);
    if (record.contains("cwd") && record["cwd"].is_string())
      return record["cwd"].get<std::string>();
  }
  return {};
}

}  // namespace

SettingsFile::SettingsFile(Path path) : path_(std::move(path)), json_(Settings::object()) {
  std::ifstream file(path_, std::ios::binary);
  if (!file && std::filesystem::exists(path_))
    throw std::system_error(errno, std::generic_category(), path_.string());
  text_.assign(std::istreambuf_iterator<char>(file), {});
  try {
    if (!absl::StripAsciiWhitespace(text_).empty()) json_ = Settings::parse(checked_json(text_));
    if (!json_.is_object()) throw std::invalid_argument("it is not a JSON object");
  } catch (const std::exception& error) {
    throw std::invalid_argument(std::format("{}: {}", path_.string(), error.what()));
  }
  original_ = json_;
}

void SettingsFile::save() const {
  namespace fs = std::filesystem;
  if (json_.empty() && !fs::is_symlink(path_)) {
    fs::remove(path_);
    return;
  }
  const std::string_view second_line = std::string_view(text_).substr(text_.find('\n') + 1);
  const std::string_view indent = second_line.substr(0, second_line.find_first_not_of(" \t"));
  std::string text =
      indent.empty() ? json_.dump(2) : json_.dump(static_cast<int>(indent.size()), indent[0]);
  text += '\n';
  if (absl::StrContains(text_, "\r\n")) absl::StrReplaceAll({{"\n", "\r\n"}}, &text);

  // In one step, and through a link if it is one.
  const Path target = fs::weakly_canonical(path_);
  const Path partial = target.native() + ".partial";
  fs::create_directories(target.parent_path());
  std::ofstream file(partial, std::ios::binary);
  if (file && fs::exists(target)) fs::permissions(partial, fs::status(target).permissions());
  if (!(file << text << std::flush))
    throw std::system_error(errno, std::generic_category(), path_.string());
  fs::rename(partial, target);
}

std::optional<Memory> memory_of(SettingsFile& settings, const Path& project) {
  const Settings* entry = first_entry(settings);
  if (entry == nullptr) return std::nullopt;
  const std::string bank = value_of_flag(our_command(*entry), "--bank");
  const std::string scope = value_of_flag(our_command(*entry), "--scope");
  return Memory{bank.empty()   ? default_bank(false)
                : is_url(bank) ? Path(bank)
                               : project / bank,
                scope.empty() ? project_of(project).string() : scope};
}

Memory find_memory(const Path& folder) {
  const Path start = std::filesystem::weakly_canonical(std::filesystem::absolute(folder));
  for (Path project = start; project.has_relative_path(); project = project.parent_path()) {
    for (const char* name : {".claude/settings.local.json", ".claude/settings.json"}) {
      std::ifstream file(project / name);
      if (!absl::StrContains(std::string(std::istreambuf_iterator<char>(file), {}), "ocrmem"))
        continue;
      SettingsFile settings(project / name);
      // The settings in the home folder are the user's, for every project.
      if (auto memory = memory_of(settings, project == home_folder() ? start : project))
        return *memory;
    }
  }
  return {default_bank(false), project_of(start)};
}

void add_hooks(SettingsFile& settings, const std::string& command,
               const std::vector<std::string>& flags) {
  std::string line = shell_word(command) + " hook";
  for (const std::string& flag : flags) line += ' ' + shell_word(flag);
  if (const Settings* earlier = first_entry(settings); earlier != nullptr && flags.empty())
    line = (*earlier)["command"];
  Settings& hooks = part_of(settings, settings.json(), "hooks", Settings::object());
  for (const char* event : kEvents) {
    Settings& groups = part_of(settings, hooks, event, Settings::array());
    const std::vector<Settings*> entries = our_entries(groups);
    if (entries.empty()) {
      groups.push_back(Settings::object());
      // Only a sub-agent's brief is needed before its call.
      if (std::string_view(event) == "PreToolUse") groups.back()["matcher"] = "Agent|Task";
      groups.back()["hooks"] = Settings::array({{{"type", "command"}, {"command", line}}});
    }
    if (flags.empty()) continue;
    for (Settings* entry : entries) (*entry)["command"] = line;
  }
}

void remove_hooks(SettingsFile& settings) {
  if (first_entry(settings) == nullptr) return;
  Settings& hooks = part_of(settings, settings.json(), "hooks", Settings::object());
  std::vector<std::string> emptied;
  for (const auto& [event, groups] : hooks.items()) {
    if (!groups.is_array() || our_entries(groups).empty()) continue;
    Settings kept = Settings::array();
    for (Settings& group : groups) {
      const bool had_ours =
          group.contains("hooks") && group["hooks"].is_array() &&
          std::erase_if(group["hooks"].get_ref<Settings::array_t&>(),
                        [](const Settings& entry) { return !our_command(entry).empty(); }) > 0;
      if (!had_ours || !group["hooks"].empty()) kept.push_back(group);
    }
    if (kept.empty()) emptied.push_back(event);
    groups = kept;
  }
  for (const std::string& event : emptied) hooks.erase(event);
  if (hooks.empty()) settings.json().erase("hooks");
}

void add_server(SettingsFile& servers, const std::string& command) {
  Settings& all = part_of(servers, servers.json(), "mcpServers", Settings::object());
  if (!all.contains("ocrmem"))
    all["ocrmem"] = {{"command", command}, {"args", {"mcp", "--project"}}};
}

void remove_server(SettingsFile& servers) {
  Settings& json = servers.json();
  if (!json.contains("mcpServers") || !json["mcpServers"].contains("ocrmem")) return;
  json["mcpServers"].erase("ocrmem");
  if (json["mcpServers"].empty()) json.erase("mcpServers");
}

// Claude Code names a folder after where it was started, with a dash for each sign. So a-b and a/b
// share one, and only the transcripts can say whose they are.
std::vector<Path> past_sessions(const Path& project) {
  namespace fs = std::filesystem;
  const char* configured = std::getenv("CLAUDE_CONFIG_DIR");
  const Path all =
      (configured != nullptr && *configured != '\0' ? configured : home_folder() / ".claude") /
      "projects";
  std::string own = project.string();
  std::ranges::replace_if(own, std::not_fn(absl::ascii_isalnum), '-');
  std::vector<Path> found;
  std::error_code absent;
  for (const Path& folder : fs::directory_iterator(all, absent)) {
    for (const Path& file : fs::directory_iterator(folder, absent)) {
      if (file.extension() != ".jsonl") continue;
      const Path launched = launch_folder_of(file);
      if (launched.empty() ? folder.filename() != own : project_of(launched) != project_of(project))
        continue;
      found.push_back(file);
      for (const Path& agent : fs::directory_iterator(folder / file.stem() / "subagents", absent)) {
        if (agent.extension() == ".jsonl") found.push_back(agent);
      }
    }
  }
  std::ranges::sort(found, {},
                    [](const Path& file) { return std::pair(fs::last_write_time(file), file); });
  return found;
}

}  // namespace ocrmem::hook
