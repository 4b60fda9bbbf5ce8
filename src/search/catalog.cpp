#include "search/catalog.h"

#include <algorithm>
#include <utility>

#include "base/large_vector.h"
#include "page/renderer/layout.h"
#include "store/screen_steps.h"
#include "store/sessions.h"

namespace ocrmem {
namespace {

template <typename Rows>
int last_index(const Rows& rows) {
  return static_cast<int>(rows.size()) - 1;
}

Voice voice_of_kind(const StepKind& kind) {
  if (kind.role == "tool" || kind.role == kScreenRole) return Voice::kResult;
  if (!kind.tool.empty() || kind.has_call_id) return Voice::kCall;
  if (is_request(kind.role)) return Voice::kUser;
  if (kind.role == "assistant" || kind.role == "thought") return Voice::kAgent;
  return kind.role == "system" ? Voice::kSystem : Voice::kOther;
}

}  // namespace

void Catalog::catch_up(const ScopeState& scope, std::vector<std::string> packs) try {
  if (scope.number != scope_ || scope.revision != revision_) *this = {};
  scope_ = scope.number;
  revision_ = scope.revision;
  if (steps_.empty()) reserve_for(scope, packs);
  for (std::string& pack : packs) add_pack(std::exchange(pack, {}), scope);
  if (!packs.empty()) sample_moments();
} catch (...) {
  *this = {};  // It may hold half a step.
  throw;
}

// Growing by halves would copy a large scope's rows, and hold them twice meanwhile.
void Catalog::reserve_for(const ScopeState& scope, std::span<const std::string> packs) {
  std::int64_t bytes = 0;
  for (const std::string& pack : packs) bytes += std::ssize(pack);
  const auto room = [&](std::int64_t made) {
    return std::clamp<std::int64_t>(made, 0, bytes) * 9 / 8;
  };
  reserve_large(steps_, room(scope.steps_made));
  reserve_large(segments_, room(scope.segments_made));
  reserve_large(segment_by_number_, room(scope.segments_made));
}

void Catalog::add_pack(std::string_view pack, const ScopeState& scope) {
  std::vector<StepRow> kinds;  // Each with only what its steps share.
  for (ShapeUnpacker shapes(pack); shapes.next();) {
    const StepShape& shape = shapes.step();
    const StepKind& kind = shapes.kinds()[shape.kind];
    if (shape.kind == kinds.size()) {
      kinds.push_back({.role = intern(kind.role),
                       .tool = intern(kind.tool),
                       .voice = voice_of_kind(kind),
                       .is_error = kind.is_error,
                       .has_time = kind.has_time});
    }
    if (scope_of(shape.key) != scope_) fail_on_damaged_shapes();
    if (shape.key <= newest_key()) continue;
    add_step(shape, kinds[shape.kind]);
    if (kind.has_call_id) link_last_step(shape.call);
    for (const SegmentShape& segment : shape.segments) {
      if (segment.number > scope.segments_made) fail_on_damaged_shapes();
      add_segment(segment);
    }
  }
}

int Catalog::enter_episode(std::int64_t number) {
  const auto [entry, is_new] = episode_by_number_.try_emplace(number, last_index(episodes_) + 1);
  if (is_new) episodes_.push_back({.number = number});
  return entry->second;
}

void Catalog::add_step(const StepShape& shape, const StepRow& kind) {
  const bool continues =
      !steps_.empty() && episodes_[steps_.back().episode].number == shape.episode;
  const int index = continues ? steps_.back().episode : enter_episode(shape.episode);
  EpisodeRow& episode = episodes_[index];
  const Time previous = steps_.empty() ? Time() : steps_.back().stamp;
  StepRow& step = steps_.emplace_back(kind);
  if (step.voice == Voice::kUser) episode.last_request = last_index(steps_);
  step.key = shape.key;
  step.stamp = step.has_time ? Time(std::chrono::microseconds(shape.time)) : previous;
  step.episode = index;
  step.first_segment = last_index(segments_) + 1;
  step.place_in_episode = episode.steps++;
  step.request = episode.last_request;
}

// Most calls are answered before the next is made, so the newest waits outside the table.
void Catalog::link_last_step(std::uint32_t call_hash) {
  StepRow& step = steps_.back();
  const CallKey key(step.episode, call_hash);
  if (step.voice == Voice::kCall) {
    if (newest_call_) open_calls_[newest_call_->first] = newest_call_->second;
    newest_call_ = {key, last_index(steps_)};
  } else if (newest_call_ && newest_call_->first == key) {
    step.partner = newest_call_->second;
    newest_call_.reset();
  } else if (const auto call = open_calls_.extract(key)) {
    step.partner = call.mapped();
  }
  if (step.partner == kNone) return;
  steps_[step.partner].partner = last_index(steps_);
  if (step.tool == name_number("")) step.tool = steps_[step.partner].tool;
}

void Catalog::add_segment(const SegmentShape& shape) {
  const int index = last_index(segments_) + 1;
  const int height = box_height(shape.lines);
  EpisodeRow& episode = episodes_[steps_.back().episode];
  const int previous = episode.pagefuls == 0 ? kNone : pagefuls_[episode.last_pageful].last_segment;
  if (previous != kNone) segments_[previous].next = index;
  if (episode.pagefuls == 0 || pagefuls_[episode.last_pageful].height + height > kPageCapacity) {
    pagefuls_.push_back({steps_.back().episode, kHeaderHeight, index, index});
    episode.last_pageful = last_index(pagefuls_);
    ++episode.pagefuls;
  }
  Pageful& pageful = pagefuls_[episode.last_pageful];
  pageful.height += height;
  pageful.last_segment = index;
  segments_.push_back({.number = shape.number,
                       .offset = shape.offset,
                       .size = shape.size,
                       .step = last_index(steps_),
                       .pageful = episode.last_pageful,
                       .previous = previous,
                       .next = kNone,
                       .height = static_cast<std::uint16_t>(height),
                       .terms = shape.terms});
  total_terms_ += shape.terms;
  while (segment_by_number_.size() <= shape.number) segment_by_number_.push_back(kNone);
  segment_by_number_[shape.number] = index;
}

std::vector<int> Catalog::segments_of(int pageful) const {
  std::vector<int> own = {pagefuls_[pageful].first_segment};
  while (own.back() != pagefuls_[pageful].last_segment) own.push_back(segments_[own.back()].next);
  return own;
}

void Catalog::sample_moments() {
  constexpr int kSampled = 512;
  moments_.clear();
  for (int step = last_index(steps_); step >= 0; step -= 1 + last_index(steps_) / kSampled)
    moments_.emplace_back(steps_[step].stamp, step);
  std::ranges::sort(moments_);
}

float Catalog::recency(int step) const {
  const auto newer = std::ranges::upper_bound(moments_, std::pair(steps_[step].stamp, step));
  return static_cast<float>(newer - moments_.begin()) / static_cast<float>(moments_.size());
}

int Catalog::intern(std::string_view name) {
  const int known = name_number(name);
  return known != kNone ? known : names_.emplace(name, names_.size()).first->second;
}

std::size_t Catalog::bytes() const {
  const auto sum = [](const auto&... each) {
    return ((each.capacity() * sizeof(*each.begin())) + ...);
  };
  return sum(steps_, segments_, pagefuls_, episodes_, segment_by_number_, episode_by_number_,
             open_calls_);
}

double Catalog::mean_terms() const {
  return segments_.empty()
             ? 0
             : static_cast<double>(total_terms_) / static_cast<double>(segments_.size());
}

int Catalog::name_number(std::string_view role_or_tool) const {
  const auto found = names_.find(role_or_tool);
  return found == names_.end() ? kNone : found->second;
}

int Catalog::episode_index(std::int64_t number) const {
  const auto found = episode_by_number_.find(number);
  return found == episode_by_number_.end() ? kNone : found->second;
}

int Catalog::segment_index(std::uint32_t number) const {
  return number < segment_by_number_.size() ? segment_by_number_[number] : kNone;
}

int Catalog::segment_at(std::int64_t step_key, std::int64_t offset) const {
  const auto after = std::ranges::upper_bound(
      segments_, std::pair(step_key, offset), {}, [&](const SegmentRow& segment) {
        return std::pair<std::int64_t, std::int64_t>(steps_[segment.step].key, segment.offset);
      });
  if (after == segments_.begin() || steps_[std::prev(after)->step].key != step_key) return kNone;
  return static_cast<int>(after - segments_.begin()) - 1;
}

}  // namespace ocrmem
