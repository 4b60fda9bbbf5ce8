#include "store/images.h"
#include "store/sqlite/schema.h"
#include "store/sqlite/session.h"
#include "store/steps.h"

namespace ocrmem::sql {
namespace {

constexpr const char* kClearRestores = "DELETE FROM restore WHERE scope = ? AND asker = ?";

void remove_derived(Connection& connection, std::int64_t key) {
  const std::int64_t first = first_key(scope_of(key));
  for (Rows numbers = connection.query("SELECT number FROM segment WHERE step = ?", key);
       numbers.next();) {
    connection.run("DELETE FROM segment_vector WHERE key = ?", first + numbers.number(0));
    connection.run("DELETE FROM segment_index WHERE rowid = ?", first + numbers.number(0));
  }
  connection.run("DELETE FROM segment WHERE step = ?", key);
}

}  // namespace

std::vector<ScopeState> Session::make_scopes(std::span<const std::string_view> names) {
  std::vector<ScopeState> scopes;
  for (const std::string_view name : names) {
    if (scopes.emplace_back(scope(name)).number != 0) continue;
    connection_.run("INSERT INTO scope(name) VALUES(?)", name);
    scopes.back().number = connection_.last_row_id();
  }
  return scopes;
}

void Session::save_scopes(std::span<const ScopeState> scopes) {
  for (const ScopeState& scope : scopes) {
    connection_.run("UPDATE scope SET steps_made = ?, segments_made = ? WHERE number = ?",
                    scope.steps_made, scope.segments_made, scope.number);
    if (scope.masks_images)
      connection_.run("INSERT OR IGNORE INTO setting VALUES('masked images in ' || ?, 1)",
                      scope.number);
  }
}

void Session::rename_scope(std::int64_t scope, std::string_view name,
                           std::span<const Checksum> checksums) {
  connection_.run("UPDATE scope SET name = ?, revision = revision + 1 WHERE number = ?", name,
                  scope);
  for (const auto& [key, value] : checksums)
    connection_.run("UPDATE step SET checksum = ? WHERE key = ?", value, key);
}

void Session::insert(std::span<const NewStep> steps) {
  for (const NewStep& each : steps) {
    const Step& step = *each.step;
    const std::int64_t scope = scope_of(each.key);
    std::optional<std::int64_t> episode = episode_number(scope, step.episode);
    if (!episode) {
      connection_.run(kClearRestores, scope, kUnnamedAsker);
      connection_.run("INSERT INTO episode(scope, name) VALUES(?, ?)", scope, step.episode);
      episode = connection_.last_row_id();
    }
    connection_.run("INSERT INTO step VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", each.key, each.id,
                    episode, step.role, time_value(each.time), step.tool, step.call_id,
                    step.is_error ? 1 : 0, checksum_of(step, each.id, each.time), step.meta,
                    time_value(each.stored));
    connection_.run("INSERT INTO body VALUES(?, ?)", each.key, Blob{step.text});
    for (std::int64_t place = 0; const Image& image : step.images) {
      const std::string name = name_of(image);
      connection_.run("INSERT OR IGNORE INTO image VALUES(?, ?, ?)", scope, name,
                      Blob{image.bytes});
      connection_.run("INSERT INTO step_image VALUES(?, ?, ?, ?)", each.key, place++, name,
                      image.media_type);
    }
  }
}

void Session::insert_derived(std::span<const NewStep> steps) {
  for (const NewStep& step : steps) {
    for (std::int64_t number = step.first_number; const DerivedSegment& segment : step.segments) {
      const auto begin = static_cast<std::int64_t>(segment.range.begin);
      const auto end = static_cast<std::int64_t>(segment.range.end);
      connection_.run("INSERT INTO segment VALUES(?, ?, ?, ?, ?, ?, ?)", step.key, begin,
                      end - begin, number, segment.lines, segment.term_count, segment.checksum);
      connection_.run("INSERT INTO segment_index(rowid, terms) VALUES(?, ?)",
                      first_key(scope_of(step.key)) + number++, segment.terms);
    }
  }
}

void Session::put_shapes(std::int64_t key, std::string_view pack) {
  connection_.run("DELETE FROM shape WHERE key = ?", key);
  if (!pack.empty()) connection_.run("INSERT INTO shape VALUES(?, ?)", key, Blob{pack});
}

void Session::remove(std::int64_t scope, std::span<const std::int64_t> keys) {
  for (const std::int64_t key : keys) {
    remove_derived(connection_, key);
    const std::vector<std::string> names = image_names(key);
    connection_.run("DELETE FROM step_image WHERE step = ?", key);
    for (const std::string& name : names) {
      connection_.run(
          "DELETE FROM image WHERE scope = ?1 AND name = ?2"
          " AND NOT EXISTS (SELECT 1 FROM step_image WHERE name = ?2 AND step >> 32 = ?1)",
          scope, name);
      connection_.run("DELETE FROM blank_image WHERE scope = ? AND name = ?", scope, name);
    }
    connection_.run("DELETE FROM body WHERE step = ?", key);
    connection_.run("DELETE FROM step WHERE key = ?", key);
  }
  connection_.run(
      "DELETE FROM restore WHERE scope = ? AND NOT EXISTS (SELECT 1 FROM step WHERE key = "
      "restore.step)",
      scope);
  connection_.run("UPDATE scope SET revision = revision + 1 WHERE number = ?", scope);
  write_setting(connection_, "removed", read_setting(connection_, "removed") + std::ssize(keys));
}

// Names can be as private as text.
void Session::prune(std::int64_t scope, std::span<const std::string> episodes) {
  for (const std::string& name : episodes) {
    connection_.run(
        "DELETE FROM episode WHERE scope = ? AND name = ?"
        " AND NOT EXISTS (SELECT 1 FROM step WHERE step.episode = episode.number)",
        scope, name);
    if (connection_.changes() == 0) continue;
    connection_.run(kClearRestores, scope, name);
    connection_.run("DELETE FROM note WHERE scope = ? AND episode = ?", scope, name);
  }
  if (connection_.number("SELECT 1 FROM episode WHERE scope = ?", scope)) return;
  connection_.run("DELETE FROM shape WHERE key BETWEEN ? AND ?", first_key(scope), last_key(scope));
  connection_.run("DELETE FROM note WHERE scope = ?", scope);
  connection_.run("DELETE FROM scope WHERE number = ?", scope);
}

void Session::join_sessions(std::span<const Membership> members) {
  for (const auto& [scope, episode, session, agent] : members) {
    connection_.run(
        "UPDATE episode SET session = iif(?1 = '', session, ?1), agent = iif(?2 = '', agent, ?2)"
        " WHERE scope = ?3 AND name = ?4 AND (?1 NOT IN ('', session) OR ?2 NOT IN ('', agent))",
        session, agent, scope_number(scope), episode);
  }
}

std::int64_t Session::end_episodes(std::span<const Ending> endings) {
  std::int64_t count = 0;
  for (const auto& [scope, episode, outcome] : endings) {
    const std::int64_t number = scope_number(scope);
    connection_.run(kClearRestores, number, episode);
    connection_.run(
        "UPDATE episode SET ended = 1, outcome = coalesce(nullif(?, ''), outcome)"
        " WHERE scope = ? AND name = ?",
        outcome, number, episode);
    count += connection_.changes();
  }
  return count;
}

void Session::note_blank_image(std::string_view scope, std::string_view name) {
  connection_.run(
      "INSERT OR IGNORE INTO blank_image SELECT scope, name FROM image WHERE scope = ? AND name = "
      "?",
      scope_number(scope), name);
}

void Session::add_restores(std::string_view asker, std::span<const Restore> restores,
                           int capacity) {
  const std::int64_t scope = scope_of(restores.front().step_key);
  for (const Restore& restore : restores) {
    connection_.run(
        "INSERT OR REPLACE INTO restore(scope, asker, step, offset)"
        " SELECT ?, ?, key, ? FROM step WHERE key = ?",
        scope, asker, restore.offset, restore.step_key);
  }
  connection_.run(
      "DELETE FROM restore WHERE number IN (SELECT number FROM restore"
      " WHERE scope = ? AND asker = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
      scope, asker, capacity);
}

void Session::put_vectors(std::span<const SegmentAddress> segments, std::int64_t encoder,
                          std::span<const std::string> vectors) {
  for (std::size_t i = 0; i < segments.size(); ++i) {
    connection_.run(
        "INSERT OR REPLACE INTO segment_vector"
        " SELECT ?, ?, ? FROM segment WHERE step = ? AND offset = ? AND number = ?",
        segments[i].key(), encoder, Blob{vectors[i]}, segments[i].step_key, segments[i].offset,
        segments[i].number);
  }
}

}  // namespace ocrmem::sql
