#include "logs/threads.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "store/sessions.h"

namespace ocrmem {
namespace {

// How much further back than its own length a log is looked for in a long episode.
constexpr std::int64_t kSlackSteps = 2000;

}  // namespace

std::vector<Whereabouts> look_up_all(Storage& bank, std::span<const StepName> names) {
  constexpr std::size_t kAtOnce = 4000;
  std::vector<Whereabouts> found;
  while (found.size() < names.size()) {
    const auto some = names.subspan(found.size(), std::min(kAtOnce, names.size() - found.size()));
    std::ranges::move(bank.ask([&](Reader& reader) { return reader.look_up(some); }),
                      std::back_inserter(found));
  }
  return found;
}

Threads::Threads(Storage& bank, std::string scope) : bank_(bank), scope_(std::move(scope)) {
  legacy_ = bank.ask([&](Reader& reader) { return reader.legacy(scope_); });
  for (auto& [episode, last] :
       bank.ask([&](Reader& reader) { return reader.episodes(scope_, std::nullopt); })) {
    const std::int64_t thread = thread_of(scope_, thread_name(episode));
    by_episode_[episode.name] = thread;
    episodes_[thread].push_back(std::move(episode));
  }
}

std::int64_t Threads::thread_named(const std::string& episode) const {
  const auto found = by_episode_.find(episode);
  return found != by_episode_.end() ? found->second : thread_of(scope_, episode);
}

const Episode* Threads::episode_of(std::int64_t thread) const {
  const auto found = episodes_.find(thread);
  return found == episodes_.end() ? nullptr : &found->second.front();
}

bool Threads::is_used(std::int64_t thread) const {
  return episodes_.contains(thread) ||
         !bank_.ask([&](Reader& reader) { return reader.tombstones_in(thread); }).empty();
}

std::vector<Known> Threads::known_in(std::int64_t thread, std::int64_t newest) const {
  std::vector<std::string> names;
  if (const auto found = episodes_.find(thread); found != episodes_.end()) {
    for (const Episode& episode : found->second) names.push_back(episode.name);
  }
  return bank_.ask(
      [&](Reader& reader) { return read_known(reader, scope_, thread, names, newest, legacy_); });
}

Fit Threads::line_up_with(std::int64_t thread, std::span<Offered> offered, Arrival arrival) const {
  std::vector<StepName> names;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < offered.size(); ++i) {
    for (const std::string* id : {&offered[i].id, &offered[i].alias}) {
      if (id->empty()) continue;
      names.push_back({scope_, *id});
      owners.push_back(i);
    }
  }
  std::map<std::int64_t, std::size_t> parents;  // Other threads that have some, each with its last.
  const std::vector<Whereabouts> found = look_up_all(bank_, names);
  for (std::size_t n = 0; n < found.size(); ++n) {
    Offered& each = offered[owners[n]];
    each.presence = std::max(each.presence, found[n].presence);
    if (found[n].presence == Presence::kStored) each.stored_id = names[n].id;
    const std::int64_t its =
        found[n].presence == Presence::kStored ? thread_named(found[n].episode) : found[n].thread;
    if (its != 0 && its != thread) parents[its] = owners[n];
  }
  if (std::ranges::count(offered, Presence::kAbsent, &Offered::presence) == 0)
    return line_up(scope_, {}, offered, arrival);
  // A fork copies its parent's steps, of which a hook stored the messages under other ids. The
  // reply after the last call that they share is taken to be the parent's too.
  if (arrival == Arrival::kHooked) {
    for (const auto& [parent, last] : parents) {
      constexpr std::size_t kStepsOfReply = 2;
      line_up(scope_, known_in(parent, INT64_MAX),
              offered.first(std::min(offered.size(), last + 1 + kStepsOfReply)), arrival);
    }
  }
  const std::int64_t newest =
      arrival == Arrival::kHooked ? INT64_MAX : 2 * std::ssize(offered) + kSlackSteps;
  std::vector<Known> known = arrival != Arrival::kRecords || legacy_.migrated
                                 ? known_in(thread, newest)
                                 : std::vector<Known>();
  if (arrival == Arrival::kRecords) std::erase_if(known, std::not_fn(&Known::is_old));
  return line_up(scope_, known, offered, arrival);
}

bool Threads::find_among_old(const std::string& episode, std::span<Offered> offered) {
  if (!legacy_.migrated || !by_episode_.contains(episode)) return false;
  const auto [ids, is_new] = old_ids_.try_emplace(episode);
  for (const Known& each :
       is_new ? known_in(thread_named(episode), INT64_MAX) : std::vector<Known>()) {
    if (each.is_old) ids->second.emplace(each.trace.content, each.id);
  }
  bool has_found = false;
  for (Offered& each : offered) {
    if (each.presence != Presence::kAbsent) continue;
    if (auto old = ids->second.extract(each.trace.content)) {
      each.presence = Presence::kStored;
      each.stored_id = std::move(old.mapped());
      has_found = true;
    }
  }
  return has_found;
}

}  // namespace ocrmem
