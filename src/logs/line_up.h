#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/storage.h"

// The one answer to "is this stored already?": steps that come in are lined up, by content, with
// those that their thread has stored or forgotten.
namespace ocrmem {

// A step that a thread has or had.
struct Known {
  std::int64_t digest;  // Of its scope and id, as in a tombstone.
  std::string id;       // Empty if it was forgotten.
  Trace trace;
  std::int64_t key;
  bool is_aside = false;  // A system prompt or a summary, which logs move and change.
  bool is_loose = false;  // Its place in the thread is not its place in the log.
  bool is_old = false;    // An earlier release stored it.
};

// In stored order: the thread's tombstones, and the `newest` steps of each of its episodes.
std::vector<Known> read_known(Reader& reader, std::string_view scope, std::int64_t thread,
                              std::span<const std::string> episodes, std::int64_t newest,
                              const Legacy& legacy);

struct Offered {
  std::string id;
  Trace trace;
  bool is_aside = false;
  std::string alias{};
  // The caller sets these for what it found by id, and line_up() for the rest.
  Presence presence = Presence::kAbsent;
  std::string stored_id{};
  bool is_late = false;       // It is new, but comes before some that are not,
  bool precedes_old = false;  // or before one that an earlier release stored.
};

bool is_aside(const Step& step);

enum class Arrival : std::uint8_t {
  // It may have grown, lost its start or its middle, or be an older copy.
  kLog,
  // A whole log, of which a hook may have stored parts, in its own order and times.
  kHooked,
  // A log whose records have ids of their own, so only an earlier release's steps go by content.
  kRecords,
  // The end of a conversation that is going on.
  kLive,
};

// Asides are not counted.
struct Fit {
  std::size_t matched = 0;
  std::size_t forgotten = 0;  // Of those.
  std::size_t added = 0;
  std::size_t late = 0;      // Of those.
  bool reaches_end = false;  // The thread's last step is among the offered.
  bool has_old = false;
  bool has_unmatched_old = false;  // So an earlier release may have read this log otherwise.
};

// Each known step stands for one offered step at most, so what was said twice is stored twice.
Fit line_up(std::string_view scope, std::span<const Known> known, std::span<Offered> offered,
            Arrival arrival);

// The id of a thread's first, second or later loose step with this content.
std::string loose_id(std::int64_t thread, std::int64_t content, int nth);
// The first of those ids that the scope has never held, and that is not among `given`, which it
// joins.
std::string next_loose_id(Reader& reader, std::string_view scope, std::int64_t thread,
                          std::int64_t content, std::set<std::string>& given);

}  // namespace ocrmem
