#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "ocrmem/guide.h"

namespace ocrmem {

// One event of the hooks of Claude Code, Codex or Gemini CLI. For Claude Code, each stretch of a
// session between compactions is an episode, and so is each sub-agent's run.
class OCRMEM_API HookEvent {
 public:
  explicit HookEvent(std::string_view json);

  // claude-code, codex or gemini-cli. Empty for another agent that runs Claude Code's hooks, whose
  // events are passed over.
  const std::string& agent() const;
  // As the agent calls it.
  const std::string& name() const;
  std::filesystem::path folder() const;
  // Unless it is empty, import this file: it tells more than the event, whose steps are not stored.
  const std::filesystem::path& log() const;

  // `options` are those of a Guide, but for the asker. Call it before the next two.
  void set_options(RecallOptions options);
  // What to add to the agent's context, if anything.
  std::string answer(const MemoryBank& bank);
  // Stores the event's steps, and notes the answer. If the bank is busy, call it again.
  void store(const MemoryBank& bank);

 private:
  std::shared_ptr<class HookState> state_;
};

}  // namespace ocrmem
