#include "agent/guide/gate.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "base/pattern.h"
#include "recall/score/confidence_features.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::int64_t kStepsOfSession = 200;
constexpr std::int64_t kBytesOfStep = 2000;
constexpr int kLastSteps = 3;
constexpr std::size_t kLeadingSpans = 8;
// A span with less than this share of the best one's chance is a scrap.
constexpr float kLeastShare = 0.06F;
constexpr std::size_t kLongestNarration = 200;
constexpr int kTurnsToConcede = 2;

float scaled_logit(float chance) {
  chance = std::clamp(chance, 1e-5F, 1 - 1e-4F);
  return std::log(chance / (1 - chance)) / 4;
}

// "Let me check the tests", before a call.
bool only_narrates(const Candidate& box) {
  return box.voice() == Voice::kAgent && box.segment.position.voice_after == Voice::kCall &&
         box.is_whole_step() && box.hit.text.size() <= kLongestNarration;
}

// The agent went on to concede, within the next few turns. Boxes are in their episodes' order.
bool is_taken_back(std::span<const Candidate> boxes, std::size_t box) {
  const PlannedSegment& own = boxes[box].segment;
  if (own.position.voice != Voice::kAgent) return false;
  constexpr CueSet kConcession = 1U << kConcedes;
  if ((own.turn.next_reply_cues & kConcession) != 0) return true;
  int requests = 0;
  for (const Candidate& later : boxes.subspan(box + 1)) {
    const PlannedSegment& segment = later.segment;
    if (segment.position.episode != own.position.episode) break;
    requests += later.voice() == Voice::kUser && segment.position.place_in_step == 0 ? 1 : 0;
    if (requests > kTurnsToConcede) break;
    if (requests > 0 && later.voice() == Voice::kAgent &&
        (segment.turn.own_cues & kConcession) != 0 && (segment.terms.step & own.terms.own) != 0)
      return true;
  }
  return false;
}

}  // namespace

SessionSoFar read_session(Reader& reader, const std::string& scope,
                          std::span<const std::string> episodes, std::string_view prompt) {
  SessionSoFar session;
  for (const std::string& episode : episodes) {
    for (const StoredStep& each : reader.steps({.scope = scope,
                                                .episode = episode,
                                                .without_asides = true,
                                                .newest_first = true,
                                                .limit = kStepsOfSession - session.steps,
                                                .head_bytes = kBytesOfStep})) {
      const Step& step = each.step;
      if (session.steps == 0 && step.role == "user" && step.text == prompt.substr(0, kBytesOfStep))
        continue;
      const bool is_last = session.steps++ < kLastSteps;
      session.requests += step.role == "user" ? 1 : 0;
      if (step.role == "tool" && !is_last) continue;
      const std::vector<Stem> stems = stems_of(step.text);
      session.stems.insert(stems.begin(), stems.end());
      if (is_last) session.last_stems.insert(stems.begin(), stems.end());
    }
  }
  return session;
}

Filter conversations_outside(std::vector<std::string> episodes) {
  return {.tools = {""},
          .exclude_roles = {"system", "thought", "tool", "brief", "injected"},
          .exclude_episodes = std::move(episodes)};
}

GateInputs::GateInputs(std::string_view prompt, const SessionSoFar& session,
                       const Shortlist& shortlist, const Scores& ranked, Time now)
    : session_(session), shortlist_(shortlist) {
  const Question question(shortlist.plan);
  const std::vector<SpanFeatures> spans =
      describe_spans(question, shortlist.boxes, shortlist.known_to_ranker);
  std::vector<float> chances;
  std::map<std::int64_t, float> by_step;
  std::map<int, float> by_episode;
  float total = 0;
  for (std::size_t i = 0; i < shortlist.boxes.size(); ++i) {
    const BoxScore& score = ranked.boxes[i];
    chances.insert(chances.end(), score.spans.begin(), score.spans.end());
    boxes_of_rows_.resize(chances.size(), i);
    by_step[shortlist.boxes[i].segment.step_key] += score.chance;
    by_episode[shortlist.boxes[i].segment.position.episode] += score.chance;
    total += score.chance;
  }
  const std::vector<float> ties = ties_to_session();
  const float best = scaled_logit(std::ranges::max(chances));
  for (std::size_t row = 0; row < spans.size(); ++row) {
    const SpanFeatures& span = spans[row];
    const Candidate& box = shortlist.boxes[boxes_of_rows_[row]];
    const float hours = std::max(
        std::chrono::duration<float>(now - box.hit.time.value_or(now)).count() / 3600, 0.0F);
    reminders_.push_back(
        {.logit = scaled_logit(chances[row]),
         .logit_gap = scaled_logit(chances[row]) - best,
         .box_logit = scaled_logit(ranked.boxes[boxes_of_rows_[row]].chance),
         .step_share = std::sqrt(share_of(by_step[box.segment.step_key], total)),
         .episode_share = std::sqrt(share_of(by_episode[box.segment.position.episode], total)),
         .sight = span.sight.logit,
         .index_share = span.box.score_share,
         .cover = span.match.cover,
         .step_cover = span.box.step_cover,
         .request_cover = span.box.request_cover,
         .closing_cover = span.course.turn.closing_cover,
         .pull_of_turn = span.course.order.pull_of_turn,
         .pull_of_step = span.course.order.pull_of_step,
         .echoes_older = span.course.echoes_older,
         .by_user = one_if(box.voice() == Voice::kUser),
         .opens_step = span.position.opens_step,
         .step_size = span.position.step_size,
         .opens_episode = span.position.opens_episode,
         .closes_turn = span.course.turn.closes_turn,
         .in_last_turn = span.course.turn.in_last_turn,
         .length = span.shape.length,
         .signs = span.shape.signs,
         .values = span.shape.values,
         .asks = span.shape.asks,
         .introduces = span.shape.introduces,
         .of_intent = span.shape.of_intent,
         .of_change = span.shape.of_change,
         .of_wish = span.shape.of_wish,
         .of_both = span.shape.of_both,
         .age = std::min(std::log1p(hours) / 7, 1.0F),
         .is_of_today = one_if(hours < 24),
         .ties_to_session = ties[boxes_of_rows_[row]]});
  }
  static const Pattern kAssent(R"((?i)^(?:yes|yeah|yep|ok|okay|no|but|and|so|now|ah|oh)\b)");
  static const Pattern kLookBack(
      R"re((?xi) \b(?: again | recently | earlier | before | last\ time | yesterday | why |
                                            reason | we\ (?:did|made|had|added|changed|decided?) )\b)re");
  const ConfidenceFeatures recall = describe_recall(question.vocabulary(), spans, chances);
  of_recall_ = {.confidence = scaled_logit(ranked.confidence),
                .best_logit = recall.best_logit,
                .best_eight_logit = recall.best_eight_logit,
                .score = recall.of_leaders.score,
                .highest_score = recall.highest.score,
                .pairs = recall.of_leaders.pairs,
                .highest_pairs = recall.highest.pairs,
                .highest_values = recall.highest.values,
                .highest_cover = recall.highest.near_cover_of_all,
                .terms = recall.question.terms,
                .rarity = recall.question.rarity,
                .absent = recall.question.absent,
                .rarest_absent = recall.question.rarest_absent,
                .absent_names = recall.question.absent_names,
                .scope_size = recall.question.scope_size,
                .length = log_scale(prompt.size()),
                .assents = one_if(kAssent.is_in(prompt.substr(0, 8))),
                .looks_back = one_if(kLookBack.is_in(prompt.substr(0, 300))),
                .opens_session = one_if(session.requests == 0),
                .requests = log_scale(session.requests),
                .steps = log_scale(session.steps)};
}

// For each box, how much more of its words the session has than of the usual box's.
std::vector<float> GateInputs::ties_to_session() const {
  std::vector<float> ties;
  for (const Candidate& box : shortlist_.boxes) {
    float held = 0;
    float all = 2;
    for (const Span& span : box.spans()) {
      for (const Stem stem : span.stems) {
        const float rarity = facts_of(stem).rarity;
        all += rarity * rarity;
        held += session_.stems.contains(stem) ? rarity * rarity : 0;
      }
    }
    ties.push_back(held / all);
  }
  const float mean = share_of(std::reduce(ties.begin(), ties.end()), ties.size());
  for (float& tie : ties) tie = 3 * (tie - mean);
  return ties;
}

GateFeatures GateInputs::gate(std::span<const float> chances) const {
  std::vector<std::size_t> leaders(chances.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  std::ranges::stable_sort(leaders, std::greater(), [&](std::size_t row) { return chances[row]; });
  leaders.resize(std::min(leaders.size(), kLeadingSpans));
  GateFeatures gate = of_recall_;
  float worth = 0;
  TermSet met = 0;
  for (const std::size_t row : leaders) {
    worth += chances[row];
    met |= shortlist_.boxes[boxes_of_rows_[row]].segment.terms.own;
  }
  gate.worth = std::log(std::max(worth, 1e-4F)) / 2;
  for (const std::size_t row : leaders) {
    const float share = share_of(chances[row], worth);
    gate.episode_share += share * reminders_[row].episode_share;
    gate.closes_turn += share * reminders_[row].closes_turn;
    gate.age += share * reminders_[row].age;
  }
  float all = 3;
  for (const QueryTerm& term : shortlist_.plan.terms) {
    const float weight = term.rarity * facts_of(term.stem).rarity;
    const bool is_fresh = !session_.stems.contains(term.stem);
    const bool is_met = (std::exchange(met, met >> 1) & 1U) != 0;
    all += weight;
    gate.fresh += is_fresh ? weight : 0;
    gate.met += is_met ? weight : 0;
    gate.fresh_and_met += is_fresh && is_met ? weight : 0;
    gate.echo_share += session_.last_stems.contains(term.stem) ? weight : 0;
  }
  gate.met_share = gate.met / all;
  gate.echo_share /= all;
  for (float* weight : {&gate.fresh, &gate.met, &gate.fresh_and_met})
    *weight = std::log1p(*weight) / 3;
  return gate;
}

std::vector<float> GateInputs::chances_by(const Network& network) const {
  std::vector<float> chances = network.probabilities(floats_of(reminders_));
  for (std::size_t row = 0; row < chances.size(); ++row) {
    const std::size_t box = boxes_of_rows_[row];
    if (only_narrates(shortlist_.boxes[box]) || is_taken_back(shortlist_.boxes, box))
      chances[row] = 0;
  }
  return chances;
}

Scores GateInputs::scores(const RankerWeights& weights) const {
  const std::vector<float> chances = chances_by(weights.reminders);
  const std::vector whole{gate(chances)};
  Scores scores{std::vector<BoxScore>(shortlist_.boxes.size()),
                weights.gate.probabilities(floats_of(whole))[0]};
  const float least = kLeastShare * std::ranges::max(chances);
  for (std::size_t row = 0; row < chances.size(); ++row) {
    BoxScore& box = scores.boxes[boxes_of_rows_[row]];
    box.spans.push_back(chances[row] < least ? 0 : chances[row]);
    box.chance += (1 - box.chance) * box.spans.back();
  }
  return scores;
}

}  // namespace ocrmem
