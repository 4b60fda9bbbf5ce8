#include "agent/schedule.h"

#include <absl/strings/match.h>

#include <algorithm>

#include <format>
#include <set>

namespace ocrmem {
namespace {

// An agent that works on one task by itself is likely to end soon, and so never to earn a fold
// back. A session to which the user keeps coming back is not.
constexpr int kTokensOfShortTask = 48'000;
constexpr int kRequestsOfSession = 3;
constexpr int kTailTokens = 1000;      // The newest turns stay whole, and always the last.
constexpr int kWantedTokens = 24'000;  // For the rest, at most.
constexpr int kUsualTokens = 8000;
// What providers charge for a token that their cache has, and for one that they add to it.
constexpr double kPriceOfRead = 0.1;
constexpr double kPriceOfWrite = 1.25;

struct Tail {
  std::size_t begin;
  int tokens;
};

// The most turns that fit `wanted`, or else the last one alone.
Tail tail_of(const History& history, int wanted) {
  Tail tail{history.size(), 0};
  int tokens = 0;
  for (std::size_t i = history.size(); i-- > history.head;) {
    tokens += history[i].tokens - history[i].thinking_tokens;
    if (!history.lines[i].opens_turn && i > history.head) continue;
    if (tokens > wanted && tail.begin < history.size()) break;
    tail = {i, tokens};
  }
  return tail;
}

Tail tail_by_count(const History& history, const ContextOptions& options) {
  const auto keep = static_cast<std::size_t>(std::max(options.keep.value_or(1), 1));
  const std::size_t batch = options.batch ? *options.batch : 2 * keep;
  std::size_t begin = (history.size() - std::min(keep, history.size())) / batch * batch;
  while (begin > history.head && !history.lines[begin].opens_turn) --begin;
  Tail tail{std::max(begin, history.head), 0};
  for (std::size_t i = tail.begin; i < history.size(); ++i)
    tail.tokens += history[i].tokens - history[i].thinking_tokens;
  return tail;
}

// A harness that speaks as the user says the same again and again.
bool is_session(const History& history) {
  std::set<std::int64_t> requests;
  for (const Line& line : history.lines) {
    if (line.message->speaker == Speaker::kUser) requests.insert(line.message->exact.number());
  }
  return std::ssize(requests) >= kRequestsOfSession;
}

// Nobody knows how long a run will last. So it folds once the text that a fold would have removed
// has cost as much to read as the fold will cost to write, which is never far from the best.
bool pays(const Occasion& occasion, int standing, const Tail& tail) {
  const History& history = occasion.history;
  const int written =
      tail.tokens +
      (occasion.fold != nullptr ? std::max(occasion.fold->tokens, kUsualTokens) : kUsualTokens);
  int removed = occasion.view.tokens - standing - written;
  const bool is_task = occasion.is_cache_warm && !is_session(history);
  if (occasion.fold == nullptr &&
      occasion.view.tokens - standing < (is_task ? kTokensOfShortTask : kTokensOfShortRun))
    return false;
  if (!occasion.is_cache_warm) return 2 * removed >= written;
  double spent = 0;
  const std::size_t since = occasion.fold != nullptr ? occasion.fold->plan.made_at : 0;
  for (std::size_t i = history.size(); i-- > since && removed > 0;) {
    removed -= history[i].tokens;
    if (history.lines[i].opens_turn) spent += kPriceOfRead * std::max(removed, 0);
  }
  return spent >= (kPriceOfWrite - kPriceOfRead) * written;
}

}  // namespace

std::optional<Cut> next_cut(const Occasion& occasion, const ContextOptions& options) {
  const History& history = occasion.history;
  const int limit = occasion.frame.limit;
  const std::size_t cut = occasion.fold != nullptr ? occasion.fold->plan.cut : history.head;
  const int room = limit - standing_tokens(history, cut, occasion.frame);
  Tail tail = options.keep ? tail_by_count(history, options)
                           : tail_of(history, std::min(kTailTokens, room / 5));
  const bool is_over = occasion.view.tokens > limit || occasion.view.lacks_reminder;
  const bool is_due = tail.begin > cut && (options.keep || pays(occasion, limit - room, tail));
  if (!is_over && !is_due) {
    if (!occasion.must_fold) return std::nullopt;
    tail = {cut, 0};
    for (std::size_t i = cut; i < history.size(); ++i) tail.tokens += history[i].tokens;
  }

  const auto room_beside = [&](const Tail& whole) {
    return limit - standing_tokens(history, whole.begin, occasion.frame) - whole.tokens;
  };
  if (is_over && room_beside(tail) < room / 2) tail = tail_of(history, room / 5);
  // A reply that the client has begun for the model must stay.
  if (is_over && room_beside(tail) < room / 4 &&
      history[history.size() - 1].speaker != Speaker::kModel)
    tail = {history.size(), 0};
  const int most = room_beside(tail);
  if (most < 0) {
    throw PromptTooLong(
        std::format("the system prompt, the tools and the task alone have {} tokens, which is over "
                    "the limit of {}",
                    limit - most, limit));
  }
  if (options.keep) return Cut{tail.begin, {options.budget_tokens, most, true}};
  // Under a limit, it leaves room for some turns before the next fold.
  return Cut{tail.begin, {std::min(kWantedTokens, most / 5 * 3), most}};
}

std::chrono::minutes cache_lifetime(const Request& request, const History& history) {
  int minutes = history.instructions ? history.instructions->cache_minutes : 0;
  bool is_anthropic = false;
  for (const Line& line : history.lines) {
    minutes = std::max(minutes, line.message->cache_minutes);
    is_anthropic |= line.message->is_anthropic;
  }
  if (const std::string_view marker = request.field("cache_control"); !marker.empty())
    minutes = absl::StrContains(marker, "1h") ? 60 : 5;
  if (minutes > 0) return std::chrono::minutes(minutes);
  // Anthropic caches nothing unasked. Only a whole request, which has max_tokens, shows the
  // markers.
  if (is_anthropic && !request.field("max_tokens").empty()) return {};
  return std::chrono::hours(request.field("prompt_cache_retention") == R"("24h")" ? 24 : 1);
}

}  // namespace ocrmem
