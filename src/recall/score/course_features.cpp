#include "recall/score/course_features.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::size_t kLeadingBoxes = 16;
constexpr float kRareEnough = 0.7F;
constexpr float kNearSteps = 12;

TurnFeatures describe_turn(const Question& question, const Candidate& box) {
  const TurnAround& turn = box.segment.turn;
  TurnFeatures features{
      .steps_before = log_scale(std::min(turn.steps_before, 150)),
      .steps_after = log_scale(turn.steps_after),
      .closes_turn = one_if(box.voice() == Voice::kAgent && turn.steps_after == 0),
      .in_last_turn = one_if(turn.is_last),
      .closing_cover = question.coverage(turn.closing),
      .next_request_cover = question.coverage(turn.next_request),
      .later_speech_cover = question.coverage(turn.later_speech),
      .cover_with_request = question.coverage(box.segment.terms.step | box.segment.terms.request)};
  auto row = features.cues.begin();
  for (const CueSet cues : {turn.own_cues, turn.request_cues, turn.later_cues,
                            turn.next_request_cues, turn.next_reply_cues}) {
    for (int cue = 0; cue < kCues; ++cue) row->at(cue) = one_if((cues >> cue & 1U) != 0);
    ++row;
  }
  return features;
}

struct Leader {
  const Candidate* box;
  float pull;
};

OrderFeatures describe_order(const Candidate& box, std::span<const Leader> leaders) {
  const Position& own = box.segment.position;
  OrderFeatures order{};
  for (const auto& [other, pull] : leaders) {
    const Position& theirs = other->segment.position;
    if (is_newer(other->hit, box.hit)) order.pull_newer += pull;
    if (theirs.episode != own.episode) continue;
    const int ahead = theirs.place - own.place;
    if (ahead == 0) {
      order.pull_of_step += pull;
      continue;
    }
    (ahead > 0 ? order.pull_after : order.pull_before) += pull;
    if (other->is_speech())
      (ahead > 0 ? order.speech_pull_after : order.speech_pull_before) += pull;
    (ahead > 0 ? order.pull_just_after : order.pull_just_before) +=
        pull * kNearSteps / (kNearSteps + static_cast<float>(std::abs(ahead)));
    if (ahead == other->segment.turn.steps_before - box.segment.turn.steps_before)
      order.pull_of_turn += pull;
  }
  // Roots, since most pulls are small.
  auto values = std::bit_cast<std::array<float, kRowWidth<OrderFeatures>>>(order);
  for (float& value : values) value = std::sqrt(value);
  return std::bit_cast<OrderFeatures>(values);
}

// The rare words of the leading boxes. The last word on a matter often has those of the attempts,
// and few of the query's.
class Echoes {
 public:
  Echoes(const Question& question, std::span<const Leader> leaders) : leaders_(leaders) {
    for (std::size_t i = 0; i < leaders.size(); ++i) {
      for (const Span& span : leaders[i].box->spans()) {
        for (const Stem stem : span.stems) {
          if (question.terms_of(stem) == 0 && facts_of(stem).rarity >= kRareEnough)
            holders_[stem] |= 1U << i;
        }
      }
    }
  }

  void describe(const Candidate& box, std::span<CourseFeatures> rows) const {
    std::uint32_t older = 0;
    std::uint32_t newer = 0;
    for (std::size_t i = 0; i < leaders_.size(); ++i) {
      if (is_newer(box.hit, leaders_[i].box->hit)) older |= 1U << i;
      if (is_newer(leaders_[i].box->hit, box.hit)) newer |= 1U << i;
    }
    float all_older = 0;
    float all_newer = 0;
    auto row = rows.begin();
    for (const Span& span : box.spans()) {
      float of_older = 0;
      float of_newer = 0;
      for (const Stem stem : span.stems) {
        const auto found = holders_.find(stem);
        if (found == holders_.end()) continue;
        of_older += pull_of(found->second & older);
        of_newer += pull_of(found->second & newer);
      }
      all_older += of_older;
      all_newer += of_newer;
      row->echoes_older = 3 * log_scale(of_older);
      row->echoes_newer = 3 * log_scale(of_newer);
      (row++)->echo_density = 3 * share_of(of_older + of_newer, span.stems.size() + 3);
    }
    for (CourseFeatures& each : rows) {
      each.box_echoes_older = 2 * log_scale(all_older);
      each.box_echoes_newer = 2 * log_scale(all_newer);
    }
  }

 private:
  float pull_of(std::uint32_t holders) const {
    float pull = 0;
    for (; holders != 0; holders &= holders - 1) pull += leaders_[std::countr_zero(holders)].pull;
    return pull;
  }

  std::span<const Leader> leaders_;
  absl::flat_hash_map<Stem, std::uint32_t> holders_;  // A bit for each leader.
};

std::array<float, 5> ending_words(WordFacts words) {
  return {one_if(words.is(kOfEnding)), one_if(words.is(kOfRetraction)), one_if(words.is(kOfGuess)),
          one_if(words.is(kOfDenial)), one_if(words.is(kOfSuccess))};
}

}  // namespace

std::vector<CourseFeatures> describe_course(const Question& question,
                                            std::span<const Candidate> boxes,
                                            std::vector<float> draws) {
  const float total = std::reduce(draws.begin(), draws.end());
  std::vector<Leader> leaders;
  for (std::size_t i = 0; i < boxes.size(); ++i)
    leaders.push_back({&boxes[i], share_of(draws[i], total)});
  std::ranges::stable_sort(leaders, std::greater(), &Leader::pull);
  leaders.resize(std::min(leaders.size(), kLeadingBoxes));
  const Echoes echoes(question, leaders);

  std::vector<CourseFeatures> rows;
  for (const Candidate& box : boxes) {
    WordFacts words;
    for (const Span& span : box.spans()) words.classes |= span.words.classes;
    CourseFeatures row{.turn = describe_turn(question, box),
                       .order = describe_order(box, leaders),
                       .words_of_box = ending_words(words),
                       .asks_for_outset = one_if(question.words().is(kOfOutset)),
                       .asks_for_ending = one_if(question.words().is(kOfEnding)),
                       .loose_cover = question.coverage(box.segment.terms.loose)};
    for (const Span& span : box.spans()) {
      row.words = ending_words(span.words);
      rows.push_back(row);
    }
    echoes.describe(box, std::span(rows).last(box.spans().size()));
  }
  return rows;
}

}  // namespace ocrmem
