#pragma once

#include <filesystem>
#include <string>

#include "base/json.h"

namespace ocrmem {

struct AgentEvent {
  std::string agent{};  // These three are as HookEvent explains.
  std::string name{};
  std::filesystem::path log{};
  Json fields{};  // As Claude Code would have sent them.
};

AgentEvent read_agent_event(std::string_view json);

}  // namespace ocrmem
