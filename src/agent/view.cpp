#include "agent/view.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/json.h"

namespace ocrmem {
namespace {

// A longer result names many things in passing.
constexpr std::size_t kPointedBytes = 300;
constexpr std::size_t kPassagesOfReminder = 3;

// The head, and the standing messages before the cut, each once.
std::vector<std::size_t> staying(const History& history, std::size_t cut) {
  std::vector<std::size_t> indices;
  absl::flat_hash_set<std::int64_t> seen;
  for (std::size_t i = 0; i < cut; ++i) {
    const Message& message = history[i];
    const bool stands = message.speaker == Speaker::kStanding &&
                        (message.steps.empty() || seen.insert(message.exact.number()).second);
    if (i < history.head || stands) indices.push_back(i);
  }
  return indices;
}

// The passages that the fold left out on what a short message names.
std::string reminder_for(const History& history, std::size_t index, const Fold& fold,
                         std::set<Piece>& given) {
  std::vector<Piece> pieces;
  for (const Step& step : history[index].steps) {
    if (step.text.size() > kPointedBytes) continue;
    for (const Identifier& name : find_identifiers(step.text)) {
      const auto holders = fold.left_out.find(name.text);
      if (holders == fold.left_out.end()) continue;
      for (const Piece& piece : holders->second) {
        if (pieces.size() < kPassagesOfReminder && history.said[piece.step].step->role != "user" &&
            given.insert(piece).second)
          pieces.push_back(piece);
      }
    }
  }
  return quote_pieces(history, std::move(pieces));
}

}  // namespace

int standing_tokens(const History& history, std::size_t cut, const Frame& frame) {
  int tokens = frame.tokens;
  for (const std::size_t i : staying(history, cut))
    tokens += i < history.ignored ? 0 : history[i].tokens;
  return tokens;
}

View view_of(const History& history, const Fold* fold,
             const std::map<std::size_t, std::string>& recalled, const Frame& frame) {
  const FoldPlan unfolded{0, history.head};
  const FoldPlan& plan = fold != nullptr ? fold->plan : unfolded;
  View view{{}, frame.tokens};
  std::set<Piece> reminded;
  const auto show = [&](std::size_t i) {
    const Message& message = history[i];
    View::Shown shown{static_cast<int>(i),
                      {.drops_thinking = i < plan.made_at && message.speaker == Speaker::kModel &&
                                         message.thinking_tokens > 0},
                      message.tokens};
    if (shown.changes.drops_thinking) shown.tokens -= message.thinking_tokens;
    if (i < history.ignored) shown.tokens = 0;
    std::string& before = shown.changes.before;
    if (const auto block = recalled.find(i); block != recalled.end()) {
      before = block->second;
    } else if (fold != nullptr && frame.reminds && i >= plan.cut && i + 1 >= plan.made_at &&
               message.takes_text && !history.lines[i].has_open_calls) {
      before = reminder_for(history, i, *fold, reminded);
      if (!before.empty() &&
          frame.count_tokens(before) > frame.limit - view.tokens - shown.tokens) {
        before.clear();
        view.lacks_reminder = i + 1 == history.size() && plan.made_at < history.size();
      }
    }
    if (!before.empty()) shown.tokens += frame.count_tokens(before);
    view.tokens += shown.tokens;
    view.messages.push_back(std::move(shown));
  };

  std::ranges::for_each(staying(history, plan.cut), show);
  if (fold != nullptr && !fold->text.empty()) {
    // Some servers refuse two messages of the user's in a row.
    const auto head_end = view.messages.begin() + static_cast<std::ptrdiff_t>(history.head);
    auto holder = std::find_if(
        std::reverse_iterator(head_end), view.messages.rend(),
        [&](const View::Shown& each) { return history[each.index].speaker != Speaker::kStanding; });
    View::Shown& shown = holder != view.messages.rend() && history[holder->index].takes_text
                             ? *holder
                             : *view.messages.insert(head_end, {-1, {}, 0});
    shown.changes.after = fold->text;
    view.tokens += fold->tokens;
  }
  for (std::size_t i = plan.cut; i < history.size(); ++i) show(i);
  return view;
}

void write_prompt(const Request& request, const View& view, Prompt& prompt) {
  std::deque<std::string> changed;
  std::vector<std::string_view> messages;
  for (const auto& [index, changes, tokens] : view.messages) {
    std::string_view message;
    if (index < 0) {
      message = changed.emplace_back(dump_json({{"role", "user"}, {"content", changes.after}}));
    } else {
      message = request.messages()[index];
      if (changes.any()) message = changed.emplace_back(changed_message(message, changes));
    }
    if (message.empty()) continue;
    messages.push_back(message);
    prompt.sources.push_back({index, changes.any()});
  }
  prompt.tokens = view.tokens;
  const bool is_untouched = changed.empty() && messages.size() == request.messages().size();
  prompt.json = is_untouched ? std::string(request.json()) : request.with_messages(messages);
}

}  // namespace ocrmem
