#include "recall/pack/context.h"

#include <bit>
#include <optional>

namespace ocrmem {
namespace {

// Of a longer list, the first items are enough.
constexpr int kListTokens = 60;

struct SpanPlace {
  std::size_t box;
  std::size_t span;
};

bool are_adjacent(const Hit& first, const Hit& second) {
  return first.sequence == second.sequence && first.end == second.begin;
}

std::optional<SpanPlace> span_after(std::span<const RankedBox> boxes, SpanPlace at) {
  if (at.span + 1 < boxes[at.box].spans().size()) return SpanPlace{at.box, at.span + 1};
  if (at.box + 1 < boxes.size() && are_adjacent(boxes[at.box].hit, boxes[at.box + 1].hit) &&
      boxes[at.box + 1].hit.copies > 0)
    return SpanPlace{at.box + 1, 0};
  return std::nullopt;
}

}  // namespace

SpansByBox with_context(std::span<const RankedBox> boxes, std::size_t box, SpanSet spans) {
  SpansByBox all = {{box, spans}};
  if (!boxes[box].is_speech()) return all;
  if (const auto correction = boxes[box].correction)
    all[*correction] = all_spans(boxes[*correction]);
  const auto span_at = [&](SpanPlace at) -> const Span& { return boxes[at.box].spans()[at.span]; };

  if (const std::size_t first = std::countr_zero(spans); span_at({box, first}).takes_back) {
    if (first > 0) {
      all[box] |= only_span(first - 1);
    } else if (box > 0 && are_adjacent(boxes[box - 1].hit, boxes[box].hit)) {
      all[box - 1] |= only_span(boxes[box - 1].spans().size() - 1);
    }
  }
  SpanPlace last{box, static_cast<std::size_t>(std::bit_width(spans)) - 1};
  int list_room = 0;
  while (const std::optional<SpanPlace> next = span_after(boxes, last)) {
    const Span& span = span_at(*next);
    const bool is_introduced = span_at(last).introduces;
    if (is_introduced) list_room = kListTokens;
    if (!is_introduced && !span.takes_back && !(span.is_item && list_room > 0)) return all;
    list_room -= span.tokens;
    last = *next;
    all[last.box] |= only_span(last.span);
  }
  const Position& position = boxes[last.box].segment.position;
  const bool step_goes_on = position.place_in_step + 1 < position.step_segments;
  return span_at(last).introduces && step_goes_on ? SpansByBox() : all;
}

}  // namespace ocrmem
