#include "recall/score/scorer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "recall/score/confidence_features.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

// These are set by hand, for what the ranker has no data on.
constexpr std::size_t kNearestInMeaning = 3;
constexpr float kEvenCosine = 0.55F;
constexpr float kCosineSlope = 10;
constexpr float kFewWords = 0.35F;
constexpr float kMostWords = 0.6F;
constexpr float kAllWords = 0.99F;
constexpr float kChanceOfAllWords = 0.6F;
constexpr float kShareOfLooseMatch = 0.9F;
constexpr float kShareOfOtherNumber = 0.4F;
constexpr std::size_t kRespeltLeaders = 16;
constexpr float kPowerOfIndexOnScreens = 3;
constexpr float kSayOfLocator = 0.6F;
constexpr float kFewChoices = 3;

// The chance that either of two independent things holds.
float either(float a, float b) { return a + b - a * b; }

class SpanScorer {
 public:
  explicit SpanScorer(const Shortlist& shortlist)
      : shortlist_(shortlist), boxes_(shortlist.boxes), question_(shortlist.plan) {}

  Scores score(const RankerWeights& weights, const LoopState* loop) && {
    ask_networks(weights);
    if (!shortlist_.known_to_ranker) follow_locator();
    if (question_.names_something()) {
      trust_spellings();
      match_numbers();
      add_meaning();
    } else {
      confidence_ = 0;
    }
    if (loop != nullptr) add_values(loop->chances);
    weigh_screens_by_index();
    prefer_exact_spellings();
    return {std::move(scores_), confidence_};
  }

 private:
  void ask_networks(const RankerWeights& weights) {
    const auto rows = describe_spans(question_, boxes_, shortlist_.known_to_ranker);
    const std::vector<float> chances = weights.spans.probabilities(floats_of(rows));
    auto next = chances.begin();
    for (const Candidate& box : boxes_) {
      const auto first = std::exchange(next, next + std::ssize(box.spans()));
      scores_.push_back({std::accumulate(first, next, 0.0F, either), {first, next}});
    }
    const std::vector recall{describe_recall(question_.vocabulary(), rows, chances)};
    confidence_ = weights.confidence.probabilities(floats_of(recall))[0];
  }

  // The boxes that pass, best first.
  std::vector<std::size_t> leaders(const auto& passes) const {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      if (passes(boxes_[i])) order.push_back(i);
    }
    std::ranges::stable_sort(order, std::greater(), [&](auto i) { return scores_[i].chance; });
    return order;
  }

  // The ranker has scored without this locator's p, which it would misjudge. What the locator
  // passes over loses some of its score. What it singles out gains, and most where the query's
  // words do not explain the choice: that is also news for the confidence.
  void follow_locator() {
    float best = 0;
    float total = 0;
    float best_index = 0;
    for (const Candidate& box : boxes_) {
      raise_to(best, box.located);
      total += box.located;
      raise_to(best_index, box.segment.index_score);
    }
    if (best == 0) return;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      const float p = boxes_[i].located;
      const float unexplained = 1 - share_of(boxes_[i].segment.index_score, best_index);
      const float news = p * unexplained * std::min(1.0F, kFewChoices / total);
      const float gain = std::max(news * news, p * (p / total) * (p / total));
      scores_[i].scale_to(either(scores_[i].chance * (1 - kSayOfLocator * (best - p)), gain));
      raise_to(confidence_, news * news);
    }
  }

  void raise_span(std::size_t box, std::size_t span, float chance) {
    raise_to(scores_[box].spans[span], chance);
    raise_to(scores_[box].chance, chance);
  }

  // The locator compares letters as they are drawn, so it doubts a word in another spelling. The
  // best box that has all of the query's words is still worth showing.
  void trust_spellings() {
    if (!question_.spelled_freely()) return;
    const auto full = leaders([&](const Candidate& box) {
      return question_.coverage_of_all(box.segment.terms.own) >= kAllWords;
    });
    if (full.empty()) return;
    const std::vector<float>& spans = scores_[full[0]].spans;
    raise_span(full[0], std::ranges::max_element(spans) - spans.begin(), kChanceOfAllWords);
    raise_to(confidence_, kChanceOfAllWords);
  }

  // By their terms, 3.7.2 is more like 3.2.7 than like v3.7.2.
  void match_numbers() {
    for (const WrittenNumber& number : shortlist_.plan.numbers) {
      const TermSet terms = question_.terms_in(stems_of(number.text));
      const auto cover_of = [&](std::size_t box) {
        return question_.coverage_of_all(boxes_[box].segment.terms.own | terms);
      };
      const auto holders =
          leaders([&](const Candidate& box) { return holds_number(box.hit.text, number); });
      if (holders.empty()) {
        if (number.is_dotted() && question_.coverage_of_all(terms) >= kMostWords)
          confidence_ *= kShareOfOtherNumber;
        continue;
      }
      const std::size_t best = std::ranges::max(holders, {}, cover_of);
      if (cover_of(best) < kMostWords) continue;
      for (std::size_t i = 0; i < boxes_.size(); ++i) {
        if (std::ranges::count(holders, i) == 0)
          scores_[i].scale_to(kShareOfOtherNumber * scores_[i].chance);
      }
      const std::vector<Span>& spans = boxes_[best].spans();
      const auto span = std::ranges::find_if(spans, [&](const Span& each) {
        return holds_number(boxes_[best].hit.text.substr(each.begin, each.end - each.begin),
                            number);
      });
      if (span != spans.end()) raise_span(best, span - spans.begin(), kChanceOfAllWords);
      if (cover_of(best) >= kAllWords) raise_to(confidence_, kChanceOfAllWords);
    }
  }

  // The ranker knows a box by the query's words, so it overlooks one that has the query's meaning
  // in other words or another language.
  void add_meaning() {
    auto nearest = leaders([](const Candidate& box) { return box.segment.similarity.has_value(); });
    std::ranges::stable_sort(nearest, std::greater(),
                             [&](std::size_t i) { return boxes_[i].segment.similarity; });
    nearest.resize(std::min(nearest.size(), kNearestInMeaning));
    float share = 1;
    for (const std::size_t i : nearest) {
      const float cosine = boxes_[i].segment.similarity.value_or(0);
      const float chance = share * sigmoid(kCosineSlope * (cosine - kEvenCosine));
      share /= 2;
      if (question_.coverage_of_all(boxes_[i].segment.terms.own) > kFewWords) continue;
      for (float& span : scores_[i].spans)
        span = either(span, share_of(chance, scores_[i].spans.size()));
      scores_[i].chance = either(scores_[i].chance, chance);
      raise_to(confidence_, chance);
    }
  }

  // A loop's window may or may not ask for anything. A span matters if it answers the window, or if
  // it holds a value that is needed.
  void add_values(const ValueChances& chances) {
    const float asks = confidence_;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      BoxScore& score = scores_[i];
      score.chance *= asks;
      for (float& span : score.spans) span *= asks;
      absl::flat_hash_set<ValueKey> counted;
      for (const Span& span : boxes_[i].spans()) {
        for (const Value& value : span.values) {
          const auto found = chances.find(value.key);
          if (found != chances.end() && counted.insert(value.key).second)
            score.chance = either(score.chance, found->second);
        }
      }
      raise_to(confidence_, score.chance);
    }
  }

  // A screen's scattered words suit the index better. The best score among screens stays as it was.
  void weigh_screens_by_index() {
    const auto screens = leaders([](const Candidate& box) { return box.is_screen(); });
    if (screens.empty()) return;
    const auto weighed = [&](std::size_t i) {
      return scores_[i].chance * std::pow(1 + boxes_[i].segment.own_score, kPowerOfIndexOnScreens);
    };
    const float best = scores_[screens[0]].chance;
    const float best_weighed = weighed(std::ranges::max(screens, {}, weighed));
    for (const std::size_t i : screens)
      scores_[i].scale_to(best * share_of(weighed(i), best_weighed));
  }

  // A box that has the same terms as a leader, and more of them as they were asked, goes before it.
  void prefer_exact_spellings() {
    auto loose = leaders([](const Candidate& box) { return box.segment.terms.loose != 0; });
    loose.resize(std::min(loose.size(), kRespeltLeaders));
    for (const std::size_t leader : loose) {
      const TermsAround& terms = boxes_[leader].segment.terms;
      const auto exact = leaders([&](const Candidate& box) {
        const TermsAround& other = box.segment.terms;
        return (terms.own & ~other.own) == 0 && (other.loose & ~terms.loose) == 0 &&
               other.loose != terms.loose;
      });
      const float chance = scores_[leader].chance;
      if (exact.empty() || scores_[exact[0]].chance > chance) continue;
      scores_[exact[0]].scale_to(chance);
      scores_[leader].scale_to(kShareOfLooseMatch * chance);
    }
  }

  const Shortlist& shortlist_;
  std::span<const Candidate> boxes_;
  Question question_;
  std::vector<BoxScore> scores_;
  float confidence_ = 0;
};

}  // namespace

void BoxScore::scale_to(float new_chance) {
  for (float& span : spans)
    span = chance > 0 ? std::min(span / chance * new_chance, 1.0F) : new_chance;
  chance = new_chance;
}

Scores score_spans(const RankerWeights& weights, const Shortlist& shortlist,
                   const LoopState* loop) {
  return shortlist.boxes.empty() ? Scores() : SpanScorer(shortlist).score(weights, loop);
}

Scores score_whole_boxes(std::span<const Candidate> boxes, bool query_names_something) {
  Scores scores;
  for (const Candidate& box : boxes) {
    scores.boxes.push_back({box.located, {box.located}});
    if (query_names_something) raise_to(scores.confidence, box.located);
  }
  return scores;
}

}  // namespace ocrmem
