#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "rank/confidence_features.h"
#include "rank/ranker_file.h"
#include "rank/value_features.h"

// The only place where the default recall's scores are made.
namespace ocrmem {

// For each value that a loop's prompt lacks, the probability that the next call needs it.
using ValueChances = absl::flat_hash_map<ValueKey, float>;

ValueChances rate_values(const RankerWeights& weights, std::span<const PastBox> past);

// The numbers of the segments that hold the likely values in the fewest tokens, best first.
std::vector<std::uint32_t> segments_holding(const ValueChances& chances,
                                            std::span<const PastBox> past);

// Scores each span and box for the question, and returns the confidence. There must be a box.
float rate_spans(const RankerWeights& weights, const Question& question, std::span<RankedBox> boxes,
                 bool located);

// After rate_spans() in a loop, whose window may or may not ask for anything: a span matters if it
// answers the window, or if it holds a value that is needed. Returns the new confidence.
float add_values(const ValueChances& chances, float confidence, std::span<RankedBox> boxes);

}  // namespace ocrmem
