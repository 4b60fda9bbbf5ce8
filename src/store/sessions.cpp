#include "store/sessions.h"

#include <map>

#include "base/digest.h"

namespace ocrmem {

std::string_view thread_name(const Episode& episode) {
  return !episode.session.empty() && episode.name.starts_with(episode.session + '#')
             ? episode.session
             : episode.name;
}

std::int64_t thread_of(std::string_view scope, std::string_view name) {
  return Digest().add(scope).add("thread").add(name).number();
}

std::string mark_id(std::string_view session) { return '\0' + std::string(session); }

std::int64_t digest_of_former(std::int64_t digest) {
  return Digest().add(digest).add("former").number();
}

std::vector<Episode> episodes_of_session(std::span<const StoredEpisode> all,
                                         std::string_view name) {
  std::multimap<std::string_view, const Episode*> parts;
  std::vector<Episode> found;
  for (const auto& [episode, last] : all) {
    if (episode.name == name) {
      found.push_back(episode);
    } else if (!episode.session.empty()) {
      parts.emplace(episode.session, &episode);
    }
  }
  for (std::vector<std::string_view> open = {name}; !open.empty();) {
    if (const auto part = parts.extract(open.back())) {
      found.push_back(*part.mapped());
      open.push_back(part.mapped()->name);
    } else {
      open.pop_back();
    }
  }
  return found;
}

}  // namespace ocrmem
