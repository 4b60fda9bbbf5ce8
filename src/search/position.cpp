#include "search/position.h"

#include <algorithm>
#include <utility>

namespace ocrmem {
namespace {

// In segments, so that a huge step costs no more than a small one.
constexpr int kStepReach = 8;
constexpr int kNearReach = 4;
constexpr int kWideReach = 16;
constexpr int kTurnReach = 128;

int end_of_step(const Catalog& catalog, int step) {
  return step + 1 < std::ssize(catalog.steps()) ? catalog.steps()[step + 1].first_segment
                                                : static_cast<int>(catalog.segments().size());
}

std::optional<Voice> voice_of(const Catalog& catalog, int segment) {
  if (segment == kNone) return std::nullopt;
  return catalog.steps()[catalog.segments()[segment].step].voice;
}

// Of the step's segments that are near `centre`.
TermSet terms_of_step(const Catalog& catalog, std::span<const TermSet> terms, int step,
                      std::optional<int> centre = {}) {
  if (step == kNone) return 0;
  const int first = catalog.steps()[step].first_segment;
  const int end = std::min(end_of_step(catalog, step), centre.value_or(first) + kStepReach);
  TermSet held = 0;
  for (int i = std::max(first, centre.value_or(first) - kStepReach); i < end; ++i) held |= terms[i];
  return held;
}

TermSet terms_along(const Catalog& catalog, std::span<const TermSet> terms, int segment,
                    int Catalog::SegmentRow::* link, int reach) {
  TermSet held = 0;
  while (reach-- > 0 && (segment = catalog.segments()[segment].*link) != kNone)
    held |= terms[segment];
  return held;
}

}  // namespace

PlannedSegment plan_segment(const Catalog& catalog, int segment) {
  const Catalog::SegmentRow& row = catalog.segments()[segment];
  const Catalog::StepRow& step = catalog.steps()[row.step];
  const Catalog::StepRow* partner =
      step.partner == kNone ? nullptr : &catalog.steps()[step.partner];
  const int end = end_of_step(catalog, row.step);
  return {.step_key = step.key,
          .number = row.number,
          .offset = row.offset,
          .size = row.size,
          .position = {
              .voice = step.voice,
              .voice_before = voice_of(catalog, catalog.segments()[step.first_segment].previous),
              .voice_after = voice_of(catalog, catalog.segments()[end - 1].next),
              .episode = step.episode,
              .place = step.place_in_episode,
              .episode_steps = catalog.episodes()[step.episode].steps,
              .partner_place = partner != nullptr ? partner->place_in_episode : -1,
              .place_in_step = segment - step.first_segment,
              .step_segments = end - step.first_segment,
              .recency = catalog.recency(row.step),
              .failed = step.is_error || (partner != nullptr && partner->is_error)}};
}

TermsAround terms_around(const Catalog& catalog, std::span<const TermSet> terms, int segment) {
  const int step = catalog.segments()[segment].step;
  const auto before = [&](int reach) {
    return terms_along(catalog, terms, segment, &Catalog::SegmentRow::previous, reach);
  };
  const auto after = [&](int reach) {
    return terms_along(catalog, terms, segment, &Catalog::SegmentRow::next, reach);
  };
  return {.own = terms[segment],
          .previous = before(1),
          .next = after(1),
          .step = terms_of_step(catalog, terms, step, segment),
          .partner = terms_of_step(catalog, terms, catalog.steps()[step].partner),
          .request = terms_of_step(catalog, terms, catalog.steps()[step].request),
          .before = before(kNearReach),
          .after = after(kNearReach),
          .wide = before(kWideReach) | after(kWideReach)};
}

TurnAround turn_around(const Catalog& catalog, const StepFilter& filter,
                       const IndexMatches& matches, int segment) {
  const int own = catalog.segments()[segment].step;
  const Catalog::StepRow& step = catalog.steps()[own];
  TurnAround turn{.steps_before = step.place_in_episode, .own_cues = matches.cues[segment]};
  if (step.request != kNone) {
    const Catalog::StepRow& request = catalog.steps()[step.request];
    turn.steps_before -= request.place_in_episode;
    if (end_of_step(catalog, step.request) > request.first_segment)
      turn.request_cues = matches.cues[request.first_segment];
  }
  bool has_ended = false;
  int last_speech = own;
  int reply = kNone;
  for (int left = kTurnReach; left > 0; --left) {
    segment = catalog.segments()[segment].next;
    if (segment == kNone) break;
    if (!filter.allows_segment(segment)) continue;
    const int index = catalog.segments()[segment].step;
    const Catalog::StepRow& later = catalog.steps()[index];
    has_ended |= later.request != step.request;
    if (!has_ended) turn.steps_after = later.place_in_episode - step.place_in_episode;
    if (index == own || (later.voice != Voice::kUser && later.voice != Voice::kAgent)) continue;
    turn.later_speech |= matches.terms[segment];
    if (!has_ended) {
      if (std::exchange(last_speech, index) != index) turn.closing = 0;
      turn.closing |= matches.terms[segment];
      turn.later_cues |= matches.cues[segment];
    } else if (reply == kNone && later.voice == Voice::kUser) {
      turn.next_request |= matches.terms[segment];
      turn.next_request_cues |= matches.cues[segment];
    } else if (reply == kNone) {
      reply = index;
      turn.next_reply_cues = matches.cues[segment];
    }
  }
  turn.is_last = segment == kNone && !has_ended;
  return turn;
}

}  // namespace ocrmem
