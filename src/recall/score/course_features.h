#pragma once

#include <array>
#include <span>
#include <vector>

#include "recall/read/candidate.h"
#include "recall/score/question.h"

// What tells an ending from an attempt: where a span stands in the course of its matter.
namespace ocrmem {

struct TurnFeatures {
  float steps_before, steps_after, closes_turn, in_last_turn;
  float closing_cover, next_request_cover, later_speech_cover, cover_with_request;
  std::array<std::array<float, kCues>, 5> cues;  // In the order of TurnAround.
};

// A box's "pull" is its share of all that the query draws, by the locator or else by the index.
struct OrderFeatures {
  float pull_newer, pull_before, pull_after, speech_pull_before, speech_pull_after, pull_of_turn;
  float pull_just_before, pull_just_after, pull_of_step;
};

struct CourseFeatures {
  TurnFeatures turn;
  OrderFeatures order;
  // How much it has of the rare words of the leading boxes, besides those of the query.
  float echoes_older, echoes_newer, echo_density, box_echoes_older, box_echoes_newer;
  std::array<float, 5> words, words_of_box;  // The classes from kOfEnding on.
  float asks_for_outset, asks_for_ending, loose_cover;
};

// A row for each span, box after box. `draws` has a weight for each box.
std::vector<CourseFeatures> describe_course(const Question& question,
                                            std::span<const Candidate> boxes,
                                            std::vector<float> draws);

}  // namespace ocrmem
