#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ocrmem/selection.h"

namespace ocrmem {

inline constexpr int kDefaultTopK = 5;

// Throws if an option is out of range.
void validate(const SelectionOptions& options);

// The first half of select(): the indices of what the scores keep and of their calls' results, in
// the order of their claim on the budget. It settles the candidates' versions, against `shown` too.
std::vector<std::size_t> choose(std::span<Hit* const> candidates, std::span<const Hit> shown,
                                const SelectionOptions& options);

// The second half: packs the chosen, in their order, into the budget.
Selection fit_budget(std::vector<Hit> chosen, const SelectionOptions& options,
                     const TokenCounter& count_tokens);

}  // namespace ocrmem
