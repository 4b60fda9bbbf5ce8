#include "agent/guide/brief.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "agent/guide/sentences.h"
#include "store/sessions.h"

namespace ocrmem {
namespace {

constexpr std::int64_t kEpisodesLookedAt = 64;  // Most may be sub-agents' runs.
constexpr std::int64_t kLastStepsLookedAt = 60;
constexpr std::int64_t kMaxRequests = 200;
constexpr std::size_t kRequestBytes = 140;
constexpr std::size_t kLeastReplyBytes = 120;
constexpr int kMaxMisfits = 8;

bool is_reply(const StoredStep& stored) {
  const Step& step = stored.step;
  return step.role == "assistant" && step.tool.empty() && step.call_id.empty() &&
         stored.text_bytes > 0;
}

// Not one that has only notes, or only asked about the session before it.
bool has_substance(Reader& reader, const std::string& scope, std::string_view episode) {
  StepQuery query{
      .scope = scope, .episode = episode, .role = "user", .limit = 3, .head_bytes = kTypedBytes};
  bool has_words = false;
  for (const StoredStep& request : reader.steps(query)) {
    const std::string_view words = persons_words(request.step);
    has_words |= !words.empty();
    if (!words.empty() && !asks_for_last_session(words)) return true;
  }
  query.role = "tool";
  return has_words && !reader.steps(query).empty();
}

}  // namespace

std::size_t add_rules(const RuleBook& book, double share, Quotations& quotations) {
  std::size_t added = 0;
  int misfits = 0;
  for (auto rule = book.standing.begin(); rule != book.standing.end() && misfits < kMaxMisfits;
       ++rule) {
    if (quotations.add(*rule, share)) {
      ++added;
    } else {
      ++misfits;
    }
  }
  return book.standing.size() - added;
}

std::vector<std::string> stretches_of(Reader& reader, const std::string& scope,
                                      std::string_view session) {
  std::vector<std::string> names;
  for (const DatedEpisode& each : reader.latest_episodes(scope, session, INT64_MAX)) {
    if (thread_name(each.episode) == session) names.insert(names.begin(), each.episode.name);
  }
  return names;
}

std::vector<std::vector<std::string>> latest_sessions(Reader& reader, const std::string& scope,
                                                      std::string_view own, std::size_t count) {
  std::vector<std::vector<std::string>> sessions;
  std::set<std::string> seen = {std::string(own), std::string(kRulesEpisode)};
  const std::vector<DatedEpisode> latest = reader.latest_episodes(scope, "", kEpisodesLookedAt);
  for (const DatedEpisode& each : latest) {
    if (each.episode.name == own) seen.emplace(thread_name(each.episode));
  }
  for (auto each = latest.begin(); each != latest.end() && sessions.size() < count; ++each) {
    const Episode& episode = each->episode;
    const std::string_view session = thread_name(episode);
    if (is_sub_agents_run(episode) || !seen.emplace(session).second) continue;
    if (!episode.session.empty() || has_substance(reader, scope, session))
      sessions.push_back(episode.session.empty() ? std::vector{episode.name}
                                                 : stretches_of(reader, scope, session));
  }
  return sessions;
}

bool SessionQuoter::add_words(const StoredStep& request, std::string_view words, double share) {
  return !words.empty() && !book_.quotes_lapsed_rule(quotation(request, words)) &&
         quotations_.add(request, words, share);
}

bool SessionQuoter::add_task(std::size_t bytes) {
  if (stretches_.empty()) return false;
  for (const StoredStep& request : sound_steps(
           reader_, {.scope = scope_, .episode = stretches_.front(), .role = "user", .limit = 3})) {
    const std::string_view words = persons_words(request.step);
    if (!words.empty()) return add_words(request, opening_of(words, bytes));
  }
  return false;
}

void SessionQuoter::add_ending(std::size_t bytes) {
  if (stretches_.empty()) return;
  StepQuery last{.scope = scope_,
                 .episode = stretches_.back(),
                 .role = "assistant",
                 .newest_first = true,
                 .limit = kLastStepsLookedAt};
  const std::vector<StoredStep> steps = reader_.steps(last);
  last.role = "user";
  last.limit = 3;
  for (const StoredStep& request : sound_steps(reader_, last)) {
    const std::string_view words = persons_words(request.step);
    if (words.empty()) continue;
    add_words(request, opening_of(words, kRequestBytes));
    break;
  }
  const auto found = std::ranges::find_if(steps, is_reply);
  if (found == steps.end()) return;
  for (const StoredStep& reply :
       sound_steps(reader_, {.scope = scope_, .counts = {{count_of(found->key)}}})) {
    const std::string_view words = absl::StripAsciiWhitespace(reply.step.text);
    // A long reply opens with what was done, and closes with what is left.
    for (; bytes >= kLeastReplyBytes; bytes = bytes / 4 * 3) {
      Quotations longer = quotations_;
      if (words.size() <= bytes ? longer.add(reply, words)
                                : longer.add(reply, opening_of(words, bytes / 5 * 3)) &&
                                      longer.add(reply, ending_of(words, bytes / 5 * 2))) {
        quotations_ = std::move(longer);
        return;
      }
    }
  }
}

std::vector<StoredStep> SessionQuoter::requests() const {
  std::vector<std::uint32_t> counts;
  for (const std::string& stretch : stretches_) {
    for (const bool failed : {false, true}) {
      for (const StoredStep& each : reader_.steps({.scope = scope_,
                                                   .episode = stretch,
                                                   .role = failed ? "tool" : "user",
                                                   .failed = failed,
                                                   .newest_first = true,
                                                   .limit = kMaxRequests,
                                                   .head_bytes = kTypedBytes})) {
        if (!persons_words(each.step).empty()) counts.push_back(count_of(each.key));
      }
    }
  }
  return sound_steps(
      reader_, {.scope = scope_, .counts = counts, .newest_first = true, .limit = kMaxRequests});
}

void SessionQuoter::add_corrections(std::span<const StoredStep> requests, double share) {
  for (const StoredStep& request : requests) {
    const std::string_view words = persons_words(request.step);
    for (const std::string_view sentence : typed_sentences(words)) {
      // A short message is clearer whole.
      if (corrects(sentence))
        add_words(request, words.size() <= 2 * kRequestBytes ? words : sentence, share);
    }
  }
}

void SessionQuoter::add_requests(std::span<const StoredStep> requests) {
  for (const StoredStep& request : requests) {
    const std::string_view words = opening_of(persons_words(request.step), 2 * kRequestBytes);
    if (subject_of(words).size() > 1) add_words(request, words);
  }
}

}  // namespace ocrmem
