#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ocrmem/store.h"

namespace ocrmem {

struct GrepOptions {
  std::string scope = "default";
  Filter filter{};
  bool regex = false;  // The text is a PCRE2 pattern, in which ^ and $ match at each line.
  bool ignore_case = false;
  bool newest_first = false;  // Of the steps. Their lines stay in order.
};

// A line that matches. In a long one, only what is near a match, and so it may have several.
struct GrepMatch {
  std::string step{};
  std::string episode{};
  std::string role{};
  std::string tool{};
  std::optional<Time> time{};
  std::size_t line = 0;   // From 1.
  std::size_t begin = 0;  // Of `text`, in the step's.
  std::string text{};
  std::size_t match_begin = 0;  // Of the first match, in the step's text too.
  std::size_t match_end = 0;
};

// Searches all of a scope's text, what a recall leaves out included, until `use` returns false. A
// literal text is also found as JSON writes it, which is how calls' arguments are stored.
OCRMEM_API void grep(const Store& store, std::string_view text, const GrepOptions& options,
                     const std::function<bool(const GrepMatch&)>& use);

}  // namespace ocrmem
