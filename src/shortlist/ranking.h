#pragma once

#include <unordered_map>

#include "shortlist/catalog.h"
#include "shortlist/step_filter.h"

namespace ocrmem {

// Scores one scope's segments, and remembers the terms that it has looked up. Not thread-safe.
class Ranker {
 public:
  // For each segment of the catalog: BM25 from the scope's own statistics, plus a share of a
  // neighbour's score. Zero for what the filter excludes.
  std::vector<float> rank(sql::Connection& connection, const Catalog& catalog,
                          const StepFilter& filter, std::string_view query);

 private:
  struct Posting {
    int segment;
    std::uint16_t occurrences;
    std::uint16_t terms;  // Of the segment, copied so that scoring reads memory in order.
  };
  struct Postings {
    std::vector<Posting> list;
    std::uint32_t read_to = 0;  // A segment number.
  };

  const std::vector<Posting>& postings_of(sql::Connection& connection, const Catalog& catalog,
                                          const std::string& term);

  std::pair<std::int64_t, std::int64_t> scope_and_revision_;
  std::unordered_map<std::string, Postings> terms_;
  std::size_t remembered_ = 0;
};

}  // namespace ocrmem
