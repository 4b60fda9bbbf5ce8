#include "shortlist/ranking.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "shortlist/relative_dates.h"
#include "store/schema.h"
#include "store/terms.h"

namespace ocrmem {
namespace {

constexpr double kSaturation = 1.2;    // BM25's k1.
constexpr double kLengthWeight = 0.6;  // BM25's b.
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
  const std::string phrase = '"' + term + '"';
  for (sql::Rows rows = connection.query(
           "SELECT rowid, occurrences(segment_index) FROM segment_index"
           " WHERE segment_index MATCH ? AND rowid > ? AND rowid <= ?",
           phrase, first_key(catalog.scope()) + postings.read_to, last_key(catalog.scope()));
       rows.next(); ++remembered_) {
    postings.read_to = count_of(rows.number(0));
    const int segment = catalog.segment_index(postings.read_to);
    if (segment != kNone) postings.list.push_back({segment, static_cast<int>(rows.number(1))});
  }
  postings.read_to = catalog.newest_segment();
  return postings.list;
}

std::vector<float> Ranker::rank(sql::Connection& connection, const Catalog& catalog,
                                const StepFilter& filter, std::string_view query) {
  const auto& segments = catalog.segments();
  const double mean_terms = catalog.mean_terms();
  std::vector<float> own(segments.size());
  for (const std::string& term : query_terms(query)) {
    const std::vector<Posting>& postings = postings_of(connection, catalog, term);
    const auto holding = static_cast<double>(postings.size());
    const double rarity =
        std::log1p((static_cast<double>(segments.size()) - holding + 0.5) / (holding + 0.5));
    for (const auto& [segment, occurrences] : postings) {
      const double damping =
          kSaturation * (1 - kLengthWeight + kLengthWeight * segments[segment].terms / mean_terms);
      own[segment] +=
          static_cast<float>(rarity * occurrences * (kSaturation + 1) / (occurrences + damping));
    }
  }
  const auto period = period_named_by(query);
  for (int segment = 0; segment < std::ssize(own); ++segment) {
    if (period && period->holds(catalog.steps()[segments[segment].step].time))
      own[segment] += kPeriodScore;
    if (own[segment] > 0 && !filter.allows_segment(segment)) own[segment] = 0;
  }
  return share_with_neighbours(catalog, filter, own);
}

}  // namespace ocrmem
