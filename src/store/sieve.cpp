#include "store/sieve.h"

#include <algorithm>

#include "store/steps.h"

namespace ocrmem {
namespace {

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_allowed(const Allowed& allowed, const std::string& name) {
  return !allowed.names() || is_among(*allowed.names(), name);
}

}  // namespace

Sieve::Sieve(Reader& reader, std::string_view scope, const Filter& filter)
    : reader_(reader), scope_(scope), filter_(filter), meta_(filter_.where) {
  if (!filter_.outcome) return;
  for (const StoredEpisode& each : reader.episodes(scope_, std::nullopt)) {
    if (each.episode.ended && each.episode.outcome == filter_.outcome)
      ended_so_.insert(each.episode.name);
  }
}

StepQuery Sieve::query() const {
  return {.scope = scope_,
          .episode = filter_.episode,
          .before = filter_.before ? count_of(require_step(reader_, scope_, *filter_.before).key)
                                   : UINT32_MAX,
          .since = filter_.since,
          .until = filter_.until};
}

bool Sieve::allows(const StoredStep& stored) {
  const Step& step = stored.step;
  return (!filter_.tools.names() || is_allowed(filter_.tools, tool_of(stored))) &&
         is_allowed(filter_.roles, step.role) && is_allowed(filter_.only_ids, step.id) &&
         !is_among(filter_.exclude_roles, step.role) && !is_among(filter_.exclude_ids, step.id) &&
         !is_among(filter_.exclude_episodes, step.episode) && filter_.failed != !step.is_error &&
         (!filter_.outcome || ended_so_.contains(step.episode)) && meta_.allows(step.meta);
}

// A result that names no tool has that of its call.
std::string Sieve::tool_of(const StoredStep& stored) {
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

}  // namespace ocrmem
