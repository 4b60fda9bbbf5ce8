#include "recall/score/values.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <queue>

#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

// No block has room for a value that is less likely than the best few hundred.
constexpr std::size_t kMaxValues = 400;
// An agent may be unlike any that was trained on, so the nth value has at least this chance over n.
constexpr float kLeastChance = 0.002F;
constexpr std::size_t kMaxWantedSpans = 96;
constexpr int kUsualHeadingTokens = 12;

}  // namespace

ValueChances rate_values(const RankerWeights& weights, std::span<const PastBox> past) {
  const DescribedValues values = describe_values(past);
  std::vector<std::pair<float, ValueKey>> rated;
  for (const float chance : weights.values.probabilities(floats_of(values.rows)))
    rated.emplace_back(chance, values.keys[rated.size()]);
  std::ranges::sort(rated, std::greater());
  ValueChances chances;
  for (const auto& [chance, key] : std::span(rated).first(std::min(kMaxValues, rated.size())))
    chances.emplace(key, std::max(chance, share_of(kLeastChance, chances.size() + 1)));
  return chances;
}

std::vector<std::uint32_t> segments_holding(const ValueChances& chances,
                                            std::span<const PastBox> past) {
  absl::flat_hash_set<ValueKey> covered;
  const auto worth_of = [&](const Span& span) {
    float sum = 0;
    for (const Value& value : span.values) {
      const auto found = chances.find(value.key);
      if (found != chances.end() && !value.repeated && !covered.contains(value.key))
        sum += found->second;
    }
    return sum / static_cast<float>(span.tokens + kUsualHeadingTokens);
  };
  std::priority_queue<std::tuple<float, const PastBox*, const Span*>> offers;
  for (const PastBox& box : past) {
    if (box.in_prompt) continue;
    for (const Span& span : box.text->spans) {
      if (const float worth = worth_of(span); worth > 0) offers.emplace(worth, &box, &span);
    }
  }
  // A span's worth only falls as others are taken, so only the top one needs rating again.
  std::vector<std::uint32_t> numbers;
  while (!offers.empty() && numbers.size() < kMaxWantedSpans) {
    const auto [rated, box, span] = offers.top();
    offers.pop();
    if (const float worth = worth_of(*span); worth < rated) {
      if (worth > 0) offers.emplace(worth, box, span);
      continue;
    }
    numbers.push_back(box->segment.number);
    for (const Value& value : span->values) covered.insert(value.key);
  }
  return numbers;
}

}  // namespace ocrmem
