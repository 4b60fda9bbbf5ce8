#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/storage.h"

// A session is what a user names: an episode, its stretches after each compaction, and its
// sub-agents' runs. A thread is what one log holds: an episode with its stretches.
namespace ocrmem {

// The words with which an agent starts a sub-agent. The role "user" is for a person's.
inline constexpr std::string_view kBriefRole = "brief";

inline bool is_request(std::string_view role) { return role == "user" || role == kBriefRole; }

// The name of its first episode.
std::string_view thread_name(const Episode& episode);
inline bool is_sub_agents_run(const Episode& episode) {
  return !episode.session.empty() && thread_name(episode) != episode.session;
}
std::int64_t thread_of(std::string_view scope, std::string_view name);

// No step can have this id. Its tombstone marks a session as forgotten.
std::string mark_id(std::string_view session);
// A step that is replaced leaves a tombstone under this digest, with the trace that it had in its
// log.
std::int64_t digest_of_former(std::int64_t digest);
// Of a thread's tombstones, only that has no trace.
inline bool is_mark(const Tombstone& tombstone) { return tombstone.trace.content == 0; }

// The named episode and all that are parts of its session, or of theirs.
std::vector<Episode> episodes_of_session(std::span<const StoredEpisode> all, std::string_view name);

}  // namespace ocrmem
