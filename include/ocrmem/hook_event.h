#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ocrmem/guide.h"

namespace ocrmem {

// One event of Claude Code's hooks. Each stretch of a session between compactions is an episode,
// and so is each sub-agent's run.
class OCRMEM_API HookEvent {
 public:
  // `options` are those of a Guide, but for the asker.
  HookEvent(std::string_view json, RecallOptions options);

  // What to add to the agent's context, if anything.
  std::string answer(const MemoryBank& bank);
  // Stores the event's steps, and notes the answer. If the bank is busy, call it again.
  void store(const MemoryBank& bank);

 private:
  std::shared_ptr<class HookState> state_;
};

}  // namespace ocrmem
