#pragma once

#include <optional>

#include "front/setup/record.h"

namespace ocrmem::setup {

struct AgentState {
  std::string name;
  std::vector<Path> places{};  // Where it is set up. The empty path stands for all projects.
  std::optional<Time> last_heard{};
};

struct Finding {
  std::string what;
  std::string remedy;
};

struct Diagnosis {
  Memory memory;                     // This project's.
  std::vector<AgentState> agents{};  // Those that are installed or set up.
  std::vector<Finding> faults{};
  std::vector<Finding> notes{};
};

// Of all that is set up, and of what this folder's project has. It changes nothing.
Diagnosis diagnose(const Path& folder);

// The scopes of the folders that are gone, which may have been renamed.
std::vector<std::string> orphans_in(const Store& store);

}  // namespace ocrmem::setup
