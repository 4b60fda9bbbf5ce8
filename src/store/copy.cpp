#include "store/copy.h"

#include <array>
#include <format>

#include "base/utf8.h"
#include "store/facts.h"
#include "store/removal.h"
#include "store/steps.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

std::vector<Prepared> prepare_copies(std::span<StoredStep> batch, std::string_view scope) {
  std::vector<Prepared> copies;
  for (StoredStep& each : batch) {
    require_sound(each);
    each.step.scope = scope;
    copies.emplace_back(prepare(each.step, false)).stored = each.stored;
  }
  return copies;
}

void copy_episodes(std::span<const StoredEpisode> episodes, Writer& writer,
                   std::string_view scope) {
  std::vector<Ending> endings;
  std::vector<Membership> members;
  for (const auto& [episode, last] : episodes) {
    if (episode.ended) endings.push_back({std::string(scope), episode.name, episode.outcome});
    if (!episode.session.empty() || !episode.agent.empty())
      members.push_back({scope, episode.name, episode.session, episode.agent});
  }
  writer.end_episodes(endings);
  writer.join_sessions(members);
}

// A damaged step keeps its checksum, and so stays damaged.
void rename(Writer& writer, std::string_view scope, std::string_view to) {
  std::vector<Checksum> checksums;
  read_whole(writer, {.scope = scope, .with_expired = true}, [&](std::vector<StoredStep>& batch) {
    for (StoredStep& each : batch) {
      Step& step = each.step;
      if (checksum_of(step, step.id, step.time) != each.checksum) continue;
      step.scope = to;
      checksums.push_back({each.key, checksum_of(step, step.id, step.time)});
    }
  });
  writer.rename_scope(writer.scope(scope).number, to, checksums);
}

void append_and_remove(Writer& writer, std::string_view newer, std::string_view older) {
  const bool masks_images = writer.scope(newer).masks_images;
  Removal removal;
  read_whole(writer, {.scope = newer, .with_expired = true}, [&](std::vector<StoredStep>& batch) {
    for (const StoredStep& each : batch) removal.add(each);
    add_prepared(writer, prepare_copies(batch, older), {}, masks_images);
  });
  copy_episodes(writer.episodes(newer, std::nullopt), writer, older);
  removal.apply(writer, newer);
  removal.prune(writer);
}

void move_retention(Writer& writer, std::string_view scope, std::string_view to) {
  const auto all = writer.retentions();
  const auto period_of = [&](std::string_view name) {
    const auto own = all.find(owner_of(name));
    return own == all.end() ? std::nullopt : std::optional(own->second.period);
  };
  const auto period = period_of(scope);
  if (period != period_of(to) && (period_of(to) || writer.scope(to).number != 0)) {
    throw Error(
        ErrorCode::kConflict,
        std::format(
            "scopes {} and {} keep their steps for different periods; give them the same first",
            quote(scope), quote(to)));
  }
  if (!period) return;
  writer.set_retention(owner_of(to), Retention{std::string(to), *period});
  writer.set_retention(owner_of(scope), std::nullopt);
}

void hand_on_past(Writer& writer, std::string_view scope, std::string_view to) {
  std::vector<Fact> facts = writer.facts(owner_of(scope));
  std::erase_if(facts, [](const Fact& each) { return !fact::is_exported(each.kind); });
  for (Fact& each : facts) each.owner = owner_of(to);
  facts.push_back({owner_of(to), std::string(fact::kFormerName), std::string(scope)});
  const ScopePast past(writer, scope);
  for (const std::string& former : past.former_names) {
    if (ScopePast(writer, former).successor == scope)
      facts.push_back({owner_of(former), std::string(fact::kSuccessor), "", std::string(to)});
  }
  facts.push_back({owner_of(scope), std::string(fact::kSuccessor), "", std::string(to)});
  writer.put_facts(facts);
  writer.drop_facts(owner_of(to), fact::kSuccessor);
  writer.drop_facts(owner_of(scope), fact::kRepository);
}

}  // namespace

void copy_bank(Reader& from, Storage& to) {
  for (const std::string& scope : from.scopes()) {
    const bool masks_images = from.scope(scope).masks_images;
    read_whole(from, {.scope = scope}, [&](std::vector<StoredStep>& batch) {
      add_prepared(to, prepare_copies(batch, scope), {}, masks_images);
    });
    const std::vector<StoredEpisode> episodes = from.episodes(scope, std::nullopt);
    to.write({{scope}}, [&](Writer& writer) { copy_episodes(episodes, writer, scope); });
  }
  std::vector<Tombstone> tombstones = from.tombstones(std::nullopt);
  for (Tombstone& each : tombstones) each.key = 0;
  to.write({}, [&](Writer& writer) {
    writer.bury(tombstones);
    writer.put_landmarks(from.landmarks(std::nullopt));
    writer.put_facts(from.facts(std::nullopt));
    for (const auto& [owner, retention] : from.retentions()) writer.set_retention(owner, retention);
  });
}

std::size_t move_scope(Writer& writer, std::string_view scope, std::string_view to) {
  std::size_t count = 0;
  read_in_pages(writer, {.scope = scope, .with_expired = true},
                [&](const std::vector<StoredStep>& page) {
                  count += page.size();
                  return true;
                });
  if (count == 0) throw Error(ErrorCode::kNotFound, "there is no scope " + quote(scope));
  move_retention(writer, scope, to);
  const std::vector<DatedEpisode> theirs = writer.latest_episodes(to, "", 1);
  // What is stored later counts as newer.
  if (!theirs.empty() && theirs.front().last <= writer.latest_episodes(scope, "", 1).at(0).last) {
    append_and_remove(writer, scope, to);
  } else {
    if (!theirs.empty()) append_and_remove(writer, to, scope);
    rename(writer, scope, to);
  }
  hand_on_past(writer, scope, to);
  revise_steps(writer, to, ids_to_redact(writer, to), [](Step&) { return true; });
  return count;
}

std::size_t Store::move(std::string_view scope, std::string_view to) {
  validate_name("scope", scope);
  validate_name("scope", to);
  if (scope == to) throw Error(ErrorCode::kInvalidArgument, "a scope cannot be moved to itself");
  std::size_t count = 0;
  storage_->write_at_length(std::array{scope, to},
                            [&](Writer& writer) { count = move_scope(writer, scope, to); });
  storage_->erase_soon();
  return count;
}

}  // namespace ocrmem
