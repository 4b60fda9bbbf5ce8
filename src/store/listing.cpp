#include <algorithm>
#include <map>
#include <set>

#include "ocrmem/store.h"
#include "store/meta_filter.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_allowed(const Allowed& allowed, const std::string& name) {
  return !allowed.names() || is_among(*allowed.names(), name);
}

// The conditions of a Filter that a StepQuery does not have. Give it the steps in stored order.
class Sieve {
 public:
  Sieve(Reader& reader, const ListOptions& options)
      : reader_(reader), scope_(options.scope), filter_(options.filter), meta_(filter_.where) {
    if (!filter_.outcome) return;
    for (const StoredEpisode& each : reader.episodes(scope_, std::nullopt)) {
      if (each.episode.ended && each.episode.outcome == filter_.outcome)
        ended_so_.insert(each.episode.name);
    }
  }

  bool allows(const StoredStep& stored) {
    const Step& step = stored.step;
    return (!filter_.tools.names() || is_allowed(filter_.tools, tool_of(stored))) &&
           is_allowed(filter_.roles, step.role) && is_allowed(filter_.only_ids, step.id) &&
           !is_among(filter_.exclude_roles, step.role) && !is_among(filter_.exclude_ids, step.id) &&
           !is_among(filter_.exclude_episodes, step.episode) && filter_.failed != !step.is_error &&
           (!filter_.outcome || ended_so_.contains(step.episode)) && meta_.allows(step.meta);
  }

 private:
  // A result that names no tool has that of its call.
  std::string tool_of(const StoredStep& stored) {
    const Step& step = stored.step;
    if (step.call_id.empty()) return step.tool;
    const std::pair key(step.episode, step.call_id);
    if (step.role != "tool") return open_calls_[key] = step.tool;
    auto call = open_calls_.extract(key);
    if (!step.tool.empty()) return step.tool;
    if (call) return std::move(call.mapped());
    for (const StoredStep& earlier : reader_.steps({.scope = scope_,
                                                    .episode = step.episode,
                                                    .before = count_of(stored.key),
                                                    .call_id = step.call_id,
                                                    .newest_first = true})) {
      if (earlier.step.role != "tool") return earlier.step.tool;
    }
    return "";
  }

  Reader& reader_;
  std::string_view scope_;
  const Filter& filter_;
  MetaFilter meta_;
  std::set<std::string> ended_so_;
  std::map<std::pair<std::string, std::string>, std::string> open_calls_;
};

}  // namespace

std::vector<Step> Store::list(const ListOptions& options) const {
  return storage_->read([&](Reader& reader) {
    const auto place_of = [&](const std::optional<std::string>& id, std::uint32_t otherwise) {
      return id ? count_of(require_step(reader, options.scope, *id).key) : otherwise;
    };
    Sieve sieve(reader, options);
    const StepQuery query{
        .scope = options.scope,
        .episode = options.filter.episode,
        .after = place_of(options.after, 0),
        .before = place_of(options.filter.before, UINT32_MAX),
        .since = options.filter.since,
        .until = options.filter.until,
        .limit = static_cast<std::int64_t>(std::min<std::size_t>(options.limit, INT64_MAX))};
    std::vector<std::string> ids;
    read_in_pages(reader, query, [&](std::vector<StoredStep>& page) {
      for (StoredStep& each : page) {
        if (ids.size() < options.limit && sieve.allows(each))
          ids.push_back(std::move(each.step.id));
      }
      return ids.size() < options.limit;
    });
    return read_sound_steps(reader, {.scope = options.scope, .ids = std::move(ids)});
  });
}

}  // namespace ocrmem
