#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <set>

#include "base/utf8.h"
#include "store/storage.h"
#include "store/validation.h"

namespace ocrmem {

std::vector<EpisodeSummary> Store::summarise_episodes(const EpisodeOptions& options) const {
  constexpr std::int64_t kRequestBytes = 160;
  std::vector<EpisodeSummary> summaries = storage_->ask(
      [&](Reader& reader) { return reader.summarise_episodes(options, 2 * kRequestBytes); });
  for (EpisodeSummary& each : summaries) each.request = one_line(each.request, kRequestBytes);
  return summaries;
}

std::vector<Episode> Store::episodes(std::string_view scope) const {
  std::vector<Episode> episodes;
  for (StoredEpisode& stored :
       storage_->ask([&](Reader& reader) { return reader.episodes(scope, std::nullopt); }))
    episodes.push_back(std::move(stored.episode));
  return episodes;
}

std::string Store::episode_named(std::string_view scope, std::string_view name) const {
  constexpr std::size_t kShortestStart = 3;
  std::set<std::string> sessions;
  for (const DatedEpisode& each : storage_->ask(
           [&](Reader& reader) { return reader.latest_episodes(scope, name, INT64_MAX); })) {
    const Episode& episode = each.episode;
    if (episode.name == name) return episode.name;
    // run-1 is another episode's name, not the start of run-12.
    if (name.size() >= kShortestStart && !episode.session.starts_with(name) &&
        !std::ranges::all_of(episode.name.substr(name.size() - 1), absl::ascii_isdigit))
      sessions.insert(episode.name);
  }
  if (sessions.size() == 1) return *sessions.begin();
  throw Error(ErrorCode::kNotFound,
              std::format("scope {} has no episode {}{}", quote(scope), quote(name),
                          sessions.empty()
                              ? ""
                              : std::format(", and several start so, such as {} and {}",
                                            quote(*sessions.begin()), quote(*sessions.rbegin()))));
}

void Store::end_episode(std::string_view scope, std::string_view episode,
                        std::string_view outcome) {
  validate_name("episode", episode);
  if (!outcome.empty()) validate_name("outcome", outcome);
  const Ending ending{std::string(scope), std::string(episode), std::string(outcome)};
  storage_->write({&scope, 1}, [&](Writer& writer) {
    // An asker that stored nothing has no row, and may end all the same; an outcome needs one.
    if (writer.end_episodes({&ending, 1}) == 0 && !outcome.empty()) {
      throw Error(ErrorCode::kNotFound,
                  std::format("scope {} has no episode {}", quote(scope), quote(episode)));
    }
  });
}

}  // namespace ocrmem
