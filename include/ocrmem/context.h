#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/memory_bank.h"

namespace ocrmem {

// Where the text that is added to a prompt may come from.
enum class Reach {
  kRequest,  // Only the request's own history.
  kEpisode,  // Also the steps of its episode that the client no longer sends.
  kScope,
};

struct ContextOptions {
  // No prompt is longer, by the bank's counter. With none, a prompt is folded only where that pays.
  std::optional<int> limit_tokens{};
  int budget_tokens = 1024;  // For each recall.
  Reach reach = Reach::kEpisode;
  // Folds by count instead of by cost: at least `keep` messages stay whole, older ones leave
  // `batch` at a time, and budget_tokens of them remain. By default `batch` is twice `keep`.
  std::optional<int> keep{};
  std::optional<int> batch{};
  // If set, prepare() tells it when the bank fails, and goes on without the bank.
  std::function<void(const Error&)> on_failure{};
};

struct Conversation {
  std::string scope = "default";
  std::string episode{};  // If empty, the conversation is recognised by its messages.
  std::string session{};  // That the episode is a part of, as a sub-agent's run is.
};

enum class Preparation {
  kStoreNow,
  kStoreLater,  // Unless it folds or recalls, the messages wait for record().
  kPeek,        // Applies the folds that there are, and changes nothing.
};

struct Prompt {
  struct Source {
    int index;  // Among the messages given, or -1 for one of ours.
    bool is_changed;
  };

  std::string json{};  // What was given, with the messages to send. All else keeps its bytes.
  std::vector<Source> sources{};  // Of those messages.
  int tokens = 0;
  int saved_tokens = 0;       // Beside the whole history's.
  int fold_saved_tokens = 0;  // Zero unless this call made a fold.
  std::optional<RecallReport> recall{};
  std::shared_ptr<struct History> history{};
};

// The system prompt, the tools and the task alone are over the limit.
class OCRMEM_API PromptTooLong : public Error {
 public:
  explicit PromptTooLong(const std::string& message) : Error(ErrorCode::kLimitExceeded, message) {}
};

enum class Dialect { kChat, kResponses, kAnthropic };

// Keeps any number of conversations within their budget. Between folds a prompt only grows at its
// end, so a provider's cache stays warm. Threads may share a Context, and copies refer to the same.
class OCRMEM_API Context {
 public:
  explicit Context(const MemoryBank& bank, const ContextOptions& options = {});

  // `request` is the JSON of a whole history, as the client has it: a list of messages, or a
  // request of Chat Completions, Responses or Anthropic Messages.
  Prompt prepare(std::string_view request, const Conversation& conversation = {},
                 Preparation preparation = Preparation::kStoreNow) const;

  // Stores the model's reply, and counts the prompt. `reply` is a message, a list of them, a whole
  // response or its stream of events. If there was none, it is empty.
  void record(const Prompt& prompt, std::string_view reply) const;

  // The definitions of `read` and `recall`, as a JSON list.
  static std::string tools(Dialect dialect = Dialect::kChat);
  // The result of either, for the conversation of this prompt. A model's mistake is told to it.
  std::string call_tool(const Prompt& prompt, std::string_view name,
                        std::string_view arguments) const;

 private:
  std::shared_ptr<struct ContextState> state_;
};

// Sums over the prompts that were recorded in a scope.
struct PromptStats {
  std::int64_t prompts = 0;
  std::int64_t sent_tokens = 0;
  std::int64_t cached_tokens = 0;  // As the provider reported them.
  std::int64_t saved_tokens = 0;
  std::int64_t folds = 0;
  std::int64_t failures = 0;  // Of the bank.
};

OCRMEM_API PromptStats prompt_stats(const Store& store, std::string_view scope);

// The fields are limit, budget, reach, keep and batch; and scope, episode and session.
OCRMEM_API ContextOptions context_options_from_json(std::string_view json);
OCRMEM_API Conversation conversation_from_json(std::string_view json);
// "chat", "responses" or "anthropic".
OCRMEM_API Dialect dialect_named(std::string_view name);

}  // namespace ocrmem
