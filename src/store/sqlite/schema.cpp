#include "store/sqlite/schema.h"

#include <sqlite3.h>

#include <filesystem>
#include <format>

#include "store/migration.h"
#include "store/sqlite/fts.h"
#include "store/sqlite/locks.h"
#include "store/sqlite/session.h"
#include "store/steps.h"
#include "store/writing.h"

namespace ocrmem::sql {
namespace {

constexpr std::int64_t kApplicationId = 0x4F43524D;  // "OCRM"

// A new bank is made so, and then migrated as an old one is.
constexpr const char* kFormat1 = R"(
CREATE TABLE setting(name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
CREATE TABLE scope(
  number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
  steps_made INTEGER NOT NULL DEFAULT 0, segments_made INTEGER NOT NULL DEFAULT 0,
  revision INTEGER NOT NULL DEFAULT 0);
CREATE TABLE episode(
  number INTEGER PRIMARY KEY AUTOINCREMENT, scope INTEGER NOT NULL, name TEXT NOT NULL,
  ended INTEGER NOT NULL DEFAULT 0, outcome TEXT NOT NULL DEFAULT '', UNIQUE(scope, name));
CREATE TABLE step(
  key INTEGER PRIMARY KEY, id TEXT NOT NULL, episode INTEGER NOT NULL, role TEXT NOT NULL,
  time INTEGER, tool TEXT NOT NULL, call_id TEXT NOT NULL, is_error INTEGER NOT NULL,
  checksum INTEGER NOT NULL, meta TEXT NOT NULL);
CREATE UNIQUE INDEX step_by_id ON step(key >> 32, id);
CREATE INDEX step_by_episode ON step(episode);
CREATE INDEX step_by_call ON step(episode, call_id) WHERE call_id <> '' AND role <> 'tool';
CREATE TABLE body(step INTEGER PRIMARY KEY, text BLOB NOT NULL);
CREATE TABLE image(
  scope INTEGER NOT NULL, name TEXT NOT NULL, bytes BLOB NOT NULL, UNIQUE(scope, name));
CREATE TABLE step_image(
  step INTEGER NOT NULL, place INTEGER NOT NULL, name TEXT NOT NULL, media_type TEXT NOT NULL,
  PRIMARY KEY(step, place)) WITHOUT ROWID;
CREATE INDEX step_image_by_name ON step_image(name);
CREATE TABLE tombstone(digest INTEGER PRIMARY KEY);
CREATE TABLE restore(
  number INTEGER PRIMARY KEY, scope INTEGER NOT NULL, asker TEXT NOT NULL, step INTEGER NOT NULL,
  offset INTEGER NOT NULL, UNIQUE(scope, asker, step, offset));
)";

// Format 1 did not record whether a forget had finished erasing, so each is taken to be waiting.
constexpr const char* kFormat1To2 = R"(
ALTER TABLE tombstone ADD COLUMN owner INTEGER;
CREATE TABLE retention(owner INTEGER PRIMARY KEY, seconds INTEGER NOT NULL);
INSERT INTO setting SELECT 'removed', count(*) FROM tombstone;
PRAGMA user_version=2;
)";

// With the time now, which earlier steps and tombstones are taken to have. No row is rewritten.
constexpr std::string_view kFormat2To3 = R"(
ALTER TABLE episode ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE episode ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE step ADD COLUMN stored INTEGER NOT NULL DEFAULT {0};
CREATE INDEX step_by_time ON step(episode, time) WHERE time IS NOT NULL;
CREATE INDEX step_by_storing ON step(key >> 32, stored) WHERE time IS NULL;
ALTER TABLE tombstone ADD COLUMN thread INTEGER;
ALTER TABLE tombstone ADD COLUMN content INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tombstone ADD COLUMN call INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tombstone ADD COLUMN time INTEGER DEFAULT {0};
ALTER TABLE tombstone ADD COLUMN key INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tombstone_by_thread ON tombstone(thread, owner, time);
ALTER TABLE retention ADD COLUMN scope TEXT NOT NULL DEFAULT '';
CREATE TABLE landmark(
  digest INTEGER, thread INTEGER, owner INTEGER NOT NULL, PRIMARY KEY(digest, thread)) WITHOUT ROWID;
CREATE TABLE note(
  scope INTEGER, episode TEXT, kind TEXT, name TEXT, value BLOB NOT NULL,
  PRIMARY KEY(scope, episode, kind, name)) WITHOUT ROWID;
CREATE TABLE fact(
  owner INTEGER, kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY(owner, kind, name)) WITHOUT ROWID;
INSERT INTO setting SELECT 'migrated', {0} FROM scope LIMIT 1;
PRAGMA user_version=3;
)";

// These let a bank be read as it is, without a migration. Format 1's index lacks only some terms.
constexpr const char* kFormat1AsIf2 = R"(
CREATE TEMP VIEW segment AS
  SELECT step, offset, size, number, lines, terms, NULL AS checksum FROM main.segment;
CREATE TEMP TABLE retention(owner, seconds, scope);
CREATE TEMP TABLE shape(key, steps);
CREATE TEMP TABLE blank_image(scope, name);
)";
constexpr std::string_view kAsIf3 = R"(
CREATE TEMP VIEW episode AS SELECT *, '' AS session, '' AS agent FROM main.episode;
CREATE TEMP VIEW step AS SELECT *, {0} AS stored FROM main.step;
CREATE TEMP VIEW tombstone AS SELECT digest, {1} AS owner, NULL AS thread, 0 AS content, 0 AS call,
  {0} AS time, 0 AS key FROM main.tombstone;
CREATE TEMP VIEW IF NOT EXISTS retention AS SELECT *, '' AS scope FROM main.retention;
CREATE TEMP TABLE landmark(digest, thread, owner);
CREATE TEMP TABLE fact(owner, kind, name, value);
CREATE TEMP TABLE note(scope, episode, kind, name, value);
)";

constexpr const char* kDerivedTables = R"(
DROP TABLE IF EXISTS segment;
DROP TABLE IF EXISTS segment_index;
DROP TABLE IF EXISTS segment_vector;
DROP TABLE IF EXISTS blank_image;
DROP TABLE IF EXISTS shape;
CREATE TABLE segment(
  step INTEGER NOT NULL, offset INTEGER NOT NULL, size INTEGER NOT NULL, number INTEGER NOT NULL,
  lines INTEGER NOT NULL, terms INTEGER NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY(step, offset)) WITHOUT ROWID;
CREATE TABLE shape(key INTEGER PRIMARY KEY, steps BLOB NOT NULL);
CREATE VIRTUAL TABLE segment_index USING fts5(
  terms, content='', contentless_delete=1, tokenize="porter ascii tokenchars '_'");
CREATE TABLE segment_vector(key INTEGER PRIMARY KEY, encoder INTEGER NOT NULL, vector BLOB NOT NULL);
CREATE TABLE blank_image(scope INTEGER, name TEXT, PRIMARY KEY(scope, name)) WITHOUT ROWID;
UPDATE scope SET revision = revision + 1;
)";

// The format of a bank that we can read, or zero for an empty database.
std::int64_t identify(Connection& connection) {
  Rows row = connection.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
      " FROM pragma_application_id, pragma_user_version");
  row.next();
  const std::int64_t application = row.number(0);
  const std::int64_t version = row.number(1);
  if (application == 0 && version == 0 && row.number(2) == 0) return 0;
  if (application == kApplicationId && version >= 1 && version <= kFormatVersion) return version;

  // Closing would otherwise fold the other program's log into its file.
  std::error_code missing;
  const auto log_size = std::filesystem::file_size(
      sqlite3_filename_wal(sqlite3_db_filename(connection.handle(), "main")), missing);
  if (!missing && log_size > 0) {
    sqlite3_db_config(connection.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  }
  throw Error(ErrorCode::kNotABank,
              application != kApplicationId
                  ? connection.name() + ": an SQLite database, but not an ocrmem bank"
                  : std::format("{}: a bank of format {}, but this release reads format {}; "
                                "upgrade ocrmem",
                                connection.name(), version, kFormatVersion));
}

// SQLite does not always call the busy handler for this.
void switch_to_wal(Connection& connection) {
  for (int attempt = 1;; ++attempt) {
    const int status =
        sqlite3_exec(connection.handle(), "PRAGMA journal_mode=WAL", nullptr, nullptr, nullptr);
    if (status == SQLITE_BUSY && connection.wait_for_lock(attempt)) continue;
    connection.check(status);
    return;
  }
}

bool layout_is_current(Connection& connection) {
  return read_setting(connection, "layout") == kLayoutVersion;
}

}  // namespace

void prepare_bank(Connection& connection, const StoreOptions& options) {
  const std::int64_t format = identify(connection);
  if (format == kFormatVersion && layout_is_current(connection)) return;
  if (format != 0 && (options.read_only || connection.is_read_only())) return;
  if (format == 0 && (options.read_only || !options.create))
    throw Error(ErrorCode::kNotFound, connection.name() + ": there is no bank here");

  connection.wait_for_lock(0);  // Starts the clock.
  switch_to_wal(connection);
  Transaction transaction(connection, Transaction::Kind::kWrite);
  const UpkeepSign sign(connection);
  const std::int64_t found = identify(connection);  // Another process may have come first.
  if (found < 1)
    connection.script(std::format("PRAGMA application_id={};{}", kApplicationId, kFormat1));
  if (found < 2) connection.script(kFormat1To2);
  if (found < 3) {
    connection.script(std::format(kFormat2To3, *time_value(time_now())));
    Session session(connection);
    fill_format_3(session);
  }
  if (!layout_is_current(connection)) rebuild_derived(connection);
  transaction.commit();
}

bool configure_connection(Connection& connection) {
  connection.script(
      "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA journal_size_limit=16777216");
  register_term_counter(connection);
  const std::int64_t format = identify(connection);
  if (format == 1) connection.script(kFormat1AsIf2);
  if (format < 3)
    connection.script(std::format(kAsIf3, *time_value(time_now()), format == 1 ? "NULL" : "owner"));
  return format == kFormatVersion;
}

void rebuild_derived(Connection& connection) {
  connection.script(kDerivedTables);
  Session session(connection);
  for (const std::string& scope : session.scopes()) derive_again(session, scope);
  write_setting(connection, "layout", kLayoutVersion);
}

std::int64_t read_setting(Connection& connection, std::string_view name) {
  return connection.number("SELECT value FROM setting WHERE name = ?", name).value_or(0);
}

void write_setting(Connection& connection, std::string_view name, std::int64_t value) {
  connection.run("INSERT OR REPLACE INTO setting VALUES(?, ?)", name, value);
}

}  // namespace ocrmem::sql
