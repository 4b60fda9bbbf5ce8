#include "agent/history.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "store/traces.h"

namespace ocrmem {
namespace {

// So many steps, with so many bytes of the user's among them, are taken to be said only once.
constexpr std::size_t kTellingSteps = 4;
constexpr std::size_t kTellingBytes = 100;

// A client may drop its oldest messages, so the chain of ids starts afresh at any step that can be
// told without them.
void name_steps(std::span<Said> said, std::span<const std::int64_t> contents, const Digest& salt) {
  absl::flat_hash_map<std::int64_t, int> times;
  Digest chain = salt;
  for (std::size_t i = 0; i < said.size(); ++i) {
    const bool is_unique = is_unique_call(said[i].step->call_id);
    Digest own = salt;
    std::size_t users_bytes = 0;
    if (is_unique) {
      own.add(contents[i]);
    } else if (i + 1 >= kTellingSteps) {
      for (std::size_t each = i + 1 - kTellingSteps; each <= i; ++each) {
        own.add(contents[each]);
        if (said[each].step->role == "user") users_bytes += said[each].step->text.size();
      }
    }
    chain = is_unique || users_bytes >= kTellingBytes ? own.add(++times[own.number()])
                                                      : chain.add(contents[i]);
    said[i].id = chain;
  }
}

void find_turns(History& history) {
  Speaker previous = Speaker::kModel;
  std::ptrdiff_t open_calls = 0;
  for (std::size_t i = 0; i < history.size(); ++i) {
    const Speaker speaker = history[i].speaker;
    history.lines[i].opens_turn = speaker == Speaker::kModel && previous != speaker;
    if (history.lines[i].opens_turn) open_calls = 0;
    for (const Step& step : history[i].steps) {
      if (!step.call_id.empty()) open_calls += step.role == "tool" ? -1 : 1;
    }
    history.lines[i].has_open_calls = open_calls > 0;
    if (speaker != Speaker::kStanding) previous = speaker;
    if (history[i].is_compaction) history.ignored = i;
  }
}

// The opening ends at the model's first turn after the user has spoken, unless the model goes to
// work before that.
std::size_t end_of_head(const History& history) {
  std::size_t first_turn = history.size();
  bool has_task = false;
  for (std::size_t i = history.ignored; i < history.size(); ++i) {
    const Speaker speaker = history[i].speaker;
    if (speaker == Speaker::kModel && has_task) return i;
    if (speaker == Speaker::kModel && !history[i].is_compaction)
      first_turn = std::min(first_turn, i);
    if (speaker == Speaker::kTool && first_turn < i) return first_turn;
    has_task |= speaker == Speaker::kUser;
  }
  return history.size();
}

}  // namespace

History::History(Conversation conversation, std::shared_ptr<const Message> instructions,
                 const std::vector<std::shared_ptr<const Message>>& messages)
    : conversation(std::move(conversation)), instructions(std::move(instructions)) {
  const Digest salt = Digest().add(this->conversation.scope).add(this->conversation.episode);
  std::vector<std::int64_t> contents;
  absl::flat_hash_map<std::string_view, std::size_t> calls;  // Their places among the said.
  std::vector<std::pair<std::size_t, std::size_t>> rounds;   // The messages of calls and results.
  Line line{.key = salt, .exact = salt};
  for (const auto& message : messages) {
    line.message = message;
    line.first_said = said.size();
    for (std::size_t i = 0; i < message->steps.size() && message->speaker != Speaker::kStanding;
         ++i) {
      const Step& step = message->steps[i];
      if (step.role == "thought") continue;
      said.push_back({.step = &step, .message = lines.size()});
      contents.push_back(message->contents[i]);
      if (step.role != "tool") {
        if (!step.call_id.empty()) calls[step.call_id] = said.size() - 1;
      } else if (const auto call = calls.find(step.call_id); call != calls.end()) {
        said.back().call = said[call->second].step;
        // A result's heading shows its call, so conversations share it only if they share that.
        contents.back() ^= contents[call->second];
        rounds.emplace_back(said[call->second].message, lines.size());
      }
      line.key.add(contents.back());
    }
    line.key.add(static_cast<int>(message->speaker));
    line.exact.add(line.key.number());
    if (message->speaker != Speaker::kStanding) line.exact.add(message->exact.number());
    lines.push_back(line);
  }
  name_steps(said, contents, salt);
  find_turns(*this);
  std::ranges::sort(rounds);
  for (std::size_t done = 0; const auto& [call, result] : rounds) {
    for (done = std::max(done, call); done < result;) lines[++done].opens_turn = false;
  }
  head = end_of_head(*this);
}

}  // namespace ocrmem
