#include <format>

#include "store/postgres/session.h"
#include "store/steps.h"

// A lateral subquery with LIMIT or OFFSET is always run once for each row, by its index, whatever
// the planner's statistics say.
namespace ocrmem::pg {
namespace {

// Comparing rows keeps the planner from walking all steps in search of one episode's.
std::string selection_of(const StepQuery& query, std::string_view horizon) {
  const std::string episode =
      std::format("(SELECT number FROM episode WHERE scope = {} AND name = $4)", kNamedScope);
  const std::string first = std::format("({} << 32)", kNamedScope);
  const char* direction = query.newest_first ? " DESC" : "";
  std::string from = "step";
  std::string where = std::format("key > {0} + $5 AND key < {0} + $6", first);
  std::string order = std::format("key{}", direction);
  if (query.ids) {
    from = std::format(
        "(SELECT DISTINCT unnest($2) AS wanted) ids, LATERAL"
        " (SELECT * FROM step WHERE key >> 32 = {} AND id = wanted LIMIT 1) step",
        kNamedScope);
    if (query.episode) where += " AND episode = " + episode;
  } else if (query.counts) {
    from = std::format(
        "(SELECT DISTINCT unnest($16) AS wanted) counts, LATERAL"
        " (SELECT * FROM step WHERE key = {} + wanted LIMIT 1) step",
        first);
  } else if (query.id_prefix) {
    where =
        std::format(R"(key >> 32 = {} AND id > $3 AND id < $3 || E'\\xff'::bytea)", kNamedScope);
    order = "id";
  } else if (query.episode) {
    where = std::format("(episode, key) > ({0}, {1} + $5) AND (episode, key) < ({0}, {1} + $6)",
                        episode, first);
    order = std::format("episode{0}, key{0}", direction);
  }
  if (!query.with_expired)
    where += std::format(" AND (coalesce(time, stored) < {}) IS NOT TRUE", horizon);
  if (query.older_than) where += " AND coalesce(time, stored) < $13";
  if (query.role) where += " AND role = $15";
  if (query.failed) where += " AND is_error";
  if (query.holding) where += " AND position($14 IN text) > 0";
  return std::format(
      "(SELECT * FROM {} WHERE {} AND ($7 IS NULL OR time >= $7) AND ($8 IS NULL OR time <= $8)"
      " AND ($9 IS NULL OR call_id = $9){}{} ORDER BY {} LIMIT $10) step",
      from, where, query.without_asides ? " AND role NOT IN ('system', 'screen')" : "",
      query.with_meta ? " AND meta <> ''" : "", order);
}

}  // namespace

std::vector<std::string> Session::scopes() {
  std::vector<std::string> names;
  for (Rows rows = query("SELECT name FROM scope ORDER BY number"); rows.next();)
    names.push_back(rows.string(0));
  return names;
}

Rows Session::send_scope(std::string_view name) {
  return send(
      "SELECT number, steps_made, segments_made, revision, masks_images FROM scope WHERE name = $1",
      name);
}

ScopeState Session::scope_in(Rows& rows) {
  if (!rows.next()) return {};
  return {rows.number(0), rows.number(1), rows.number(2), rows.number(3), rows.number(4) != 0};
}

ScopeState Session::scope(std::string_view name) {
  Rows row = send_scope(name);
  wait();
  return scope_in(row);
}

std::vector<StoredEpisode> Session::episodes(std::string_view scope,
                                             std::optional<std::string_view> name) {
  std::vector<StoredEpisode> episodes;
  for (Rows rows = query(
           std::format(
               "SELECT name, ended, outcome, session, agent, (SELECT key FROM step"
               "  WHERE episode BETWEEN number AND number ORDER BY episode DESC, key DESC LIMIT 1)"
               " FROM episode WHERE scope = {} AND ($2 IS NULL OR name = $2) ORDER BY number + 0",
               kNamedScope),
           scope, name);
       rows.next();) {
    episodes.push_back({episode_in(rows), rows.number(5)});
  }
  return episodes;
}

std::vector<DatedEpisode> Session::latest_episodes(std::string_view scope, std::string_view start,
                                                   std::int64_t limit) {
  std::vector<DatedEpisode> episodes;
  for (Rows rows = query(std::format(R"(
           SELECT name, ended, outcome, session, agent, key, coalesce((SELECT time FROM step
               WHERE episode BETWEEN number AND number AND time IS NOT NULL
               ORDER BY episode DESC, time DESC LIMIT 1), stored) AS last
           FROM episode, LATERAL (SELECT key, stored FROM step
             WHERE episode BETWEEN number AND number ORDER BY episode DESC, key DESC LIMIT 1) own
           WHERE scope = {} AND name >= $2 AND name < $2 || E'\\xff'::bytea
           ORDER BY last DESC, number DESC LIMIT $3)",
                                     kNamedScope),
                         scope, start, limit);
       rows.next();) {
    episodes.push_back({episode_in(rows), rows.number(5), *time_from(rows.number(6))});
  }
  return episodes;
}

std::vector<EpisodeSummary> Session::summarise_episodes(const EpisodeOptions& options,
                                                        std::int64_t request_bytes) {
  std::vector<EpisodeSummary> summaries;
  for (Rows rows = query(std::format(R"(
           SELECT name, ended, outcome, session, agent, first, last, steps, bytes,
             (SELECT substring(text FOR $5::integer) FROM step WHERE key = request)
           FROM (SELECT * FROM episode WHERE scope = {} AND ($4 IS NULL OR (ended AND outcome = $4))
             AND ($2 IS NULL OR number = (SELECT step.episode FROM step
               WHERE (step.episode, time) >= (number, $2) AND time IS NOT NULL ORDER BY step.episode, time LIMIT 1))
             AND ($3 IS NULL OR number = (SELECT step.episode FROM step
               WHERE (step.episode, time) <= (number, $3) AND time IS NOT NULL ORDER BY step.episode DESC, time DESC LIMIT 1))
             OFFSET 0) wanted, LATERAL (
             SELECT min(time) AS first, max(time) AS last, count(*) AS steps,
               sum(length(text)) AS bytes, min(key) FILTER (WHERE role IN ('user', 'brief')) AS request
             FROM step WHERE step.episode = number AND (coalesce(time, stored) < {}) IS NOT TRUE) own
           WHERE steps > 0 ORDER BY first NULLS FIRST, number)",
                                     kNamedScope, horizon_of(options.scope)),
                         options.scope, time_value(options.since), time_value(options.until),
                         options.outcome, request_bytes);
       rows.next();) {
    summaries.push_back({episode_in(rows), time_from(rows.optional_number(5)),
                         time_from(rows.optional_number(6)), rows.number(7), rows.number(8),
                         rows.string(9)});
  }

  return summaries;
}

std::vector<Whereabouts> Session::look_up(std::span<const StepName> names) {
  const auto digest_of = [](const StepName& name) {
    return tombstone_of(name.scope, name.id).digest;
  };
  std::vector<Whereabouts> found(names.size());
  for (Rows rows = query(R"(
           SELECT place, key, (SELECT name FROM episode WHERE number = step.episode),
             (SELECT thread FROM tombstone WHERE digest = wanted.digest)
           FROM unnest($1, $2, $3) WITH ORDINALITY wanted(scope, id, digest, place)
           LEFT JOIN LATERAL (SELECT number AS own FROM scope WHERE name = wanted.scope LIMIT 1) named ON true
           LEFT JOIN LATERAL (SELECT key, episode FROM step WHERE key >> 32 = own AND id = wanted.id LIMIT 1) step ON true
           WHERE key IS NOT NULL OR (SELECT true FROM tombstone WHERE digest = wanted.digest))",
                         Strings::of(names, &StepName::scope), Strings::of(names, &StepName::id),
                         Numbers::of(names, digest_of));
       rows.next();) {
    found.at(rows.number(0) - 1) = {rows.is_null(1) ? Presence::kForgotten : Presence::kStored,
                                    rows.number(1), rows.string(2), rows.number(3)};
  }
  return found;
}

std::vector<StoredStep> Session::steps(const StepQuery& query) {
  const bool is_whole = query.detail == StepQuery::Detail::kWhole;
  const Strings ids = query.ids ? Strings::of(*query.ids) : Strings();
  const Numbers counts = query.counts ? Numbers::of(*query.counts) : Numbers();
  const std::string selection = selection_of(query, horizon_of(query.scope));
  const auto select = [&](std::string_view columns, std::string_view rest) {
    return send(std::format("SELECT {} FROM {} {}", columns, selection, rest), query.scope, ids,
                query.id_prefix, query.episode, query.after, query.before, time_value(query.since),
                time_value(query.until), query.call_id, query.limit, query.head_bytes,
                query.tail_bytes, time_value(query.older_than), query.holding, query.role, counts);
  };
  Rows rows = select(
      std::format(
          "id, (SELECT name FROM episode WHERE number = step.episode), role, time, tool, call_id,"
          " is_error, meta, key, checksum, length(text), {},"
          " CASE WHEN $12 > 0 THEN substring(text FROM greatest(1, length(text) + 1 - "
          "$12::integer)) END, stored",
          is_whole ? "text" : "CASE WHEN $11 > 0 THEN substring(text FOR $11::integer) END"),
      "");
  std::optional<Rows> images;
  if (query.detail != StepQuery::Detail::kFields) {
    images = select(
        std::format("key, own.name, media_type, length(bytes){}", is_whole ? ", bytes" : ""),
        "CROSS JOIN LATERAL (SELECT * FROM step_image WHERE step_image.step = key OFFSET 0) own"
        " LEFT JOIN LATERAL (SELECT bytes FROM image WHERE scope = key >> 32 AND name = own.name "
        "LIMIT 1) image"
        " ON true ORDER BY place");
  }
  wait();

  std::vector<StoredStep> steps;
  std::map<std::int64_t, std::size_t> places;
  while (rows.next()) {
    places[rows.number(8)] = steps.size();
    steps.push_back({rows.number(8), step_in(rows), rows.number(9),
                     static_cast<std::size_t>(rows.number(10)), *time_from(rows.number(13)),
                     rows.string(12)});
    steps.back().step.scope = query.scope;
    steps.back().step.text = rows.bytes(11);
  }
  while (images && images->next()) {
    StoredStep& stored = steps[places.at(images->number(0))];
    stored.image_names.push_back(images->string(1));
    stored.image_bytes += images->number(3);
    if (is_whole) stored.step.images.push_back({images->string(2), images->string(4)});
  }
  return steps;
}

std::optional<Image> Session::image(std::string_view scope, std::string_view name) {
  Rows row = query(std::format(
                       R"(SELECT media_type, bytes FROM image, LATERAL (
               SELECT media_type FROM step_image WHERE name = $2 AND step >> 32 = scope
                 AND (SELECT coalesce(time, stored) < {} FROM step WHERE key = step_image.step) IS NOT TRUE
               ORDER BY step + 0, place LIMIT 1) own
             WHERE scope = {} AND name = $2)",
                       horizon_of(scope), kNamedScope),
                   scope, name);

  return row.next() ? std::optional(Image{row.string(0), row.string(1)}) : std::nullopt;
}

std::vector<ImageUse> Session::image_uses(std::optional<std::string_view> scope, bool with_blank) {
  std::vector<ImageUse> uses;
  for (Rows rows = query(R"(
           SELECT scope.name, own.name, (SELECT id FROM step WHERE key = own.step)
           FROM scope, LATERAL (
             SELECT * FROM step_image WHERE step > number << 32 AND step < (number + 1) << 32 OFFSET 0) own
           WHERE ($1 IS NULL OR scope.name = $1)
             AND ($2 = 1 OR NOT (SELECT is_blank FROM image WHERE image.scope = number AND name = own.name))
           ORDER BY own.step, place)",
                         scope, with_blank ? 1 : 0);
       rows.next();) {
    uses.push_back({rows.string(0), rows.string(1), rows.string(2)});
  }
  return uses;
}

}  // namespace ocrmem::pg
