#pragma once

#include "base/large_vector.h"
#include "search/catalog.h"
#include "search/plan.h"
#include "search/posting_cache.h"
#include "search/spellings.h"
#include "search/step_filter.h"

namespace ocrmem {

// Segments go by their place in the catalog. What the filter excludes has no score or term.
struct IndexMatches {
  explicit IndexMatches(std::size_t segments)
      : score(large_zeros<float>(segments)),
        own_score(large_zeros<float>(segments)),
        terms(large_zeros<TermSet>(segments)),
        in_period(segments),
        cues(segments) {}

  std::vector<float> score;  // These are as in PlannedSegment.
  std::vector<float> own_score;
  std::vector<TermSet> terms;
  std::vector<bool> in_period;
  std::vector<CueSet> cues;

  absl::flat_hash_map<int, TermSet> loose{};
  std::vector<int> own_searches{};  // Segments that may be calls of this memory's recall.
};

// Scores one scope's segments by BM25, from the scope's own statistics, and remembers the terms
// that it has looked up. Not thread-safe.
class TextIndex {
 public:
  // Also fills in all of `plan` but its pages. Being of a day that the query names counts as
  // holding one more term.
  IndexMatches match(Storage& storage, const Catalog& catalog, const StepFilter& filter,
                     std::string_view query, Plan& plan);

  // Starts to read what the next match will need, so that a catalog can be built meanwhile.
  void read_ahead(Storage& storage, const ScopeState& scope, std::string_view query);

  std::size_t bytes() const { return postings_.bytes(); }

 private:
  struct FoundTerm {
    std::string term;
    Stem stem;
    const std::vector<Posting>* exact;
    std::optional<Leeway> leeway{};  // If other spellings are to be looked for.
    std::vector<Stem> other_spellings{};
    std::vector<Posting> loose{};  // Of those, in the segments that lack the term itself.

    std::size_t holders() const { return exact->size() + loose.size(); }
  };
  using Found = std::vector<FoundTerm>;

  std::pair<Found, Found> find_terms(Storage& storage, const Catalog& catalog,
                                     std::string_view subject, std::string_view whole);
  Found look_up(std::string_view text) const;
  void add_other_spellings(Storage& storage, const Catalog& catalog,
                           std::span<FoundTerm* const> terms);
  void add_held(std::span<const Spelling> spellings, FoundTerm& found) const;
  std::vector<int> find_own_searches() const;
  void mark_cues(const StepFilter& filter, std::vector<CueSet>& cues) const;

  PostingCache postings_;
};

}  // namespace ocrmem
