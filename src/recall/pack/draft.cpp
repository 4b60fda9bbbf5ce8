#include "recall/pack/draft.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <bit>

#include "recall/pack/block.h"
#include "recall/pack/choice.h"
#include "recall/spans/brief_call.h"

namespace ocrmem {
namespace {

constexpr int kGapTokens = 3;
constexpr int kEpisodeTokens = 8;
constexpr int kTimeTokens = 10;

}  // namespace

Draft::Draft(std::span<const RankedBox> boxes, const Room& room)
    : boxes_(boxes), room_(room), taken_(boxes.size()), headings_(boxes.size()) {}

const Draft::Heading& Draft::heading_of(std::size_t box) {
  if (!headings_[box]) {
    const Hit& hit = boxes_[box].hit;
    std::string call = room_.whole_boxes ? shown_call(hit.call) : brief_call(hit.call);
    const int tokens = estimate_tokens(absl::StrCat("%% ", hit.step, " x ", hit.tool, " ", call));
    headings_[box] = {std::move(call), tokens};
  }
  return *headings_[box];
}

const std::string& Draft::call_of(std::size_t box) { return heading_of(box).call; }

bool Draft::has_step_of(std::size_t box) const {
  return std::ranges::any_of(pieces_, [&](const auto& other) {
    return boxes_[other.first].hit.sequence == boxes_[box].hit.sequence;
  });
}

bool Draft::stands_alone(std::size_t box, SpanSet spans) const {
  return (taken_[box] & (spans << 1 | spans >> 1)) == 0;
}

int Draft::tokens_in(std::size_t box, SpanSet spans) const {
  int tokens = 0;
  for (; spans != 0; spans &= spans - 1)
    tokens += boxes_[box].spans()[std::countr_zero(spans)].tokens;
  return tokens;
}

std::optional<Gap> Draft::shortest_gap() const {
  std::optional<Gap> shortest;
  for (const auto& [box, pieces] : pieces_) {
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      const SpanSet between = only_span(std::countr_zero(pieces[i].spans)) -
                              only_span(std::bit_width(pieces[i - 1].spans));
      const Gap gap{box, between, tokens_in(box, between)};
      if (!shortest || gap.tokens < shortest->tokens) shortest = gap;
    }
  }
  return shortest;
}

int Draft::cost_of(std::size_t box, SpanSet spans) {
  int cost = tokens_in(box, spans);
  if (!stands_alone(box, spans)) return cost;
  cost += has_step_of(box) ? kGapTokens : heading_of(box).tokens;
  const Span& first = boxes_[box].spans()[std::countr_zero(spans)];
  cost += static_cast<int>(join_labels(first.labels, call_of(box)).size()) / 3;
  const bool has_episode = std::ranges::any_of(pieces_, [&](const auto& other) {
    return boxes_[other.first].segment.position.episode == boxes_[box].segment.position.episode;
  });
  if (!has_episode) cost += kEpisodeTokens + (boxes_[box].hit.time ? kTimeTokens : 0);
  return cost;
}

bool Draft::may_fit(int cost) const { return 2 * cost / 3 <= room_.budget_tokens - tokens_; }

Hit Draft::hit_of(std::size_t box, std::size_t first, std::size_t end) {
  const std::vector<Span>& spans = boxes_[box].spans();
  Hit hit = boxes_[box].hit;
  hit.call = call_of(box);
  if (room_.whole_boxes) return hit;
  hit.text = hit.text.substr(spans[first].begin, spans[end - 1].end - spans[first].begin);
  hit.begin += spans[first].begin;
  hit.end = hit.begin + hit.text.size();
  hit.record = join_labels(spans[first].labels, hit.call);
  return hit;
}

std::vector<Draft::Piece> Draft::pieces_of(std::size_t box, SpanSet spans) {
  std::vector<Piece> pieces;
  while (spans != 0) {
    const int first = std::countr_zero(spans);
    const int end = first + std::countr_one(spans >> first);
    pieces.push_back({hit_of(box, first, end), only_span(end) - only_span(first)});
    spans &= ~pieces.back().spans;
  }
  return pieces;
}

bool Draft::add(const SpansByBox& spans) {
  std::map<std::size_t, std::vector<Piece>> changed;
  for (const auto& [box, added] : spans) changed[box] = pieces_of(box, taken_[box] | added);
  std::vector<const Hit*> hits;
  for (const auto* all : {&pieces_, &changed}) {
    for (const auto& [box, pieces] : *all) {
      if (all == &pieces_ && changed.contains(box)) continue;
      for (const Piece& piece : pieces) hits.push_back(&piece.hit);
    }
  }
  if (std::ssize(hits) > room_.limit) return false;
  // The whole block is counted each time, since a tokenizer's counts do not add up.
  std::string text = compose_block(hits, {.name_episodes = room_.name_episodes});
  const int tokens = room_.count_tokens(text);
  if (tokens > room_.budget_tokens) return false;
  hit_count_ = static_cast<int>(hits.size());
  text_ = std::move(text);
  tokens_ = tokens;
  for (const auto& [box, added] : spans) {
    taken_[box] |= added;
    pieces_[box] = std::move(changed[box]);
  }
  return true;
}

Selection Draft::finish(const std::function<float(std::size_t, SpanSet)>& share_of) && {
  Selection selection{.text = std::move(text_), .tokens = tokens_};
  for (auto& [box, pieces] : pieces_) {
    for (auto& [hit, spans] : pieces) {
      hit.score *= share_of(box, spans);
      selection.hits.push_back(std::move(hit));
    }
  }
  std::ranges::stable_sort(selection.hits, std::greater(), precedence_of);
  return selection;
}

}  // namespace ocrmem
