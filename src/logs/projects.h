#pragma once

#include <functional>
#include <span>

#include "logs/entry.h"
#include "ocrmem/logs.h"

namespace ocrmem {

// Gives each run the scope that ImportOptions describes, or an empty one if it is to be left out.
// A run stays in the usual scope if `is_known` says that it was imported there before.
void part_projects(std::span<Run> runs, const ImportOptions& options,
                   const std::function<bool(std::size_t)>& is_known, ImportReport& report);

}  // namespace ocrmem
