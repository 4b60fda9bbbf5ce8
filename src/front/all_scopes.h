#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ocrmem/json.h"

namespace ocrmem {

// For a person, never for a model. Each scope is asked alone, and those whose history is likely to
// bear on the query come back, the likeliest first. If there are none, the likeliest does.
inline std::vector<std::pair<std::string, Recall>> recall_in_all_scopes(const MemoryBank& bank,
                                                                        Query query) {
  constexpr float kLikely = 0.5F;
  std::vector<std::pair<std::string, Recall>> found;
  query.options.peek = true;
  for (const std::string& scope : bank.store().scopes()) {
    query.options.scope = scope;
    if (Recall recall = answer(bank, query); !recall.hits.empty())
      found.emplace_back(scope, std::move(recall));
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const auto& each) { return each.second.confidence; });
  while (found.size() > 1 && found.back().second.confidence < kLikely) found.pop_back();
  return found;
}

}  // namespace ocrmem
