#include <format>
#include <ranges>

#include "store/postgres/session.h"
#include "store/shapes.h"
#include "store/steps.h"

namespace ocrmem::pg {
namespace {

constexpr std::size_t kSealBytes = 12;

std::string shapes_between(std::string_view after, std::string_view last) {
  return std::format(
      "SELECT key, time, episode, role, tool, call_id, is_error, number, start, size, lines, terms"
      " FROM step LEFT JOIN LATERAL (SELECT * FROM segment WHERE segment.step = key OFFSET 0) own "
      "ON true"
      " WHERE key > {} AND key <= {} ORDER BY key, start",
      after, last);
}

// The step that an opening is of, for each `source`.
const char* opened_step(Opening::Of of) {
  switch (of) {
    case Opening::Of::kCall:
      return "SELECT key, tool, text FROM step WHERE source.role = 'tool' AND source.call_id <> ''"
             " AND episode = source.episode AND call_id = source.call_id AND call_id <> ''"
             " AND role <> 'tool' AND key + 0 < source.key ORDER BY key + 0 DESC LIMIT 1";
    case Opening::Of::kRecord:
      return R"(SELECT source.key, ''::bytea AS tool, source.text WHERE CASE WHEN is_cut = 1 THEN
          substring(ltrim(substring(source.text FOR 16), E' \t\n\v\f\r') FOR 1) IN ('{', '[') END LIMIT 1)";
    default:
      return "SELECT source.key, source.tool, source.text LIMIT 0";
  }
}

std::vector<Seal> seals_in(std::string_view bytes) {
  std::vector<Seal> seals;
  for (; bytes.size() >= kSealBytes; bytes.remove_prefix(kSealBytes)) {
    seals.emplace_back(from_big_endian(bytes.substr(0, 4)), from_big_endian(bytes.substr(4, 4)),
                       from_big_endian(bytes.substr(8, 4)));
  }
  return seals;
}

}  // namespace

Survey Session::survey(const SurveyRequest& request) {
  const std::string last = std::format("(({} + 1) << 32) - 1", kNamedScope);
  const std::string known =
      "(SELECT greatest(number << 32, CASE WHEN (number, revision) = ($2, $3) THEN $4 END)"
      " FROM scope WHERE name = $1)";
  const auto send_unknown = [&](const std::string& statement) {
    return send(statement, request.scope, request.known_scope, request.known_revision,
                request.known_key);
  };
  const std::string new_packs = std::format("FROM shape WHERE key > {} AND key <= {}", known, last);
  Rows scope = send_scope(request.scope);
  Rows packs = send_unknown(std::format("SELECT steps {} ORDER BY key", new_packs));
  Rows unpacked = send_unknown(
      shapes_between(std::format("coalesce((SELECT max(key) {}), {})", new_packs, known), last));
  Rows restores = send(std::format("SELECT step, start FROM restore WHERE scope = {} AND asker = $2"
                                   " ORDER BY number DESC",
                                   kNamedScope),
                       request.scope, request.asker);
  Rows episodes = send(
      std::format("SELECT wanted, (SELECT number FROM episode WHERE scope = {} AND name = wanted)"
                  " FROM unnest($2) wanted",
                  kNamedScope),
      request.scope, Strings::of(request.episodes));
  Rows keys =
      send(std::format("SELECT wanted, (SELECT key FROM step WHERE key >> 32 = {} AND id = wanted)"
                       " FROM unnest($2) wanted",
                       kNamedScope),
           request.scope, Strings::of(request.ids));
  Rows expired = send(std::format(R"(
      SELECT horizon, key FROM (SELECT {} AS horizon) own LEFT JOIN LATERAL (
        SELECT key FROM step WHERE key >> 32 = {} AND time IS NULL AND stored < horizon AND horizon IS NOT NULL OFFSET 0) old ON true)",
                                  horizon_of(request.scope), kNamedScope),
                      request.scope);
  Rows ended =
      query(std::format("SELECT number FROM episode WHERE scope = {} AND ended AND outcome = $2",
                        kNamedScope),
            request.scope, request.outcome);

  Survey survey{.scope = scope_in(scope)};
  while (packs.next()) survey.shapes.push_back(packs.string(0));
  survey.shapes.push_back(ShapePacker::pack(unpacked));
  while (restores.next()) survey.restores.push_back({restores.number(0), restores.number(1)});
  for (auto [rows, numbers] : {std::pair(&episodes, &survey.episodes), {&keys, &survey.keys}}) {
    while (rows->next()) {
      if (!rows->is_null(1)) numbers->emplace(rows->bytes(0), rows->number(1));
    }
  }
  while (expired.next()) {
    survey.horizon = time_from(expired.optional_number(0));
    if (!expired.is_null(1)) survey.expired.push_back(expired.number(1));
  }
  while (ended.next()) survey.ended_so.push_back(ended.number(0));
  return survey;
}

std::string Session::shapes(std::int64_t after_key, std::int64_t last) {
  return ShapePacker::pack(query(shapes_between("$1", "$2"), after_key, last));
}

std::vector<std::int64_t> Session::scan(const TextScan& texts) {
  constexpr std::int64_t kTextsAtOnce = 256;
  std::vector<std::int64_t> keys;
  if (!texts.literals.empty()) {
    for (Rows rows = query(
             "SELECT key FROM step WHERE key > $1 AND key <= $2 AND EXISTS"
             " (SELECT FROM unnest($3) literal WHERE position(literal IN text) > 0) ORDER BY key",
             texts.after_key, texts.last_key, Strings::of(texts.literals));
         rows.next();)
      keys.push_back(rows.number(0));
    return keys;
  }
  for (std::int64_t after = texts.after_key; after < texts.last_key; after += kTextsAtOnce) {
    for (Rows rows = query("SELECT key, text FROM step WHERE key > $1 AND key <= $2 ORDER BY key",
                           after, std::min(after + kTextsAtOnce, texts.last_key));
         rows.next();) {
      if (texts.test(rows.bytes(1))) keys.push_back(rows.number(0));
    }
  }
  return keys;
}

Excerpts Session::excerpts(std::span<const SegmentAddress> segments, Opening opening) {
  std::map<std::int64_t, int> is_cut;  // By step: whether a segment starts inside its opening.
  for (const SegmentAddress& segment : segments)
    is_cut[segment.step_key] |= segment.offset > 0 && segment.offset < opening.bytes ? 1 : 0;
  const Numbers keys = Numbers::of(is_cut | std::views::keys);
  Rows texts = send(R"(
      SELECT place, checksum,
        (SELECT substring(text FROM start::integer + 1 FOR size::integer) FROM step WHERE key = wanted.step)
      FROM unnest($1, $2, $3, $4) WITH ORDINALITY wanted(step, number, start, size, place), LATERAL (
        SELECT checksum FROM segment
        WHERE step = wanted.step AND start = wanted.start AND number = wanted.number LIMIT 1) found)",
                    Numbers::of(segments, &SegmentAddress::step_key),
                    Numbers::of(segments, &SegmentAddress::number),
                    Numbers::of(segments, &SegmentAddress::offset),
                    Numbers::of(segments, &SegmentAddress::size));
  Rows sources = send(std::format(R"(
      SELECT id, name, role, time, source.tool, call_id, is_error, CASE WHEN role = 'screen' THEN meta END,
        outcome, source.key, opened.tool, substring(opened.text FOR greatest($3, reach)::integer), seals
      FROM unnest($1, $2) wanted(step, is_cut)
      CROSS JOIN LATERAL (SELECT * FROM step WHERE key = wanted.step LIMIT 1) source
      CROSS JOIN LATERAL (SELECT name, outcome FROM episode WHERE number = source.episode LIMIT 1) episode
      LEFT JOIN LATERAL ({}) opened ON true
      CROSS JOIN LATERAL (
        SELECT max(start + size) AS reach,
          string_agg(int4send(start) || int4send(size) || int4send(checksum), '') AS seals
        FROM segment WHERE step = opened.key AND start < $3) sealed)",
                                  opened_step(opening.of)),
                      keys, Numbers::of(is_cut | std::views::values), opening.bytes);
  Rows images = query(
      "SELECT step, name FROM unnest($1) wanted,"
      " LATERAL (SELECT * FROM step_image WHERE step = wanted OFFSET 0) own ORDER BY place",
      keys);

  Excerpts excerpts;
  while (sources.next()) {
    excerpts.sources[sources.number(9)] = {
        .step = step_in(sources),
        .outcome = sources.string(8),
        .call_tool = sources.string(10),
        .opening = check_text(sources.string(11), seals_in(sources.bytes(12)), opening.bytes)};
  }
  while (images.next()) excerpts.sources[images.number(0)].image_names.push_back(images.string(1));
  excerpts.texts.resize(segments.size());
  while (texts.next()) {
    const std::size_t place = texts.number(0) - 1;
    if (!excerpts.sources.contains(segments[place].step_key)) fail_on_damaged_shapes();
    excerpts.texts[place] =
        check_text(texts.string(2), {{{0, segments[place].size, texts.number(1)}}});
  }
  return excerpts;
}

std::vector<std::string> Session::vectors(std::span<const SegmentAddress> segments,
                                          std::int64_t encoder) {
  std::vector<std::string> vectors;
  for (Rows rows =
           query("SELECT (SELECT vector FROM segment_vector WHERE key = wanted AND encoder = $2)"
                 " FROM unnest($1) WITH ORDINALITY asked(wanted, place) ORDER BY place",
                 Numbers::of(segments, &SegmentAddress::key), encoder);
       rows.next();) {
    vectors.push_back(rows.string(0));
  }
  return vectors;
}

}  // namespace ocrmem::pg
