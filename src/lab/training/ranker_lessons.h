#pragma once

#include <string>
#include <vector>

#include "lab/samples/cases.h"
#include "lab/samples/scratch_bank.h"
#include "lab/training/network_fit.h"
#include "recall/recall.h"
#include "recall/score/confidence_features.h"

namespace ocrmem {

// What one labelled query teaches.
struct QueryLesson {
  Lesson spans;
  Vocabulary vocabulary;
  bool bears_on_it;
};

// Reads histories as a recall does, so that the ranker is trained on what it will be given.
class LessonReader {
 public:
  explicit LessonReader(const BankOptions& options)
      : recaller_(Storage::of(scratch_.bank().store()), options) {}

  // Some queries come a second time without the locator's p, so that the ranker can do without.
  std::vector<QueryLesson> of_case(Case& labelled, int max_pages);

  // For each turn of a run, with windows of several lengths, which values its calls needed.
  std::vector<Lesson> of_run(std::vector<Step>& episode);

 private:
  ScratchBank scratch_;
  Recaller recaller_;
};

}  // namespace ocrmem
