#pragma once

#include <absl/container/flat_hash_set.h>

#include <span>
#include <string_view>
#include <vector>

#include "recall/score/scorer.h"
#include "store/storage.h"

// A prompt is no question, so two more networks follow the ranker. One says which spans the session
// would be glad to be reminded of, and the other whether those are worth an interruption.
namespace ocrmem {

// What the agent's context holds.
struct SessionSoFar {
  int steps = 0;
  int requests = 0;
  absl::flat_hash_set<Stem> stems{};       // Of what was said and called.
  absl::flat_hash_set<Stem> last_stems{};  // Of its last few steps.
};

// Without the prompt itself, if that is stored already.
SessionSoFar read_session(Reader& reader, const std::string& scope,
                          std::span<const std::string> episodes, std::string_view prompt);

// The user's and the agent's words, in other episodes than these.
Filter conversations_outside(std::vector<std::string> episodes);

struct ReminderFeatures {
  float logit, logit_gap, box_logit, step_share, episode_share, sight, index_share;
  float cover, step_cover, request_cover, closing_cover, pull_of_turn, pull_of_step, echoes_older;
  float by_user, opens_step, step_size, opens_episode, closes_turn, in_last_turn;
  float length, signs, values, asks, introduces, of_intent, of_change, of_wish, of_both;
  float age, is_of_today, ties_to_session;
};

struct GateFeatures {
  float confidence, best_logit, best_eight_logit, worth;
  float episode_share, closes_turn, age;  // Of the leading spans.
  float score, highest_score, pairs, highest_pairs, highest_values, highest_cover;
  float terms, rarity, absent, rarest_absent, absent_names, scope_size, length;
  float assents, looks_back;
  float opens_session, requests, steps;
  // The weight of the prompt's terms: that the session lacks, that the leaders have, and both.
  float fresh, met, fresh_and_met, met_share, echo_share;
};

class GateInputs {
 public:
  // All must outlive it.
  GateInputs(std::string_view prompt, const SessionSoFar& session, const Shortlist& shortlist,
             const Scores& ranked, Time now);

  // A row for each span, box after box.
  const std::vector<ReminderFeatures>& reminders() const { return reminders_; }
  // Zero for what is no conclusion, whatever the network says.
  std::vector<float> chances_by(const Network& network) const;
  GateFeatures gate(std::span<const float> chances) const;

  Scores scores(const RankerWeights& weights) const;

 private:
  std::vector<float> ties_to_session() const;

  const SessionSoFar& session_;
  const Shortlist& shortlist_;
  std::vector<ReminderFeatures> reminders_;
  std::vector<std::size_t> boxes_of_rows_;
  GateFeatures of_recall_{};
};

}  // namespace ocrmem
