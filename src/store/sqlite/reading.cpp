#include <algorithm>
#include <format>
#include <set>

#include "base/utf8.h"
#include "store/sqlite/schema.h"
#include "store/sqlite/session.h"
#include "store/steps.h"

namespace ocrmem::sql {
namespace {

// A step that has lost its text or episode comes all the same, and fails its checksum.
std::string statement_of(const StepQuery& query) {
  const char* path = query.ids         ? "key >> 32 = ?1 AND id = ?2 AND +key > ?4 AND +key < ?5"
                     : query.id_prefix ? "key >> 32 = ?1 AND id > ?2 AND id < ?2 || x'FF'"
                     : query.episode   ? "step.episode = ?3 AND key > ?4 AND key < ?5"
                                       : "key > ?4 AND key < ?5";
  return std::format(
      "SELECT id, name, role, time, tool, call_id, is_error, meta, key, checksum, length(text), "
      "stored"
      " FROM step LEFT JOIN episode ON number = step.episode LEFT JOIN body ON body.step = key"
      " WHERE {} AND (?3 IS NULL OR step.episode = ?3) AND (?6 IS NULL OR time >= ?6)"
      " AND (?7 IS NULL OR time <= ?7) AND (?8 IS NULL OR call_id = ?8)"
      " AND (?10 IS NULL OR coalesce(time, stored) >= ?10) AND (?11 IS NULL OR coalesce(time, "
      "stored) < ?11)"
      " AND (?12 IS NULL OR instr(text, CAST(?12 AS BLOB))) AND (?13 IS NULL OR role = ?13)"
      "{}{}{} ORDER BY {} LIMIT ?9",
      path, query.failed ? " AND is_error" : "",
      query.without_asides ? " AND role NOT IN ('system', 'screen')" : "",
      query.with_meta ? " AND meta <> ''" : "",
      query.id_prefix      ? "id"
      : query.newest_first ? "key DESC"
                           : "key");
}

void read_step_images(Connection& connection, bool with_bytes, StoredStep& stored) {
  for (Rows rows = connection.query(
           "SELECT step_image.name, media_type, length(bytes), iif(?, bytes, '') FROM step_image"
           " LEFT JOIN image ON scope = step >> 32 AND image.name = step_image.name"
           " WHERE step = ? ORDER BY place",
           with_bytes ? 1 : 0, stored.key);
       rows.next();) {
    stored.image_names.push_back(rows.string(0));
    stored.image_bytes += rows.number(2);
    if (with_bytes) stored.step.images.push_back({rows.string(1), rows.string(3)});
  }
}

void read_details(Connection& connection, const StepQuery& query, std::span<StoredStep> steps) {
  const bool is_whole = query.detail == StepQuery::Detail::kWhole;
  BlobReader texts(connection, "body", "text");
  for (StoredStep& stored : steps) {
    stored.step.scope = query.scope;
    const std::size_t size = stored.text_bytes;
    if (size > 0 && (is_whole || query.head_bytes > 0))
      stored.step.text = texts.read(stored.key, 0, is_whole ? size : query.head_bytes);
    if (size > 0 && query.tail_bytes > 0)
      stored.tail =
          texts.read(stored.key, size - std::min<std::size_t>(size, query.tail_bytes), size);
    if (query.detail != StepQuery::Detail::kFields) read_step_images(connection, is_whole, stored);
  }
}

}  // namespace

std::int64_t Session::scope_number(std::string_view name) {
  return connection_.number("SELECT number FROM scope WHERE name = ?", name).value_or(0);
}

std::optional<std::int64_t> Session::episode_number(std::int64_t scope, std::string_view name) {
  return connection_.number("SELECT number FROM episode WHERE scope = ? AND name = ?", scope, name);
}

std::optional<std::int64_t> Session::step_key(std::int64_t scope, std::string_view id) {
  return connection_.number("SELECT key FROM step WHERE key >> 32 = ? AND id = ?", scope, id);
}

std::vector<std::string> Session::image_names(std::int64_t key) {
  return connection_.strings("SELECT name FROM step_image WHERE step = ? ORDER BY place", key);
}

std::vector<std::string> Session::scopes() {
  return connection_.strings("SELECT name FROM scope ORDER BY number");
}

ScopeState Session::scope(std::string_view name) {
  Rows row = connection_.query(
      "SELECT number, steps_made, segments_made, revision,"
      " EXISTS (SELECT 1 FROM setting WHERE setting.name = 'masked images in ' || number)"
      " FROM scope WHERE name = ?",
      name);
  if (!row.next()) return {};
  return {row.number(0), row.number(1), row.number(2), row.number(3), row.number(4) != 0};
}

std::vector<StoredEpisode> Session::episodes(std::string_view scope,
                                             std::optional<std::string_view> name) {
  std::vector<StoredEpisode> episodes;
  for (Rows rows =
           connection_.query("SELECT name, ended, outcome, session, agent, (SELECT max(key) FROM "
                             "step WHERE step.episode = number)"
                             " FROM episode WHERE scope = ?1 AND name BETWEEN coalesce(?2, "
                             "'') AND coalesce(?2, x'') ORDER BY +number",
                             scope_number(scope), name);
       rows.next();) {
    episodes.push_back({episode_in(rows), rows.number(5)});
  }
  return episodes;
}

std::vector<DatedEpisode> Session::latest_episodes(std::string_view scope, std::string_view start,
                                                   std::int64_t limit) {
  std::vector<DatedEpisode> episodes;
  for (Rows rows = connection_.query(R"(
           SELECT name, ended, outcome, session, agent, (SELECT max(key) FROM step WHERE episode = number), last
           FROM (SELECT *, coalesce((SELECT max(time) FROM step WHERE episode = number AND time IS NOT NULL),
               (SELECT stored FROM step WHERE episode = number ORDER BY key DESC LIMIT 1)) AS last
             FROM episode WHERE scope = ?1 AND name >= ?2 AND name < ?2 || x'FF'
             ORDER BY last DESC, number DESC LIMIT ?3)
           ORDER BY last DESC, number DESC)",
                                     scope_number(scope), start, limit);
       rows.next();) {
    episodes.push_back({episode_in(rows), rows.number(5), *time_from(rows.number(6))});
  }
  return episodes;
}

std::vector<EpisodeSummary> Session::summarise_episodes(const EpisodeOptions& options,
                                                        std::int64_t request_bytes) {
  BlobReader texts(connection_, "body", "text");
  std::vector<EpisodeSummary> summaries;
  for (
      Rows rows = connection_.query(
          R"(SELECT name, ended, outcome, session, agent, min(time), max(time), count(*), sum(length(text)),
             min(iif(role IN ('user', 'brief'), key, NULL))
           FROM episode CROSS JOIN step ON step.episode = number CROSS JOIN body ON body.step = key
           WHERE scope = ?1 AND (?4 IS NULL OR (ended AND outcome = ?4))
             AND (?2 IS NULL OR EXISTS (SELECT 1 FROM step own WHERE own.episode = number AND own.time >= ?2))
             AND (?3 IS NULL OR EXISTS (SELECT 1 FROM step own WHERE own.episode = number AND own.time <= ?3))
             AND (?5 IS NULL OR coalesce(time, stored) >= ?5)
           GROUP BY number ORDER BY min(time), number)",
          scope_number(options.scope), time_value(options.since), time_value(options.until),
          options.outcome, horizon(options.scope));
      rows.next();) {
    summaries.push_back({episode_in(rows), time_from(rows.optional_number(5)),
                         time_from(rows.optional_number(6)), rows.number(7), rows.number(8),
                         rows.is_null(9) ? "" : texts.read(rows.number(9), 0, request_bytes)});
  }

  return summaries;
}

std::vector<Whereabouts> Session::look_up(std::span<const StepName> names) {
  std::vector<Whereabouts> found;
  for (const auto& [scope, id] : names) {
    Whereabouts& step = found.emplace_back();
    if (Rows row = connection_.query(
            "SELECT key, name FROM step LEFT JOIN episode ON number = step.episode"
            " WHERE key >> 32 = (SELECT +number FROM scope WHERE name = ?) AND id = ?",
            scope, id);
        row.next()) {
      step = {Presence::kStored, row.number(0), row.string(1)};
    } else if (Rows tombstone = connection_.query("SELECT thread FROM tombstone WHERE digest = ?",
                                                  tombstone_of(scope, id).digest);
               tombstone.next()) {
      step = {.presence = Presence::kForgotten, .thread = tombstone.number(0)};
    }
  }

  return found;
}

std::vector<StoredStep> Session::steps(const StepQuery& query) {
  const std::int64_t scope = scope_number(query.scope);
  std::optional<std::int64_t> episode;
  if (query.episode) episode = episode_number(scope, *query.episode).value_or(0);
  const std::string statement = statement_of(query);
  const std::optional<std::int64_t> earliest =
      query.with_expired ? std::nullopt : horizon(query.scope);
  std::vector<StoredStep> steps;
  const auto select = [&](std::optional<std::string_view> id, std::int64_t after,
                          std::int64_t before) {
    for (Rows rows = connection_.query(
             statement, scope, id, episode, first_key(scope) + after, first_key(scope) + before,
             time_value(query.since), time_value(query.until), query.call_id, query.limit, earliest,
             time_value(query.older_than), query.holding, query.role);
         rows.next();) {
      steps.push_back({rows.number(8), step_in(rows), rows.number(9),
                       static_cast<std::size_t>(rows.number(10)), *time_from(rows.number(11))});
    }
  };
  if (query.ids) {
    for (const auto id : std::set<std::string_view>(query.ids->begin(), query.ids->end()))
      select(id, query.after, query.before);
  } else if (query.counts) {
    for (const std::int64_t count : std::set(query.counts->begin(), query.counts->end()))
      select({}, count - 1, count + 1);
  } else {
    select(query.id_prefix, query.after, query.before);
  }
  if (query.ids || query.counts) {
    std::ranges::sort(steps, {}, &StoredStep::key);
    if (query.newest_first) std::ranges::reverse(steps);
    steps.resize(std::min<std::int64_t>(std::ssize(steps), query.limit));
  }
  read_details(connection_, query, steps);
  return steps;
}

std::optional<Image> Session::image(std::string_view scope, std::string_view name) {
  Rows row = connection_.query(
      "SELECT media_type, bytes FROM image JOIN step_image USING(name) JOIN step ON key = step"
      " WHERE scope = ?1 AND name = ?2 AND step >> 32 = ?1 AND (?3 IS NULL OR coalesce(time, "
      "stored) >= ?3)",
      scope_number(scope), name, horizon(scope));
  return row.next() ? std::optional(Image{row.string(0), row.string(1)}) : std::nullopt;
}

std::vector<ImageUse> Session::image_uses(std::optional<std::string_view> scope, bool with_blank) {
  const std::int64_t only = scope ? scope_number(*scope) : 0;
  std::vector<ImageUse> uses;
  for (Rows rows = connection_.query(
           "SELECT scope.name, step_image.name, id FROM step_image"
           " CROSS JOIN step ON key = step_image.step CROSS JOIN scope ON number = key >> 32"
           " WHERE step_image.step BETWEEN ? AND ? AND (? OR NOT EXISTS (SELECT 1 FROM blank_image"
           " WHERE blank_image.scope = number AND blank_image.name = step_image.name))"
           " ORDER BY step_image.step, place",
           first_key(only), scope ? last_key(only) : INT64_MAX, with_blank ? 1 : 0);
       rows.next();) {
    uses.push_back({rows.string(0), rows.string(1), rows.string(2)});
  }
  return uses;
}

Stats Session::stats() {
  const auto count = [&](const char* statement) {
    return connection_.number(statement).value_or(0);
  };
  Stats stats{
      .format_version = static_cast<int>(count("PRAGMA user_version")),
      .file_bytes = count("PRAGMA page_count") * count("PRAGMA page_size"),
      .waiting = read_setting(connection_, "removed") - read_setting(connection_, "erased")};
  for (Rows rows = connection_.query(R"(
      SELECT name, (SELECT count(*) FROM episode WHERE scope = own),
        (SELECT count(*) FROM step WHERE key BETWEEN low AND high),
        (SELECT count(*) FROM segment WHERE step BETWEEN low AND high),
        (SELECT count(*) FROM image WHERE scope = own),
        (SELECT total(length(text)) FROM body WHERE step BETWEEN low AND high),
        (SELECT count(*) FROM blank_image WHERE scope = own)
      FROM (SELECT name, number AS own, number << 32 AS low, ((number + 1) << 32) - 1 AS high FROM scope)
      ORDER BY own)");
       rows.next();) {
    stats.scopes.push_back({rows.string(0), rows.number(1), rows.number(2), rows.number(3),
                            rows.number(4), rows.number(5), std::nullopt, rows.number(6)});
  }
  return stats;
}

std::vector<std::string> Session::faults() {
  std::vector<std::string> faults;
  for (const std::string& line : connection_.strings("PRAGMA integrity_check")) {
    if (line != "ok") faults.push_back("the file: " + one_line(line, 200));
  }
  if (!faults.empty()) return faults;
  if (connection_.number("SELECT 1 FROM step WHERE key >> 32 NOT IN (SELECT number FROM scope)"))
    faults.emplace_back("some steps have lost their scope");
  const auto strays = connection_.number(
      "WITH listed AS (SELECT (step >> 32 << 32) + number FROM segment JOIN step ON key = step)"
      " SELECT (SELECT count(*) FROM segment) - (SELECT count(*) FROM listed)"
      " + (SELECT count(*) FROM (SELECT * FROM listed EXCEPT SELECT rowid FROM segment_index))"
      " + (SELECT count(*) FROM (SELECT rowid FROM segment_index EXCEPT SELECT * FROM listed))");
  if (strays != 0) faults.emplace_back("the index does not match the steps, which a rebuild mends");
  return faults;
}

}  // namespace ocrmem::sql
