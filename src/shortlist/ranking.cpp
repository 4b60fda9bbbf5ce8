#include "shortlist/ranking.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "shortlist/relative_dates.h"
#include "store/postings.h"
#include "store/terms.h"

namespace ocrmem {
namespace {

constexpr float kSaturation = 1.2F;    // BM25's k1.
constexpr float kLengthWeight = 0.6F;  // BM25's b.
// An answer often follows the step that holds the query's words.
constexpr float kShareOfPrevious = 0.3F;
constexpr float kShareOfNext = 0.15F;
// Being of the day or week that the query names counts like a fairly rare word.
constexpr float kPeriodScore = 3;
// In postings, of eight bytes each. A term itself counts as a few.
constexpr std::size_t kMaxRemembered = 2'000'000;
constexpr std::size_t kTermCost = 12;

// Only the larger share counts, so a run of weak matches stays weak.
std::vector<float> share_with_neighbours(const Catalog& catalog, const StepFilter& filter,
                                         const std::vector<float>& own) {
  std::vector<float> shared(own.size());
  for (std::size_t segment = 0; segment < own.size(); ++segment) {
    if (own[segment] == 0) continue;
    const Catalog::SegmentRow& row = catalog.segments()[segment];
    shared[segment] = std::max(shared[segment], own[segment]);
    for (const auto& [near, share] :
         {std::pair(row.next, kShareOfPrevious), {row.previous, kShareOfNext}}) {
      if (near != kNone && filter.allows_segment(near))
        shared[near] = std::max(shared[near], own[near] + share * own[segment]);
    }
  }
  return shared;
}

}  // namespace

const std::vector<Ranker::Posting>& Ranker::postings_of(sql::Connection& connection,
                                                        const Catalog& catalog,
                                                        const std::string& term) {
  // Within a revision segments are only appended, so only the new ones need reading.
  const std::pair state(catalog.scope(), catalog.revision());
  if (std::exchange(scope_and_revision_, state) != state || remembered_ > kMaxRemembered) {
    terms_.clear();
    remembered_ = 0;
  }
  Postings& postings = terms_[term];
  if (postings.read_to == 0) remembered_ += kTermCost;
  if (postings.read_to == catalog.newest_segment()) return postings.list;
  for (const auto& [number, occurrences] :
       count_term(connection, catalog.scope(), term, postings.read_to)) {
    const int segment = catalog.segment_index(number);
    if (segment == kNone) continue;
    postings.list.push_back({segment, static_cast<std::uint16_t>(occurrences),
                             static_cast<std::uint16_t>(catalog.segments()[segment].terms)});
    ++remembered_;
  }
  postings.read_to = catalog.newest_segment();
  return postings.list;
}

std::vector<float> Ranker::rank(sql::Connection& connection, const Catalog& catalog,
                                const StepFilter& filter, std::string_view query) {
  const auto& segments = catalog.segments();
  const auto damping_per_term =
      static_cast<float>(kSaturation * kLengthWeight / catalog.mean_terms());
  std::vector<float> own(segments.size());
  for (const std::string& term : query_terms(query)) {
    const std::vector<Posting>& postings = postings_of(connection, catalog, term);
    const auto holding = static_cast<double>(postings.size());
    const auto rarity = static_cast<float>(
        std::log1p((static_cast<double>(segments.size()) - holding + 0.5) / (holding + 0.5)));
    for (const Posting& posting : postings) {
      if (!filter.allows_segment(posting.segment)) continue;
      const auto occurrences = static_cast<float>(posting.occurrences);
      const float damping =
          kSaturation * (1 - kLengthWeight) + damping_per_term * static_cast<float>(posting.terms);
      own[posting.segment] += rarity * occurrences * (kSaturation + 1) / (occurrences + damping);
    }
  }
  if (const auto period = period_named_by(query)) {
    for (int segment = 0; segment < std::ssize(own); ++segment) {
      if (period->holds(catalog.steps()[segments[segment].step].time) &&
          filter.allows_segment(segment))
        own[segment] += kPeriodScore;
    }
  }
  return share_with_neighbours(catalog, filter, own);
}

}  // namespace ocrmem
