#pragma once

#include <chrono>
#include <optional>

#include "agent/view.h"

// When to fold, and where to cut.
namespace ocrmem {

// A shorter history is left alone, unless a limit or a count demands a fold.
inline constexpr int kTokensOfShortRun = 20'000;

struct Occasion {
  const History& history;
  const Fold* fold;  // The one in force, or null.
  const View& view;
  const Frame& frame;
  bool is_cache_warm;
  bool must_fold;  // What was sent before cannot be sent again.
};

struct Cut {
  std::size_t at;
  FoldRoom room;
};

// Throws PromptTooLong.
std::optional<Cut> next_cut(const Occasion& occasion, const ContextOptions& options);

// How long the provider keeps this request's prefix.
std::chrono::minutes cache_lifetime(const Request& request, const History& history);

}  // namespace ocrmem
