#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/memory_bank.h"

namespace ocrmem {

// What to add to an agent's context. Mostly its text is empty.
struct Advice {
  std::string text{};
  std::vector<Hit> hits{};  // All that it quotes.
  std::string reason{};     // For the user. It has no stored text.
};

// Tells one episode what it did not ask for, at the few moments when that helps. Each call only
// answers, so follow it with note().
class OCRMEM_API Guide {
 public:
  // `options.asker` is the episode, which must be exactly what the agent's context holds. The
  // budget bounds each advice, and `min_confidence` is how sure it must be to speak at a prompt.
  Guide(MemoryBank bank, RecallOptions options);

  // The standing rules, where the last session ended, and what a few before it were about.
  Advice brief() const;
  // The rules, and the user's own words in the session that was compacted.
  Advice after_compaction(const std::string& session) const;
  // Only what is new to the episode, and worth the interruption.
  Advice at_prompt(std::string_view prompt, std::optional<Time> now = {}) const;
  // The calls that mended the same failure in another episode.
  Advice at_failure(std::string_view tool, std::string_view error) const;
  // The rules, and what a prompt of those words would get. `parent` is the episode that wrote them.
  Advice for_sub_agent(std::string_view brief, const std::string& parent) const;

  // Records that it was given, so that it is not given again and advice_given() can show it. Store
  // the prompt or the failure first.
  void note(const Advice& advice) const;
  // Records that the episode began as a copy of another, so that it is told nothing of that.
  void take_over(const std::string& parent) const;

  static constexpr float kWorthSaying = 0.5F;

 private:
  MemoryBank bank_;
  RecallOptions options_;
};

struct GivenAdvice {
  std::string episode{};
  Time time{};
  std::string after{};  // The start of the prompt or failure, on one line. Empty at a start.
  Advice advice{};      // Its quotations are read again, so what was forgotten is gone.
};

// For the episodes whose names start so, or else for the latest 20. Oldest first.
OCRMEM_API std::vector<GivenAdvice> advice_given(const Store& store, const std::string& scope,
                                                 const std::optional<std::string>& episode = {});

}  // namespace ocrmem
