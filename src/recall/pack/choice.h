#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "recall/rules/verdicts.h"

namespace ocrmem {

inline constexpr int kDefaultTopK = 5;

bool fills_budget(const RecallOptions& options);

// The greater comes first. Of equal scores, that is the one which still holds, and then the newer.
inline auto precedence_of(const Hit& hit) {
  return std::tuple(hit.score, hit.superseded_by.empty(), hit.time, hit.sequence, ~hit.begin);
}

// The boxes that score anything.
std::vector<std::size_t> best_first(std::span<const RankedBox> boxes);

// The boxes that the scores keep and their calls' results, in the order of their claim on the
// budget. A loop acts on what a record says now, so there an outdated one only takes a place of the
// top K that no other wants.
std::vector<std::size_t> choose(std::span<const RankedBox> boxes, const RecallOptions& options,
                                bool in_loop);

}  // namespace ocrmem
