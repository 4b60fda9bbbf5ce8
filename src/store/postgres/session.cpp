#include "store/postgres/session.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "store/steps.h"

namespace ocrmem::pg {
namespace {

// Scopes share this many locks, which any server has room for.
constexpr std::uint64_t kLocks = 1024;

// The first half of each lock's name. A long write also shares the second of these.
constexpr std::int64_t kOurLocks = 0x4F43524D;
constexpr std::int64_t kUpkeepLock = kLocks + 1;

// A lock goes by the scope's name, since a new scope has no row yet. All writers take theirs in one
// order, so none waits for another in a ring.
Numbers locks_of(Storage::Scopes scopes) {
  std::set<std::uint64_t> locks;
  for (const std::string_view scope : scopes)
    locks.insert(static_cast<std::uint64_t>(owner_of(scope)) % kLocks);
  if (locks.empty()) locks.insert(kLocks);
  return Numbers::of(locks);
}

}  // namespace

Session::Session(Connection& connection, Kind kind, std::chrono::milliseconds patience,
                 Storage::Scopes scopes)
    : connection_(connection),
      kind_(kind),
      patience_(patience),
      locks_(kind >= Kind::kWrite ? locks_of(scopes) : Numbers()) {}

void Session::begin() {
  if (std::exchange(has_begun_, true)) return;
  if (kind_ >= Kind::kWrite && connection_.format != kFormatVersion)
    throw Error(ErrorCode::kIo,
                connection_.name() + ": the bank is read-only, as it is of an older format");
  connection_.begin(kind_ >= Kind::kWrite ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                          : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  // To the server, a patience of zero is endless.
  connection_.send("SELECT ocrmem.enter($1, $2, $3, $4)", connection_.format, kLayoutVersion,
                   std::clamp<std::int64_t>(patience_.count(), 1, INT32_MAX), locks_);
  if (kind_ == Kind::kLongWrite)
    connection_.send("SELECT pg_advisory_xact_lock_shared($1::integer, $2::integer)", kOurLocks,
                     kUpkeepLock);
}

std::string Session::as_if_migrated(const std::string& statement) const {
  if (connection_.format == kFormatVersion || statement.starts_with("SET")) return statement;
  return std::format(R"(WITH
      episode AS NOT MATERIALIZED (SELECT *, ''::bytea AS session, ''::bytea AS agent FROM ocrmem.episode),
      step AS NOT MATERIALIZED (SELECT *, {0} AS stored FROM ocrmem.step),
      tombstone AS NOT MATERIALIZED (SELECT *, NULL::bigint AS thread, 0 AS content, 0 AS call, {0} AS time, 0 AS key
        FROM ocrmem.tombstone),
      retention AS (SELECT *, ''::bytea AS scope FROM ocrmem.retention),
      fact AS (SELECT 0 AS owner, ''::bytea AS kind, ''::bytea AS name, ''::bytea AS value WHERE false),
      landmark AS (SELECT 0 AS digest, 0 AS thread, 0 AS owner WHERE false) {1})",
                     *time_value(time_now()), statement);
}

// The server's own timeout misses a client that stops in the middle of a batch of statements.
bool Session::look_into_wait(Connection& connection, Storage::Scopes scopes) {
  Rows rows = connection.send(R"(
      WITH held AS (SELECT pid, objid::bigint AS lock FROM pg_locks WHERE locktype = 'advisory' AND granted
        AND classid::bigint = $1 AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
      SELECT EXISTS (SELECT FROM held own WHERE own.pid = held.pid AND own.lock = $2),
        CASE WHEN wait_event = 'ClientRead' AND state_change < clock_timestamp() - interval '20s'
          AND pg_has_role(usesysid, 'USAGE') THEN pg_terminate_backend(pid) END
      FROM held LEFT JOIN pg_stat_activity USING (pid) WHERE lock = ANY ($3))",
                              kOurLocks, kUpkeepLock, locks_of(scopes));
  connection.wait();
  while (rows.next()) {
    if (rows.number(0) != 0) return true;
  }
  return false;
}

void Session::wait() {
  if (kind_ == Kind::kSnapshotEach) {
    commit();
  } else {
    connection_.wait();
  }
}

void Session::commit() {
  if (!std::exchange(has_begun_, false)) return;
  // All scopes share this row, so it is locked last.
  if (removed_ > 0)
    connection_.send("UPDATE setting SET value = value + $1 WHERE name = 'removed'", removed_);
  connection_.send("COMMIT");
  connection_.wait();
}

void Session::leave_receipt(std::int64_t token) {
  constexpr std::int64_t kWritesPerSweep = 4096;
  send("INSERT INTO receipt VALUES ($1)", token);
  if (token % kWritesPerSweep == 0) delete_old_receipts();
}

// No client asks after one for as long as a day.
void Session::delete_old_receipts() {
  send(R"(DELETE FROM receipt WHERE token = ANY (ARRAY(
            SELECT token FROM receipt WHERE made < now() - interval '1 day' FOR UPDATE SKIP LOCKED)))");
}

bool Session::has_receipt(std::int64_t token) {
  return query("SELECT FROM receipt WHERE token = $1", token).next();
}

}  // namespace ocrmem::pg
