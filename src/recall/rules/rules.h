#pragma once

#include <optional>
#include <span>

#include "recall/rules/versions.h"

// What must hold whatever the ranker has learned. No rule changes a score.
namespace ocrmem {

// For whole boxes, only repeats and versions are judged.
Verdicts judge(std::span<const Candidate> boxes, const Scores& scores, const RuleContext& context,
               bool whole_boxes);

// The other half of an exchange: a call's result, a request's reply, or a reply's request.
std::optional<std::size_t> companion_of(std::span<const RankedBox> boxes, std::size_t box);

}  // namespace ocrmem
