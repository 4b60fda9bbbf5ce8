#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dates.h"
#include "page/resolution.h"
#include "search/numbers.h"
#include "store/records.h"
#include "store/stems.h"

namespace ocrmem {

enum class Voice : std::uint8_t { kUser, kAgent, kCall, kResult, kSystem, kOther };

// Bit i stands for Plan::terms[i].
using TermSet = std::uint32_t;
inline constexpr std::size_t kMaxPlanTerms = 32;

// Which of the query's terms the index finds in and around a segment.
struct TermsAround {
  TermSet own = 0;
  TermSet loose = 0;  // Of its own, those that it has only in another spelling.
  TermSet previous = 0;
  TermSet next = 0;
  TermSet step = 0;
  TermSet partner = 0;  // The call of a result, or the result of a call.
  TermSet request = 0;  // The user's step that began the turn.
  TermSet before = 0;   // The few steps on each side.
  TermSet after = 0;
  TermSet wide = 0;
};

// Words with which a conversation changes its mind. A CueSet has a bit for each kind.
enum Cue : std::uint8_t { kDoubts, kConcedes, kRevises, kCues };
using CueSet = std::uint8_t;

// A segment's turn, which runs from one of the user's steps to the next, and what was said after
// it.
struct TurnAround {
  int steps_before = 0;  // In the turn.
  int steps_after = 0;
  bool is_last = false;
  TermSet closing = 0;  // The agent's last words in the turn.
  TermSet next_request = 0;
  TermSet later_speech = 0;
  CueSet own_cues = 0;
  CueSet request_cues = 0;
  CueSet later_cues = 0;  // In the rest of the turn.
  CueSet next_request_cues = 0;
  CueSet next_reply_cues = 0;
};

// Where a segment stands in its scope.
struct Position {
  Voice voice = Voice::kOther;
  std::optional<Voice> voice_before{};  // Of the steps beside its own.
  std::optional<Voice> voice_after{};
  int episode = 0;
  int place = 0;  // Of its step, in the episode.
  int episode_steps = 0;
  int partner_place = -1;
  int place_in_step = 0;
  int step_segments = 0;
  float recency = 0;    // From 0 for the scope's oldest step to 1 for its newest.
  bool failed = false;  // It, or its call's result.
};

struct PlannedSegment {
  std::int64_t step_key;  // These four are its address.
  std::uint32_t number;
  std::uint32_t offset;
  std::uint32_t size;
  float index_score = 0;  // With its date, and a share of its neighbours'.
  float own_score = 0;    // By Plan::subject alone.
  std::optional<float> similarity{};
  bool in_period = false;
  Position position{};
  TermsAround terms{};
  TurnAround turn{};

  SegmentAddress address() const { return {step_key, number, offset, size}; }
};

struct PlannedSection {
  bool continued;
  std::vector<PlannedSegment> segments;
};

// What one page will show, by reference.
struct PlannedPage {
  std::vector<PlannedSection> sections;
  bool follows_previous = false;
  PageAge age;
};

struct QueryTerm {
  Stem stem;
  float rarity;        // BM25's inverse document frequency.
  int holders;         // Segments that the filter allows.
  float emphasis = 1;  // More for a term that the query repeats.
  std::vector<Stem> other_spellings{};
  bool is_guessed = false;  // An English query has it, and the scope only other spellings.
};

// How well the scope knows one of a query's terms.
struct TermUse {
  std::string term;
  int times_said;
  int holders;
};

// What the index makes of a query.
struct Plan {
  std::vector<PlannedPage> pages{};
  std::vector<Period> periods{};   // The days that it names, if some step is of them.
  std::string subject{};           // The query without the words that name those.
  std::vector<QueryTerm> terms{};  // The subject's rarest.
  std::vector<TermUse> all_terms{};
  std::vector<WrittenNumber> numbers{};  // Those that no single term finds.
  bool spelled_freely = false;           // It is not in English, or a term has other spellings.
  int scope_segments = 0;
  std::int64_t scope = 0;
  std::int64_t revision = 0;  // Anything but an append changes it.
};

}  // namespace ocrmem
