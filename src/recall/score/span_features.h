#pragma once

#include <array>
#include <span>
#include <vector>

#include "recall/read/candidate.h"
#include "recall/score/course_features.h"
#include "recall/score/question.h"

// What the ranker is told about a span and a question. A "cover" is Question::coverage of the terms
// in some stretch of text, and a "gap" is how far a value lies below the best of any span.
namespace ocrmem {

// What the optical locator said.
struct SightFeatures {
  float located, p, logit, logit_gap, rank, best_p;
  float previous_logit, next_logit, step_logit, near_logit, episode_share;
};

// The box among its neighbours.
struct BoxMatchFeatures {
  float score, score_share, shared_score_share, rank, episode_score_share, near_score_share;
  float cover, previous_cover, next_cover, step_cover, call_cover, partner_cover, request_cover;
  float before_cover, after_cover, near_cover, wide_cover, near_cover_gap, near_cover_of_all;
  float cover_with_previous, cover_with_next, cover_with_partner, label_cover;
  float in_period, outside_period, names_period, pairs, values, other_values;
};

struct PositionFeatures {
  std::array<float, 6> voice;
  float after_user, after_agent, after_result, before_user, before_call, ends_episode;
  float failed, opens_step, ends_step, place_in_step, step_size, spans;
  float opens_episode, place_in_episode, episode_size, recency;
};

struct SpanMatchFeatures {
  float cover, cover_gap, cover_of_all, cover_with_label, terms, heaviest_term, repeats_of_terms;
  float density, named, pairs, values, record_values, previous_cover, next_cover,
      cover_with_neighbours, neighbours_gap;
  float cover_below_box, best_in_box, cover_earlier_in_box, new_in_box, distance_from_best;
  float first, last, place, copies, first_copy;
};

struct SpanFeatures {
  QuestionShape question;
  SightFeatures sight;
  BoxMatchFeatures box;
  PositionFeatures position;
  SpanMatchFeatures match;
  SpanShape shape;
  CourseFeatures course;
};

// A row for each span, box after box. Unless `located`, the locator's p is not used.
std::vector<SpanFeatures> describe_spans(const Question& question, std::span<const Candidate> boxes,
                                         bool located);

}  // namespace ocrmem
