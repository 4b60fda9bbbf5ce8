#include "search/shortlister.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "search/page_picker.h"
#include "search/position.h"

namespace ocrmem {
namespace {

// About two megabytes. What is older is found by its words alone.
constexpr std::size_t kMaxPastSegments = 3000;

Asker find_asker(const Catalog& catalog, const ScopeView& view, const std::string& name) {
  Asker asker;
  if (name != kUnnamedAsker) asker.episode = view.episode_index(catalog, name);
  for (const Restore& restore : view.survey.restores) {
    const int segment = catalog.segment_at(restore.step_key, restore.offset);
    if (segment != kNone) asker.restored_pagefuls.push_back(catalog.segments()[segment].pageful);
  }
  return asker;
}

}  // namespace

const ScopeView& Shortlister::look(ScopeInMemory& scope, const SearchOptions& options,
                                   PlanHints& hints, std::string_view query) {
  const auto read_ahead = [&](const ScopeState& state) {
    if (!query.empty()) scope.index.read_ahead(storage_, state, query);
  };
  if (!hints.view || !hints.view->is_of(scope.catalog))
    hints.view = view_scope(storage_, scope.catalog, options.scope, options.asker, options.filter,
                            read_ahead);
  return *hints.view;
}

// By segment number.
std::vector<float> Shortlister::similarities(std::string_view query, const SearchOptions& options,
                                             PlanHints& hints) {
  const auto shared = meanings_.insert(options.scope, std::make_shared<SharedMeanings>());
  const std::scoped_lock lock(shared->mutex);
  Meanings& meanings = shared->meanings;
  std::vector<SegmentAddress> unseen;
  {
    const ScopeStates::Loan scope = scopes_.borrow(options.scope);
    const Catalog& catalog = scope->catalog;
    look(*scope, options, hints);
    if (std::exchange(shared->scope, catalog.scope()) != catalog.scope()) meanings = {};
    for (const Catalog::SegmentRow& row : catalog.segments()) {
      if (row.number > meanings.newest())
        unseen.push_back({catalog.steps()[row.step].key, row.number, row.offset, row.size});
    }
  }
  if (!unseen.empty()) hints.view.reset();  // Encoding them may take minutes.
  std::ranges::sort(unseen, {}, &SegmentAddress::number);
  meanings.add(storage_, options.scope, *encoder_, unseen, !options.peek, options.stop);
  meanings_.set_cost(options.scope, std::min(meanings.bytes(), kCacheBytes));
  return meanings.compare(*encoder_, query);
}

Plan Shortlister::plan(std::string_view query, const SearchOptions& options, bool always_score,
                       PlanHints hints) {
  const bool scored = options.shortlist || always_score;
  SegmentScores scores;
  if (scored && encoder_) scores.similarity_by_number = similarities(query, options, hints);

  const ScopeStates::Loan scope = scopes_.borrow(options.scope);
  const Catalog& catalog = scope->catalog;
  const ScopeView& view = look(*scope, options, hints, scored ? query : "");
  const StepFilter filter(catalog, options.filter, view);
  Plan plan{.scope = catalog.scope(), .revision = catalog.revision()};
  scores.index = scored ? scope->index.match(storage_, catalog, filter, query, plan)
                        : IndexMatches(catalog.segments().size());
  scores.terms = plan.terms;
  for (const std::uint32_t number : hints.wanted) {
    if (const int segment = catalog.segment_index(number); segment != kNone)
      scores.wanted.push_back(segment);
  }
  const PagePicker picker(catalog, filter, scores, find_asker(catalog, view, options.asker));
  plan.pages = options.shortlist ? picker.best_pages(options.max_pages) : picker.all_pages();
  return plan;
}

std::vector<PastSegment> Shortlister::past(const SearchOptions& options,
                                           std::span<const std::int64_t> window_keys,
                                           PlanHints& hints) {
  const ScopeStates::Loan scope = scopes_.borrow(options.scope);
  const Catalog& catalog = scope->catalog;
  const ScopeView& view = look(*scope, options, hints);
  const StepFilter filter(catalog, options.filter, view);
  const std::set<std::int64_t> window(window_keys.begin(), window_keys.end());
  std::vector<PastSegment> past;
  const int episode = view.episode_index(catalog, options.asker);
  if (episode == kNone || catalog.episodes()[episode].pagefuls == 0) return past;
  // No step of the prompt crowds out the rest, however long it is.
  std::array<std::size_t, 2> counts{};
  for (int segment = catalog.pagefuls()[catalog.episodes()[episode].last_pageful].last_segment;
       segment != kNone; segment = catalog.segments()[segment].previous) {
    const Catalog::StepRow& step = catalog.steps()[catalog.segments()[segment].step];
    const bool in_prompt = step.voice == Voice::kSystem || window.contains(step.key);
    if ((in_prompt || filter.allows_segment(segment)) &&
        ++counts.at(in_prompt ? 1 : 0) <= kMaxPastSegments)
      past.push_back({plan_segment(catalog, segment), in_prompt});
  }
  std::ranges::reverse(past);
  return past;
}

}  // namespace ocrmem
