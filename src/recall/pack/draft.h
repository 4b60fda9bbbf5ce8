#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "recall/rules/verdicts.h"

namespace ocrmem {

// Bit i stands for span i of a box, which has fewer than 64.
using SpanSet = std::uint64_t;

using SpansByBox = std::map<std::size_t, SpanSet>;

inline SpanSet only_span(std::size_t span) { return SpanSet{1} << span; }
inline SpanSet all_spans(const RankedBox& box) { return only_span(box.spans().size()) - 1; }

struct Room {
  int budget_tokens;
  int limit;
  bool name_episodes;
  bool whole_boxes;  // Their headings show more of a call.
  const TokenCounter& count_tokens;
};

// The spans between two hits of one box.
struct Gap {
  std::size_t box;
  SpanSet spans;
  int tokens;
};

// A block in the making, which always fits its room. Adjacent spans of a box make one hit.
class Draft {
 public:
  Draft(std::span<const RankedBox> boxes, const Room& room);

  // Adds the spans of each box, all or none.
  bool add(const SpansByBox& spans);

  SpanSet taken(std::size_t box) const { return taken_[box]; }
  bool has_step_of(std::size_t box) const;
  bool at_limit() const { return hit_count_ >= room_.limit; }
  // Whether adjacent spans would be a hit of their own.
  bool stands_alone(std::size_t box, SpanSet spans) const;

  std::optional<Gap> shortest_gap() const;

  // These two are rough, and by the default counter. The cost of adjacent spans has their headings.
  int tokens_in(std::size_t box, SpanSet spans) const;
  int cost_of(std::size_t box, SpanSet spans);
  // What each hit that the limit still allows may spend.
  int tokens_per_hit() const {
    return (room_.budget_tokens - tokens_) / std::max(room_.limit - hit_count_, 1);
  }
  // False if something of that cost is sure not to fit.
  bool may_fit(int cost) const;

  // What the box's heading shows of its call.
  const std::string& call_of(std::size_t box);
  Hit hit_of(std::size_t box, std::size_t first, std::size_t end);

  // `share_of(box, spans)` is the part of the box's score that those spans earn.
  Selection finish(const std::function<float(std::size_t, SpanSet)>& share_of) &&;

 private:
  struct Heading {
    std::string call;
    int tokens;
  };
  struct Piece {
    Hit hit;
    SpanSet spans;
  };

  const Heading& heading_of(std::size_t box);
  std::vector<Piece> pieces_of(std::size_t box, SpanSet spans);

  std::span<const RankedBox> boxes_;
  Room room_;
  std::vector<SpanSet> taken_;
  std::vector<std::optional<Heading>> headings_;
  std::map<std::size_t, std::vector<Piece>> pieces_;  // By box.
  int hit_count_ = 0;
  std::string text_;
  int tokens_ = 0;
};

}  // namespace ocrmem
