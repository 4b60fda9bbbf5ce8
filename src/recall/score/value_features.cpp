#include "recall/score/value_features.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "recall/score/window_ties.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr float kHalfLifeSteps = 20;

float nearness_of(int age) { return std::max(0.0F, 1 - std::log(static_cast<float>(age)) / 7); }

// Sums that range over powers of ten, from 0 to about 1.
float scaled_sum(float sum) { return std::log1p(2000 * sum) / 7; }

std::size_t use_of(Voice voice) {
  return static_cast<std::size_t>(voice <= Voice::kResult ? voice : Voice::kAgent);
}

// Calls `use(boxes)` for each step.
void for_each_step(std::span<const PastBox> past, const auto& use) {
  while (!past.empty()) {
    const auto end = std::ranges::find_if(
        past, [&](const PastBox& box) { return box.segment.step_key != past[0].segment.step_key; });
    use(std::span(past.begin(), end));
    past = {end, past.end()};
  }
}

class ValueDescriber {
 public:
  explicit ValueDescriber(std::span<const PastBox> past) : ties_(past) {
    for (const PastBox& box : past) {
      if (!box.in_prompt) now_ = box.segment.position.place + 1;
    }
    for_each_step(past, [&](std::span<const PastBox> step) {
      if (!step[0].in_prompt) add_step(step);
    });
  }

  DescribedValues finish() && {
    float most_attention = 0;
    for (const ValueFeatures& row : described_.rows) raise_to(most_attention, row.attention);
    for (std::size_t i = 0; i < described_.rows.size(); ++i) {
      ValueFeatures& row = described_.rows[i];
      const Tally& tally = tallies_[i];
      for (UseFeatures& use : row.uses) {
        use.steps = 2 * log_scale(use.steps);
        use.attention = scaled_sum(use.attention);
        use.decayed_count = 3 * log_scale(use.decayed_count);
      }
      row.attention_share = std::sqrt(share_of(row.attention, most_attention));
      row.attention = scaled_sum(row.attention);
      row.whole = share_of(row.whole, row.occurrences);
      row.occurrences = log_scale(row.occurrences);
      row.calls_since = tally.last_call < 0 ? 0 : nearness_of(calls_ - tally.last_call);
      ties_.describe_value(*tally.first, row);
      row.steps = log_scale(std::min(now_, 1000));
      row.candidates = log_scale(described_.rows.size()) / 2;
    }
    return std::move(described_);
  }

 private:
  struct Tally {
    const Value* first;
    int last_place = -1;
    int last_call = -1;
  };

  struct StepFacts {
    const Position& position;
    int age;
    std::size_t values;  // Distinct ones.
    StepTies ties;
    std::size_t seen = 0;
  };

  void add_step(std::span<const PastBox> boxes) {
    distinct_.clear();
    for (const PastBox& box : boxes) {
      for (const Span& span : box.text->spans) {
        for (const Value& value : span.values) distinct_.insert(value.key);
      }
    }
    const Position& position = boxes[0].segment.position;
    StepFacts step{position, now_ - position.place, distinct_.size(), ties_.of_step(boxes)};
    for (const PastBox& box : boxes) {
      for (const Span& span : box.text->spans) {
        if (span.values.empty()) continue;
        const SpanTies ties = ties_.of_span(span);
        for (const Value& value : span.values) add_value(value, span, ties, step);
      }
    }
    if (position.voice == Voice::kCall) ++calls_;
    if (position.voice == Voice::kUser) ++requests_;
  }

  void add_value(const Value& value, const Span& span, const SpanTies& ties, StepFacts& step) {
    const CalledBefore called = ties_.pass(value);
    if (ties_.is_shown(value.key)) return;
    const auto [entry, is_new] = index_.try_emplace(value.key, tallies_.size());
    if (is_new) {
      tallies_.push_back({&value});
      described_.keys.push_back(value.key);
      ValueFeatures& row = described_.rows.emplace_back();
      row.kind.at(static_cast<std::size_t>(value.kind)) = 1;
      row.length = 1.5F * log_scale(value.length);
      row.digits = share_of(value.digits, value.length);
      row.in_task = one_if(step.position.voice == Voice::kUser && requests_ == 0);
      row.coined_by_agent =
          one_if(step.position.voice == Voice::kAgent || step.position.voice == Voice::kCall);
    }
    ValueFeatures& row = described_.rows[entry->second];
    ++row.occurrences;
    row.whole += one_if(!value.nested);
    if (step.position.voice == Voice::kCall && !value.nested) row.whole_in_call = 1;
    row.in_last_span_size = 2 * log_scale(span.values.size());
    raise_to(row.words_shared, ties.words);
    raise_to(row.words_shared_recently, ties.words * nearness_of(step.age));
    raise_to(row.words_shared_with_last_step, ties.words_of_last_step);
    raise_to(row.words_shared_with_request, ties.words_of_request);
    raise_to(row.values_shared, ties.values);
    raise_to(row.pointed_at, ties.pointed_at);
    raise_to(row.call_values_shared, ties.call_values);
    raise_to(row.follows_called_value, one_if(called.last));
    raise_to(row.follows_any_called_value, one_if(called.ever));
    ties_.describe_field(value, row);
    Tally& tally = tallies_[entry->second];
    if (std::exchange(tally.last_place, step.position.place) != step.position.place)
      add_use(step, tally, row);
  }

  void add_use(StepFacts& step, Tally& tally, ValueFeatures& row) const {
    const float attention = share_of(1, step.values * step.age);
    UseFeatures& use = row.uses.at(use_of(step.position.voice));
    row.nearness = use.nearness = nearness_of(step.age);
    if (++use.steps == 1) use.first_nearness = use.nearness;
    use.attention += attention;
    use.decayed_count += std::exp2(-static_cast<float>(step.age) / kHalfLifeSteps);
    use.last_step_size = log_scale(step.values);
    row.attention += attention;
    row.place_in_step = share_of(step.seen++, step.values);
    raise_to(row.step_values_shared, step.ties.values);
    raise_to(row.step_call_values_shared, step.ties.call_values);
    raise_to(row.its_call_shared, step.ties.values_of_its_call);
    if (step.position.voice != Voice::kCall) return;
    row.last_call_failed = one_if(step.position.failed);
    tally.last_call = calls_;
  }

  WindowTies ties_;
  int now_ = 0;
  int calls_ = 0;
  int requests_ = 0;
  absl::flat_hash_set<ValueKey> distinct_;
  absl::flat_hash_map<ValueKey, std::size_t> index_;
  std::vector<Tally> tallies_;
  DescribedValues described_;
};

}  // namespace

DescribedValues describe_values(std::span<const PastBox> past) {
  return ValueDescriber(past).finish();
}

}  // namespace ocrmem
