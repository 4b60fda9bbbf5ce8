#include "store/sqlite/schema.h"
#include "store/sqlite/session.h"
#include "store/steps.h"

namespace ocrmem::sql {

std::vector<Tombstone> Session::tombstones(std::optional<std::int64_t> owner) {
  return tombstones_from(
      connection_.query("SELECT digest, owner, thread, content, call, time, key FROM tombstone"
                        " WHERE ?1 IS NULL OR owner = ?1 ORDER BY digest",
                        owner));
}

std::vector<Tombstone> Session::tombstones_in(std::int64_t thread) {
  return tombstones_from(connection_.query(
      "SELECT digest, owner, thread, content, call, time, key FROM tombstone WHERE thread = ?",
      thread));
}

void Session::bury(std::span<const Tombstone> tombstones) {
  for (const auto& [digest, owner, thread, trace, key] : tombstones) {
    connection_.run("INSERT OR IGNORE INTO tombstone VALUES(?, ?, ?, ?, ?, ?, ?)", digest, owner,
                    thread, trace.content, trace.call, time_value(trace.time), key);
  }
}

void Session::unbury(std::span<const std::int64_t> digests) {
  for (const std::int64_t digest : digests)
    connection_.run("DELETE FROM tombstone WHERE digest = ?", digest);
}

Legacy Session::legacy(std::string_view scope) {
  const auto latest = [&](std::optional<std::int64_t> owner) {
    return time_from(connection_.number(
        "SELECT max(time) FROM tombstone WHERE thread IS NULL AND owner IS ?", owner));
  };
  const std::optional<Time> ownerless = latest(std::nullopt);
  return {time_from(connection_.number("SELECT value FROM setting WHERE name = 'migrated'")),
          std::max(ownerless, latest(owner_of(scope))), ownerless.has_value()};
}

std::vector<Landmark> Session::landmarks(std::optional<std::int64_t> owner) {
  std::vector<Landmark> found;
  append_landmarks(connection_.query("SELECT digest, thread, owner FROM landmark"
                                     " WHERE ?1 IS NULL OR owner = ?1 ORDER BY digest, thread",
                                     owner),
                   found);
  return found;
}

std::vector<Landmark> Session::find_landmarks(std::span<const std::int64_t> digests) {
  std::vector<Landmark> found;
  for (const std::int64_t digest : digests) {
    append_landmarks(
        connection_.query(
            "SELECT digest, thread, owner FROM landmark WHERE digest = ? ORDER BY thread LIMIT ?",
            digest, kLandmarksPerDigest),
        found);
  }
  return found;
}

void Session::put_landmarks(std::span<const Landmark> landmarks) {
  for (const auto& [digest, thread, owner] : landmarks)
    connection_.run("INSERT OR IGNORE INTO landmark VALUES(?, ?, ?)", digest, thread, owner);
}

std::map<std::string, std::string> Session::notes(const NoteKey& key) {
  std::map<std::string, std::string> notes;
  for (Rows rows = connection_.query(
           "SELECT name, value FROM note WHERE scope = ? AND episode = ? AND kind = ?",
           scope_number(key.scope), key.episode, key.kind);
       rows.next();) {
    notes.emplace(rows.bytes(0), rows.bytes(1));
  }
  return notes;
}

void Session::put_note(const NoteKey& key, std::string_view name, std::string_view value) {
  const std::int64_t scope = scope_number(key.scope);
  if (scope == 0 || (!key.episode.empty() && !episode_number(scope, key.episode))) return;
  connection_.run("INSERT OR REPLACE INTO note VALUES(?, ?, ?, ?, ?)", scope, key.episode, key.kind,
                  name, Blob{value});
}

std::vector<Fact> Session::facts(std::optional<std::int64_t> owner) {
  return facts_from(
      connection_.query("SELECT * FROM fact WHERE owner BETWEEN ? AND ? ORDER BY 1, 2, 3",
                        owner.value_or(INT64_MIN), owner.value_or(INT64_MAX)));
}

void Session::put_facts(std::span<const Fact> facts) {
  for (const auto& [owner, kind, name, value] : facts)
    connection_.run("INSERT OR REPLACE INTO fact VALUES(?, ?, ?, ?)", owner, kind, name, value);
}

void Session::drop_facts(std::int64_t owner, std::string_view kind) {
  connection_.run("DELETE FROM fact WHERE owner = ? AND kind = ?", owner, kind);
}

std::map<std::int64_t, Retention> Session::retentions() {
  std::map<std::int64_t, Retention> all;
  for (Rows rows = connection_.query("SELECT owner, scope, seconds FROM retention"); rows.next();)
    all[rows.number(0)] = {rows.string(1), std::chrono::seconds(rows.number(2))};
  return all;
}

void Session::set_retention(std::int64_t owner, const std::optional<Retention>& retention) {
  connection_.run("DELETE FROM retention WHERE owner = ?", owner);
  if (!retention) return;
  connection_.run("INSERT INTO retention VALUES(?, ?, ?)", owner, retention->period.count(),
                  retention->scope);
}

std::optional<std::int64_t> Session::horizon(std::string_view scope) {
  return connection_.number("SELECT ? - seconds * 1000000 FROM retention WHERE owner = ?",
                            time_value(time_now()), owner_of(scope));
}

}  // namespace ocrmem::sql
