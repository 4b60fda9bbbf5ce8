#include "agent/guide/reminder.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>

#include "agent/guide/sentences.h"
#include "recall/recall.h"

namespace ocrmem {
namespace {

constexpr std::size_t kLongestPlainQuestion = 160;
constexpr int kPlainAnswerTokens = 250;
constexpr float kShareOfPlainAnswer = 0.75F;
constexpr std::int64_t kStepsOfTurn = 200;
constexpr std::size_t kReplyBytes = 500;
constexpr std::size_t kMaxRulesAtPrompt = 2;

// The share of a subject that a text has, by how rare each word is.
float share_in(const std::vector<Stem>& subject, const auto& has) {
  float held = 0;
  float all = 0;
  for (const Stem stem : subject) {
    all += facts_of(stem).rarity;
    held += has(stem) ? facts_of(stem).rarity : 0;
  }
  return all > 0 ? held / all : 0;
}

float share_of_subject(const std::vector<Stem>& subject, const std::vector<Stem>& sorted) {
  return share_in(subject, [&](Stem stem) { return std::ranges::binary_search(sorted, stem); });
}

}  // namespace

Reminder::Reminder(const MemoryBank& bank, const RecallOptions& options, const Told& told,
                   const RuleBook& rules, std::string_view prompt)
    : bank_(bank),
      options_(options),
      told_(told),
      rules_(rules),
      prompt_(prompt.substr(0, kMaxQueryBytes)),
      subject_(subject_of(prompt_)) {}

std::string Reminder::add_conclusions(const SessionSoFar& session, Time now,
                                      Quotations& quotations) const {
  // In the midst of a session, a word or two is an answer to what was just said.
  if (subject_.size() < (session.requests == 0 ? 1 : 2)) return {};
  RecallOptions options = options_;
  options.budget_tokens =
      std::min(options.budget_tokens.value_or(kPromptTokens), quotations.room());
  options.filter = conversations_outside(told_.episodes);
  options.filter.exclude_episodes.emplace_back(kRulesEpisode);
  Recaller& recaller = Recaller::of(bank_);
  Recall found =
      recaller.recall(prompt_, options, [&](const Shortlist& shortlist, const Scores& ranked) {
        return GateInputs(prompt_, session, shortlist, ranked, now).scores(recaller.ranker());
      });
  if (!add_news(std::move(found.hits), quotations)) return {};
  return std::format("earlier sessions bear on the prompt, with a chance of {:.2f} that this helps",
                     found.confidence);
}

std::string Reminder::add_plain_answer(const SessionSoFar& session, Quotations& quotations) const {
  if (subject_.empty() || prompt_.size() > kLongestPlainQuestion ||
      share_in(subject_, [&](Stem stem) { return session.stems.contains(stem); }) > 0.5F)
    return {};
  RecallOptions options = options_;
  options.filter = {.exclude_roles = {"system", "thought", "injected"},
                    .exclude_episodes = told_.episodes};
  options.filter.exclude_episodes.emplace_back(kRulesEpisode);
  options.budget_tokens = options.budget_tokens.value_or(kPlainAnswerTokens);
  Recall found = bank_.recall(prompt_, options);
  std::erase_if(found.hits, [&](const Hit& hit) { return only_asks(hit) && !reply_to(hit); });
  if (found.hits.empty()) return {};
  std::erase_if(found.hits, [best = found.hits.front().score](const Hit& hit) {
    return hit.score < best / 4 || (hit.role != "tool" && !hit.tool.empty() && hit.score < best);
  });
  const Hit& best = found.hits.front();
  if (share_of_subject(subject_, subject_of(best.call + ' ' + best.text)) < kShareOfPlainAnswer ||
      !add_news(std::move(found.hits), quotations))
    return {};
  return std::format("an earlier session has the words of the prompt, with a confidence of {:.2f}",
                     found.confidence);
}

std::string Reminder::add_rules_on_its_subject(Quotations& quotations) const {
  std::size_t added = 0;
  for (const Rule& rule : rules_.standing) {
    if (added == kMaxRulesAtPrompt || told_.has(rule.quote) ||
        std::ranges::count(told_.episodes, rule.quote.episode) > 0)
      continue;
    const std::vector<Stem> own = subject_of(rule.quote.text);
    if (std::min(share_of_subject(own, subject_), share_of_subject(subject_, own)) >= 0.3F &&
        subject_.size() > 1 && quotations.add(rule))
      ++added;
  }
  return added == 0 ? "" : "a standing rule is on the subject of the prompt";
}

// A question is no evidence, and nor is the same request made before.
bool Reminder::only_asks(const Hit& hit) const {
  return hit.role == "user" && hit.begin == 0 &&
         (share_of_subject(subject_of(hit.text), subject_) > 0.99F ||
          (hit.text.size() <= kLongestPlainQuestion && typed_sentences(hit.text).size() == 1 &&
           is_question(hit.text)));
}

std::optional<Hit> Reminder::reply_to(const Hit& request) const {
  return Storage::of(bank_.store()).ask([&](Reader& reader) -> std::optional<Hit> {
    std::vector<std::uint32_t> last;
    for (const StoredStep& each :
         reader.steps({.scope = options_.scope,
                       .episode = request.episode,
                       .after = static_cast<std::uint32_t>(request.sequence),
                       .limit = kStepsOfTurn})) {
      if (each.step.role == "user") break;
      if (each.step.role == "assistant" && each.step.tool.empty()) last = {count_of(each.key)};
    }
    const std::vector<StoredStep> reply =
        sound_steps(reader, {.scope = options_.scope, .counts = last});
    if (reply.empty()) return std::nullopt;
    return quotation(reply[0], opening_of(reply[0].step.text, kReplyBytes));
  });
}

bool Reminder::add_news(std::vector<Hit> hits, Quotations& quotations) const {
  std::erase_if(hits, [&](const Hit& hit) { return rules_.quotes_lapsed_rule(hit); });
  // If the context has the best of it, the rest is no use.
  if (hits.empty() || told_.has(hits.front())) return false;
  Quotations longer = quotations;
  bool has_news = false;
  for (Hit& hit : hits) {
    hit.from_other_episode = false;  // All are.
    if (told_.has(hit)) continue;
    if (!only_asks(hit)) {
      has_news |= longer.add(hit);
      continue;
    }
    const std::optional<Hit> reply = reply_to(hit);
    if (!reply || told_.has(*reply)) continue;
    const bool is_among_hits = std::ranges::count(hits, reply->sequence, &Hit::sequence) > 0;
    if (is_among_hits || (&hit == hits.data() && longer.add(*reply))) {
      longer.add(hit);
      has_news = true;
    }
  }
  if (has_news) quotations = std::move(longer);
  return has_news;
}

}  // namespace ocrmem
