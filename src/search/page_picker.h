#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "search/catalog.h"
#include "search/plan.h"
#include "search/step_filter.h"
#include "search/text_index.h"

namespace ocrmem {

struct SegmentScores {
  IndexMatches index{0};
  std::optional<std::vector<float>> similarity_by_number{};
  std::vector<int> wanted{};  // Segments that the caller asks for, best first.
  std::span<const QueryTerm> terms{};
};

struct Asker {
  std::optional<int> episode;  // None for the unnamed asker; kNone for one with no steps.
  std::vector<int> restored_pagefuls;
};

// Chooses pagefuls and packs them into pages.
class PagePicker {
 public:
  PagePicker(const Catalog& catalog, const StepFilter& filter, const SegmentScores& scores,
             Asker asker)
      : catalog_(catalog), filter_(filter), scores_(scores), asker_(std::move(asker)) {}

  // The wanted and the best scored in turn, then the restored, then the newest.
  std::vector<PlannedPage> best_pages(int max_pages) const;
  std::vector<PlannedPage> all_pages() const;

 private:
  class Basket;

  std::optional<float> similarity(int segment) const;
  std::vector<int> best_segments(std::size_t count, std::span<const float> scores) const;
  void reorder_by_surroundings(std::span<int> segments) const;
  int drawn_height(int pageful) const;
  bool is_whole_episode(int pageful) const;
  std::optional<int> steps_ago(int segment) const;
  std::vector<std::vector<int>> pack(std::vector<int> pagefuls) const;
  std::vector<PlannedPage> describe(const std::vector<std::vector<int>>& pages) const;
  void add_section(int pageful, PlannedPage& page) const;

  const Catalog& catalog_;
  const StepFilter& filter_;
  const SegmentScores& scores_;
  Asker asker_;
};

}  // namespace ocrmem
