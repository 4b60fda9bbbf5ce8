#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ocrmem/store.h"
#include "store/derived.h"
#include "store/keys.h"

// What passes between a bank and its storage.
namespace ocrmem {

inline constexpr std::string_view kUnnamedAsker{};

// All zero for a scope that holds nothing.
struct ScopeState {
  std::int64_t number = 0;
  std::int64_t steps_made = 0;
  std::int64_t segments_made = 0;
  std::int64_t revision = 0;  // Anything but an append changes it.
  // An image may be read later by a program that does not mask, so a scope remembers that it
  // should.
  bool masks_images = false;
};

struct StepName {
  std::string_view scope;
  std::string id;
};

enum class Presence : std::uint8_t { kAbsent, kStored, kForgotten };

struct Whereabouts {
  Presence presence = Presence::kAbsent;
  std::int64_t key = 0;  // These two are of a stored step.
  std::string episode{};
  std::int64_t thread = 0;  // Of a forgotten one, if that is known.
};

// The steps of one scope that meet every condition, in stored order.
struct StepQuery {
  enum class Detail : std::uint8_t { kFields, kImageNames, kWhole };

  std::string_view scope;
  std::optional<std::vector<std::string>> ids{};
  std::optional<std::vector<std::uint32_t>> counts{};  // Of keys, in place of ids.
  // Of longer ids, which then come in their own order.
  std::optional<std::string_view> id_prefix{};
  std::optional<std::string_view> episode{};
  std::uint32_t after = 0;  // The counts of keys.
  std::uint32_t before = UINT32_MAX;
  std::optional<Time> since{};
  std::optional<Time> until{};
  std::optional<std::string_view> call_id{};
  std::optional<std::string_view> role{};
  bool failed = false;                        // Only errors.
  std::optional<std::string_view> holding{};  // Bytes of the text.
  std::optional<Time> older_than{};           // By its time, or else by when it was stored.
  bool with_expired = false;    // Also those that are past the scope's retention period.
  bool without_asides = false;  // No system or screen steps.
  bool with_meta = false;       // Only those that have some.
  bool newest_first = false;
  std::int64_t limit = INT64_MAX;
  Detail detail = Detail::kFields;
  std::int64_t head_bytes = 0;  // How much of each end of the text to read, short of the whole.
  std::int64_t tail_bytes = 0;
};

struct StoredStep {
  std::int64_t key = 0;
  Step step{};  // With as much text as was asked for, and with images only if it is whole.
  std::int64_t checksum = 0;
  std::size_t text_bytes = 0;
  Time stored{};
  std::string tail{};
  std::vector<std::string> image_names{};
  std::size_t image_bytes = 0;
};

// `id` and `time` stand in for the step's own. The segments' numbers follow from the first.
struct NewStep {
  std::int64_t key;
  const Step* step;
  std::string_view id;
  std::optional<Time> time;
  std::span<const DerivedSegment> segments;
  std::int64_t first_number = 0;
  Time stored{};
};

// An empty session or agent keeps the old one.
struct Membership {
  std::string_view scope;
  std::string_view episode;
  std::string_view session;
  std::string_view agent{};

  auto operator<=>(const Membership&) const = default;
};

struct StoredEpisode {
  Episode episode;
  std::int64_t last_key;
};

struct DatedEpisode {
  Episode episode;
  std::int64_t last_key;
  Time last;  // The latest time of its steps, or else when the last was stored.
};

struct Ending {
  std::string scope;
  std::string episode;
  std::string outcome;  // If empty, the old one is kept.
};

struct ImageUse {
  std::string scope;
  std::string image;
  std::string step_id;
};

// What a step is known by in a log that gives it no lasting id. See trace_of().
struct Trace {
  std::int64_t content = 0;
  std::int64_t call = 0;  // Zero unless it is a call or a result.
  std::optional<Time> time{};
};

// What is kept of a forgotten step or session, so that an import can leave it out.
struct Tombstone {
  std::int64_t digest;
  std::optional<std::int64_t> owner;  // From owner_of(). Format 1 did not record it.
  // From thread_of(). Formats 1 and 2 kept neither it nor a trace, so such a tombstone is "blind",
  // and its trace has only the time by which it was made.
  std::optional<std::int64_t> thread{};
  Trace trace{};
  std::int64_t key = 0;  // The step's, unless it was in another bank.
};

// What earlier formats left in a scope.
struct Legacy {
  std::optional<Time> migrated{};  // Steps that were stored by then may have been read otherwise.
  std::optional<Time> forgot_blindly{};  // The latest time of a blind tombstone that may be its.
  bool has_ownerless = false;            // Some of those are of format 1.
};

// A hash by which a log that names no session is recognised, and the thread that it went to.
struct Landmark {
  std::int64_t digest;
  std::int64_t thread;
  std::int64_t owner;
};

struct Retention {
  std::string scope;  // Empty if the scope had no steps in format 2, which kept only its hash.
  std::chrono::seconds period;
};

// Bookkeeping that outlasts a scope's steps. facts.h has the kinds.
struct Fact {
  std::int64_t owner;  // From owner_of().
  std::string kind;
  std::string name;
  std::string value{};
};

struct Checksum {
  std::int64_t key;
  std::int64_t value;
};

// The texts of a range of steps that hold any of the literals, or with none that pass the test.
struct TextScan {
  std::int64_t after_key;
  std::int64_t last_key;
  std::span<const std::string> literals;
  const std::function<bool(std::string_view)>& test;  // It may stand in for the literals.
};

// Bookkeeping that is no step. It goes with its episode, or with its scope if it names none.
struct NoteKey {
  std::string_view scope;
  std::string_view episode;
  std::string_view kind;
};

// Names a page by a byte that is drawn on it, so it outlasts a change of layout.
struct Restore {
  std::int64_t step_key;
  std::int64_t offset;
};

struct SurveyRequest {
  std::string_view scope;
  // If the scope still has this number and revision, the shapes up to this key are left out.
  std::int64_t known_scope = 0;
  std::int64_t known_revision = 0;
  std::int64_t known_key = 0;
  std::string_view asker{};
  std::vector<std::string> episodes{};
  std::optional<std::string> outcome{};
  std::vector<std::string> ids{};
};

// All that a search needs of a scope but its terms.
struct Survey {
  ScopeState scope{};
  std::vector<std::string> shapes{};  // Packs, in order. The first may repeat what was known.
  std::vector<Restore> restores{};    // The asker's.
  std::map<std::string, std::int64_t> episodes{};  // The numbers of those that were named.
  std::vector<std::int64_t> ended_so{};            // Those of the episodes with the outcome.
  std::map<std::string, std::int64_t> keys{};      // By id.
  std::optional<Time> horizon{};                   // Steps from before it have expired,
  std::vector<std::int64_t> expired{};  // and so have these keys, of steps that have no time.
};

struct TermRequest {
  std::string term;     // It is stemmed by the storage.
  std::uint32_t after;  // A segment number.
};

struct TermCount {
  std::uint32_t segment_number;
  std::uint8_t occurrences;  // It stops at 255.
};

struct SegmentAddress {
  std::int64_t step_key;
  std::uint32_t number;  // Never reused, so it also tells whether the step has been replaced.
  std::uint32_t offset;
  std::uint32_t size;

  std::int64_t key() const { return first_key(scope_of(step_key)) + number; }
};

// What an excerpt has of other text, to understand its segments by.
struct Opening {
  enum class Of : std::uint8_t {
    kNothing,
    kCall,   // Of a result.
    kRecord  // The step's own, if it starts as JSON does and a later segment is asked for.
  };

  Of of = Of::kNothing;
  std::int64_t bytes = 0;
};

struct Excerpts {
  struct Source {
    Step step;  // With no scope, text or images, and with metadata only for a screen step.
    std::string outcome{};
    std::vector<std::string> image_names{};
    std::string call_tool{};
    CheckedText opening{};
  };

  std::vector<std::optional<CheckedText>> texts;  // None for a segment that has gone.
  std::map<std::int64_t, Source> sources;         // By step key.
};

}  // namespace ocrmem
