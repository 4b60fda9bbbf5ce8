#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "agent/message.h"
#include "ocrmem/context.h"

namespace ocrmem {

// A step that a fold may shorten: neither a thought nor part of a standing message.
struct Said {
  const Step* step;
  const Step* call = nullptr;  // For a result.
  std::size_t message = 0;
  // Made from all that led up to it. So a request names its steps before they are stored, and two
  // conversations share an id only for what they have in common.
  Digest id{};
};

struct Line {
  std::shared_ptr<const Message> message;
  std::size_t first_said = 0;
  // These two stand for the history up to here, without its standing messages and thoughts, which
  // clients change. Only `key` may be stored: it tells nothing of a secret.
  Digest key{};
  Digest exact{};
  bool opens_turn = false;      // Of the model's, and no call or result is parted by a cut here.
  bool has_open_calls = false;  // After it, so that it takes no text.
};

// One request's conversation.
struct History {
  History(Conversation conversation, std::shared_ptr<const Message> instructions,
          const std::vector<std::shared_ptr<const Message>>& messages);

  std::size_t size() const { return lines.size(); }
  const Message& operator[](std::size_t index) const { return *lines[index].message; }
  // How many steps were said before this message, which may be the one past the last.
  std::size_t said_before(std::size_t index) const {
    return index < size() ? lines[index].first_said : said.size();
  }

  Conversation conversation;
  std::shared_ptr<const Message> instructions;  // A request's own system prompt, or null.
  std::vector<Line> lines;
  std::vector<Said> said;
  std::size_t ignored = 0;  // Messages before the provider's own compaction.
  std::size_t head = 0;     // Messages that are never folded: up to the task, as a rule.
  std::atomic<bool> is_stored = false;
};

}  // namespace ocrmem
