#include "recall/read/locate.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "ocrmem/error.h"

namespace ocrmem {
namespace {

template <typename AnyLocator, typename... Arguments>
auto ask(const AnyLocator& locator, const Arguments&... arguments) {
  try {
    return locator.locate(arguments...);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kLocator,
                std::format("locator {} failed: {}", locator.name(), error.what()));
  }
}

void check_count(const std::string& locator, std::size_t given, std::size_t expected,
                 std::string_view things) {
  if (given == expected) return;
  throw Error(ErrorCode::kLocator,
              std::format("locator {} answered for {} of {} {}", locator, given, expected, things));
}

void record(const std::string& locator, std::span<const float> probabilities, LoadedPage& page) {
  check_count(locator, probabilities.size(), page.candidates.size(), "boxes");
  for (std::size_t box = 0; box < probabilities.size(); ++box) {
    if (std::isnan(probabilities[box]) || probabilities[box] < 0 || probabilities[box] > 1) {
      throw Error(ErrorCode::kLocator, std::format("locator {} gave {}, which is not a probability",
                                                   locator, probabilities[box]));
    }
    page.candidates[box].hit.locator_score = probabilities[box];
    page.candidates[box].located = probabilities[box];
  }
}

}  // namespace

Location locate(const Locator& locator, const LocateRequest& request, std::span<LoadedPage> pages) {
  Location location = ask(locator, request);
  const std::string name = locator.name();
  check_count(name, location.probabilities.size(), pages.size(), "pages");
  for (std::size_t i = 0; i < pages.size(); ++i) record(name, location.probabilities[i], pages[i]);
  return location;
}

void locate(const TextLocator& locator, std::string_view query, std::span<LoadedPage> pages) {
  std::vector<Passage> passages;
  for (const LoadedPage& page : pages) {
    for (const Candidate& box : page.candidates)
      passages.push_back({box.hit.text, box.segment.index_score, box.segment.similarity});
  }
  const std::vector<float> probabilities = ask(locator, query, passages);
  const std::string name = locator.name();
  check_count(name, probabilities.size(), passages.size(), "passages");
  std::span<const float> rest = probabilities;
  for (LoadedPage& page : pages) {
    record(name, rest.first(page.candidates.size()), page);
    rest = rest.subspan(page.candidates.size());
  }
}

std::array<float, 4> prior_terms(float probability, float prior_score, float best_prior_score) {
  const float clamped = std::clamp(probability, 1e-12F, 1 - 1e-7F);
  return {1, std::log(clamped / (1 - clamped)),
          best_prior_score > 0 ? prior_score / best_prior_score : 0, std::log1p(prior_score)};
}

float index_score_of(const PlannedSegment& segment) { return segment.index_score; }

float similarity_of(const PlannedSegment& segment) {
  return std::max(0.0F, segment.similarity.value_or(0));
}

void join_prior(const PriorWeights& weights, float (*prior_score)(const PlannedSegment&),
                std::span<LoadedPage> pages) {
  if (weights.bias == 0 && weights.locator == 1 && weights.relative == 0 && weights.absolute == 0)
    return;
  float best = 0;
  for (const LoadedPage& page : pages) {
    for (const Candidate& candidate : page.candidates)
      best = std::max(best, prior_score(candidate.segment));
  }
  for (LoadedPage& page : pages) {
    for (Candidate& box : page.candidates) {
      const auto terms = prior_terms(box.located, prior_score(box.segment), best);
      const float logit = weights.bias * terms[0] + weights.locator * terms[1] +
                          weights.relative * terms[2] + weights.absolute * terms[3];
      box.located = 1 / (1 + std::exp(-logit));
    }
  }
}

}  // namespace ocrmem
