#pragma once

#include <memory>
#include <vector>

#include "ocrmem/selection.h"
#include "recall/spans/box_text.h"
#include "search/plan.h"

namespace ocrmem {

// A box that was read, with the evidence on it. A list has each episode's together and in order.
struct Candidate {
  PlannedSegment segment;
  Hit hit;            // The whole box, with no score.
  float located = 0;  // The locator's p, joined with its priors.
  std::shared_ptr<const BoxText> text{};

  Voice voice() const { return segment.position.voice; }
  const std::vector<Span>& spans() const { return text->spans; }
  bool is_speech() const { return voice() != Voice::kCall && voice() != Voice::kResult; }
  bool is_screen() const { return !hit.rects.empty(); }
  bool is_whole_step() const { return segment.position.step_segments == 1; }
};

// By the steps' times, and by stored order only where those do not tell.
inline bool is_newer(const Hit& a, const Hit& b) {
  return a.time && b.time && a.time != b.time ? a.time > b.time : a.sequence > b.sequence;
}

}  // namespace ocrmem
