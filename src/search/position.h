#pragma once

#include <span>

#include "search/catalog.h"
#include "search/plan.h"
#include "search/text_index.h"

namespace ocrmem {

// A segment of the catalog with its position, and no scores.
PlannedSegment plan_segment(const Catalog& catalog, int segment);

// `terms` has what each segment of the catalog holds.
TermsAround terms_around(const Catalog& catalog, std::span<const TermSet> terms, int segment);

// Steps that the filter excludes are passed over.
TurnAround turn_around(const Catalog& catalog, const StepFilter& filter,
                       const IndexMatches& matches, int segment);

}  // namespace ocrmem
