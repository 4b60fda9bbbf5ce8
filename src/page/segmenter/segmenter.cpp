#include "page/segmenter/segmenter.h"

#include <algorithm>
#include <span>

#include "page/segmenter/boundaries.h"
#include "page/segmenter/hidden.h"

namespace ocrmem {
namespace {

// In characters. Among equally natural cuts, the one nearest the target wins.
constexpr std::size_t kTarget = 600;
constexpr std::size_t kShortest = 200;
constexpr std::size_t kLongest = kMaxSegmentCharacters;

std::size_t distance_from_target(std::size_t length) {
  return length < kTarget ? kTarget - length : 2 * (length - kTarget);
}

// `ahead[i]` follows character i of what is left, and runs to 2 * kLongest or the text's end.
std::size_t next_length(std::span<const Boundary> ahead) {
  if (ahead.size() <= kLongest) return ahead.size();
  const auto strength_at = [&](std::size_t length) { return ahead[length - 1].strength; };
  std::size_t best = kShortest;
  for (std::size_t length = kShortest; length <= kLongest; ++length) {
    if (strength_at(length) > strength_at(best) ||
        (strength_at(length) == strength_at(best) &&
         distance_from_target(length) < distance_from_target(best))) {
      best = length;
    }
  }
  // A very short segment is worth having only if it keeps the record after it whole.
  for (std::size_t length = kShortest - 1; length > 0; --length) {
    if (strength_at(length) <= strength_at(best)) continue;
    const auto record = ahead.subspan(length, std::min(kLongest, ahead.size() - length));
    const bool fits = std::ranges::any_of(
        record, [&](const Boundary& end) { return end.strength >= strength_at(length); });
    return fits ? length : best;
  }
  return best;
}

void cut_visible(std::string_view text, std::size_t base, std::vector<Segment>& segments) {
  BoundaryScanner scanner(text);
  std::vector<Boundary> ahead;
  for (std::size_t begin = 0; begin < text.size();) {
    while (!scanner.done() && ahead.size() < 2 * kLongest) ahead.push_back(scanner.next());
    const std::size_t length = next_length(ahead);
    const std::size_t end = ahead[length - 1].offset;
    segments.push_back({base + begin, base + end});
    ahead.erase(ahead.begin(), ahead.begin() + static_cast<std::ptrdiff_t>(length));
    begin = end;
  }
}

// Emits the hidden ranges, and hands what lies between them to `cut`.
template <typename Cut>
void cut_around(std::string_view text, std::size_t base, const std::vector<Segment>& hidden,
                std::vector<Segment>& segments, const Cut& cut) {
  std::size_t begin = 0;
  for (const Segment& range : hidden) {
    cut(text.substr(begin, range.begin - begin), base + begin, segments);
    segments.push_back({base + range.begin, base + range.end, true});
    begin = range.end;
  }
  cut(text.substr(begin), base + begin, segments);
}

void cut_around_blobs(std::string_view text, std::size_t base, std::vector<Segment>& segments) {
  cut_around(text, base, find_blobs(text, kLongest), segments, cut_visible);
}

}  // namespace

std::vector<Segment> segment(std::string_view text) {
  std::vector<Segment> segments;
  cut_around(text, 0, find_recalled_blocks(text), segments, cut_around_blobs);
  return segments;
}

}  // namespace ocrmem
