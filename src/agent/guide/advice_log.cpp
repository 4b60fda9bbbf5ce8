#include "agent/guide/advice_log.h"

#include <algorithm>
#include <format>

#include "agent/guide/quotations.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/utf8.h"

#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxAncestors = 8;
constexpr std::int64_t kEpisodesShown = 20;
constexpr std::size_t kAfterCharacters = 100;

// An episode has no notes until it has a step, so what comes before is kept with the scope.
std::string kind_before_start(std::string_view episode) {
  return "advice " + Digest().add(episode).short_id();
}

std::vector<Json> notes_on(Reader& reader, const std::string& scope, const std::string& episode) {
  std::vector<Json> notes;
  const std::string early = kind_before_start(episode);
  for (const NoteKey& key : {NoteKey{scope, "", early}, NoteKey{scope, episode, "advice"}}) {
    for (const auto& [name, note] : reader.notes(key)) notes.push_back(parse_json(note));
  }
  return notes;
}

void put_note_on(Writer& writer, const std::string& scope, const std::string& episode, Json note) {
  const std::vector<StoredEpisode> own = writer.episodes(scope, episode);
  const std::string early = kind_before_start(episode);
  note["time"] = *time_value(time_now());
  note["after"] = own.empty() ? 0 : count_of(own.front().last_key);
  writer.put_note(own.empty() ? NoteKey{scope, "", early} : NoteKey{scope, episode, "advice"},
                  std::to_string(note["time"].get<std::int64_t>()), dump_json(note));
}

std::vector<Hit> places_in(const Json& note) {
  std::vector<Hit> hits;
  for (const Json& place : member(note, "places"))
    hits.push_back({.begin = place.at(1), .end = place.at(2), .sequence = place.at(0)});
  return hits;
}

GivenAdvice read_again(Reader& reader, const std::string& scope, const std::string& episode,
                       const Json& note) {
  GivenAdvice given{episode, *time_from(note.at("time").get<std::int64_t>())};
  given.advice.reason = string_member(note, "reason");
  const std::vector<Hit> places = places_in(note);
  std::vector<std::uint32_t> counts = {note.at("after").get<std::uint32_t>()};
  for (const Hit& place : places) counts.push_back(place.sequence);
  for (const StoredStep& each : sound_steps(reader, {.scope = scope, .counts = counts})) {
    const std::string_view text = each.step.text;
    if (count_of(each.key) == counts.front())
      given.after = one_line(text.substr(0, 8 * kAfterCharacters), kAfterCharacters);
    for (const Hit& place : places) {
      if (place.sequence == count_of(each.key) && place.end <= text.size())
        given.advice.hits.push_back(
            quotation(each, text.substr(place.begin, place.end - place.begin)));
    }
  }
  given.advice.text = to_block(given.advice.hits);
  return given;
}

}  // namespace

bool Told::has(const Hit& hit) const {
  return std::ranges::any_of(hits, [&](const Hit& part) { return covers(part, hit); });
}

Told read_told(Reader& reader, const std::string& scope, const std::string& episode) {
  Told told{{episode}, {}};
  for (std::size_t i = 0; i < std::min(told.episodes.size(), kMaxAncestors); ++i) {
    for (const Json& note : notes_on(reader, scope, told.episodes[i])) {
      std::ranges::copy(places_in(note), std::back_inserter(told.hits));
      if (!note.contains("parent")) continue;
      for (const StoredStep& last :
           reader.steps({.scope = scope, .counts = {{note["parent"].get<std::uint32_t>()}}}))
        told.episodes.push_back(last.step.episode);
    }
  }
  return told;
}

void log_advice(Writer& writer, const std::string& scope, const std::string& episode,
                const Advice& advice) {
  Json places = Json::array();
  for (const Hit& hit : advice.hits) places.push_back({hit.sequence, hit.begin, hit.end});
  put_note_on(writer, scope, episode, {{"reason", advice.reason}, {"places", places}});
}

void log_parent(Writer& writer, const std::string& scope, const std::string& episode,
                const std::string& parent) {
  for (const StoredEpisode& found : writer.episodes(scope, parent))
    put_note_on(writer, scope, episode, {{"parent", count_of(found.last_key)}});
}

std::vector<GivenAdvice> advice_given(const Store& store, const std::string& scope,
                                      const std::optional<std::string>& episode) {
  return Storage::of(store).read([&](Reader& reader) {
    const std::vector<DatedEpisode> episodes =
        reader.latest_episodes(scope, episode.value_or(""), episode ? INT64_MAX : kEpisodesShown);
    if (episode && episodes.empty())
      throw Error(ErrorCode::kNotFound,
                  std::format("scope {} has no episode {}", quote(scope), quote(*episode)));
    std::vector<GivenAdvice> all;
    for (const DatedEpisode& each : episodes) {
      for (const Json& note : notes_on(reader, scope, each.episode.name)) {
        if (note.contains("places"))
          all.push_back(read_again(reader, scope, each.episode.name, note));
      }
    }
    std::ranges::stable_sort(all, {}, &GivenAdvice::time);
    return all;
  });
}

}  // namespace ocrmem
