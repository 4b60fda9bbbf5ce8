#include "support/ranked_test.h"

namespace ocrmem::test {

void RankedTest::add_other_matters() {
  std::vector<Step> steps;
  for (const char* thing : {"canteen rota", "fire drill", "parking permit", "window cleaner",
                            "first aid kit", "visitor badge"}) {
    for (const char* remark : {"Has anyone checked the {} this week?", "The {} is sorted, thanks.",
                               "Ask reception about the {} before Friday.",
                               "I left a note about the {} on the board."}) {
      steps.push_back({.episode = "office",
                       .role = steps.size() % 2 == 0 ? "user" : "assistant",
                       .text = std::vformat(remark, std::make_format_args(thing))});
    }
  }
  bank_.store().add_all(steps, {.stamp = false});
}

}  // namespace ocrmem::test
