#pragma once

#include "recall/pack/draft.h"

namespace ocrmem {

// Adjacent spans of a box, with those without which they would mislead: what they introduce, what
// takes them back, and what they take back. It is empty if one of those was not read.
SpansByBox with_context(std::span<const RankedBox> boxes, std::size_t box, SpanSet spans);

}  // namespace ocrmem
