#include "ocrmem/guide.h"

#include <absl/strings/str_join.h>

#include <cmath>

#include "agent/guide/brief.h"
#include "agent/guide/fixes.h"
#include "agent/guide/reminder.h"
#include "agent/guide/sentences.h"
#include "recall/options.h"
#include "recall/recall.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr int kBriefTokens = 700;
constexpr int kCompactionTokens = 1200;

constexpr int kFixTokens = 400;
constexpr double kShareOfRules = 0.65;
constexpr double kBytesOfToken = 3.3;
constexpr std::size_t kSessionsInBrief = 4;
constexpr std::size_t kTaskBytes = 100;
constexpr std::size_t kEndingBytes = 400;
constexpr std::size_t kCallBytes = 400;

Storage& storage_of(const MemoryBank& bank) { return Storage::of(bank.store()); }

Quotations quotations_for(const MemoryBank& bank, const RecallOptions& options, int usual_tokens) {
  return {options.budget_tokens.value_or(usual_tokens), Recaller::of(bank).options().count_tokens};
}

Told told_to(const MemoryBank& bank, const RecallOptions& options) {
  return storage_of(bank).ask(
      [&](Reader& reader) { return read_told(reader, options.scope, options.asker); });
}

// The rules come first, but leave room for what `add_history` quotes.
Advice start_afresh(const MemoryBank& bank, const RecallOptions& options, int usual_tokens,
                    const char* reason,
                    const std::function<void(const RuleBook&, Quotations&)>& add_history) {
  constexpr std::string_view kAsk =
      "For more, use ocrmem's tool recall, or run: ocrmem recall QUESTION";
  constexpr std::string_view kAskForRules =
      "For more, use ocrmem's tools or commands recall and rules.";
  const RuleBook rules = read_rules(storage_of(bank), options.scope);
  // Names and dates are much of it, and a tokenizer cuts those finely.
  Quotations quotations(options.budget_tokens.value_or(usual_tokens), [&](std::string_view text) {
    return std::max(Recaller::of(bank).options().count_tokens(text),
                    static_cast<int>(std::ceil(static_cast<double>(text.size()) / kBytesOfToken)));
  });
  quotations.end_with(kAsk);
  add_rules(rules, kShareOfRules, quotations);
  add_history(rules, quotations);
  if (add_rules(rules, 1, quotations) > 0) quotations.end_with(kAskForRules);
  return quotations.finish(reason);
}

std::string remind(const Reminder& reminder, const SessionSoFar& session, std::string_view prompt,
                   Time now, Quotations& quotations) {
  std::vector<std::string> reasons = {reminder.add_rules_on_its_subject(quotations)};
  if (!is_errand(prompt) && (session.requests == 0 || is_question(prompt)))
    reasons.push_back(reminder.add_plain_answer(session, quotations));
  reasons.push_back(reminder.add_conclusions(session, now, quotations));
  std::erase(reasons, "");
  return absl::StrJoin(reasons, "; ");
}

}  // namespace

Guide::Guide(MemoryBank bank, RecallOptions options)
    : bank_(std::move(bank)), options_(std::move(options)) {
  validate(options_);
}

Advice Guide::brief() const {
  const auto add_sessions = [&](const RuleBook& rules, Quotations& quotations) {
    storage_of(bank_).ask([&](Reader& reader) {
      bool is_last = true;
      for (auto& stretches :
           latest_sessions(reader, options_.scope, options_.asker, kSessionsInBrief)) {
        SessionQuoter session(reader, options_.scope, std::move(stretches), rules, quotations);
        session.add_task(kTaskBytes);
        if (std::exchange(is_last, false)) session.add_ending(kEndingBytes);
      }
    });
  };
  return start_afresh(bank_, options_, kBriefTokens, "the session started", add_sessions);
}

Advice Guide::after_compaction(const std::string& session) const {
  const auto add_own_words = [&](const RuleBook& rules, Quotations& quotations) {
    const std::string last = storage_of(bank_).ask([&](Reader& reader) {
      SessionQuoter own(reader, options_.scope, stretches_of(reader, options_.scope, session),
                        rules, quotations);
      const std::vector<StoredStep> requests = own.requests();
      own.add_task(4 * kTaskBytes);
      own.add_corrections(requests, 0.85);
      own.add_ending(kEndingBytes);
      own.add_requests(requests);
      return std::string(requests.empty() ? "" : persons_words(requests.front().step));
    });
    if (!is_errand(last))
      Reminder(bank_, options_, {{options_.asker}, {}}, rules, last)
          .add_plain_answer({}, quotations);
  };
  return start_afresh(bank_, options_, kCompactionTokens, "the session was compacted",
                      add_own_words);
}

Advice Guide::at_prompt(std::string_view prompt, std::optional<Time> now) const {
  if (subject_of(prompt.substr(0, kTypedBytes)).empty() && !asks_for_last_session(prompt))
    return {};
  const RuleBook rules = read_rules(storage_of(bank_), options_.scope);
  Quotations quotations = quotations_for(bank_, options_, kPromptTokens);
  const Told told = told_to(bank_, options_);
  const SessionSoFar session = storage_of(bank_).ask(
      [&](Reader& reader) { return read_session(reader, options_.scope, told.episodes, prompt); });
  if (asks_for_last_session(prompt) && told.episodes.size() == 1) {
    storage_of(bank_).ask([&](Reader& reader) {
      for (auto& stretches : latest_sessions(reader, options_.scope, options_.asker, 1)) {
        SessionQuoter last(reader, options_.scope, std::move(stretches), rules, quotations);
        last.add_task(3 * kTaskBytes);
        last.add_ending(3 * kEndingBytes);
      }
    });
    return quotations.finish("the prompt asks for the last session");
  }
  const std::string reason = remind({bank_, options_, told, rules, prompt}, session, prompt,
                                    now.value_or(time_now()), quotations);
  return quotations.finish(reason);
}

Advice Guide::for_sub_agent(std::string_view brief, const std::string& parent) const {
  const RuleBook rules = read_rules(storage_of(bank_), options_.scope);
  Quotations quotations = quotations_for(bank_, options_, kPromptTokens + kBriefTokens / 2);
  add_rules(rules, 0.35, quotations);
  const std::string reason = remind({bank_, options_, {{options_.asker, parent}, {}}, rules, brief},
                                    {}, brief, time_now(), quotations);
  return quotations.finish(reason.empty() ? "a sub-agent started"
                                          : "a sub-agent started, and " + reason);
}

Advice Guide::at_failure(std::string_view tool, std::string_view error) const {
  const Told told = told_to(bank_, options_);
  const std::optional<Fix> fix = storage_of(bank_).ask(
      [&](Reader& reader) { return find_fix(reader, options_.scope, tool, error, told.episodes); });
  if (!fix) return {};
  const Hit symptom = quotation(
      fix->failure, std::string_view(fix->failure.step.text).substr(fix->begin, fix->size));
  if (told.has(symptom)) return {};
  for (std::size_t bytes = kCallBytes; bytes >= kCallBytes / 4; bytes /= 2) {
    Quotations quotations = quotations_for(bank_, options_, kFixTokens);
    quotations.end_with(
        "That failure was met before. The calls after it followed, and the last of them passed.");
    if (quotations.add(symptom) && std::ranges::all_of(fix->calls, [&](const StoredStep& call) {
          return quotations.add(call, opening_of(call.step.text, bytes));
        }))
      return quotations.finish("an earlier session mended the same failure");
  }
  return {};
}

void Guide::note(const Advice& advice) const {
  if (advice.hits.empty()) return;
  storage_of(bank_).write({{options_.scope}}, [&](Writer& writer) {
    log_advice(writer, options_.scope, options_.asker, advice);
  });
}

void Guide::take_over(const std::string& parent) const {
  storage_of(bank_).write({{options_.scope}}, [&](Writer& writer) {
    log_parent(writer, options_.scope, options_.asker, parent);
  });
}

}  // namespace ocrmem
