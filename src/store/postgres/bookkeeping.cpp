#include <format>

#include "store/postgres/session.h"
#include "store/steps.h"

namespace ocrmem::pg {

std::vector<Tombstone> Session::tombstones(std::optional<std::int64_t> owner) {
  return tombstones_from(
      query("SELECT digest, owner, thread, content, call, time, key FROM tombstone"
            " WHERE $1 IS NULL OR owner = $1 ORDER BY digest",
            owner));
}

std::vector<Tombstone> Session::tombstones_in(std::int64_t thread) {
  return tombstones_from(query(
      "SELECT digest, owner, thread, content, call, time, key FROM tombstone WHERE thread = $1",
      thread));
}

void Session::bury(std::span<const Tombstone> tombstones) {
  send(
      "INSERT INTO tombstone SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7) ORDER BY 1 ON "
      "CONFLICT DO NOTHING",

      Numbers::of(tombstones, &Tombstone::digest), Numbers::of(tombstones, &Tombstone::owner),
      Numbers::of(tombstones, &Tombstone::thread),
      Numbers::of(tombstones, [](const Tombstone& each) { return each.trace.content; }),
      Numbers::of(tombstones, [](const Tombstone& each) { return each.trace.call; }),
      Numbers::of(tombstones, [](const Tombstone& each) { return time_value(each.trace.time); }),
      Numbers::of(tombstones, &Tombstone::key));
}

void Session::unbury(std::span<const std::int64_t> digests) {
  send("DELETE FROM tombstone WHERE digest = ANY ($1)", Numbers::of(digests));
}

Legacy Session::legacy(std::string_view scope) {
  Rows row = query(R"(SELECT (SELECT value FROM setting WHERE name = 'migrated'),
                        (SELECT max(time) FROM tombstone WHERE thread IS NULL AND owner IS NULL),
                        (SELECT max(time) FROM tombstone WHERE thread IS NULL AND owner = $1))",
                   owner_of(scope));
  row.next();
  return {time_from(row.optional_number(0)),
          time_from(std::max(row.optional_number(1), row.optional_number(2))), !row.is_null(1)};
}

std::vector<Landmark> Session::landmarks(std::optional<std::int64_t> owner) {
  std::vector<Landmark> found;
  append_landmarks(query("SELECT digest, thread, owner FROM landmark"
                         " WHERE $1 IS NULL OR owner = $1 ORDER BY digest, thread",
                         owner),
                   found);
  return found;
}

std::vector<Landmark> Session::find_landmarks(std::span<const std::int64_t> digests) {
  std::vector<Landmark> found;
  append_landmarks(
      query(R"(SELECT digest, thread, owner FROM unnest($1) WITH ORDINALITY asked(wanted, place),
                              LATERAL (SELECT * FROM landmark WHERE digest = wanted ORDER BY thread LIMIT $2) own
                            ORDER BY place, thread)",
            Numbers::of(digests), kLandmarksPerDigest),
      found);
  return found;
}

void Session::put_landmarks(std::span<const Landmark> landmarks) {
  send("INSERT INTO landmark SELECT * FROM unnest($1, $2, $3) ORDER BY 1, 2 ON CONFLICT DO NOTHING",
       Numbers::of(landmarks, &Landmark::digest), Numbers::of(landmarks, &Landmark::thread),
       Numbers::of(landmarks, &Landmark::owner));
}

std::map<std::string, std::string> Session::notes(const NoteKey& key) {
  std::map<std::string, std::string> notes;
  for (Rows rows =
           query(std::format(
                     "SELECT name, value FROM note WHERE scope = {} AND episode = $2 AND kind = $3",
                     kNamedScope),
                 key.scope, key.episode, key.kind);
       rows.next();) {
    notes.emplace(rows.bytes(0), rows.bytes(1));
  }
  return notes;
}

void Session::put_note(const NoteKey& key, std::string_view name, std::string_view value) {
  send(R"(INSERT INTO note SELECT number, $2, $3, $4, $5 FROM scope WHERE name = $1
            AND ($2 = '' OR EXISTS (SELECT FROM episode WHERE episode.scope = scope.number AND name = $2))
          ON CONFLICT (scope, episode, kind, name) DO UPDATE SET value = excluded.value)",
       key.scope, key.episode, key.kind, name, value);
}

std::vector<Fact> Session::facts(std::optional<std::int64_t> owner) {
  return facts_from(query("SELECT * FROM fact WHERE owner BETWEEN $1 AND $2 ORDER BY 1, 2, 3",
                          owner.value_or(INT64_MIN), owner.value_or(INT64_MAX)));
}

void Session::put_facts(std::span<const Fact> facts) {
  for (const auto& [owner, kind, name, value] : facts) {
    send(
        "INSERT INTO fact VALUES ($1, $2, $3, $4) ON CONFLICT (owner, kind, name) DO UPDATE SET "
        "value = $4",
        owner, kind, name, value);
  }
}

void Session::drop_facts(std::int64_t owner, std::string_view kind) {
  send("DELETE FROM fact WHERE owner = $1 AND kind = $2", owner, kind);
}

std::map<std::int64_t, Retention> Session::retentions() {
  std::map<std::int64_t, Retention> all;
  for (Rows rows = query("SELECT owner, scope, seconds FROM retention"); rows.next();)
    all[rows.number(0)] = {rows.string(1), std::chrono::seconds(rows.number(2))};
  return all;
}

void Session::set_retention(std::int64_t owner, const std::optional<Retention>& retention) {
  send("DELETE FROM retention WHERE owner = $1", owner);
  if (retention)
    send("INSERT INTO retention VALUES ($1, $2, $3)", owner, retention->period.count(),
         retention->scope);
}

std::string Session::horizon_of(std::string_view scope) {
  return std::format("(SELECT {} - seconds * 1000000 FROM retention WHERE owner = {})",
                     *time_value(time_now()), owner_of(scope));
}

}  // namespace ocrmem::pg
