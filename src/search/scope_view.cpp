#include "search/scope_view.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "store/meta_filter.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::size_t kManyPacks = 64;

std::set<std::int64_t> find_by_meta(Reader& reader, std::string_view scope,
                                    const MetaFilter& wanted) {
  std::set<std::int64_t> keys;
  read_in_pages(reader, {.scope = scope, .with_meta = true},
                [&](const std::vector<StoredStep>& page) {
                  for (const StoredStep& each : page) {
                    if (wanted.allows(each.step.meta)) keys.insert(each.key);
                  }
                  return true;
                });
  return keys;
}

}  // namespace

bool ScopeView::is_of(const Catalog& catalog) const {
  return survey.scope.number == catalog.scope() && survey.scope.revision == catalog.revision() &&
         newest_key == catalog.newest_key();
}

int ScopeView::episode_index(const Catalog& catalog, const std::string& name) const {
  const auto found = survey.episodes.find(name);
  return found == survey.episodes.end() ? kNone : catalog.episode_index(found->second);
}

ScopeView view_scope(Storage& storage, Catalog& catalog, std::string_view scope,
                     const std::string& asker, const Filter& filter,
                     const std::function<void(const ScopeState&)>& meanwhile) {
  SurveyRequest request{.scope = scope,
                        .known_scope = catalog.scope(),
                        .known_revision = catalog.revision(),
                        .known_key = catalog.newest_key(),
                        .asker = asker,
                        .episodes = filter.exclude_episodes,
                        .outcome = filter.outcome,
                        .ids = filter.exclude_ids};
  request.episodes.push_back(asker);
  if (filter.episode) request.episodes.push_back(*filter.episode);
  if (const auto& ids = filter.only_ids.names())
    std::ranges::copy(*ids, std::back_inserter(request.ids));
  if (filter.before) request.ids.push_back(*filter.before);

  ScopeView view = storage.ask([&](Reader& reader) {
    ScopeView seen{reader.survey(request)};
    if (filter.before) {
      const auto exact = seen.survey.keys.find(*filter.before);
      seen.before_key = exact != seen.survey.keys.end()
                            ? exact->second
                            : require_step(reader, scope, *filter.before).key;
    }
    if (!filter.where.empty())
      seen.keys_with_meta = find_by_meta(reader, scope, MetaFilter(filter.where));
    return seen;
  });
  if (view.survey.shapes.size() > kManyPacks) meanwhile(view.survey.scope);
  catalog.catch_up(view.survey.scope, std::exchange(view.survey.shapes, {}));
  view.newest_key = catalog.newest_key();
  return view;
}

}  // namespace ocrmem
