#include "recall/pack/choice.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace ocrmem {
namespace {

constexpr float kFillingThreshold = 0.01F;

// The first box of what answered the call, if it was read.
std::optional<std::size_t> result_of(const Hit& call, std::span<const RankedBox> boxes) {
  if (call.call_id.empty() || call.role == "tool") return std::nullopt;
  std::optional<std::size_t> first;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Hit& hit = boxes[i].hit;
    if (hit.call_id != call.call_id || hit.role != "tool" || hit.episode != call.episode ||
        hit.sequence < call.sequence)
      continue;
    if (!first || std::tie(hit.sequence, hit.begin) <
                      std::tie(boxes[*first].hit.sequence, boxes[*first].hit.begin))
      first = i;
  }
  return first;
}

// Gathers hits in rounds, so that those of an earlier round, and their results, come first.
class Chooser {
 public:
  Chooser(std::span<const RankedBox> boxes, const RecallOptions& options, bool in_loop)
      : boxes_(boxes), options_(options), in_loop_(in_loop), ranked_(best_first(boxes)) {
    if (in_loop)
      std::ranges::stable_partition(ranked_,
                                    [&](auto i) { return boxes[i].hit.superseded_by.empty(); });
  }

  void add_round(int top_k, float threshold) {
    const std::size_t first = chosen_.size();
    const std::set<std::size_t> earlier(chosen_.begin(), chosen_.end());
    std::map<int, int> ranked_on_page;
    for (const std::size_t i : ranked_) {
      if (full()) break;
      const int place = ranked_on_page[options_.top_k_per_page ? boxes_[i].hit.page : 0]++;
      const bool passes =
          boxes_[i].hit.score >= threshold && (!in_loop_ || boxes_[i].hit.superseded_by.empty());
      if ((place < top_k || passes) && !earlier.contains(i)) chosen_.push_back(i);
    }
    add_results(first);
  }

  std::vector<std::size_t> finish() && { return std::move(chosen_); }

 private:
  bool full() const { return options_.limit && std::ssize(chosen_) >= *options_.limit; }

  void add_results(std::size_t first_call) {
    const std::size_t end = chosen_.size();
    for (std::size_t call = first_call; call < end && !full(); ++call) {
      const auto result = result_of(boxes_[chosen_[call]].hit, boxes_);
      const auto is_there = [&](std::size_t i) {
        return boxes_[i].hit.step == boxes_[*result].hit.step ||
               boxes_[i].hit.text == boxes_[*result].hit.text;
      };
      if (result && boxes_[*result].hit.copies > 0 && std::ranges::none_of(chosen_, is_there))
        chosen_.push_back(*result);
    }
    std::ranges::stable_sort(std::span(chosen_).subspan(end), std::greater(),
                             [&](std::size_t i) { return boxes_[i].hit.score; });
  }

  std::span<const RankedBox> boxes_;
  const RecallOptions& options_;
  bool in_loop_;
  std::vector<std::size_t> ranked_;
  std::vector<std::size_t> chosen_;
};

}  // namespace

bool fills_budget(const RecallOptions& options) {
  return !options.top_k && !options.threshold && !options.top_k_per_page;
}

std::vector<std::size_t> best_first(std::span<const RankedBox> boxes) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i].hit.score > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](auto i) { return precedence_of(boxes[i].hit); });
  return order;
}

std::vector<std::size_t> choose(std::span<const RankedBox> boxes, const RecallOptions& options,
                                bool in_loop) {
  Chooser chooser(boxes, options, in_loop);
  if (fills_budget(options)) {
    chooser.add_round(1, kDefaultThreshold);
    chooser.add_round(0, kFillingThreshold);
  } else {
    chooser.add_round(options.top_k.value_or(kDefaultTopK),
                      options.threshold.value_or(kDefaultThreshold));
  }
  return std::move(chooser).finish();
}

}  // namespace ocrmem
