#pragma once

#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "front/setup/places.h"

namespace ocrmem::setup {

using Json = nlohmann::ordered_json;

// An object in a settings file.
struct Slot {
  Path file{};
  std::vector<std::string> keys{};
};

struct HookPoint {
  std::string event;
  std::string matcher{};
};

// A coding agent's files, for one project or for all.
struct Agent {
  std::string name;     // As a log's format is called.
  std::string program;  // Empty if another program has that name too.
  Path home;
  // We write to the first of each, unless a later one has our entry already.
  std::vector<Slot> hooks;
  std::vector<Slot> servers;
  std::vector<HookPoint> events;
  Json server;  // What our entry has besides the command. With a "command", that is one list.
  Path logs;    // A file, or a folder.
  std::string log_folder{};  // If given, only the files under a folder of this name are logs.
  std::string log_name{};    // Likewise for their own name.

  bool is_installed() const;
  // Its hook is told all that happens, so its logs are read only once.
  bool is_heard_live() const { return name == "claude-code"; }
  // Oldest first.
  std::vector<Path> log_files() const;
};

// An empty project stands for all.
std::vector<Agent> all_agents(const Path& project);

}  // namespace ocrmem::setup
