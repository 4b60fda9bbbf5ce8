#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "recall/spans/box_text.h"
#include "search/plan.h"

// In a loop, what the ranker is told about a value: an identifier that the run has seen and the
// prompt lacks. An "age" counts steps back from the window, and is given as a nearness from 1 to 0.
namespace ocrmem {

// A segment of the run so far.
struct PastBox {
  PlannedSegment segment;
  bool in_prompt;
  std::shared_ptr<const BoxText> text;
};

// How one voice has used the value: the user, the agent's words, its calls or their results.
struct UseFeatures {
  float steps, nearness, attention, decayed_count, last_step_size, first_nearness;
};

struct ValueFeatures {
  std::array<float, Identifier::kKinds> kind;
  float length, digits, whole, whole_in_call;
  std::array<UseFeatures, 4> uses;
  float nearness, attention, attention_share, occurrences, place_in_step, in_task, coined_by_agent;
  float last_call_failed, calls_since, in_last_span_size;
  // Its ties to the window: by the words and the other values that stand beside it.
  float parts_in_window, parts_in_last_step, parts_in_request, parts_in_agents_words;
  float words_shared, words_shared_recently, words_shared_with_last_step, words_shared_with_request;
  float values_shared, call_values_shared, step_values_shared, step_call_values_shared;
  float pointed_at, its_call_shared, follows_called_value, follows_any_called_value;
  // Whether calls take values that look like it, or have its field's name.
  float form_in_window_calls, form_in_last_call, form_called, field_in_window_calls, field_called;
  float field_in_window;
  // The state of the run.
  std::array<float, 4> last_voice;
  float last_failed, steps, candidates, window_values;
};

struct DescribedValues {
  std::vector<ValueKey> keys;
  std::vector<ValueFeatures> rows;
};

// `past` is in order.
DescribedValues describe_values(std::span<const PastBox> past);

}  // namespace ocrmem
