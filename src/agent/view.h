#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/fold.h"
#include "agent/request.h"

namespace ocrmem {

// The messages that the model is to be shown.
struct View {
  struct Shown {
    int index;  // In the history, or -1 for a message that has only the fold's text.
    Changes changes;
    int tokens;
  };

  std::vector<Shown> messages;
  int tokens = 0;
  bool lacks_reminder = false;  // The last message's did not fit.
};

struct Frame {
  int tokens;  // Of the request's own system prompt and tools.
  int limit;
  bool reminds;  // Of what was folded, when a message names it.
  const TokenCounter& count_tokens;
};

// `recalled` has the blocks that earlier requests put before some messages. The same history and
// fold always give the same start, however the history goes on. `fold` may be null, and must
// outlive the view.
View view_of(const History& history, const Fold* fold,
             const std::map<std::size_t, std::string>& recalled, const Frame& frame);

// The tokens that stay whatever is cut, if the messages up to `cut` are folded.
int standing_tokens(const History& history, std::size_t cut, const Frame& frame);

void write_prompt(const Request& request, const View& view, Prompt& prompt);

}  // namespace ocrmem
