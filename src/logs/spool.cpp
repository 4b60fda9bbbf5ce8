#include "logs/spool.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <sqlite3.h>

#include <format>
#include <utility>

#include "base/json.h"
#include "base/utf8.h"
#include "logs/native.h"

#include "store/steps.h"
#include "store/traces.h"
#include "store/validation.h"

namespace ocrmem {
bool repeats_in_a_log(Step& offered, const Step& stored) {
  const auto time = std::exchange(offered.time, stored.time ? offered.time : std::nullopt);
  const bool same = repeats(offered, stored);
  offered.time = time;
  return same;
}

Spool::Spool()
    : connection_("the import's temporary file", "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) {
  connection_.script(R"(
      CREATE TABLE step(run, scope, id, id_is_ours, alias, origin, masking, stored, content, call, time, is_aside, record, text);
      CREATE INDEX step_by_run ON step(run) WHERE id_is_ours;
      CREATE UNIQUE INDEX step_by_id ON step(scope, id) WHERE NOT id_is_ours;
      CREATE TABLE verdict(step INTEGER PRIMARY KEY, scope, name, id, presence, copies, UNIQUE(scope, name)))");
}

void Spool::atomically(const std::function<void()>& fill) {
  sql::Transaction transaction(connection_, sql::Transaction::Kind::kWrite);
  fill();
  transaction.commit();
}

// From the columns `rowid` and `record`. The text is read apart, so that it is held only once.
Step Spool::step_at(const sql::Rows& row) {
  Step step = read_native_step(parse_json(row.bytes(1)), {});
  step.text = sql::BlobReader(connection_, "step", "text").read(row.number(0), 0, SIZE_MAX);
  return step;
}

bool Spool::add(Entry entry, const std::string& origin, Masking masking, bool replace) {
  Step& step = entry.step;
  Trace trace;
  if (entry.id_is_ours) {
    trace = masking == Masking::kOff ? trace_of(step) : trace_of_masked(step);
  } else if (sql::Rows earlier = connection_.query("SELECT rowid, record, origin FROM step WHERE "
                                                   "scope = ? AND id = ? AND NOT id_is_ours",
                                                   step.scope, step.id);
             earlier.next()) {
    if (repeats_in_a_log(step, step_at(earlier))) return false;
    if (!replace) {
      throw Error(ErrorCode::kConflict, std::format("the id {} has other content at {}",
                                                    quote(step.id), earlier.bytes(2)));
    }
  }
  const std::string text = std::exchange(step.text, {});
  connection_.run(
      "INSERT INTO step VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)"
      " ON CONFLICT DO UPDATE SET run = ?1, origin = ?6, masking = ?7, record = ?13, text = ?14",
      static_cast<std::int64_t>(entry.run), step.scope, step.id, entry.id_is_ours ? 1 : 0,
      entry.alias, origin, static_cast<int>(masking), time_value(entry.stored), trace.content,
      trace.call, time_value(trace.time), is_aside(step) ? 1 : 0, dump_json(json_of(step)),
      sql::Blob{text});
  return true;
}

Spool::Listing Spool::list(std::size_t run) {
  Listing listing;
  for (sql::Rows rows =
           connection_.query("SELECT rowid, id, content, call, time, is_aside, alias, masking FROM "
                             "step WHERE run = ? AND id_is_ours ORDER BY rowid",
                             static_cast<std::int64_t>(run));
       rows.next();) {
    listing.rows.push_back(rows.number(0));
    listing.offered.push_back({rows.string(1),
                               {rows.number(2), rows.number(3), time_from(rows.optional_number(4))},
                               rows.number(5) != 0,
                               rows.string(6)});
    listing.lost_secret.push_back(static_cast<Masking>(rows.number(7)) == Masking::kChanged);
  }
  return listing;
}

void Spool::in_batches(std::string_view statement,
                       const std::function<void(std::span<Spooled>)>& use) {
  std::vector<Spooled> batch;
  std::size_t bytes = 0;
  for (sql::Rows rows = connection_.query(statement); rows.next();) {
    Entry entry{.step = step_at(rows),
                .id_is_ours = rows.number(3) != 0,
                .stored = time_from(rows.optional_number(4)),
                .run = static_cast<std::size_t>(rows.number(5))};
    entry.step.id = rows.bytes(2);
    bytes += size_of(entry.step);
    batch.push_back(
        {rows.number(0), std::move(entry), rows.string(6), static_cast<Masking>(rows.number(7))});
    if (batch.size() < kBatchSteps && bytes < kBatchBytes) continue;
    use(batch);
    batch.clear();
    bytes = 0;
  }
  if (!batch.empty()) use(batch);
}

void Spool::for_each_with_own_id(const std::function<void(std::span<Spooled>)>& use) {
  in_batches(
      "SELECT rowid, record, id, id_is_ours, stored, run, origin, masking FROM step NOT INDEXED "
      "WHERE NOT id_is_ours ORDER BY rowid",
      use);
}

void Spool::judge(std::int64_t row, std::string_view scope, std::string_view name,
                  std::string_view id, Presence presence) {
  connection_.run(
      "INSERT INTO verdict VALUES(?, ?, ?, ?, ?, 1) ON CONFLICT(scope, name) DO UPDATE"
      " SET presence = max(presence, excluded.presence), copies = copies + 1",
      row, scope, name, id, static_cast<int>(presence));
}

Spool::Counts Spool::count() {
  Counts counts;
  for (sql::Rows rows = connection_.query(
           "SELECT presence, count(*), sum(copies) FROM verdict GROUP BY presence");
       rows.next();) {
    const auto presence = static_cast<Presence>(rows.number(0));
    const std::size_t firsts = presence == Presence::kAbsent ? rows.number(1) : 0;
    counts.absent += firsts;
    (presence == Presence::kForgotten ? counts.forgotten : counts.repeated) +=
        rows.number(2) - firsts;
  }
  return counts;
}

void Spool::for_each_absent(const std::function<void(std::span<Spooled>)>& use) {
  in_batches(
      "SELECT step.rowid, record, verdict.id, id_is_ours, stored, run, origin, masking"
      " FROM verdict CROSS JOIN step ON step.rowid = verdict.step WHERE presence = 0 ORDER BY "
      "verdict.step",
      use);
}

}  // namespace ocrmem
