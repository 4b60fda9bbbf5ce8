#pragma once

#include <vector>

#include "agent/guide/event_dialects.h"
#include "store/storage.h"

// The events of Claude Code's hooks, read as an import reads its transcripts.
namespace ocrmem {

inline bool starts_sub_agent(std::string_view tool) { return tool == "Agent" || tool == "Task"; }

std::vector<Step> steps_of_event(const Json& event, Time now);

// Unless an import has stored them, or the session was forgotten.
void store_event_steps(Storage& bank, const std::string& scope, const std::string& episode,
                       const AgentEvent& told, std::vector<Step> steps);

}  // namespace ocrmem
