#include "recall/pack/block.h"

#include <absl/strings/str_cat.h>
#include <absl/time/time.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/block_syntax.h"
#include "base/utf8.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxNameCharacters = 64;
constexpr std::size_t kMaxCallCharacters = 80;
constexpr std::size_t kMaxRecordCharacters = 400;
// Further into a step than this, a reader needs the offset to find the place.
constexpr std::size_t kFarBytes = 16'000;

// One of our lines, without its fence, and the stored bytes under it.
struct Entry {
  std::string heading;
  std::string text;
};

// Says when each step was, in the local time, and only as much as has changed.
class Clock {
 public:
  std::string label(const std::optional<Time>& time) {
    if (!time) return std::exchange(shown_, std::nullopt) ? " undated" : "";
    const absl::Time now = absl::FromUnixMicros(time->time_since_epoch().count());
    const bool same_day =
        shown_ && absl::ToCivilDay(*shown_, zone_) == absl::ToCivilDay(now, zone_);
    if (same_day && absl::AbsDuration(now - *shown_) < absl::Hours(1)) return "";
    shown_ = now;
    if (same_day) return absl::FormatTime(" %H:%M", now, zone_);
    return absl::FormatTime(zone_.At(now).offset == 0 ? " %F %H:%M" : " %F %H:%M%Ez", now, zone_);
  }

 private:
  absl::TimeZone zone_ = absl::LocalTimeZone();
  std::optional<absl::Time> shown_;
};

std::string heading_of(const Hit& hit) {
  std::string heading = absl::StrCat(" ", one_line(hit.step, kMaxNameCharacters), " ",
                                     one_line(hit.role, kMaxNameCharacters));
  if (!hit.tool.empty()) absl::StrAppend(&heading, " ", one_line(hit.tool, kMaxNameCharacters));
  if (!hit.call.empty()) absl::StrAppend(&heading, "(", shown_call(hit.call), ")");
  if (hit.is_error) heading += " failed";
  if (!hit.rects.empty()) heading += " text read from";
  for (const std::string& name : hit.images)
    absl::StrAppend(&heading, " image:", one_line(name, kMaxNameCharacters));
  return heading;
}

// For a hit that does not go on from the text above it.
std::string gap_of(const Hit& hit, const Hit* above) {
  std::string gap = " ...";
  if (hit.begin >= (above != nullptr ? above->end : 0) + kFarBytes)
    absl::StrAppend(&gap, " at byte ", hit.begin);
  if (!hit.record.empty() && (above == nullptr || above->record != hit.record))
    absl::StrAppend(&gap, " in ", one_line(hit.record, kMaxRecordCharacters));
  return gap;
}

std::string episode_heading_of(const Hit& hit) {
  std::string heading = absl::StrCat(hit.from_other_episode ? " other" : "", " episode ",
                                     one_line(hit.episode, kMaxNameCharacters));
  if (!hit.outcome.empty())
    absl::StrAppend(&heading, ", ended: ", one_line(hit.outcome, kMaxNameCharacters));
  return heading;
}

std::string notes_of(const Hit& hit) {
  std::string notes = hit.copies > 1 ? absl::StrCat(" (seen ", hit.copies, " times)") : "";
  if (!hit.superseded_by.empty())
    absl::StrAppend(&notes, " (outdated: newer in ",
                    one_line(hit.superseded_by, kMaxNameCharacters), ")");
  return notes;
}

std::vector<Entry> entries_of(const std::vector<const Hit*>& hits, const BlockStyle& style) {
  std::vector<Entry> entries;
  Clock clock;
  const Hit* previous = nullptr;
  for (const Hit* hit : hits) {
    if (style.name_episodes && (previous == nullptr || previous->episode != hit->episode))
      entries.push_back({episode_heading_of(*hit), ""});
    if (previous == nullptr || previous->step != hit->step) {
      entries.push_back({heading_of(*hit) + clock.label(hit->time) + notes_of(*hit) +
                             (hit->begin > 0 ? gap_of(*hit, nullptr) : ""),
                         ""});
    } else if (previous->end != hit->begin || notes_of(*previous) != notes_of(*hit)) {
      entries.push_back({gap_of(*hit, previous) + notes_of(*hit), ""});
    }
    entries.back().text += hit->text;
    if (style.cut_short.contains(hit->step)) entries.push_back({" ...", ""});
    previous = hit;
  }
  return entries;
}

std::string fence_of(const std::vector<Entry>& entries) {
  return unused_fence([&](std::string_view fence) {
    return std::ranges::any_of(entries, [&](const Entry& entry) {
      return entry.text.find(fence) != std::string::npos ||
             entry.heading.find(fence) != std::string::npos;
    });
  });
}

}  // namespace

std::string shown_call(std::string_view call) { return one_line(call, kMaxCallCharacters); }

std::string compose_block(std::vector<const Hit*> hits, const BlockStyle& style) {
  if (hits.empty()) return {};
  std::ranges::sort(hits, {}, [](const Hit* hit) { return std::tie(hit->sequence, hit->begin); });
  const std::vector<Entry> entries = entries_of(hits, style);
  const std::string fence = fence_of(entries);
  std::string block = absl::StrCat(fence, kBlockOpening, "\n");
  for (const Entry& entry : entries) {
    absl::StrAppend(&block, fence, entry.heading, "\n", entry.text);
    if (!block.ends_with('\n')) block += '\n';
  }
  absl::StrAppend(&block, fence, kBlockClosing, "\n");
  return block;
}

std::string to_block(std::span<const Hit> hits) {
  std::vector<const Hit*> addresses;
  for (const Hit& hit : hits) addresses.push_back(&hit);
  return compose_block(addresses);
}

}  // namespace ocrmem
