#pragma once

#include <span>
#include <vector>

#include "lab/training/network_fit.h"
#include "ocrmem/step.h"

namespace ocrmem {

struct FoldLessons {
  std::vector<Lesson> names;
  std::vector<Lesson> passages;
};

// Folds the run at many places, and notes what the calls after each went on to need from before it.
void add_fold_lessons(std::span<const Step> run, FoldLessons& lessons);

}  // namespace ocrmem
