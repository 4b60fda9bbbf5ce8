#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "agent/history.h"
#include "base/identifiers.h"

// What the steps that are to be folded hold, as the networks that rate it are told.
namespace ocrmem {

// Some bytes of a step, by its place among the said. With no bytes, it is the step's heading.
struct Piece {
  std::uint32_t step;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  auto operator<=>(const Piece&) const = default;
};

// How the run has dealt with the file that a call names. Ages are scaled logarithms of bytes.
struct SubjectFeatures {
  float known, age, calls, edits, edit_age, spoken_age;
};

struct NameFeatures {
  float age, first_age, steps, calls, speeches, call_age, by_user, by_task, in_heading;
  float smallest_step, nested, length, spoken_words, called_words;
  std::array<float, Identifier::kKinds> kind;
  SubjectFeatures subject;
};

struct PassageFeatures {
  float age, is_call, is_result, failed, step_size, call_size, place, opens_step;
  float fresh_lines, fresh_share, indentation, letters, older_copies, is_subjects_last;
  float names, spoken_names, called_names, shown_names, edited_names, spoken_words;
  SubjectFeatures subject;
};

// A few lines, of which some occur nowhere later.
struct Stretch {
  Piece piece;
  std::vector<std::uint32_t> names;  // Places among Inventory::names.
  std::vector<std::uint64_t> lines;  // Those that are fresh, and long enough to be quoted.
};

struct Name {
  std::string_view text;
  bool is_shown = false;  // The prompt has it, whatever is folded.
};

struct Inventory {
  std::vector<Stretch> passages;  // Newest first.
  std::vector<PassageFeatures> passage_rows;
  std::vector<Stretch> mentions;  // Single lines, a few for each name.
  std::vector<Name> names;
  std::vector<NameFeatures> name_rows;
  absl::flat_hash_map<std::string_view, std::uint32_t> name_places;
};

// The steps from `first` up to `cut` are to be folded, and the others stay.
Inventory survey(std::span<const Said> said, std::size_t first, std::size_t cut);

// A hash of each line that is long enough to be quoted, whether or not it is escaped or numbered.
std::vector<std::uint64_t> quotable_lines(std::string_view text);

inline bool is_call(const Step& step) { return step.role != "tool" && !step.call_id.empty(); }
inline bool is_speech(const Step& step) { return step.role != "tool" && step.call_id.empty(); }

// What a heading shows of the call.
std::string brief_of(const Step& call);

}  // namespace ocrmem
