#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "ocrmem/renderer.h"
#include "recall/read/candidate.h"
#include "store/screen_steps.h"
#include "store/storage.h"

namespace ocrmem {

// A planned page with its text. A segment that has gone since the plan is left off.
struct LoadedPage {
  std::vector<PageSection> sections{};
  std::vector<Candidate> candidates{};  // In the order of their marks.
  bool follows_previous = false;
  int resolution = kHighResolution;
  bool restored = false;
  std::optional<Page> picture{};  // If set, it is shown in place of the sections.
};

// What was learnt of the steps that were read, besides their boxes.
struct StepNotes {
  std::map<std::int64_t, Reading> readings{};  // Of screen steps, by Hit::sequence.
  std::set<std::string> damaged{};             // The ids of those whose changed text was left out.
};

// A page with nothing left on it is dropped.
std::vector<LoadedPage> load_pages(Storage& storage, std::span<const PlannedPage> pages,
                                   std::span<const int> resolutions, StepNotes& notes,
                                   const std::function<bool(const Hit&)>& leave_out = {});

// For hits that are parts of boxes, and still have their whole boxes' rectangles.
void narrow_rects(const StepNotes& notes, std::span<Hit> hits);

Page lay_out(const Renderer& renderer, const LoadedPage& page);

// Drops the candidates that have been forgotten or replaced since the plan was made.
void refresh_candidates(Storage& storage, std::string_view scope, const Plan& plan,
                        std::vector<Candidate>& candidates, StepNotes& notes);

}  // namespace ocrmem
