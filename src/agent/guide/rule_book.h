#pragma once

#include <string>
#include <vector>

#include "ocrmem/rules.h"
#include "store/storage.h"

namespace ocrmem {

// Pins and drops are steps of this episode, so they are exported and forgotten as others are.
inline constexpr std::string_view kRulesEpisode = "standing rules";

struct RuleBook {
  std::vector<Rule> standing;  // The pinned first, then the plainest orders, then the newest.
  std::vector<Hit> lapsed;     // Those that were replaced or dropped.

  bool quotes_lapsed_rule(const Hit& hit) const;
};

RuleBook read_rules(Storage& storage, const std::string& scope);

}  // namespace ocrmem
