#include "recall/rules/verdicts.h"

#include <algorithm>
#include <cmath>

namespace ocrmem {

Verdicts::Verdicts(std::span<const Candidate> boxes, const Scores& scores) : scores_(scores) {
  for (const Candidate& box : boxes)
    verdicts_.push_back({verdicts_.size(), box.hit.copies, box.hit.superseded_by});
}

float Verdicts::standing(std::size_t box) const {
  const Verdict& verdict = verdicts_[box];
  if (verdict.copies == 0) return 0;
  const float score =
      std::max(scores_.boxes[verdict.ranks_with].chance, verdict.is_named ? kDefaultThreshold : 0);
  return verdict.just_after ? std::nextafter(score, 0.0F) : score;
}

std::vector<std::size_t> Verdicts::leaders(std::size_t count) const {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < verdicts_.size(); ++i) {
    if (standing(i) > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return standing(i); });
  order.resize(std::min(order.size(), count));
  return order;
}

void Verdicts::pass_place(std::size_t box, std::size_t heir, bool just_after) {
  if (standing(box) <= standing(heir)) return;
  verdicts_[heir].ranks_with = verdicts_[box].ranks_with;
  verdicts_[heir].is_named = verdicts_[box].is_named;
  verdicts_[heir].just_after = verdicts_[box].just_after || just_after;
}

float Verdicts::confidence() const {
  constexpr float kConfidenceOfRule = 0.9F;
  return std::max(scores_.confidence, query_is_met_ ? kConfidenceOfRule : 0);
}

std::vector<RankedBox> Verdicts::apply_to(std::vector<Candidate> boxes) const {
  std::vector<RankedBox> ranked;
  ranked.reserve(boxes.size());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    BoxScore score = scores_.boxes[i];
    if (standing(i) != score.chance) score.scale_to(standing(i));
    Hit& hit = boxes[i].hit;
    hit.score = score.chance;
    hit.copies = verdicts_[i].copies;
    hit.superseded_by = verdicts_[i].superseded_by;
    ranked.push_back({std::move(boxes[i]), std::move(score.spans), verdicts_[i].correction});
  }
  return ranked;
}

}  // namespace ocrmem
