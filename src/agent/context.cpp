#include "ocrmem/context.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <climits>

#include "agent/context_state.h"
#include "agent/ledger.h"
#include "agent/recording.h"
#include "agent/reply.h"
#include "agent/schedule.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

// Where the prompt has the whole conversation's gist, a recall must be worth its place for good.
constexpr float kWorthAdding = 0.5F;
constexpr int kLeastBudget = 64;

std::shared_ptr<History> read_history_of(const Request& request, const Conversation& conversation,
                                         MessageReader& reader) {
  validate_name("scope", conversation.scope);
  if (!conversation.episode.empty()) validate_name("episode", conversation.episode);
  if (!conversation.session.empty()) validate_name("session", conversation.session);
  std::vector<std::shared_ptr<const Message>> messages;
  for (const std::string_view message : request.messages())
    messages.push_back(reader.read(message));
  std::shared_ptr<const Message> instructions;
  for (const char* name : {"system", "instructions"}) {
    if (!request.field(name).empty())
      instructions =
          reader.read(absl::StrCat(R"({"role":"system","content":)", request.field(name), "}"));
  }
  return std::make_shared<History>(conversation, instructions, messages);
}

// The way of one request: find the fold in force, fold anew if that is due, store, and recall.
class Preparer {
 public:
  Preparer(ContextState& state, std::string_view json, const Conversation& conversation)
      : state_(state),
        options_(state.options),
        request_(json),
        prompt_{.history = read_history_of(request_, conversation, state.reader)},
        history_(*prompt_.history),
        frame_{tokens_of_frame(), options_.limit_tokens.value_or(INT_MAX),
               options_.budget_tokens > 0, state.count_tokens()} {}

  Prompt run(Preparation preparation) && {
    view_ = view_of(history_, nullptr, {}, frame_);
    const int whole = view_.tokens;
    if (may_change()) {
      const bool can_repeat = attempt([&] { read_ledger(); }) && repeats_recalls_;
      if (!can_repeat) recalled_.clear();
      if (!fold_) find_fold(nullptr, {});
      if (fold_ || !recalled_.empty()) view_ = view_of(history_, fold_.get(), recalled_, frame_);
      if (preparation != Preparation::kPeek) fold_if_due(!can_repeat && may_have_recalled());
    }
    const bool recalls = preparation != Preparation::kPeek && should_recall();
    const bool saves_fold = preparation != Preparation::kPeek && fold_ && !fold_->is_saved;
    if (!has_failed_ && (preparation == Preparation::kStoreNow || saves_fold || recalls)) {
      attempt([&] {
        const Recorded recorded = store(saves_fold, recalls);
        if (recalls) recall(recorded);
      });
    }
    write_prompt(request_, view_, prompt_);
    prompt_.saved_tokens = whole - prompt_.tokens;
    return std::move(prompt_);
  }

 private:
  int tokens_of_frame() {
    const std::string_view tools = request_.field("tools");
    return (history_.instructions ? history_.instructions->tokens : 0) +
           (tools.empty()
                ? 0
                : state_.reader.read(absl::StrCat(R"({"type":"tools","tools":)", tools, "}"))
                      ->tokens);
  }

  bool attempt(const std::function<void()>& work) try {
    work();
    return true;
  } catch (const Error& error) {
    if (!options_.on_failure) throw;
    has_failed_ = true;
    ++state_.failures;
    options_.on_failure(error);
    return false;
  }

  bool reaches_beyond_request() const {
    return options_.reach == Reach::kScope ||
           (options_.reach == Reach::kEpisode && !history_.conversation.episode.empty());
  }

  // Not if the provider has a part of the history, and a short run needs no word with the bank.
  bool may_change() const {
    if (history_.size() == 0 || is_continued_on_server()) return false;
    return reaches_beyond_request() || options_.keep ||
           view_.tokens > std::min(frame_.limit, kTokensOfShortRun);
  }

  bool is_continued_on_server() const {
    return !request_.field("previous_response_id").empty() ||
           !request_.field("conversation").empty() ||
           std::ranges::any_of(history_.lines,
                               [](const Line& line) { return line.message->is_reference; });
  }

  void read_ledger() {
    state_.storage().ask([&](Reader& reader) {
      const std::string& scope = history_.conversation.scope;
      const Place place = place_of(reader, history_);
      const Ledger ledger(reader, scope, place.episode);
      find_fold(&reader, ledger);
      const auto recalled = ledger.recalled(reader, history_, fold_.get());
      repeats_recalls_ = recalled.has_value();
      if (recalled) recalled_ = *recalled;
      if (place.last_id.empty()) return;
      for (const StoredStep& last : reader.steps({.scope = scope, .ids = {{place.last_id}}}))
        last_stored_ = last.step.time;
    });
  }

  // The newest of those that were made for a start of this history.
  void find_fold(Reader* reader, const Ledger& ledger) {
    for (std::size_t made_at = history_.size(); made_at > 0; --made_at) {
      const Line& last = history_.lines[made_at - 1];
      fold_ = state_.folds.find(last.exact.hex());
      if (fold_) return;
      const auto plan =
          ledger.has_fold(last) ? ledger.fold_at(*reader, history_, made_at) : std::nullopt;
      if (!plan) continue;
      auto fold = restore_fold(history_, *plan, frame_.count_tokens);
      fold->is_saved = true;
      return remember(std::move(fold));
    }
  }

  void remember(std::shared_ptr<Fold> fold) {
    const std::string key = history_.lines[fold->plan.made_at - 1].exact.hex();
    const std::size_t bytes = fold->text.size() + 128 * (1 + fold->left_out.size()) +
                              sizeof(Piece) * fold->plan.pieces.size();
    state_.folds.erase(key);
    state_.folds.insert(key, fold, bytes);
    fold_ = std::move(fold);
  }

  // Then thinking may be bound to a block that this prompt lacks.
  bool may_have_recalled() const {
    if (fold_ ? !fold_->is_saved : !reaches_beyond_request()) return false;
    return std::ranges::any_of(history_.lines,
                               [](const Line& line) { return line.message->thinking_tokens > 0; });
  }

  void fold_if_due(bool must_fold) {
    const std::chrono::minutes lifetime = cache_lifetime(request_, history_);
    const bool is_warm =
        lifetime.count() > 0 &&
        (!last_stored_ || std::chrono::system_clock::now() - *last_stored_ < lifetime);
    const std::optional<Cut> cut =
        next_cut({history_, fold_.get(), view_, frame_, is_warm, must_fold}, options_);
    if (!cut) return;
    const int before = view_.tokens;
    remember(make_fold(history_, cut->at, cut->room, Recaller::of(state_.bank).ranker(),
                       frame_.count_tokens));
    recalled_.clear();
    view_ = view_of(history_, fold_.get(), recalled_, frame_);
    prompt_.fold_saved_tokens = before - view_.tokens;
  }

  bool is_folded() const { return fold_ && fold_->plan.cut > history_.head; }
  int budget() const { return std::min(options_.budget_tokens, frame_.limit - view_.tokens); }

  // Only when the user has just spoken, since a block stays until the next fold.
  bool should_recall() const {
    if (history_.size() == 0 || is_continued_on_server() ||
        !(is_folded() || reaches_beyond_request()) || budget() < kLeastBudget)
      return false;
    const Message& last = history_[history_.size() - 1];
    return last.speaker == Speaker::kUser && last.takes_text &&
           (!fold_ || fold_->plan.cut < history_.size());
  }

  Recorded store(bool saves_fold, bool finds_all_ids) {
    Recording recording{.finds_all_ids = finds_all_ids};
    if (saves_fold)
      recording.also = [&](Writer& writer, const std::string& episode) {
        save_fold(writer, history_, episode, fold_->plan);
      };
    Recorded recorded = store_history(state_.storage(), history_, recording);
    history_.is_stored = true;
    if (saves_fold) fold_->is_saved = true;
    return recorded;
  }

  void recall(const Recorded& recorded) {
    if (recorded.episode.empty()) return;
    Window window{.last_steps = 0, .other_episodes = true};
    for (std::size_t i = 0; i < history_.said.size(); ++i) {
      const std::size_t message = history_.said[i].message;
      if ((!fold_ || message < history_.head || message >= fold_->plan.cut) &&
          !recorded.ids[i].empty())
        window.ids.push_back(recorded.ids[i]);
    }
    RecallOptions asking{.scope = history_.conversation.scope,
                         .asker = recorded.episode,
                         .filter = state_.reach_of(history_, recorded.ids),
                         .budget_tokens = budget(),
                         .min_confidence = is_folded() ? kWorthAdding : 0};
    asking.filter.exclude_roles = {"thought"};
    const auto start = std::chrono::steady_clock::now();
    Recall found = state_.bank.recall_for(window, asking);
    prompt_.recall = {asking.scope,
                      asking.asker,
                      std::chrono::steady_clock::now() - start,
                      found.tokens,
                      static_cast<int>(found.hits.size()),
                      found.pages_read,
                      found.confidence};
    std::erase_if(found.hits, [&](const Hit& hit) { return is_given(hit.text); });
    for (;; found.hits.pop_back()) {
      std::map<std::size_t, std::string> recalled = recalled_;
      if (std::string block =
              save_recalled(state_.storage(), history_, recorded.episode, fold_.get(), found.hits);
          !block.empty())
        recalled[history_.size() - 1] = std::move(block);
      view_ = view_of(history_, fold_.get(), recalled, frame_);
      if (view_.tokens <= frame_.limit || found.hits.empty()) return;
    }
  }

  bool is_given(std::string_view text) const {
    text = absl::StripAsciiWhitespace(text);
    return (fold_ && absl::StrContains(fold_->text, text)) ||
           std::ranges::any_of(
               recalled_, [&](const auto& each) { return absl::StrContains(each.second, text); });
  }

  ContextState& state_;
  const ContextOptions& options_;
  Request request_;
  Prompt prompt_;
  History& history_;
  Frame frame_;
  std::shared_ptr<Fold> fold_;
  std::map<std::size_t, std::string> recalled_;
  View view_;
  std::optional<Time> last_stored_;
  bool repeats_recalls_ = false;
  bool has_failed_ = false;
};

}  // namespace

Filter ContextState::reach_of(const History& history, const std::vector<std::string>& ids) const {
  if (options.reach == Reach::kScope) return {};
  if (options.reach == Reach::kEpisode && !history.conversation.episode.empty())
    return {.episode = history.conversation.episode};
  return {.only_ids = ids};
}

Context::Context(const MemoryBank& bank, const ContextOptions& options)
    : state_(std::make_shared<ContextState>(bank, options)) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(ErrorCode::kInvalidArgument, message);
  };
  require(options.limit_tokens.value_or(1) > 0, "the limit must be at least 1");
  require(options.budget_tokens >= 0, "the budget is negative");
  require(options.keep.value_or(0) >= 0, "the number of messages to keep is negative");
  require(options.batch.value_or(1) > 0, "the batch must be at least 1");
  require(options.keep || !options.batch, "a batch needs a number of messages to keep");
}

Prompt Context::prepare(std::string_view request, const Conversation& conversation,
                        Preparation preparation) const {
  return Preparer(*state_, request, conversation).run(preparation);
}

void Context::record(const Prompt& prompt, std::string_view reply) const {
  if (!prompt.history) throw Error(ErrorCode::kInvalidArgument, "the prompt was never prepared");
  History& asked = *prompt.history;
  const Reply replied = read_reply(reply);
  std::vector<std::shared_ptr<const Message>> messages;
  for (const Line& line : asked.lines) messages.push_back(line.message);
  for (const std::string& message : replied.messages)
    messages.push_back(state_->reader.read(message));
  const PromptStats stats{.prompts = asked.size() > 0 ? 1 : 0,
                          .sent_tokens = prompt.tokens,
                          .cached_tokens = replied.cached_tokens,
                          .saved_tokens = prompt.saved_tokens,
                          .folds = prompt.fold_saved_tokens != 0 ? 1 : 0,
                          .failures = state_->failures.exchange(0)};
  try {
    // A named conversation's new steps are told from repeats by where its request ended.
    if (!asked.is_stored && !asked.conversation.episode.empty())
      store_history(state_->storage(), asked, {});
    asked.is_stored = true;
    store_history(
        state_->storage(), History(asked.conversation, asked.instructions, messages),
        {.replies = replied.messages.size(), .also = [&](Writer& writer, const std::string&) {
           add_stats(writer, asked.conversation.scope, stats);
         }});
  } catch (const Error&) {
    state_->failures += stats.failures + 1;
    throw;
  }
}

}  // namespace ocrmem
