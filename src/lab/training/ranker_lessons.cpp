#include "lab/training/ranker_lessons.h"

#include <algorithm>
#include <map>

#include "base/digest.h"
#include "lab/samples/turns.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::size_t kSingleSpans = 32;
constexpr std::size_t kSingleValues = 32;
constexpr int kOneBlindIn = 5;
constexpr std::array kTaughtWindows = {2, 5, 9};

// Whether the span has at least half of some place where the answer stands in its box.
bool holds_answer(std::string_view box, const Span& span, std::string_view answer) {
  for (std::size_t at = box.find(answer); at != std::string_view::npos;
       at = box.find(answer, at + 1)) {
    const std::size_t middle = at + answer.size() / 2;
    if (middle >= span.begin && middle < span.end) return true;
  }
  return false;
}

// A target for each step of the evidence, or one for all the places that hold any of `answers`.
std::vector<int> span_targets(const Evidence& evidence, const LabelledQuery& query,
                              std::span<const Candidate> boxes) {
  std::map<std::string_view, int> target_of_step;
  std::vector<int> targets;
  for (const Candidate& box : boxes) {
    const std::span<const std::string> answers = evidence.answers_in(box.hit.step);
    for (const Span& span : box.spans()) {
      const bool right = answers.empty()
                             ? evidence.holds(box.hit)
                             : std::ranges::any_of(answers, [&](const std::string& answer) {
                                 return holds_answer(box.hit.text, span, answer);
                               });
      const std::string_view name = query.answers.empty() ? box.hit.step : std::string_view();
      targets.push_back(right
                            ? target_of_step.try_emplace(name, target_of_step.size()).first->second
                            : Lesson::kWrong);
    }
  }
  return targets;
}

Lesson span_lesson(const Question& question, const Shortlist& shortlist,
                   std::span<const int> targets, bool located) {
  const std::vector<SpanFeatures> rows = describe_spans(question, shortlist.boxes, located);
  std::vector<float> promise;
  for (const SpanFeatures& row : rows)
    promise.push_back(2 * row.sight.logit + row.match.cover + row.box.score_share +
                      row.box.in_period);
  Lesson lesson = make_lesson(floats_of(rows), targets, promise, kSingleSpans);
  // A query with much evidence counts for little more than one with a single answer.
  lesson.weight = 1 / std::sqrt(static_cast<float>(std::max(1, std::ranges::max(targets) + 1)));
  return lesson;
}

Lesson value_lesson(const DescribedValues& values, const Turn& turn) {
  std::map<ValueKey, int> needed;
  for (const NeedyCall& call : turn.calls) {
    for (const std::string& value : call.needed)
      needed.try_emplace(value_key(value), needed.size());
  }
  std::vector<int> targets;
  std::vector<float> promise;
  for (std::size_t i = 0; i < values.rows.size(); ++i) {
    const auto target = needed.find(values.keys[i]);
    targets.push_back(target == needed.end() ? Lesson::kWrong : target->second);
    promise.push_back(values.rows[i].attention + values.rows[i].words_shared_recently / 2);
  }
  Lesson lesson = make_lesson(floats_of(values.rows), targets, promise, kSingleValues);
  // A call that needs many values is seldom served, whatever their order.
  lesson.weight = 1 / static_cast<float>(std::max<std::size_t>(1, needed.size()));
  return lesson;
}

}  // namespace

std::vector<QueryLesson> LessonReader::of_case(Case& labelled, int max_pages) {
  const std::string scope = scratch_.add_scope(labelled.steps);
  std::vector<QueryLesson> lessons;
  for (const LabelledQuery& query : labelled.queries) {
    const Shortlist shortlist = recaller_.read(
        query.text, {.scope = scope, .filter = query.filter, .peek = true, .max_pages = max_pages});
    const Question question(shortlist.plan);
    if (shortlist.boxes.empty() || !question.names_something()) continue;
    const std::vector<int> targets =
        span_targets(Evidence(labelled, query), query, shortlist.boxes);
    const bool located = shortlist.known_to_ranker;
    const auto teach = [&](bool with_locator) {
      lessons.push_back({span_lesson(question, shortlist, targets, with_locator),
                         question.vocabulary(), query.related || !query.evidence.empty()});
      if (query.related && query.evidence.empty()) lessons.back().spans.weight = 0;
    };
    teach(located);
    if (located && Digest().add(query.text).add(scope).number() % kOneBlindIn == 0) teach(false);
  }
  return lessons;
}

std::vector<Lesson> LessonReader::of_run(std::vector<Step>& episode) {
  const std::string scope = scratch_.add_scope(episode);
  std::vector<Lesson> lessons;
  for (const int window : kTaughtWindows) {
    for (const Turn& turn : find_turns(episode, window)) {
      const Step& first = episode[turn.begin];
      PlanHints unused;
      const DescribedValues values = describe_values(recaller_.read_past(
          read_window(Storage::of(scratch_.bank().store()), {.last_steps = window},
                      {.scope = scope, .asker = first.episode, .filter = {.before = first.id}}),
          unused));
      if (!values.rows.empty()) lessons.push_back(value_lesson(values, turn));
    }
  }
  return lessons;
}

}  // namespace ocrmem
