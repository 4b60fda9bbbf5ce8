#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/lru_cache.h"
#include "ocrmem/selection.h"

namespace ocrmem {

// A standing message holds for the rest of the run, as instructions do. So does any kind of item
// that we do not know.
enum class Speaker : std::uint8_t { kStanding, kUser, kModel, kTool };

// One message or item, in no dialect.
struct Message {
  Speaker speaker = Speaker::kStanding;
  std::vector<Step> steps{};
  std::vector<std::int64_t> contents{};  // Of each step, as in its Trace.
  Digest exact{};                        // Of their texts, secrets and all, but not of thoughts.
  int tokens = 0;
  int thinking_tokens = 0;  // Of those. Not zero if it has thinking that its prefix is bound to.
  bool has_secret = false;
  bool takes_text = false;
  bool is_compaction = false;  // The provider ignores all before it.
  bool is_reference = false;   // Only the provider has what it stands for.
  bool is_anthropic = false;
  int cache_minutes = 0;  // That its markers ask for.
};

// A client sends its whole history at every turn, so this remembers what it has read. Thread-safe.
class MessageReader {
 public:
  explicit MessageReader(TokenCounter count_tokens);

  std::shared_ptr<const Message> read(std::string_view json);

 private:
  TokenCounter count_tokens_;
  Digest seed_;  // So that nobody can make a message that passes for another.
  LruCache<const Message> cache_;
};

struct Changes {
  std::string before{};  // Its own text.
  std::string_view after{};
  bool drops_thinking = false;

  bool any() const { return !before.empty() || !after.empty() || drops_thinking; }
};

// Empty if nothing is left of the message.
std::string changed_message(std::string_view json, const Changes& changes);

}  // namespace ocrmem
