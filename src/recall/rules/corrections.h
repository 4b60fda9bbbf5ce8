#pragma once

#include <span>

#include "recall/rules/verdicts.h"

namespace ocrmem {

// Ties each short statement among the best `depth` boxes to the last short step that takes it back.
void mark_corrections(std::span<const Candidate> boxes, std::size_t depth, Verdicts& verdicts);

}  // namespace ocrmem
