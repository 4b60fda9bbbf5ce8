#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "recall/score/ranker_file.h"
#include "recall/score/value_features.h"

namespace ocrmem {

// For each value that a loop's prompt lacks, the probability that the next call needs it.
using ValueChances = absl::flat_hash_map<ValueKey, float>;

// What a recall in a loop knows besides its query.
struct LoopState {
  ValueChances chances;
  std::int64_t first_rated;  // The key of the oldest step whose values were rated.
  bool other_episodes;
  bool asked;  // The query ends with the user's words, which may want an answer.
};

ValueChances rate_values(const RankerWeights& weights, std::span<const PastBox> past);

// The numbers of the segments that hold the likely values in the fewest tokens, best first.
std::vector<std::uint32_t> segments_holding(const ValueChances& chances,
                                            std::span<const PastBox> past);

}  // namespace ocrmem
