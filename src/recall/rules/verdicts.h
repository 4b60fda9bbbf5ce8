#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recall/score/scorer.h"

namespace ocrmem {

struct Verdict {
  std::size_t ranks_with;  // Whose score gives it its place: its own, or that of one it replaces.
  int copies;              // With none, it is dropped.
  std::string superseded_by;
  bool just_after = false;  // That box, without which it means nothing.
  bool is_named = false;    // The query names its episode, so it is relevant whatever its score.
  std::optional<std::size_t> correction{};  // A box without which it must not be shown.
};

// A box as the packer is given it. Its hit has the score of its place, and the rules' marks.
struct RankedBox : Candidate {
  std::vector<float> span_scores;
  std::optional<std::size_t> correction;
};

// What the rules have decided of each box.
class Verdicts {
 public:
  // `scores` must outlive it.
  Verdicts(std::span<const Candidate> boxes, const Scores& scores);

  Verdict& operator[](std::size_t box) { return verdicts_[box]; }

  // The score that gives the box its place.
  float standing(std::size_t box) const;
  // The first of those that stand above zero, best first.
  std::vector<std::size_t> leaders(std::size_t count) const;
  // Gives `heir` the place of `box`, if that is better than its own.
  void pass_place(std::size_t box, std::size_t heir, bool just_after = false);

  void note_that_query_is_met() { query_is_met_ = true; }
  float confidence() const;

  std::vector<RankedBox> apply_to(std::vector<Candidate> boxes) const;

 private:
  const Scores& scores_;
  std::vector<Verdict> verdicts_;
  bool query_is_met_ = false;
};

}  // namespace ocrmem
