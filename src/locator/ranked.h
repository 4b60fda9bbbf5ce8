#pragma once

#include <memory>

#include "ocrmem/locator.h"

namespace ocrmem {

// Marks a locator whose p the ranker was trained on. Any other selects whole boxes by its own.
class FeedsRanker {
 public:
  virtual ~FeedsRanker() = default;
};

// Sees nothing, so that the ranker works alone.
std::shared_ptr<TextLocator> make_no_locator();

}  // namespace ocrmem
