#pragma once

#include <nlohmann/json.hpp>

#include "ocrmem/store.h"

namespace ocrmem {

inline nlohmann::ordered_json json_of_stats(const Stats& stats) {
  nlohmann::ordered_json scopes = nlohmann::ordered_json::array();
  for (const ScopeStats& scope : stats.scopes) {
    scopes.push_back({{"scope", scope.name},
                      {"episodes", scope.episodes},
                      {"steps", scope.steps},
                      {"segments", scope.segments},
                      {"images", scope.images},
                      {"blank_images", scope.blank_images},
                      {"text_bytes", scope.text_bytes}});
    if (scope.retention) scopes.back()["retention_seconds"] = scope.retention->count();
  }
  return {{"format_version", stats.format_version},
          {"file_bytes", stats.file_bytes},
          {"waiting", stats.waiting},
          {"scopes", scopes}};
}

}  // namespace ocrmem
