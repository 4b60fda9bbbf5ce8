#include "lab/training/fold_lessons.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>

#include "agent/survey.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::size_t kBytesBetweenFolds = 12'000;
constexpr std::size_t kBytesOfTail = 8000;
constexpr std::size_t kBytesAhead = 50'000;  // About as long as a fold lasts.
constexpr std::size_t kSingleRows = 96;

// What calls take from before the steps `ahead`, because those have not shown it yet.
struct Needs {
  absl::flat_hash_set<std::string_view> names;
  absl::flat_hash_set<std::uint64_t> lines;
};

Needs needs_of(std::span<const Said> ahead) {
  Needs needs;
  Needs shown;
  std::size_t bytes = 0;
  for (const Said& said : ahead) {
    const std::string_view text = said.step->text;
    for (const Identifier& name : find_identifiers(text)) {
      if (shown.names.insert(name.text).second && is_call(*said.step))
        needs.names.insert(name.text);
    }
    for (const std::uint64_t line : quotable_lines(text)) {
      if (shown.lines.insert(line).second && is_call(*said.step)) needs.lines.insert(line);
    }
    bytes += text.size();
    if (bytes > kBytesAhead) break;
  }
  return needs;
}

template <typename Row>
void add_lesson(const std::vector<Row>& all, const auto& is_offered, const auto& is_needed,
                std::vector<Lesson>& lessons) {
  std::vector<Row> rows;
  std::vector<int> targets;
  std::vector<float> promise;
  int count = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!is_offered(i)) continue;
    rows.push_back(all[i]);
    targets.push_back(is_needed(i) ? count++ : Lesson::kWrong);
    promise.push_back(-all[i].age);
  }
  if (rows.empty()) return;
  lessons.push_back(make_lesson(floats_of(rows), targets, promise, kSingleRows));
  // A call that needs very many is seldom served, whatever their order.
  lessons.back().weight = 1 / (1 + static_cast<float>(count) / 8);
}

}  // namespace

void add_fold_lessons(std::span<const Step> run, FoldLessons& lessons) {
  std::vector<Said> said;
  std::vector<std::size_t> starts = {0};  // In bytes.
  std::map<std::string_view, const Step*> calls;
  for (const Step& step : run) {
    if (step.role == "system" || step.role == "thought") continue;
    if (is_call(step)) calls[step.call_id] = &step;
    said.push_back({&step, step.role == "tool" ? calls[step.call_id] : nullptr});
    starts.push_back(starts.back() + step.text.size());
  }
  std::size_t last_fold = 0;
  for (std::size_t end = 2; end < said.size(); ++end) {
    if (said[end].step->role != "assistant" || said[end - 1].step->role == "assistant" ||
        starts[end] < last_fold + kBytesBetweenFolds)
      continue;
    last_fold = starts[end];
    const std::size_t cut =
        std::ranges::lower_bound(starts, starts[end] - kBytesOfTail) - starts.begin();
    const Inventory past = survey(std::span(said).first(end), 1, std::min(cut, end - 1));
    const Needs needs = needs_of(std::span(said).subspan(end));
    add_lesson(
        past.name_rows, [&](std::size_t i) { return !past.names[i].is_shown; },
        [&](std::size_t i) { return needs.names.contains(past.names[i].text); }, lessons.names);
    add_lesson(
        past.passage_rows, [&](std::size_t i) { return !past.passages[i].lines.empty(); },
        [&](std::size_t i) {
          return std::ranges::any_of(past.passages[i].lines,
                                     [&](auto line) { return needs.lines.contains(line); });
        },
        lessons.passages);
  }
}

}  // namespace ocrmem
