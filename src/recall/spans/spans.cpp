#include "recall/spans/spans.h"

#include <algorithm>

#include "page/segmenter/boundaries.h"

namespace ocrmem {
namespace {

// In characters. Only a sentence or record that does not end sooner is longer than kUsualSpan.
constexpr std::size_t kShortestSpan = 32;
constexpr std::size_t kTargetSpan = 72;
constexpr std::size_t kUsualSpan = 128;
constexpr std::size_t kLongestSpan = 340;

// `ahead[i]` follows character i of what is left of the box.
std::size_t span_length(std::span<const Boundary> ahead) {
  if (ahead.size() <= kUsualSpan) return ahead.size();
  const auto merit = [&](std::size_t length) {
    return std::pair(ahead[length - 1].strength,
                     std::min(length, kTargetSpan) - std::max(length, kTargetSpan) - 1);
  };
  const std::size_t last = ahead.size() - kShortestSpan;
  std::size_t best = kShortestSpan;
  for (std::size_t length = kShortestSpan; length <= last; ++length) {
    const int strength = ahead[best - 1].strength;
    if (length > kUsualSpan && strength >= kSentence) break;
    if (length > kLongestSpan && strength >= kPunctuation) break;
    if (merit(length) > merit(best)) best = length;
  }
  const int strength = ahead[best - 1].strength;
  const bool ends_soon = ahead.size() <= kLongestSpan;
  return strength < (ends_soon ? kSentence : kPunctuation) ? ahead.size() : best;
}

}  // namespace

std::vector<std::vector<SpanCut>> cut_spans(std::string_view text, std::span<const Segment> boxes) {
  BoundaryScanner scanner(text);
  JsonOutline outline(text);
  std::vector<Boundary> boundaries;
  boundaries.reserve(text.size());
  for (std::size_t offset = 0; !scanner.done(); offset = boundaries.back().offset) {
    Boundary& boundary = boundaries.emplace_back(scanner.next());
    outline.follow(scanner, offset);
    // A script with no spaces may be cut between any two characters.
    if (boundary.strength == kInsideWord && boundary.offset - offset >= 3)
      boundary.strength = kPunctuation;
  }

  std::vector<std::vector<SpanCut>> cuts;
  for (const Segment& box : boxes) {
    const std::string_view own = text.substr(box.begin, box.end - box.begin);
    std::span<const Boundary> ahead(
        std::ranges::upper_bound(boundaries, box.begin, {}, &Boundary::offset),
        std::ranges::upper_bound(boundaries, box.end, {}, &Boundary::offset));
    std::vector<SpanCut>& spans = cuts.emplace_back();
    std::size_t begin = 0;
    do {
      const std::size_t length = span_length(ahead);
      const std::size_t end =
          length == ahead.size() ? own.size() : ahead[length - 1].offset - box.begin;
      std::vector<RecordLabel> labels = outline.labels_of(box.begin + begin, box.begin + end);
      spans.push_back({begin, end, labels.empty() ? line_labels_of(own, begin, end) : labels});
      ahead = ahead.subspan(length);
      begin = end;
    } while (!ahead.empty());
  }
  return cuts;
}

}  // namespace ocrmem
