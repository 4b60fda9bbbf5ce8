#include "store/migration.h"

#include <map>
#include <string>
#include <vector>

#include "base/pattern.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

// The hook ended a stretch with no outcome before it began the next, and its scope was a folder.
// The second run of a file has a slash before its number, and is a session of its own.
void adopt_episodes(Writer& writer, const std::string& scope) {
  const std::vector<StoredEpisode> episodes = writer.episodes(scope, std::nullopt);
  std::map<std::string_view, const Episode*> by_name;
  for (const auto& [episode, last] : episodes) by_name[episode.name] = &episode;
  std::vector<Membership> members;
  for (const auto& [name, episode] : by_name) {
    const std::size_t sign = name.find_first_of("#/");
    if (sign == std::string_view::npos) continue;
    const auto first = by_name.find(name.substr(0, sign));
    const bool is_part =
        first != by_name.end() &&
        (name[sign] == '/' ? scope.starts_with('/')
                           : first->second->ended && first->second->outcome.empty());
    if (is_part || !session_by_name(name).empty())
      members.push_back({scope, name, name.substr(0, sign)});
  }
  writer.join_sessions(members);
}

}  // namespace

std::string_view session_by_name(std::string_view episode) {
  static const Pattern kSession(
      R"(^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=#\d+$|/[^/#]+$))");
  std::string_view session;
  kSession.for_each_match(episode, [&](std::string_view match) { session = match; });
  return session;
}

void fill_format_3(Writer& writer) {
  const auto retentions = writer.retentions();
  for (const std::string& scope : writer.scopes()) {
    adopt_episodes(writer, scope);
    if (const auto own = retentions.find(owner_of(scope)); own != retentions.end())
      writer.set_retention(own->first, Retention{scope, own->second.period});
  }
}

}  // namespace ocrmem
