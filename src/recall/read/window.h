#pragma once

#include "ocrmem/recall.h"
#include "store/storage.h"

namespace ocrmem {

// A recall that a window stands for.
struct WindowRecall {
  std::string query;
  RecallOptions options;
  std::vector<Hit> shown{};          // What the window holds, in segments.
  std::vector<std::int64_t> keys{};  // Of its steps.
  std::string
      said{};  // The last words of the user and of the agent, a short last step, and the focus.
  bool asked = false;  // There is a focus, or the user spoke last.
};

WindowRecall read_window(Storage& storage, const Window& window, const RecallOptions& options);

}  // namespace ocrmem
