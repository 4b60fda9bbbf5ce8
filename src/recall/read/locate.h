#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ocrmem/locator.h"
#include "recall/read/page_reader.h"

// Asks a locator about a batch of pages, checks its answer, and records it in the candidates.
namespace ocrmem {

Location locate(const Locator& locator, const LocateRequest& request, std::span<LoadedPage> pages);
void locate(const TextLocator& locator, std::string_view query, std::span<LoadedPage> pages);

// What each of the PriorWeights multiplies, in their order.
std::array<float, 4> prior_terms(float probability, float prior_score, float best_prior_score);

float index_score_of(const PlannedSegment& segment);
float similarity_of(const PlannedSegment& segment);

// Joins each p with one of those two.
void join_prior(const PriorWeights& weights, float (*prior_score)(const PlannedSegment&),
                std::span<LoadedPage> pages);

}  // namespace ocrmem
