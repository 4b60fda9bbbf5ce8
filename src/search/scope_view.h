#pragma once

#include <set>

#include "ocrmem/filter.h"
#include "search/catalog.h"
#include "store/storage.h"

namespace ocrmem {

// What the names in a search stood for at one state of a scope.
struct ScopeView {
  bool is_of(const Catalog& catalog) const;
  // kNone if the scope has no such episode.
  int episode_index(const Catalog& catalog, const std::string& name) const;

  Survey survey;  // Without its shapes.
  std::int64_t newest_key = 0;
  std::int64_t before_key = INT64_MAX;
  std::optional<std::set<std::int64_t>> keys_with_meta{};  // Those that meet Filter::where.
};

// Also brings the catalog up to date. That is one round trip, for most filters. If that will take
// long, `meanwhile` is called first.
ScopeView view_scope(Storage& storage, Catalog& catalog, std::string_view scope,
                     const std::string& asker, const Filter& filter,
                     const std::function<void(const ScopeState&)>& meanwhile);

}  // namespace ocrmem
