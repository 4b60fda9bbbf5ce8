#include <format>

#include "store/postgres/session.h"

namespace ocrmem::pg {

Stats Session::stats() {
  Rows size = send(
      "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class"
      " WHERE relnamespace = 'ocrmem'::regnamespace AND relkind = 'r'");
  Rows rows = send(R"(
      SELECT name, (SELECT count(*) FROM episode WHERE scope = own), steps,
        (SELECT count(*) FROM segment WHERE step BETWEEN low AND high),
        (SELECT count(*) FROM image WHERE scope = own), bytes,
        (SELECT count(*) FROM image WHERE scope = own AND is_blank)
      FROM (SELECT name, number AS own, number << 32 AS low, ((number + 1) << 32) - 1 AS high FROM scope) scopes,
        LATERAL (SELECT count(*) AS steps, sum(length(text)) AS bytes FROM step WHERE key BETWEEN low AND high) sums
      ORDER BY own)");
  const auto [removed, erased] = removed_and_erased();
  size.next();
  Stats stats{.format_version = connection_.format,
              .file_bytes = size.number(0),
              .waiting = removed - erased};
  while (rows.next()) {
    stats.scopes.push_back({rows.string(0), rows.number(1), rows.number(2), rows.number(3),
                            rows.number(4), rows.number(5), std::nullopt, rows.number(6)});
  }
  return stats;
}

std::vector<std::string> Session::faults() {
  send("SET LOCAL enable_seqscan = on");
  Rows rows = query(R"(
      SELECT EXISTS (SELECT FROM step WHERE key >> 32 NOT IN (SELECT number FROM scope)),
        EXISTS (SELECT FROM segment WHERE NOT EXISTS (SELECT FROM step WHERE key = segment.step)) OR EXISTS (
          SELECT (step >> 32 << 32) + number FROM segment WHERE terms > 0 EXCEPT
          SELECT (block >> 32 << 32) + (get_byte(list, at)::bigint << 24) + (get_byte(list, at + 1) << 16)
            + (get_byte(list, at + 2) << 8) + get_byte(list, at + 3)
          FROM (SELECT block, list || '' AS list FROM posting OFFSET 0) lists,
            generate_series(0, length(list) - 5, 5) at))");
  send("SET LOCAL enable_seqscan = off");
  rows.next();
  std::vector<std::string> faults;
  if (rows.number(0) != 0) faults.emplace_back("some steps have lost their scope");
  if (rows.number(1) != 0)
    faults.emplace_back("the index does not match the steps, which a rebuild mends");
  return faults;
}

void Session::delete_derived(std::string_view scope) {
  const std::int64_t number = this->scope(scope).number;
  for (const char* rows : {"segment WHERE step", "shape WHERE key", "segment_vector WHERE key"})
    send(std::format("DELETE FROM {} BETWEEN $1 AND $2", rows), first_key(number),
         last_key(number));
  delete_postings(number);
  send("UPDATE image SET is_blank = false WHERE scope = $1 AND is_blank", number);
  send("UPDATE scope SET revision = revision + 1 WHERE number = $1", number);
}

std::pair<std::int64_t, std::int64_t> Session::removed_and_erased() {
  Rows row = query(
      "SELECT (SELECT value FROM setting WHERE name = 'removed'),"
      " (SELECT value FROM setting WHERE name = 'erased')");
  row.next();
  return {row.number(0), row.number(1)};
}

void Session::note_erased(std::int64_t count) {
  send("UPDATE setting SET value = greatest(value, $1) WHERE name = 'erased'", count);
  delete_old_receipts();
}

}  // namespace ocrmem::pg
