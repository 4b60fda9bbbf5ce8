#include <algorithm>
#include <format>
#include <utility>

#include "store/images.h"
#include "store/postgres/session.h"
#include "store/steps.h"
#include "store/validation.h"

namespace ocrmem::pg {
namespace {

// Well under the gigabyte that a statement may have.
constexpr std::size_t kBytesInStatement = 16 << 20;

std::span<const NewStep> take_some(std::span<const NewStep>& steps) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < steps.size() && bytes < kBytesInStatement; ++count)
    bytes += size_of(*steps[count].step) + kMaxNameBytes;
  return std::exchange(steps, steps.subspan(count)).first(count);
}

Strings field_of(std::span<const NewStep> steps, std::string Step::* field) {
  return Strings::of(steps,
                     [&](const NewStep& each) -> std::string_view { return each.step->*field; });
}

}  // namespace

// The first revision is random, so that no client takes a database that was made again for the one
// that it knows.
std::vector<ScopeState> Session::make_scopes(std::span<const std::string_view> names) {
  const Strings wanted = Strings::of(names);
  send(R"(INSERT INTO scope(name, revision)
          SELECT wanted, random() * 1e15 FROM unnest($1) WITH ORDINALITY asked(wanted, place)
          WHERE (SELECT number FROM scope WHERE name = wanted) IS NULL ORDER BY place)",
       wanted);
  Rows rows = query(R"(SELECT number, steps_made, segments_made, revision, masks_images
                       FROM unnest($1) WITH ORDINALITY asked(wanted, place),
                         LATERAL (SELECT * FROM scope WHERE name = wanted LIMIT 1) own ORDER BY place)",
                    wanted);
  std::vector<ScopeState> scopes(names.size());
  for (ScopeState& scope : scopes) scope = scope_in(rows);
  return scopes;
}

void Session::save_scopes(std::span<const ScopeState> scopes) {
  for (const ScopeState& scope : scopes) {
    send(
        "UPDATE scope SET steps_made = $2, segments_made = $3, masks_images = $4 = 1 WHERE number "
        "= $1",
        scope.number, scope.steps_made, scope.segments_made, scope.masks_images ? 1 : 0);
  }
}

void Session::rename_scope(std::int64_t scope, std::string_view name,
                           std::span<const Checksum> checksums) {
  send("UPDATE scope SET name = $1, revision = revision + 1 WHERE number = $2", name, scope);
  send("UPDATE step SET checksum = value FROM unnest($1, $2) given(own, value) WHERE key = own",
       Numbers::of(checksums, &Checksum::key), Numbers::of(checksums, &Checksum::value));
}

void Session::insert(std::span<const NewStep> steps) {
  while (!steps.empty()) {
    const std::span<const NewStep> some = take_some(steps);
    const Numbers keys = Numbers::of(some, &NewStep::key);
    const Strings episodes = field_of(some, &Step::episode);
    send(R"(WITH made AS (
              INSERT INTO episode(scope, name)
              SELECT own, wanted FROM (
                SELECT key >> 32 AS own, wanted, min(place) AS first
                FROM unnest($1, $2) WITH ORDINALITY asked(key, wanted, place) GROUP BY 1, 2) named
              WHERE (SELECT number FROM episode WHERE scope = own AND name = wanted) IS NULL ORDER BY first
              RETURNING scope)
            DELETE FROM restore WHERE scope = ANY (ARRAY(SELECT scope FROM made)) AND asker = $3)",
         keys, episodes, kUnnamedAsker);
    send(R"(INSERT INTO step
            SELECT key, id, (SELECT number FROM episode WHERE scope = key >> 32 AND name = wanted), role, time,
              tool, call_id, is_error = 1, checksum, meta, text, stored
            FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
              given(key, id, wanted, role, time, tool, call_id, is_error, checksum, meta, text, stored))",
         keys, Strings::of(some, &NewStep::id), episodes, field_of(some, &Step::role),
         Numbers::of(some, [](const NewStep& each) { return time_value(each.time); }),
         field_of(some, &Step::tool), field_of(some, &Step::call_id),
         Numbers::of(some, [](const NewStep& each) { return each.step->is_error ? 1 : 0; }),
         Numbers::of(
             some, [](const NewStep& each) { return checksum_of(*each.step, each.id, each.time); }),
         field_of(some, &Step::meta), field_of(some, &Step::text),
         Numbers::of(some, [](const NewStep& each) { return time_value(each.stored); }));
    for (const NewStep& each : some) {
      for (std::int64_t place = 0; const Image& image : each.step->images) {
        send(
            R"(WITH kept AS (INSERT INTO image(scope, name, bytes) VALUES ($1 >> 32, $3, $5) ON CONFLICT DO NOTHING)
                INSERT INTO step_image VALUES ($1, $2, $3, $4))",
            each.key, place++, name_of(image), image.media_type, image.bytes);
      }
    }
  }
}

void Session::insert_derived(std::span<const NewStep> steps) {
  struct Row {
    std::int64_t step, number, start, size, lines, terms, checksum;
  };
  std::vector<Row> rows;
  for (const NewStep& step : steps) {
    for (std::int64_t number = step.first_number; const DerivedSegment& each : step.segments) {
      const auto begin = static_cast<std::int64_t>(each.range.begin);
      rows.push_back({step.key, number++, begin, static_cast<std::int64_t>(each.range.end) - begin,
                      each.lines, each.term_count, each.checksum});
    }
  }
  send("INSERT INTO segment SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7)",
       Numbers::of(rows, &Row::step), Numbers::of(rows, &Row::number),
       Numbers::of(rows, &Row::start), Numbers::of(rows, &Row::size),
       Numbers::of(rows, &Row::lines), Numbers::of(rows, &Row::terms),
       Numbers::of(rows, &Row::checksum));
  insert_postings(steps);
}

void Session::put_shapes(std::int64_t key, std::string_view pack) {
  send("DELETE FROM shape WHERE key = $1", key);
  if (!pack.empty()) send("INSERT INTO shape VALUES ($1, $2)", key, pack);
}

// Their postings stay until they are purged. No search follows one, as its number has gone.
void Session::remove(std::int64_t scope, std::span<const std::int64_t> keys) {
  const Numbers gone = Numbers::of(keys);
  send(
      R"(WITH segments AS (DELETE FROM segment WHERE step = ANY ($2) RETURNING ($1 << 32) + number AS key),
            vectors AS (DELETE FROM segment_vector WHERE key = ANY (ARRAY(SELECT key FROM segments)))
          INSERT INTO dead_segment SELECT key FROM segments)",
      scope, gone);
  send(R"(WITH uses AS (DELETE FROM step_image WHERE step = ANY ($2) RETURNING name)
          DELETE FROM image WHERE scope = $1 AND name = ANY (ARRAY(SELECT name FROM uses)) AND NOT EXISTS (
            SELECT FROM step_image WHERE name = image.name AND step >> 32 = $1 AND step <> ALL ($2)))",
       scope, gone);
  send("DELETE FROM restore WHERE scope = $1 AND step = ANY ($2)", scope, gone);
  send("DELETE FROM step WHERE key = ANY ($1)", gone);
  send("UPDATE scope SET revision = revision + 1 WHERE number = $1", scope);
  removed_ += std::ssize(keys);
}

void Session::prune(std::int64_t scope, std::span<const std::string> episodes) {
  send(R"(WITH empty AS (
            DELETE FROM episode WHERE scope = $1 AND name = ANY ($2)
              AND (SELECT true FROM step WHERE step.episode = number LIMIT 1) IS NULL RETURNING name),
            notes AS (DELETE FROM note WHERE scope = $1 AND episode = ANY (ARRAY(SELECT name FROM empty)))
          DELETE FROM restore WHERE scope = $1 AND asker = ANY (ARRAY(SELECT name FROM empty)))",
       scope, Strings::of(episodes));
  if (!query("DELETE FROM scope WHERE number = $1 AND NOT EXISTS (SELECT FROM episode WHERE scope "
             "= $1)"
             " RETURNING true",
             scope)
           .next())
    return;
  send("DELETE FROM note WHERE scope = $1", scope);
  send("DELETE FROM shape WHERE key BETWEEN $1 AND $2", first_key(scope), last_key(scope));
  delete_postings(scope);
}

void Session::join_sessions(std::span<const Membership> members) {
  for (const auto& [scope, episode, session, agent] : members) {
    send(std::format(R"(
        UPDATE episode SET session = coalesce(nullif($3, ''), session), agent = coalesce(nullif($4, ''), agent)
        WHERE scope = {} AND name = $2 AND ($3 NOT IN ('', session) OR $4 NOT IN ('', agent)))",
                     kNamedScope),
         scope, episode, session, agent);
  }
}

std::int64_t Session::end_episodes(std::span<const Ending> endings) {
  std::vector<Rows> ended;
  for (const auto& [scope, episode, outcome] : endings) {
    ended.push_back(send(std::format(R"(
        WITH cleared AS (DELETE FROM restore WHERE scope = {0} AND asker = $2)
        UPDATE episode SET ended = true, outcome = coalesce(nullif($3, ''), outcome)
        WHERE scope = {0} AND name = $2 RETURNING true)",
                                     kNamedScope),
                         scope, episode, outcome));
  }
  wait();
  return std::ranges::count_if(ended, &Rows::next);
}

void Session::note_blank_image(std::string_view scope, std::string_view name) {
  send(std::format("UPDATE image SET is_blank = true WHERE scope = {} AND name = $2", kNamedScope),
       scope, name);
}

void Session::add_restores(std::string_view asker, std::span<const Restore> restores,
                           int capacity) {
  const std::int64_t scope = scope_of(restores.front().step_key);
  send(R"(INSERT INTO restore(scope, asker, step, start)
          SELECT $1, $2, wanted, start FROM unnest($3, $4) WITH ORDINALITY asked(wanted, start, place)
          WHERE (SELECT true FROM step WHERE key = wanted) GROUP BY wanted, start ORDER BY max(place)
          ON CONFLICT (scope, asker, step, start) DO UPDATE SET number = DEFAULT)",
       scope, asker, Numbers::of(restores, &Restore::step_key),
       Numbers::of(restores, &Restore::offset));
  send(R"(DELETE FROM restore WHERE scope = $1 AND asker = $2 AND number <= (
            SELECT number FROM restore WHERE scope = $1 AND asker = $2 ORDER BY number DESC OFFSET $3 LIMIT 1))",
       scope, asker, capacity);
}

void Session::put_vectors(std::span<const SegmentAddress> segments, std::int64_t encoder,
                          std::span<const std::string> vectors) {
  send(R"(INSERT INTO segment_vector
          SELECT key, $1, vector FROM unnest($2, $3, $4, $5) given(key, own_step, own_start, vector)
          WHERE (SELECT number FROM segment WHERE step = own_step AND start = own_start) = key & 4294967295
          ON CONFLICT (key) DO UPDATE SET encoder = excluded.encoder, vector = excluded.vector)",
       encoder, Numbers::of(segments, &SegmentAddress::key),
       Numbers::of(segments, &SegmentAddress::step_key),
       Numbers::of(segments, &SegmentAddress::offset), Strings::of(vectors));
}

}  // namespace ocrmem::pg
