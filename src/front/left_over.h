#pragma once

#include <string>
#include <vector>

#include "ocrmem/store.h"

namespace ocrmem {

// After a session has been forgotten, the episodes that are named as if they were parts of it but
// are not.
inline std::vector<std::string> left_over(const Store& store, const ForgetOptions& forgotten) {
  std::vector<std::string> names;
  if (!forgotten.episode || forgotten.ids || forgotten.older_than) return names;
  for (const Episode& each : store.episodes(forgotten.scope)) {
    if (each.name.starts_with(*forgotten.episode + '/') ||
        each.name.starts_with(*forgotten.episode + '#'))
      names.push_back(each.name);
  }
  return names;
}

}  // namespace ocrmem
