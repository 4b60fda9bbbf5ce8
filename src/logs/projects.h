#pragma once

#include <functional>
#include <span>

#include "logs/entry.h"
#include "ocrmem/logs.h"

namespace ocrmem {

// Each is given a run's place.
struct BankKnowledge {
  std::function<bool(std::size_t)> is_in_usual_scope;
  // The scope that the project was moved to, or else the project.
  std::function<std::string(std::size_t, const std::string& project)> project_now;
};

// Gives each run the scope that ImportOptions describes, or an empty one if it is to be left out.
// A run stays in the usual scope if it was imported there before.
void part_projects(std::span<Run> runs, const ImportOptions& options, const BankKnowledge& bank,
                   ImportReport& report);

}  // namespace ocrmem
