#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "search/scope_view.h"

namespace ocrmem {

// A Filter, resolved against one state of a catalog.
class StepFilter {
 public:
  StepFilter(const Catalog& catalog, const Filter& filter, const ScopeView& view);

  bool allows_segment(int segment) const {
    return allows_all_ || allows(catalog_.steps()[catalog_.segments()[segment].step]);
  }

 private:
  bool allows(const Catalog::StepRow& step) const;

  const Catalog& catalog_;
  bool allows_all_ = false;
  std::int64_t before_key_;
  std::optional<Time> horizon_;
  std::optional<Time> since_;
  std::optional<Time> until_;
  std::optional<std::set<int>> episodes_;
  std::optional<bool> failed_;
  std::optional<std::set<std::int64_t>> keys_;  // Of the steps whose id and metadata are as asked.
  std::optional<std::set<int>> roles_;
  std::optional<std::set<int>> tools_;
  std::set<int> excluded_roles_;
  std::set<int> excluded_episodes_;
  std::set<std::int64_t> excluded_keys_;
};

}  // namespace ocrmem
