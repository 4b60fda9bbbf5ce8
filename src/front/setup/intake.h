#pragma once

#include <functional>
#include <stop_token>

#include "front/setup/record.h"
#include "ocrmem/logs.h"

namespace ocrmem::setup {

// Imports what is new in an agent's logs, each session into its own project, for those projects
// that the record gives this agent and this bank.
ImportReport take_in_logs(Store& store, const std::string& bank, const Record& record,
                          const Agent& agent, IntakeOptions options);

// Whether any agent that is set up has its history taken from its logs.
bool has_logs_to_follow(const Record& record);
// Takes in all of theirs, after any other process that is doing so.
void follow_logs(Store& store, const std::string& bank, const IntakeOptions& options);

}  // namespace ocrmem::setup
