#pragma once

#include <future>
#include <unordered_map>

#include "search/catalog.h"
#include "store/storage.h"

namespace ocrmem {

struct Posting {
  int segment;
  std::uint16_t occurrences;
  std::uint16_t terms;  // Of the segment, copied so that scoring reads memory in order.
};

// The segments of one scope that hold the terms which have been asked for. Not thread-safe.
class PostingCache {
 public:
  // Call it before a search: it may drop every list.
  void drop_if_stale(const Catalog& catalog);

  // Starts to read these terms on another thread, for the next fetch.
  void read_ahead(Storage& storage, const ScopeState& scope, std::span<const std::string> terms);

  // Brings these terms' lists up to the catalog, in at most one round trip.
  void fetch(Storage& storage, const Catalog& catalog, std::span<const std::string> terms);

  // Of a term that has been fetched, in no order.
  const std::vector<Posting>& of(const std::string& term) const { return terms_.at(term).list; }

  std::size_t bytes() const { return remembered_ * sizeof(Posting); }

 private:
  struct Postings {
    std::vector<Posting> list;
    std::uint32_t read_to = 0;  // A segment number.
  };

  struct Fetched {
    std::pair<std::int64_t, std::int64_t> scope_and_revision;
    std::uint32_t newest;
    std::vector<TermRequest> requests;
    std::vector<std::vector<TermCount>> lists{};
  };

  static Fetched read(Storage& storage, Fetched wanted);
  Postings& entry_of(const std::string& term);
  void add(const Catalog& catalog, Fetched fetched);

  std::future<Fetched> ahead_;
  std::pair<std::int64_t, std::int64_t> scope_and_revision_;
  std::unordered_map<std::string, Postings> terms_;
  std::size_t remembered_ = 0;
};

}  // namespace ocrmem
