#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

// Our entries in a project's Claude Code settings.
namespace ocrmem::hook {

// A JSON file of the user's. Saving it keeps its other entries, their order and its indentation.
class SettingsFile {
 public:
  // A file that is missing or empty counts as an empty object. Any other that is no object throws.
  explicit SettingsFile(std::filesystem::path path);

  nlohmann::ordered_json& json() { return json_; }
  const std::filesystem::path& path() const { return path_; }
  bool is_changed() const { return json_ != original_; }
  // Removes the file if nothing is left in it.
  void save() const;

 private:
  std::filesystem::path path_;
  std::string text_;
  nlohmann::ordered_json json_;
  nlohmann::ordered_json original_;
};

// Where a hook keeps what it stores.
struct Memory {
  std::filesystem::path bank;
  std::string scope;
};

// Of the hook in these settings, when it runs in `project`.
std::optional<Memory> memory_of(SettingsFile& settings, const std::filesystem::path& project);
// Of the nearest project around `folder` whose settings have the hook, or else what a hook there
// would have.
Memory find_memory(const std::filesystem::path& folder);

// `command` is the program and `flags` any that name a bank or scope. Without flags, an entry of
// ours that is there already stays as it is.
void add_hooks(SettingsFile& settings, const std::string& command,
               const std::vector<std::string>& flags);
void remove_hooks(SettingsFile& settings);
void add_server(SettingsFile& servers, const std::string& command);
void remove_server(SettingsFile& servers);

// The transcripts of the project's sessions and of their sub-agents, oldest first.
std::vector<std::filesystem::path> past_sessions(const std::filesystem::path& project);

}  // namespace ocrmem::hook
