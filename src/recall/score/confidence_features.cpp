#include "recall/score/confidence_features.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::size_t kLeadingSpans = 8;

using SummaryValues = std::array<float, kRowWidth<MatchSummary>>;

SummaryValues summary_of(const SpanFeatures& span) {
  return std::bit_cast<SummaryValues>(MatchSummary{.p = span.sight.logit,
                                                   .score = span.box.score,
                                                   .cover = span.match.cover,
                                                   .cover_of_all = span.match.cover_of_all,
                                                   .terms = span.match.terms,
                                                   .pairs = span.box.pairs,
                                                   .values = span.box.values,
                                                   .box_cover = span.box.cover,
                                                   .near_cover_of_all = span.box.near_cover_of_all,
                                                   .in_period = span.box.in_period});
}

float scaled_log(float sum) { return 1 + std::log(std::max(sum, 1e-4F)) / 4; }

}  // namespace

ConfidenceFeatures describe_recall(const Vocabulary& vocabulary,
                                   std::span<const SpanFeatures> spans,
                                   std::span<const float> scores) {
  std::vector<std::size_t> leaders(spans.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const std::size_t count = std::min(kLeadingSpans, leaders.size());
  std::ranges::partial_sort(leaders, leaders.begin() + static_cast<std::ptrdiff_t>(count),
                            std::greater(), [&](std::size_t i) { return scores[i]; });
  leaders.resize(count);
  const auto sum_of_best = [&](std::size_t how_many) {
    float sum = 0;
    for (std::size_t i = 0; i < std::min(how_many, count); ++i) sum += scores[leaders[i]];
    return sum;
  };

  SummaryValues mean{};
  for (const std::size_t leader : leaders) {
    const float weight = share_of(scores[leader], sum_of_best(kLeadingSpans));
    std::ranges::transform(mean, summary_of(spans[leader]), mean.begin(),
                           [&](float sum, float value) { return sum + weight * value; });
  }
  SummaryValues highest{};
  for (const SpanFeatures& span : spans)
    std::ranges::transform(highest, summary_of(span), highest.begin(), std::ranges::max);

  const SpanFeatures& best = spans[leaders.front()];
  return {.question = best.question,
          .located = best.sight.located,
          .best = sum_of_best(1),
          .best_logit = scaled_log(sum_of_best(1)),
          .best_three_logit = scaled_log(sum_of_best(3)),
          .best_eight_logit = scaled_log(sum_of_best(kLeadingSpans)),
          .all_logit = scaled_log(std::reduce(scores.begin(), scores.end())),
          .of_best = std::bit_cast<MatchSummary>(summary_of(best)),
          .of_leaders = std::bit_cast<MatchSummary>(mean),
          .highest = std::bit_cast<MatchSummary>(highest),
          .vocabulary = vocabulary};
}

}  // namespace ocrmem
