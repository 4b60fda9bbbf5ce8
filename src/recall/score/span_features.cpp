#include "recall/score/span_features.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr int kNearBoxes = 3;

// From 0 for a chance of one in 20,000 to 1 for an even one.
float scaled_logit(float p) {
  p = std::clamp(p, 5e-5F, 0.999F);
  return 1 + std::log(p / (1 - p)) / 10;
}

// 1 for the highest value, then less and less.
std::vector<float> standings(std::span<const float> values) {
  std::vector<float> sorted(values.begin(), values.end());
  std::ranges::sort(sorted, std::greater());
  std::vector<float> result;
  for (const float value : values) {
    const auto above = std::ranges::lower_bound(sorted, value, std::greater()) - sorted.begin();
    result.push_back(value > 0 ? 1 / std::sqrt(static_cast<float>(1 + above)) : 0);
  }
  return result;
}

// The best of a value among the boxes around each.
class Neighbourhood {
 public:
  Neighbourhood(std::span<const Candidate> boxes, std::vector<float> values)
      : boxes_(boxes), values_(std::move(values)), standings_(standings(values_)) {
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      raise_to(best_in_episode_[boxes[i].segment.position.episode], values_[i]);
      raise_to(best_in_step_[boxes[i].segment.step_key], values_[i]);
      raise_to(best_, values_[i]);
    }
  }

  float own(int box) const { return values_[box]; }
  float standing(int box) const { return standings_[box]; }
  float best() const { return best_; }
  float in_step(int box) const { return best_in_step_.at(boxes_[box].segment.step_key); }
  float in_episode(int box) const {
    return best_in_episode_.at(boxes_[box].segment.position.episode);
  }

  float beside(int box, int distance) const {
    const int other = box + distance;
    if (other < 0 || other >= std::ssize(boxes_)) return 0;
    const Position& ours = boxes_[box].segment.position;
    const Position& theirs = boxes_[other].segment.position;
    const bool near =
        ours.episode == theirs.episode && std::abs(ours.place - theirs.place) <= std::abs(distance);
    return near ? values_[other] : 0;
  }

  float near(int box) const {
    float best = 0;
    for (int distance = 1; distance <= kNearBoxes; ++distance)
      best = std::max({best, beside(box, distance), beside(box, -distance)});
    return best;
  }

 private:
  std::span<const Candidate> boxes_;
  std::vector<float> values_;
  std::vector<float> standings_;
  absl::flat_hash_map<int, float> best_in_episode_;
  absl::flat_hash_map<std::int64_t, float> best_in_step_;
  float best_ = 0;
};

Neighbourhood neighbourhood_of(std::span<const Candidate> boxes, const auto& value_of) {
  std::vector<float> values(boxes.size());
  std::ranges::transform(boxes, values.begin(), value_of);
  return {boxes, std::move(values)};
}

SightFeatures describe_sight(const Neighbourhood& p, int box) {
  return {.located = 1,
          .p = p.own(box),
          .logit = scaled_logit(p.own(box)),
          .logit_gap = scaled_logit(p.best()) - scaled_logit(p.own(box)),
          .rank = p.standing(box),
          .best_p = p.best(),
          .previous_logit = scaled_logit(p.beside(box, -1)),
          .next_logit = scaled_logit(p.beside(box, 1)),
          .step_logit = scaled_logit(p.in_step(box)),
          .near_logit = scaled_logit(p.near(box)),
          .episode_share = share_of(p.in_episode(box), p.best())};
}

PositionFeatures describe_position(const Candidate& box) {
  const Position& position = box.segment.position;
  PositionFeatures features{
      .voice = {},
      .after_user = one_if(position.voice_before == Voice::kUser),
      .after_agent = one_if(position.voice_before == Voice::kAgent),
      .after_result = one_if(position.voice_before == Voice::kResult),
      .before_user = one_if(position.voice_after == Voice::kUser),
      .before_call = one_if(position.voice_after == Voice::kCall),
      .ends_episode = one_if(!position.voice_after),
      .failed = one_if(position.failed),
      .opens_step = one_if(position.place_in_step == 0),
      .ends_step = one_if(position.place_in_step + 1 == position.step_segments),
      .place_in_step = log_scale(std::min(position.place_in_step, 150)),
      .step_size = log_scale(std::min(position.step_segments, 150)),
      .spans = 2 * log_scale(box.spans().size()),
      .opens_episode = one_if(position.place == 0),
      .place_in_episode = share_of(position.place, position.episode_steps),
      .episode_size = log_scale(std::min(position.episode_steps, 500)),
      .recency = position.recency};
  features.voice.at(static_cast<std::size_t>(position.voice)) = 1;
  return features;
}

bool names_a_period(const Question& question, const Hit& hit) {
  if (question.periods().empty()) return false;
  const absl::CivilDay today =
      hit.time ? local_day(*hit.time, absl::LocalTimeZone()) : absl::CivilDay();
  return std::ranges::any_of(find_dates(hit.text, today), [&](const DatePhrase& phrase) {
    return std::ranges::any_of(question.periods(),
                               [&](const Period& period) { return period.holds(phrase.period); });
  });
}

// `in_text` are the terms of the box's own words. The index also knows who spoke, and in which run.
BoxMatchFeatures describe_box(const Question& question, const Candidate& box, TermSet in_text) {
  const TermsAround& terms = box.segment.terms;
  const TermSet near = terms.own | terms.step | terms.partner | terms.before | terms.after;
  const bool names_period = names_a_period(question, box.hit);
  return {.score = log_scale(box.segment.own_score),
          .cover = question.coverage(terms.own),
          .previous_cover = question.coverage(terms.previous),
          .next_cover = question.coverage(terms.next),
          .step_cover = question.coverage(terms.step),
          .call_cover = box.voice() == Voice::kResult ? question.coverage(terms.partner) : 0,
          .partner_cover = question.coverage(terms.partner),
          .request_cover = question.coverage(terms.request),
          .before_cover = question.coverage(terms.before),
          .after_cover = question.coverage(terms.after),
          .near_cover = question.coverage(near),
          .wide_cover = question.coverage(near | terms.wide | terms.request),
          .near_cover_of_all = question.coverage_of_all(near),
          .cover_with_previous = question.coverage(terms.own | terms.previous),
          .cover_with_next = question.coverage(terms.own | terms.next),
          .cover_with_partner = question.coverage(terms.own | terms.partner),
          .label_cover = question.coverage(terms.own & ~in_text),
          .in_period = one_if(box.segment.in_period),
          .outside_period =
              one_if(!question.periods().empty() && !box.segment.in_period && !names_period),
          .names_period = one_if(names_period)};
}

// How much of the span the query says, counting a word by its rarity in English.
float share_named(const Question& question, const Span& span) {
  float named = 0;
  for (const Stem stem : span.stems) {
    if (question.terms_of(stem) != 0) named += facts_of(stem).rarity;
  }
  return 2 * share_of(named, span.rarity + 1);
}

void describe_matches(const Question& question, const Candidate& box,
                      std::span<SpanFeatures> rows) {
  const int count = static_cast<int>(rows.size());
  std::vector<TermSet> held(count + 2);  // With none before the first, and after the last.
  TermSet in_text = 0;
  int best = 0;
  for (int i = 0; i < count; ++i) {
    in_text |= held[i + 1] = question.terms_in(box.spans()[i].stems);
    if (question.coverage(held[i + 1]) > question.coverage(held[best + 1])) best = i;
  }
  BoxMatchFeatures of_box = describe_box(question, box, in_text);
  const TermSet in_label = box.segment.terms.own & ~in_text;
  TermSet earlier = 0;
  for (int i = 0; i < count; ++i) {
    const Span& span = box.spans()[i];
    const TermSet own = held[i + 1];
    const auto occurrences =
        own == 0 ? 0
                 : std::ranges::count_if(span.stems, [&](Stem s) { return question.terms_of(s); });
    SpanMatchFeatures& match = rows[i].match = {
        .cover = question.coverage(own),
        .cover_of_all = question.coverage_of_all(own),
        .cover_with_label = question.coverage(own | in_label | box.segment.terms.partner),
        .terms = 2 * log_scale(std::popcount(own)),
        .heaviest_term = own == 0 ? 0 : question.weight(std::countr_zero(own)),
        .repeats_of_terms = 2 * log_scale(occurrences - std::popcount(own)),
        .density = share_of(occurrences, span.stems.size()),
        .named = own == 0 ? 0 : share_named(question, span),
        .pairs = std::popcount(own) > 1 ? question.pairs_in(span.stems) : 0,
        .values = question.values_in(span),
        .record_values = question.values_in_record_of(span),
        .previous_cover = question.coverage(held[i]),
        .next_cover = question.coverage(held[i + 2]),
        .cover_with_neighbours = question.coverage(held[i] | own | held[i + 2]),
        .cover_below_box = question.coverage(held[best + 1]) - question.coverage(own),
        .best_in_box = one_if(i == best),
        .cover_earlier_in_box = question.coverage(earlier),
        .new_in_box = question.coverage(own & ~earlier),
        .distance_from_best = std::clamp(static_cast<float>(i - best) / 4, -1.0F, 1.0F),
        .first = one_if(i == 0),
        .last = one_if(i + 1 == count),
        .place = share_of(i, count)};
    earlier |= own;
    raise_to(of_box.pairs, match.pairs);
    raise_to(of_box.values, std::max(match.values, match.record_values));
  }
  for (SpanFeatures& row : rows) row.box = of_box;
}

void describe_copies(std::span<const Candidate> boxes, std::span<SpanFeatures> rows) {
  struct Copies {
    int count = 0;
    std::int64_t first = INT64_MAX;
  };
  absl::flat_hash_map<std::uint64_t, Copies> copies;
  for (const Candidate& box : boxes) {
    for (const Span& span : box.spans()) {
      Copies& of_span = copies[span.fingerprint];
      ++of_span.count;
      of_span.first = std::min(of_span.first, box.hit.sequence);
    }
  }
  auto row = rows.begin();
  for (const Candidate& box : boxes) {
    for (const Span& span : box.spans()) {
      const Copies& of_span = copies[span.fingerprint];
      row->match.copies = 2 * log_scale(of_span.count - 1);
      (row++)->match.first_copy = one_if(of_span.first == box.hit.sequence);
    }
  }
}

void describe_gaps(std::span<SpanFeatures> rows) {
  float cover = 0;
  float with_neighbours = 0;
  float near = 0;
  float values = 0;
  for (const SpanFeatures& row : rows) {
    raise_to(cover, row.match.cover);
    raise_to(with_neighbours, row.match.cover_with_neighbours);
    raise_to(near, row.box.near_cover);
    raise_to(values, row.box.values);
  }
  for (SpanFeatures& row : rows) {
    row.match.cover_gap = cover - row.match.cover;
    row.match.neighbours_gap = with_neighbours - row.match.cover_with_neighbours;
    row.box.near_cover_gap = near - row.box.near_cover;
    row.box.other_values = values - row.box.values;
  }
}

}  // namespace

std::vector<SpanFeatures> describe_spans(const Question& question, std::span<const Candidate> boxes,
                                         bool located) {
  const Neighbourhood p = neighbourhood_of(boxes, [](const Candidate& box) { return box.located; });
  const Neighbourhood own =
      neighbourhood_of(boxes, [](const Candidate& box) { return box.segment.own_score; });
  const Neighbourhood shared =
      neighbourhood_of(boxes, [](const Candidate& box) { return box.segment.index_score; });
  std::vector<SpanFeatures> rows(
      std::transform_reduce(boxes.begin(), boxes.end(), std::size_t{0}, std::plus(),
                            [](const Candidate& box) { return box.spans().size(); }));
  auto row = rows.begin();
  for (int i = 0; i < std::ssize(boxes); ++i) {
    const Candidate& box = boxes[i];
    describe_matches(question, box, {row, box.spans().size()});
    const SightFeatures sight = located ? describe_sight(p, i) : SightFeatures();
    const PositionFeatures position = describe_position(box);
    for (const Span& span : box.spans()) {
      row->question = question.shape();
      row->sight = sight;
      row->position = position;
      row->shape = span.shape;
      row->box.score_share = share_of(own.own(i), own.best());
      row->box.shared_score_share = share_of(shared.own(i), shared.best());
      row->box.rank = own.standing(i);
      row->box.episode_score_share = share_of(own.in_episode(i), own.best());
      (row++)->box.near_score_share = share_of(own.near(i), own.best());
    }
  }
  std::vector<float> draws;
  for (int i = 0; i < std::ssize(boxes); ++i)
    draws.push_back(located ? p.own(i) : std::pow(share_of(shared.own(i), shared.best()), 4.0F));
  row = rows.begin();
  for (const CourseFeatures& course : describe_course(question, boxes, std::move(draws)))
    (row++)->course = course;
  describe_copies(boxes, rows);
  describe_gaps(rows);
  return rows;
}

}  // namespace ocrmem
