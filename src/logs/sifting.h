#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "logs/spool.h"
#include "ocrmem/logs.h"

namespace ocrmem {

// What a sifting leaves to be written besides the new steps.
struct Sifted {
  Upkeep upkeep;
  // By scope, the ids of stored steps in which the log has a secret.
  std::map<std::string, std::vector<std::string>> to_mask;
};

// Settles each run's scope and episode, and judges each step. It changes nothing in the bank, and
// throws on a conflict. A run that is to be left out is given no scope.
Sifted sift(Spool& spool, std::span<Run> runs, Storage& bank, const ImportOptions& options,
            ImportReport& report);

}  // namespace ocrmem
