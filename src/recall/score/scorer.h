#pragma once

#include <span>
#include <vector>

#include "recall/read/page_search.h"
#include "recall/score/values.h"

// The only place where scores are made.
namespace ocrmem {

struct BoxScore {
  float chance;  // That any of its spans matters.
  std::vector<float> spans;

  // The spans keep their shares.
  void scale_to(float new_chance);
};

struct Scores {
  std::vector<BoxScore> boxes{};  // One for each candidate.
  float confidence = 0;
};

// Asks another question of the spans that the ranker has scored.
using Rescorer = std::function<Scores(const Shortlist&, const Scores&)>;

// By the ranker. `loop` may be null.
Scores score_spans(const RankerWeights& weights, const Shortlist& shortlist, const LoopState* loop);

// By the locator alone.
Scores score_whole_boxes(std::span<const Candidate> boxes, bool query_names_something);

}  // namespace ocrmem
