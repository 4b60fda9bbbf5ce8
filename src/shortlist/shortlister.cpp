#include "shortlist/shortlister.h"

#include <algorithm>
#include <utility>

#include "shortlist/page_picker.h"
#include "store/restores.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

Asker find_asker(sql::Connection& connection, const Catalog& catalog, std::string_view name) {
  Asker asker;
  if (name != kUnnamedAsker) {
    asker.episode = catalog.episode_index(connection.number(
        "SELECT number FROM episode WHERE scope = ? AND name = ?", catalog.scope(), name));
  }
  for (const Restore& restore : read_restores(connection, catalog.scope(), name)) {
    const int segment = catalog.segment_at(restore.step_key, restore.offset);
    if (segment != kNone) asker.restored_sheets.push_back(catalog.segments()[segment].sheet);
  }
  return asker;
}

}  // namespace

// By segment number.
std::vector<float> Shortlister::similarities(Scope& scope, std::string_view query,
                                             const RecallOptions& options) {
  const std::scoped_lock meanings_lock(scope.meanings_mutex);
  std::vector<PlannedSegment> unseen;
  {
    const std::scoped_lock lock(scope.mutex);
    const Catalog& catalog = scope.catalog;
    database_.read([&](sql::Connection& connection) {
      scope.catalog.refresh(connection, find_scope(connection, options.scope).value_or(0));
    });
    if (std::exchange(scope.meanings_scope, catalog.scope()) != catalog.scope())
      scope.meanings = {};
    for (const Catalog::SegmentRow& row : catalog.segments()) {
      if (row.number > scope.meanings.newest())
        unseen.push_back({catalog.steps()[row.step].key, row.number, row.offset, row.size});
    }
  }
  std::ranges::sort(unseen, {}, &PlannedSegment::number);
  scope.meanings.add(database_, *encoder_, unseen, !options.peek, options.stop);
  return scope.meanings.compare(*encoder_, query);
}

std::vector<PlannedPage> Shortlister::plan(std::string_view query, const RecallOptions& options,
                                           bool always_score) {
  const auto scope = scopes_.insert(options.scope, std::make_shared<Scope>());
  const bool scored = options.shortlist || always_score;
  SegmentScores scores;
  if (scored && encoder_) scores.similarity_by_number = similarities(*scope, query, options);

  // The snapshot is taken under the lock, so it is never older than the catalog.
  const std::scoped_lock lock(scope->mutex);
  Catalog& catalog = scope->catalog;
  return database_.read([&](sql::Connection& connection) {
    catalog.refresh(connection, find_scope(connection, options.scope).value_or(0));
    const StepFilter filter(connection, catalog, options.scope, options.filter);
    scores.index = scored ? scope->ranker.rank(connection, catalog, filter, query)
                          : std::vector<float>(catalog.segments().size());
    const PagePicker picker(catalog, filter, scores,
                            find_asker(connection, catalog, options.asker));
    return options.shortlist ? picker.best_pages(options.max_pages) : picker.all_pages();
  });
}

}  // namespace ocrmem
