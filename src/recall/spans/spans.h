#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "page/segmenter/segmenter.h"
#include "recall/spans/records.h"

namespace ocrmem {

// A part of a box that can be understood alone, given its labels. Offsets are in the box.
struct SpanCut {
  std::size_t begin;
  std::size_t end;
  std::vector<RecordLabel> labels;
};

// Cuts each box, a range of `text`, into spans that cover it exactly. None ends inside an
// identifier. The boxes are in order, and the text around them tells which record they are in.
std::vector<std::vector<SpanCut>> cut_spans(std::string_view text, std::span<const Segment> boxes);

}  // namespace ocrmem
