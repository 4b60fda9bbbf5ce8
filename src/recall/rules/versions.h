#pragma once

#include <span>
#include <string_view>

#include "recall/rules/verdicts.h"

namespace ocrmem {

struct RuleContext {
  std::string_view query;      // A record is not outdated by one that lacks an id named here.
  std::span<const Hit> shown;  // A loop's window. A box that equals one of these is dropped.
  std::size_t depth;           // How many of the best boxes may be found outdated.
};

// Of equal boxes the newest takes the best place and the count, and the others are dropped.
void drop_repeats(std::span<const Candidate> boxes, const RuleContext& context, Verdicts& verdicts);

// A box with a later version of its record or file is marked, and the later takes its place.
void mark_versions(std::span<const Candidate> boxes, const RuleContext& context,
                   Verdicts& verdicts);

}  // namespace ocrmem
