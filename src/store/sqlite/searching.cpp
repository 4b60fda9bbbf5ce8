#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "store/shapes.h"
#include "store/sqlite/fts.h"
#include "store/sqlite/session.h"
#include "store/steps.h"

namespace ocrmem::sql {
namespace {

CheckedText read_opening(Connection& connection, BlobReader& texts, std::int64_t key,
                         std::int64_t bytes) {
  std::vector<Seal> seals;
  std::size_t reach = bytes;
  for (Rows rows = connection.query(
           "SELECT offset, size, checksum FROM segment WHERE step = ? AND offset < ?", key, bytes);
       rows.next();) {
    seals.emplace_back(rows.number(0), rows.number(1), rows.optional_number(2));
    reach = std::max(reach, seals.back().offset + seals.back().size);
  }
  return check_text(texts.read(key, 0, reach), seals, bytes);
}

Excerpts::Source read_source(Connection& connection, BlobReader& texts, std::int64_t key,
                             Opening opening) {
  Rows row = connection.query(
      "SELECT id, name, role, time, tool, call_id, is_error, iif(role = 'screen', meta, ''),"
      " outcome, number FROM step JOIN episode ON number = step.episode WHERE key = ?",
      key);
  if (!row.next()) fail_on_damaged_shapes();
  Excerpts::Source source{step_in(row), row.string(8)};
  if (opening.of != Opening::Of::kCall || !is_result(source.step.role, source.step.call_id))
    return source;
  if (Rows call = connection.query(
          "SELECT key, tool FROM step WHERE episode = ? AND call_id = ? AND call_id <> ''"
          " AND role <> 'tool' AND key < ? ORDER BY key DESC LIMIT 1",
          row.number(9), source.step.call_id, key);
      call.next()) {
    source.call_tool = call.bytes(1);
    source.opening = read_opening(connection, texts, call.number(0), opening.bytes);
  }
  return source;
}

}  // namespace

Survey Session::survey(const SurveyRequest& request) {
  Survey survey{.scope = scope(request.scope)};
  const std::int64_t number = survey.scope.number;
  const bool is_known =
      number == request.known_scope && survey.scope.revision == request.known_revision;
  std::int64_t read_to = std::max(first_key(number), is_known ? request.known_key : 0);
  for (Rows packs =
           connection_.query("SELECT key, steps FROM shape WHERE key > ? AND key <= ? ORDER BY key",
                             read_to, last_key(number));
       packs.next();) {
    read_to = packs.number(0);
    survey.shapes.push_back(packs.string(1));
  }
  survey.shapes.push_back(shapes(read_to, last_key(number)));

  for (Rows rows =
           connection_.query("SELECT step, offset FROM restore WHERE scope = ? AND asker = ?"
                             " ORDER BY number DESC",
                             number, request.asker);
       rows.next();) {
    survey.restores.push_back({rows.number(0), rows.number(1)});
  }
  for (const std::string& name : request.episodes) {
    if (const auto episode = episode_number(number, name)) survey.episodes[name] = *episode;
  }
  for (const std::string& id : request.ids) {
    if (const auto key = step_key(number, id)) survey.keys[id] = *key;
  }
  survey.horizon = time_from(horizon(request.scope));
  if (survey.horizon) {
    for (Rows rows = connection_.query(
             "SELECT key FROM step WHERE key >> 32 = ? AND time IS NULL AND stored < ?", number,
             time_value(survey.horizon));
         rows.next();) {
      survey.expired.push_back(rows.number(0));
    }
  }
  if (!request.outcome) return survey;
  for (Rows rows =
           connection_.query("SELECT number FROM episode WHERE scope = ? AND ended AND outcome = ?",
                             number, *request.outcome);
       rows.next();) {
    survey.ended_so.push_back(rows.number(0));
  }
  return survey;
}

std::string Session::shapes(std::int64_t after_key, std::int64_t last) {
  return ShapePacker::pack(connection_.query(
      "SELECT key, time, episode, role, tool, call_id, is_error, number, offset, size, lines, terms"
      " FROM step LEFT JOIN segment ON segment.step = key WHERE key > ? AND key <= ?"
      " ORDER BY key, offset",
      after_key, last));
}

std::vector<std::vector<TermCount>> Session::postings(std::int64_t scope, std::uint32_t newest,
                                                      std::span<const TermRequest> terms) {
  std::vector<std::vector<TermCount>> lists;
  for (const auto& [term, after] : terms)
    lists.push_back(
        count_term(connection_, term, first_key(scope) + after, first_key(scope) + newest));
  return lists;
}

std::vector<std::vector<std::string>> Session::terms_starting(std::int64_t /*scope*/,
                                                              std::uint32_t /*newest*/,
                                                              std::span<const std::string> starts) {
  std::vector<std::vector<std::string>> lists;
  for (const std::string& start : starts) {
    lists.push_back(connection_.strings("SELECT term FROM index_term WHERE term >= ? AND term <= ?",
                                        start, start + '\xFF'));
  }
  return lists;
}

std::vector<std::int64_t> Session::scan(const TextScan& texts) {
  std::vector<std::int64_t> keys;
  for (Rows rows = connection_.query("SELECT text, step FROM body WHERE step > ? AND step <= ?",
                                     texts.after_key, texts.last_key);
       rows.next();) {
    if (texts.test(rows.bytes(0))) keys.push_back(rows.number(1));
  }
  return keys;
}

Excerpts Session::excerpts(std::span<const SegmentAddress> segments, Opening opening) {
  BlobReader texts(connection_, "body", "text");
  Excerpts excerpts;
  std::set<std::int64_t> opened;
  for (const auto& [key, number, offset, size] : segments) {
    std::optional<CheckedText>& text = excerpts.texts.emplace_back();
    Rows row = connection_.query(
        "SELECT checksum FROM segment WHERE step = ? AND offset = ? AND number = ?", key, offset,
        number);
    if (!row.next()) continue;
    text = check_text(texts.read(key, offset, std::size_t{offset} + size),
                      {{{0, size, row.optional_number(0)}}});
    const auto [source, is_new] = excerpts.sources.try_emplace(key);
    if (is_new) {
      source->second = read_source(connection_, texts, key, opening);
      source->second.image_names = image_names(key);
    }
    if (opening.of == Opening::Of::kRecord && offset > 0 && offset < opening.bytes &&
        opened.insert(key).second &&
        absl::StripAsciiWhitespace(texts.read(key, 0, 16)).find_first_of("{[") == 0)
      source->second.opening = read_opening(connection_, texts, key, opening.bytes);
  }
  return excerpts;
}

std::vector<std::string> Session::vectors(std::span<const SegmentAddress> segments,
                                          std::int64_t encoder) {
  std::vector<std::string> vectors;
  for (const SegmentAddress& segment : segments) {
    Rows row = connection_.query("SELECT vector FROM segment_vector WHERE key = ? AND encoder = ?",
                                 segment.key(), encoder);
    vectors.push_back(row.next() ? row.string(0) : "");
  }
  return vectors;
}

}  // namespace ocrmem::sql
