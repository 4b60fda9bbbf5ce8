#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ocrmem/step.h"
#include "store/stems.h"

// What a person's English sentences do, told by their wording.
namespace ocrmem {

// The rest of a longer message is mostly pasted.
inline constexpr std::size_t kTypedBytes = 1500;

// A person's own words in a step: not a harness's, a tool's or a model's. A view into its text.
std::string_view persons_words(const Step& step);

// Those that were typed: not code, a quotation, or a paste after its introduction.
std::vector<std::string_view> typed_sentences(std::string_view words);

enum class Force : std::uint8_t { kNone, kHabit, kOrder };

// Whether it is meant to hold beyond the task at hand, and how plainly it says so.
Force force_of(std::string_view sentence);
// It forbids, or puts the agent right, even if only for this task.
bool corrects(std::string_view sentence);
bool is_question(std::string_view text);
// It asks for work, not for a fact.
bool is_errand(std::string_view prompt);
bool asks_for_last_session(std::string_view prompt);

// Sorted, each once, without stop words, small talk and the verbs that any request has.
std::vector<Stem> subject_of(std::string_view text);

// What a rule demands and forbids.
class Demands {
 public:
  explicit Demands(std::string_view rule);

  // One forbids what the other demands, or they differ only by a number.
  bool contradicts(const Demands& other) const;

 private:
  struct Clause {
    std::vector<Stem> subject;
    std::vector<Stem> numbers;
    bool forbids;
  };

  std::vector<Clause> clauses_;
};

}  // namespace ocrmem
