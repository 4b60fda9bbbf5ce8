#pragma once

#include <span>
#include <vector>

#include "agent/survey.h"

namespace ocrmem {

// What a fold of the steps from `first` up to `cut` keeps by rule, most needed first: the user's
// words, the latest plan, and secrets, which the bank cannot give back.
std::vector<Piece> essentials_of(const History& history, std::size_t first, std::size_t cut);

}  // namespace ocrmem
