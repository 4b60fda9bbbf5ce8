#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "store/storage.h"

namespace ocrmem {

// Steps of one scope that are to go, with what was read from their images.
struct Removal {
  void add(const StoredStep& stored);
  void apply(Writer& writer, std::string_view scope);
  // Deletes the episodes, and the scope, that this has left empty.
  void prune(Writer& writer) const;

  std::set<std::int64_t> keys;
  std::set<std::string> episodes;
  std::set<std::string> screen_ids;  // Stored or not.
};

// Of the full blocks, those that have lost one of these keys or were not full at `steps_before`.
void pack_blocks(Writer& writer, const ScopeState& scope, std::int64_t steps_before,
                 const std::set<std::int64_t>& removed);

}  // namespace ocrmem
