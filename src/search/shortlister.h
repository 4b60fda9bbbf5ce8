#pragma once

#include <mutex>

#include "base/lru_cache.h"
#include "ocrmem/encoder.h"
#include "ocrmem/filter.h"
#include "search/catalog.h"
#include "search/meanings.h"
#include "search/plan.h"
#include "search/scope_states.h"
#include "search/scope_view.h"
#include "search/text_index.h"
#include "store/storage.h"

namespace ocrmem {

// What a search needs of RecallOptions, where these are explained.
struct SearchOptions {
  const std::string& scope;
  const std::string& asker;
  const Filter& filter;
  bool peek;
  bool shortlist;
  int max_pages;
  std::stop_token stop;
};

// A segment of the run that a loop serves.
struct PastSegment {
  PlannedSegment segment;
  bool in_prompt;  // Of the window, or of a system step.
};

// What a look at the asker's past passes on to the plan.
struct PlanHints {
  std::vector<std::uint32_t> wanted{};  // Segments whose pages are to be read too, best first.
  std::optional<ScopeView> view{};      // It saves a round trip, while it holds.
};

// Decides which pages a query reads. Thread-safe.
class Shortlister {
 public:
  Shortlister(Storage& storage, std::shared_ptr<const Encoder> encoder)
      : storage_(storage), encoder_(std::move(encoder)) {}

  // An episode's pages are adjacent and in order. Without options.shortlist these are all the
  // pages, and they have no scores unless `always_score` is set.
  Plan plan(std::string_view query, const SearchOptions& options, bool always_score,
            PlanHints hints = {});

  // The newest segments of the asker's episode that the filter allows or the prompt holds, in
  // order.
  std::vector<PastSegment> past(const SearchOptions& options,
                                std::span<const std::int64_t> window_keys, PlanHints& hints);

 private:
  struct SharedMeanings {
    std::mutex mutex;  // Held while the encoder runs, so that no segment is encoded twice.
    std::int64_t scope = 0;
    Meanings meanings;
  };

  const ScopeView& look(ScopeInMemory& scope, const SearchOptions& options, PlanHints& hints,
                        std::string_view query = {});

  std::vector<float> similarities(std::string_view query, const SearchOptions& options,
                                  PlanHints& hints);

  static constexpr std::size_t kCacheBytes = std::size_t{256} << 20;
  Storage& storage_;
  std::shared_ptr<const Encoder> encoder_;
  ScopeStates scopes_{kCacheBytes};
  LruCache<SharedMeanings> meanings_{kCacheBytes};
};

}  // namespace ocrmem
