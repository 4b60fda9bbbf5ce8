#include "recall/pack/packer.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "recall/pack/block.h"
#include "recall/pack/choice.h"
#include "recall/pack/context.h"
#include "recall/rules/rules.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr int kFillingBudget = 720;
constexpr int kLoopBudget = 1024;
constexpr int kTopKBudget = 4096;
// A span that adds less than this share of what the best added is not worth its tokens. Nor, for a
// question, is one that adds less than kLeastGain.
constexpr float kLeastGain = 0.0005F;
constexpr float kLeastShare = 0.002F;
// In a loop, what a span's bearing on the window is worth, beside a value that is surely needed:
// more when the user has just spoken, and most where no value was rated.
constexpr float kWorthOfWords = 0.005F;
constexpr float kWorthOfAskedWords = 0.05F;
constexpr float kWorthOfWordsAlone = 0.5F;
// Neighbours that hold values are also offered as one, since they share a heading.
constexpr std::size_t kMaxOfferedSpans = 3;
// The ranker is surer of a box than of the place in it, so its spans share this much of its score,
// squared. The rest of a record that is asked about then comes before a stray line elsewhere.
constexpr float kSharedInBox = 0.3F;
// Each try counts the whole block.
constexpr int kMaxMisfits = 6;
constexpr std::size_t kMaxMisfitBoxes = 100;

class Packer {
 public:
  Packer(std::span<const RankedBox> boxes, const LoopState* loop, const Room& room)
      : boxes_(boxes), loop_(loop), whole_boxes_(room.whole_boxes), draft_(boxes, room) {}

  Selection fill(std::span<const std::size_t> ranked) && {
    const float best_gain = gain_of(best_offer_in(ranked[0]));
    const float least_gain =
        std::max(loop_ == nullptr ? kLeastGain : 1e-6F, kLeastShare * best_gain);
    std::vector<Offer> offers = make_offers(ranked, least_gain);
    if (loop_ == nullptr) {
      take(best_offer_in(ranked[0]));
      add_companion(ranked[0], 1);
    } else if (loop_->asked) {
      answer_user(offers);
    }
    take_densest(offers, least_gain);
    if (loop_ == nullptr) round_out(ranked);
    std::vector<Hit> omitted;
    for (const std::size_t box : ranked) {
      const Offer offer = best_offer_in(box);
      const float gain = gain_of(offer);
      if (gain > 0 && gain >= std::min(best_gain, kDefaultThreshold) && !draft_.at_limit())
        omitted.push_back(draft_.hit_of(box, offer.span, offer.span + 1));
    }
    return std::move(*this).finish(std::move(omitted), true);
  }

  Selection keep(std::span<const std::size_t> chosen) && {
    SpansByBox whole;
    for (const std::size_t box : chosen) {
      for (const std::size_t each : {box, boxes_[box].correction.value_or(box)})
        whole[each] = all_spans(boxes_[each]);
    }
    std::vector<Hit> omitted;
    if (draft_.add(whole)) return std::move(*this).finish({}, false);
    for (const std::size_t box : chosen) {
      const Offer offer = best_offer_in(box);
      if (omitted.size() >= kMaxMisfitBoxes || !take(offer))
        omitted.push_back(draft_.hit_of(box, offer.span, offer.span + 1));
    }
    for (const std::size_t box : chosen) grow(box);
    return std::move(*this).finish(std::move(omitted), false);
  }

 private:
  struct Offer {
    std::size_t box;
    std::size_t span;
    std::size_t count = 1;  // Of spans, from that one.
    // Its gain a token when last rated, before headings. It only falls as others are taken.
    float ceiling = std::numeric_limits<float>::max();
  };

  using RatedValues = std::vector<std::pair<ValueKey, float>>;

  static SpanSet spans_of(const Offer& offer) {
    return only_span(offer.span + offer.count) - only_span(offer.span);
  }

  const Span& span_of(const Offer& offer) const { return boxes_[offer.box].spans()[offer.span]; }

  float chance_of(ValueKey key) const {
    const auto found = loop_->chances.find(key);
    return found == loop_->chances.end() ? 0 : found->second;
  }

  float worth_of_words(const RankedBox& box) const {
    if (box.hit.from_other_episode || box.segment.step_key < loop_->first_rated)
      return kWorthOfWordsAlone;
    return loop_->asked ? kWorthOfAskedWords : kWorthOfWords;
  }

  // What the spans add to the prompt and to the block so far.
  float gain_of(const Offer& offer) {
    if ((draft_.taken(offer.box) & spans_of(offer)) != 0) return 0;
    const RankedBox& box = boxes_[offer.box];
    const float shared = share_of(kSharedInBox * box.hit.score * box.hit.score, box.spans().size());
    float gain = 0;
    for (std::size_t span = offer.span; span < offer.span + offer.count; ++span) {
      // A short result means little without its call, so it repeats no other.
      if (box.spans().size() == 1 || !said_.contains(box.spans()[span].fingerprint))
        gain += box.span_scores[span] + shared;
    }
    if (loop_ == nullptr) return gain;
    const bool outdated = !box.hit.superseded_by.empty();
    gain = outdated ? 0 : gain * worth_of_words(box);
    for (const auto& [key, chance] : rated_values_in(offer)) {
      if (!given_.contains(key) && !(outdated && is_in_step(key, box.hit.superseded_by)))
        gain += chance;
    }
    return gain;
  }

  // Those of the spans and of their heading, each once.
  const RatedValues& rated_values_in(const Offer& offer) {
    const auto [entry, is_new] = rated_values_.try_emplace({offer.box, spans_of(offer)});
    RatedValues& rated = entry->second;
    if (!is_new) return rated;
    const auto add = [&](ValueKey key) {
      const std::pair value(key, chance_of(key));
      if (value.second > 0 && std::ranges::count(rated, value) == 0) rated.push_back(value);
    };
    for (const Span& span : std::span(boxes_[offer.box].spans()).subspan(offer.span, offer.count)) {
      for (const Value& value : span.values) add(value.key);
    }
    std::ranges::for_each(values_in_heading(offer.box), add);
    return rated;
  }

  bool is_in_step(ValueKey key, const std::string& step) const {
    return std::ranges::any_of(boxes_, [&](const RankedBox& box) {
      return box.hit.step == step && std::ranges::any_of(box.spans(), [&](const Span& span) {
               return std::ranges::count(span.values, key, &Value::key) > 0;
             });
    });
  }

  const std::vector<ValueKey>& values_in_heading(std::size_t box) {
    const auto [entry, is_new] = heading_values_.try_emplace(box);
    if (!is_new) return entry->second;
    for (const Identifier& found : find_identifiers(draft_.call_of(box)))
      entry->second.push_back(value_key(found.text));
    return entry->second;
  }

  Offer best_offer_in(std::size_t box) {
    Offer best{box, 0};
    float highest = gain_of(best);
    for (Offer offer{box, 1}; offer.span < boxes_[box].spans().size(); ++offer.span) {
      if (const float gain = gain_of(offer); gain > highest) {
        highest = gain;
        best = offer;
      }
    }
    return best;
  }

  std::vector<Offer> make_offers(std::span<const std::size_t> ranked, float least_gain) const {
    const auto holds_a_rated_value = [&](const Span& span) {
      return loop_ != nullptr && std::ranges::any_of(span.values, [&](const Value& value) {
               return chance_of(value.key) >= least_gain;
             });
    };
    std::vector<Offer> offers;
    for (const std::size_t box : ranked) {
      if (boxes_[box].hit.score < least_gain) break;
      SpanSet valued = 0;
      for (std::size_t last = 0; last < boxes_[box].spans().size(); ++last) {
        offers.push_back({box, last});
        if (!holds_a_rated_value(boxes_[box].spans()[last])) continue;
        valued |= only_span(last);
        for (std::size_t count = 2; count <= std::min(last + 1, kMaxOfferedSpans); ++count) {
          if ((valued & only_span(last + 1 - count)) != 0)
            offers.push_back({box, last + 1 - count, count});
        }
      }
    }
    return offers;
  }

  bool take(const Offer& offer) { return take(offer.box, spans_of(offer)); }

  bool take(std::size_t box, SpanSet spans) {
    if (whole_boxes_) return draft_.add({{box, spans}});
    const SpansByBox all = with_context(boxes_, box, spans);
    if (all.empty() || !draft_.add(all)) return false;
    for (auto [each, rest] : all) {
      for (; rest != 0; rest &= rest - 1) {
        const Span& span = boxes_[each].spans()[std::countr_zero(rest)];
        said_.insert(span.fingerprint);
        for (const Value& value : span.values) given_.insert(value.key);
      }
      for (const ValueKey key : values_in_heading(each)) given_.insert(key);
    }
    return true;
  }

  // Makes two hits one, so that the limit allows another.
  bool close_shortest_gap() {
    const std::optional<Gap> gap = draft_.shortest_gap();
    return gap && draft_.may_fit(2 * gap->tokens) && take(gap->box, gap->spans);
  }

  void answer_user(std::span<const Offer> offers) {
    const auto score_of = [&](const Offer& offer) {
      const RankedBox& box = boxes_[offer.box];
      return box.hit.superseded_by.empty() && offer.count == 1 ? box.span_scores[offer.span] : 0;
    };
    const auto best = std::ranges::max_element(offers, {}, score_of);
    if (best != offers.end() && score_of(*best) >= kDefaultThreshold) take(*best);
  }

  // The offer that adds the most a token. Those that will never be worth taking are erased.
  std::optional<Offer> find_densest(std::vector<Offer>& offers, float least_gain) {
    std::optional<Offer> densest;
    float highest = 0;
    for (Offer& offer : offers) {
      if (offer.ceiling <= highest) continue;
      const float gain = gain_of(offer);
      const int least_cost = draft_.tokens_in(offer.box, spans_of(offer));
      offer.ceiling =
          gain < least_gain || !draft_.may_fit(least_cost) ? 0 : share_of(gain, least_cost);
      const bool is_new_hit = draft_.stands_alone(offer.box, spans_of(offer));
      if (offer.ceiling <= highest || (is_new_hit && draft_.at_limit())) continue;
      const int cost = draft_.cost_of(offer.box, spans_of(offer));
      // Where hits are scarcer than tokens, a small one costs as much as a large one.
      const float density =
          share_of(gain, is_new_hit ? std::max(cost, draft_.tokens_per_hit()) : cost);
      if (density > highest && draft_.may_fit(cost)) {
        highest = density;
        densest = offer;
      }
    }
    std::erase_if(offers, [](const Offer& offer) { return offer.ceiling == 0; });
    return densest;
  }

  void take_densest(std::vector<Offer>& offers, float least_gain) {
    for (int misfits = 0; misfits < kMaxMisfits;) {
      const std::optional<Offer> densest = find_densest(offers, least_gain);
      if (!densest && draft_.at_limit() && !offers.empty() && close_shortest_gap()) continue;
      if (!densest) return;
      if (take(*densest)) continue;
      ++misfits;
      std::erase_if(offers, [&](const Offer& offer) {
        return offer.box == densest->box &&
               (spans_of(offer) & spans_of(*densest)) == spans_of(*densest);
      });
    }
  }

  // Outwards from what is taken, the better neighbour first.
  void grow(std::size_t box) {
    while (draft_.taken(box) != 0) {
      std::optional<Offer> next;
      for (Offer offer{box, 0}; offer.span < boxes_[box].spans().size(); ++offer.span) {
        const bool is_free = (draft_.taken(box) & only_span(offer.span)) == 0;
        if (is_free && !draft_.stands_alone(box, spans_of(offer)) &&
            (!next || gain_of(offer) > gain_of(*next)))
          next = offer;
      }
      if (!next || !draft_.may_fit(span_of(*next).tokens) || !take(*next)) return;
    }
  }

  // Gives what room is left to the rest of the likely boxes, and to their companions.
  void round_out(std::span<const std::size_t> ranked) {
    for (const std::size_t box : ranked) {
      if (box != ranked[0] && boxes_[box].hit.score < kDefaultThreshold) break;
      if (draft_.taken(box) == 0) continue;
      grow(box);
      add_companion(box, 2);
    }
    if (boxes_[ranked[0]].is_screen()) add_rest_of_screen(ranked);
  }

  // On a screen, a value is seldom beside the words that a question has.
  void add_rest_of_screen(std::span<const std::size_t> ranked) {
    for (const std::size_t box : ranked) {
      if (boxes_[box].hit.sequence == boxes_[ranked[0]].hit.sequence &&
          (draft_.taken(box) != 0 || take(best_offer_in(box))))
        grow(box);
    }
  }

  // One of up to `spans` comes whole. Of a longer one only a result comes, by its best span.
  void add_companion(std::size_t box, std::size_t spans) {
    const auto other = companion_of(boxes_, box);
    if (!other || draft_.taken(box) == 0 || draft_.has_step_of(*other)) return;
    const RankedBox& companion = boxes_[*other];
    const bool is_short = companion.is_whole_step() && companion.spans().size() <= spans;
    if ((is_short || companion.voice() == Voice::kResult) && take(best_offer_in(*other)) &&
        is_short)
      grow(*other);
  }

  // What the spans are worth by themselves, whatever else the block holds.
  float worth_of(std::size_t box, SpanSet spans) const {
    float worth = 0;
    for (; spans != 0; spans &= spans - 1) {
      const int span = std::countr_zero(spans);
      worth += boxes_[box].span_scores[span];
      if (loop_ == nullptr) continue;
      for (const Value& value : boxes_[box].spans()[span].values) worth += chance_of(value.key);
    }
    return worth;
  }

  Selection finish(std::vector<Hit> omitted, bool score_by_spans) && {
    Selection selection = std::move(draft_).finish([&](std::size_t box, SpanSet spans) {
      return score_by_spans ? share_of(worth_of(box, spans), worth_of(box, all_spans(boxes_[box])))
                            : 1.0F;
    });
    selection.omitted = std::move(omitted);
    return selection;
  }

  std::span<const RankedBox> boxes_;
  const LoopState* loop_;
  bool whole_boxes_;
  Draft draft_;
  absl::flat_hash_set<std::uint64_t> said_;
  absl::flat_hash_set<ValueKey> given_;
  std::map<std::size_t, std::vector<ValueKey>> heading_values_;
  absl::flat_hash_map<std::pair<std::size_t, SpanSet>, RatedValues> rated_values_;
};

int budget_for(const Hit& best, const Packing& packing) {
  if (packing.options.budget_tokens) return *packing.options.budget_tokens;
  if (!fills_budget(packing.options)) return kTopKBudget;
  if (!packing.whole_boxes) return packing.in_loop ? kLoopBudget : kFillingBudget;
  const int needed = packing.count_tokens(compose_block({&best}));
  return needed <= kTopKBudget ? std::max(needed, kFillingBudget) : kFillingBudget;
}

}  // namespace

Selection pack(std::span<const RankedBox> boxes, const Packing& packing) {
  const bool fills = fills_budget(packing.options);
  const bool by_gain = fills && !packing.whole_boxes;
  const auto chosen = by_gain ? best_first(boxes) : choose(boxes, packing.options, packing.in_loop);
  if (chosen.empty()) return {};
  const Hit& best = boxes[chosen.front()].hit;
  Packer packer(boxes, packing.loop,
                {.budget_tokens = budget_for(best, packing),
                 .limit = packing.options.limit.value_or(std::numeric_limits<int>::max()),
                 .name_episodes = packing.loop == nullptr || packing.loop->other_episodes,
                 .whole_boxes = packing.whole_boxes,
                 .count_tokens = packing.count_tokens});
  if (by_gain) return std::move(packer).fill(chosen);
  Selection selection = std::move(packer).keep(chosen);
  // What would only have filled the budget is not missed.
  if (fills) {
    std::erase_if(selection.omitted, [&](const Hit& hit) {
      return hit.score < std::min(best.score, kDefaultThreshold);
    });
  }
  return selection;
}

}  // namespace ocrmem
