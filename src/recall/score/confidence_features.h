#pragma once

#include <span>

#include "recall/score/span_features.h"

namespace ocrmem {

// How well some span matches the question.
struct MatchSummary {
  float p, score, cover, cover_of_all, terms, pairs, values, box_cover, near_cover_of_all,
      in_period;
};

// What the ranker is told about a whole recall, to judge whether the history bears on the query.
struct ConfidenceFeatures {
  QuestionShape question;
  float located, best, best_logit, best_three_logit, best_eight_logit, all_logit;
  MatchSummary of_best;     // Of the span that scores highest.
  MatchSummary of_leaders;  // The mean over the best eight, by their scores.
  MatchSummary highest;     // The highest of each that any span has.
  Vocabulary vocabulary;
};

ConfidenceFeatures describe_recall(const Vocabulary& vocabulary,
                                   std::span<const SpanFeatures> spans,
                                   std::span<const float> scores);

}  // namespace ocrmem
