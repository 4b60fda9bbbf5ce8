#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

#include "ocrmem/memory_bank.h"

namespace ocrmem::hook {

using Json = nlohmann::json;

// One event of a Claude Code session. Each stretch of the session between compactions is an
// episode, so the current episode is exactly what the context holds.
class Hook {
 public:
  // `options` holds the scope and the selection, and `json` is the event's text.
  Hook(std::function<MemoryBank()> open, RecallOptions options, Json event, std::string json);

  // Gives `tell` what to add to the context, if anything. Then it stores the event, and notes the
  // evidence so that it is not given again. If the bank is busy or away, this process ends with
  // success, and another waits to do that.
  void run(const std::function<void(const std::string&)>& tell);

 private:
  void open();
  std::string evidence();
  void store();
  [[noreturn]] void store_later();

  std::string text(const char* key) const;
  std::string episode(int stretch) const;
  std::vector<Hit> given_earlier() const;
  std::vector<Hit> new_evidence(std::string_view query, int budget_tokens) const;

  std::function<MemoryBank()> open_;
  std::optional<MemoryBank> bank_;
  RecallOptions options_;
  Json event_;
  std::string json_;
  Time now_;
  int stretch_ = 1;
  bool after_compaction_ = false;
  bool has_stored_event_ = false;
  std::vector<Hit> injected_;
};

}  // namespace ocrmem::hook
