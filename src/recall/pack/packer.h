#pragma once

#include <span>

#include "recall/rules/verdicts.h"

namespace ocrmem {

struct Packing {
  const RecallOptions& options;
  const TokenCounter& count_tokens;
  bool whole_boxes;
  bool in_loop = false;
  const LoopState* loop = nullptr;  // If the ranker has rated the loop's values.
};

// Makes the block. By default it takes the spans that add the most a token. With a top K or a
// threshold, those choose boxes, and each gives one hit: its best span, grown as far as the budget
// allows. Whole boxes are always chosen by their scores.
Selection pack(std::span<const RankedBox> boxes, const Packing& packing);

}  // namespace ocrmem
