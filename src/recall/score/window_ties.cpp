#include "recall/score/window_ties.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "recall/spans/english.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

bool in_window(const PastBox& box) {
  return box.in_prompt && box.segment.position.voice != Voice::kSystem;
}

void for_each_value(const PastBox& box, const auto& use) {
  for (const Span& span : box.text->spans) std::ranges::for_each(span.values, use);
}

float saturated(float sum) { return sum / (sum + 2); }

}  // namespace

WindowTies::WindowTies(std::span<const PastBox> past) {
  read_prompt(past);
  read_calls(past);
  weigh(past);
}

void WindowTies::read_prompt(std::span<const PastBox> past) {
  int request = -1;
  for (const PastBox& box : past) {
    if (in_window(box)) last_step_ = box.segment.position;
    if (box.segment.position.voice == Voice::kUser) request = box.segment.position.place;
  }
  for (const PastBox& box : past) {
    const Position& position = box.segment.position;
    if (box.in_prompt) for_each_value(box, [&](const Value& value) { shown_[value.key]; });
    // The last request still guides the agent after it has left the window.
    if (!in_window(box) && position.place != request) continue;
    const auto note = [&](Mention& mention) {
      mention.in_last_step |= position.place == last_step_.place;
      mention.in_request |= position.place == request;
      mention.in_agents_words |= position.voice == Voice::kAgent;
      mention.in_call |= position.voice == Voice::kCall;
      mention.in_window |= in_window(box);
    };
    for (const Span& span : box.text->spans) {
      for (const Stem stem : span.stems) {
        if (!facts_of(stem).is(kStopWord)) note(words_[stem]);
      }
    }
    if (in_window(box)) for_each_value(box, [&](const Value& value) { note(shown_[value.key]); });
  }
}

void WindowTies::read_calls(std::span<const PastBox> past) {
  int last_call = -1;
  for (const PastBox& box : past) {
    if (box.segment.position.voice != Voice::kCall) continue;
    if (std::exchange(last_call, box.segment.position.place) != box.segment.position.place)
      last_called_.clear();
    for_each_value(box, [&](const Value& value) {
      called_.insert(value.key);
      last_called_.insert(value.key);
    });
  }
  for (const PastBox& box : past) {
    for_each_value(box, [&](const Value& value) {
      const bool called = called_.contains(value.key);
      const auto shown = called ? shown_.find(value.key) : shown_.end();
      for (Family* family : {&forms_[value.form], &fields_[value.field]}) {
        family->in_window |= in_window(box);
        family->in_window_call |= shown != shown_.end() && shown->second.in_call;
        family->in_last_call |= called && last_called_.contains(value.key);
        ++family->seen;
        family->called += called ? 1 : 0;
      }
    });
  }
}

void WindowTies::weigh(std::span<const PastBox> past) {
  float spans = 1;
  for (const PastBox& box : past) {
    if (box.in_prompt) continue;
    for (const Span& span : box.text->spans) {
      ++spans;
      const auto count = [&](auto& mentions, auto key) {
        const auto found = mentions.find(key);
        if (found != mentions.end() && std::exchange(found->second.last_holder, &span) != &span)
          ++found->second.holders;
      };
      for (const Stem stem : span.stems) count(words_, stem);
      for (const Value& value : span.values) {
        count(shown_, value.key);
        const int place = box.segment.position.place;
        const auto found = shown_.find(value.key);
        if (found != shown_.end() && std::exchange(found->second.last_place, place) != place)
          ++found->second.steps;
      }
    }
  }
  const auto settle = [&](auto& mentions) {
    for (auto& [key, mention] : mentions) {
      const float rarity = 1 - std::log1p(static_cast<float>(mention.holders)) / std::log1p(spans);
      mention.rarity = rarity * rarity;
      mention.last_holder = nullptr;
    }
  };
  settle(words_);
  settle(shown_);
  for (const auto& [key, mention] : shown_)
    last_step_values_ += one_if(mention.in_window && mention.in_last_step);
}

StepTies WindowTies::of_step(std::span<const PastBox> boxes) {
  last_of_field_.clear();
  StepTies ties{};
  absl::flat_hash_set<ValueKey> counted;
  for (const PastBox& box : boxes) {
    for_each_value(box, [&](const Value& value) {
      const auto shown = shown_.find(value.key);
      if (shown == shown_.end() || !shown->second.in_window || !counted.insert(value.key).second)
        return;
      ties.values += shown->second.rarity;
      if (shown->second.in_call) ties.call_values += shown->second.rarity;
    });
  }
  const Position& position = boxes[0].segment.position;
  ties = {saturated(ties.values), saturated(2 * ties.call_values)};
  if (position.voice == Voice::kCall) values_of_call_[position.place] = saturated(4 * ties.values);
  if (position.voice == Voice::kResult)
    ties.values_of_its_call = values_of_call_[position.partner_place];
  return ties;
}

SpanTies WindowTies::of_span(const Span& span) {
  SpanTies sums{};
  for (const Stem stem : span.stems) {
    const auto found = words_.find(stem);
    if (found == words_.end() || std::exchange(found->second.last_holder, &span) == &span) continue;
    const Mention& word = found->second;
    if (word.in_window) sums.words += word.rarity;
    if (word.in_last_step) sums.words_of_last_step += word.rarity;
    if (word.in_request) sums.words_of_request += word.rarity;
  }
  for (const Value& value : span.values) {
    const auto found = shown_.find(value.key);
    if (found == shown_.end() || std::exchange(found->second.last_holder, &span) == &span) continue;
    if (found->second.in_window) sums.values += found->second.rarity;
    if (found->second.in_call) sums.call_values += found->second.rarity;
  }
  const auto follow = [&](ValueKey key) {
    const auto found = shown_.find(key);
    if (found != shown_.end() && found->second.in_window && found->second.in_last_step)
      raise_to(
          sums.pointed_at,
          1 / std::sqrt(last_step_values_ * static_cast<float>(std::max(found->second.steps, 1))));
  };
  for (const Value& value : span.values) follow(value.key);
  std::ranges::for_each(span.label_values, follow);
  return {saturated(sums.words),
          saturated(2 * sums.words_of_last_step),
          saturated(2 * sums.words_of_request),
          saturated(3 * sums.values),
          saturated(3 * sums.call_values),
          2 * sums.pointed_at};
}

CalledBefore WindowTies::pass(const Value& value) {
  const ValueKey before = std::exchange(last_of_field_[value.field], value.key);
  if (before == value.key || before == 0) return {false, false};
  return {last_called_.contains(before), called_.contains(before)};
}

void WindowTies::describe_field(const Value& value, ValueFeatures& row) const {
  const Family& field = fields_.at(value.field);
  raise_to(row.field_in_window_calls, one_if(field.in_window_call));
  raise_to(row.field_in_window, one_if(field.in_window));
  raise_to(row.field_called, share_of(field.called, field.seen + 2));
}

void WindowTies::describe_value(const Value& value, ValueFeatures& row) const {
  const Family& form = forms_.at(value.form);
  row.form_in_window_calls = one_if(form.in_window_call);
  row.form_in_last_call = one_if(form.in_last_call);
  row.form_called = share_of(form.called, form.seen + 2);
  const float one = share_of(1, value.parts.size() - std::ranges::count(value.parts, 0));
  for (const Stem part : value.parts) {
    const auto found = words_.find(part);
    if (found == words_.end()) continue;
    const float weight = one * (0.5F + found->second.rarity);
    row.parts_in_window += weight * one_if(found->second.in_window);
    row.parts_in_last_step += weight * one_if(found->second.in_last_step);
    row.parts_in_request += weight * one_if(found->second.in_request);
    row.parts_in_agents_words += weight * one_if(found->second.in_agents_words);
  }
  if (last_step_.voice <= Voice::kResult)
    row.last_voice.at(static_cast<std::size_t>(last_step_.voice)) = 1;
  row.last_failed = one_if(last_step_.failed);
  row.window_values = log_scale(shown_.size());
}

}  // namespace ocrmem
