#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>

#include "recall/score/value_features.h"

namespace ocrmem {

// How much of the window a piece of the past has. Rare words and values count for more.
struct SpanTies {
  float words, words_of_last_step, words_of_request, values, call_values;
  // How surely the last step points here, by naming few ids, of which one stands in few steps.
  float pointed_at;
};
struct StepTies {
  float values, call_values, values_of_its_call;
};

// Whether the value of the same field that stood before this one has been given to a call. An agent
// that walks a list takes this one next.
struct CalledBefore {
  bool last;
  bool ever;
};

// What a loop's prompt holds, and how the run's older steps are tied to it.
class WindowTies {
 public:
  explicit WindowTies(std::span<const PastBox> past);

  bool is_shown(ValueKey key) const { return shown_.contains(key); }

  // Call these three in the order of the past.
  StepTies of_step(std::span<const PastBox> boxes);
  SpanTies of_span(const Span& span);
  CalledBefore pass(const Value& value);

  void describe_field(const Value& value, ValueFeatures& row) const;
  void describe_value(const Value& value, ValueFeatures& row) const;

 private:
  // A word or a value of the window.
  struct Mention {
    bool in_window = false;
    bool in_last_step = false;
    bool in_request = false;
    bool in_agents_words = false;
    bool in_call = false;
    int holders = 0;  // Older spans.
    const Span* last_holder = nullptr;
    int steps = 0;  // Older ones, for a value.
    int last_place = -1;
    float rarity = 0;
  };
  // The values of one form, or of one field's name.
  struct Family {
    int seen = 0;
    int called = 0;
    bool in_window = false;
    bool in_window_call = false;
    bool in_last_call = false;
  };

  void read_prompt(std::span<const PastBox> past);
  void read_calls(std::span<const PastBox> past);
  void weigh(std::span<const PastBox> past);

  absl::flat_hash_map<ValueKey, Mention> shown_;
  absl::flat_hash_map<Stem, Mention> words_;
  absl::flat_hash_set<ValueKey> called_;
  absl::flat_hash_set<ValueKey> last_called_;
  absl::flat_hash_map<std::uint32_t, Family> forms_;
  absl::flat_hash_map<std::uint32_t, Family> fields_;
  absl::flat_hash_map<std::uint32_t, ValueKey> last_of_field_;
  absl::flat_hash_map<int, float> values_of_call_;  // By its place.
  Position last_step_;
  float last_step_values_ = 0;
};

}  // namespace ocrmem
