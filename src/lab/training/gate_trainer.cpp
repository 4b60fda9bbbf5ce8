#include <algorithm>
#include <deque>
#include <map>

#include "agent/guide/gate.h"
#include "agent/guide/sentences.h"
#include "base/json.h"
#include "base/line_reader.h"
#include "lab/samples/history.h"
#include "lab/samples/scratch_bank.h"
#include "lab/training/network_fit.h"
#include "lab/training/ranker_options.h"
#include "ocrmem/experimental/training.h"
#include "recall/recall.h"
#include "recall/spans/rows.h"

namespace ocrmem::experimental {
namespace {

// There are too few labels for hidden layers.
constexpr FitRecipe kReminderRecipe{.epochs = 40,
                                    .batch_size = 8,
                                    .learning_rate = 0.02F,
                                    .weight_decay = 0.02F,
                                    .order_weight = 0.3F,
                                    .dropout = 0};
constexpr FitRecipe kGateRecipe{.epochs = 60,
                                .batch_size = 32,
                                .learning_rate = 0.02F,
                                .weight_decay = 0.03F,
                                .order_weight = 0,
                                .dropout = 0};
// Real prompts that can be helped are few, and so are written ones that cannot.
constexpr float kWeightOfRealHelp = 3;
constexpr float kWeightOfWrittenQuiet = 1.5F;
constexpr float kWeightOfYoungHistory = 0.4F;
constexpr float kWeightOfMiss = 0.55F;  // If what it wants is not among the leading spans.
constexpr std::size_t kSpansThatFit = 12;
constexpr std::ptrdiff_t kYoungSteps[] = {2, 40};  // On each side of a source.

struct Labelled {
  std::string step;
  std::string text;
  bool helps;
  std::vector<std::string> wants;
  std::string source;
};

std::vector<Labelled> read_labelled(const std::filesystem::path& path) {
  std::ifstream file = open_file(path);
  LineReader lines(file, path.string());
  std::vector<Labelled> prompts;
  for (std::string line; lines.append_line(line); line.clear()) {
    if (line.find_first_not_of(" \t\r\n") == std::string::npos) continue;
    try {
      const Json record = parse_json(line);
      const auto field = [&](const char* name) { return std::string(string_member(record, name)); };
      Labelled prompt{field("step"), field("text"), field("label") == "helps", {}, field("source")};
      for (const Json& want : member(record, "wants")) {
        if (want.is_string()) prompt.wants.push_back(want);
      }
      if (prompt.step.empty() == prompt.text.empty() || field("label").empty())
        throw Error(ErrorCode::kInvalidArgument,
                    "a prompt needs a label, and either a step or a text");
      if (prompt.helps || field("label") == "quiet") prompts.push_back(std::move(prompt));
    } catch (const Error& error) {
      throw lines.error_at(lines.line_number(), error);
    }
  }
  return prompts;
}

class GateTrainer {
 public:
  explicit GateTrainer(const RankerOptions& options) : options_(options), scratch_(options.bank) {}

  // Each real prompt is asked when its turn comes, and the written ones after the last step.
  void play(const std::vector<Step>& log, const std::vector<Labelled>& prompts) {
    std::map<std::string_view, const Labelled*> real;
    for (const Labelled& prompt : prompts) real[prompt.step] = &prompt;
    std::vector<Step> waiting;
    for (const Step& step : log) {
      if (const auto found = real.find(step.id); found != real.end()) {
        scratch_.bank().store().add_all(std::exchange(waiting, {}));
        ask(*found->second, step, found->second->helps ? kWeightOfRealHelp : 1);
      }
      waiting.push_back(step);
    }
    scratch_.bank().store().add_all(waiting);
    for (const Labelled& prompt : prompts) {
      if (prompt.step.empty())
        ask(prompt, opening(prompt, log.back()), prompt.helps ? 1 : kWeightOfWrittenQuiet);
    }
  }

  // A new user's history is a few steps. Each of these is asked its own prompt, and another's.
  void play_young(const std::vector<Step>& log, const std::vector<Labelled>& prompts) {
    std::vector<const Labelled*> written;
    for (const Labelled& prompt : prompts) {
      if (prompt.step.empty()) written.push_back(&prompt);
    }
    for (std::size_t i = 0; i < written.size(); ++i) {
      const auto source = std::ranges::find(log, written[i]->source, &Step::id);
      if (source == log.end()) continue;
      const std::ptrdiff_t reach = kYoungSteps[i % std::size(kYoungSteps)];
      std::vector<Step> steps(source - std::min(reach, source - log.begin()),
                              source + std::min(reach, log.end() - source));
      scratch_.add_scope(steps);
      ask(*written[i], opening(*written[i], steps.back()), kWeightOfYoungHistory);
      const Labelled other{.text = written[(i + written.size() / 2) % written.size()]->text};
      ask(other, opening(other, steps.back()), 2 * kWeightOfYoungHistory);
    }
  }

  RankerReport fit_and_write() {
    RankerWeights weights = read_ranker(options_.bank.ranker);
    std::vector<Lesson> lessons;
    for (const Asked& asked : asked_) {
      if (std::ranges::count(asked.targets, 0) == 0) continue;
      std::vector<float> promise;
      for (const ReminderFeatures& row : asked.inputs->reminders()) promise.push_back(row.logit);
      lessons.push_back(
          make_lesson(floats_of(asked.inputs->reminders()), asked.targets, promise, 96));
      lessons.back().weight = asked.weight;
    }
    if (lessons.empty())
      throw Error(ErrorCode::kInvalidArgument,
                  "nothing that a prompt wants was found in these logs");
    weights.reminders = fitted(kRowWidth<ReminderFeatures>, lessons, kReminderRecipe);
    lessons.clear();
    for (const Asked& asked : asked_) {
      const std::vector<float> chances = asked.inputs->chances_by(weights.reminders);
      const std::vector row{asked.inputs->gate(chances)};
      lessons.push_back(
          {{floats_of(row).begin(), floats_of(row).end()},
           {asked.helps ? 0 : Lesson::kWrong},
           {1},
           asked.weight * (asked.helps && !leads(asked.targets, chances) ? kWeightOfMiss : 1)});
    }
    weights.gate = fitted(kRowWidth<GateFeatures>, lessons, kGateRecipe);
    write_ranker(weights, options_.out);
    return {.queries = std::ssize(asked_)};
  }

 private:
  struct Asked {
    SessionSoFar session;
    Shortlist shortlist;
    std::unique_ptr<GateInputs> inputs;
    std::vector<int> targets;
    bool helps;
    float weight;
  };

  static Step opening(const Labelled& prompt, const Step& last) {
    return {
        .scope = last.scope, .episode = "a new session", .text = prompt.text, .time = last.time};
  }

  static bool leads(const std::vector<int>& targets, const std::vector<float>& chances) {
    float best = 0;
    for (std::size_t i = 0; i < targets.size(); ++i)
      raise_to(best, targets[i] == 0 ? chances[i] : 0);
    return best > 0 &&
           std::cmp_less(std::ranges::count_if(chances, [&](float each) { return each > best; }),
                         kSpansThatFit);
  }

  Network fitted(std::size_t width, std::span<const Lesson> lessons, FitRecipe recipe) const {
    recipe.seed = options_.seed;
    recipe.epochs = options_.epochs.value_or(recipe.epochs);
    Network network{{{std::vector<float>(width), {-2}}}};
    fit(network, lessons, recipe, options_.stop);
    return network;
  }

  void ask(const Labelled& prompt, const Step& step, float weight) {
    const std::string_view text = std::string_view(step.text).substr(0, kMaxQueryBytes);
    if (subject_of(text).empty()) return;
    Recaller& recaller = Recaller::of(scratch_.bank());
    Shortlist shortlist = recaller.read(text, {.scope = step.scope,
                                               .asker = step.episode,
                                               .filter = conversations_outside({step.episode}),
                                               .peek = true,
                                               .stop = options_.stop});
    if (shortlist.boxes.empty()) return;
    Asked& asked = asked_.emplace_back(
        Asked{.shortlist = std::move(shortlist), .helps = prompt.helps, .weight = weight});
    asked.session = Storage::of(scratch_.bank().store()).ask([&](Reader& reader) {
      return read_session(reader, step.scope, {&step.episode, 1}, text);
    });
    asked.inputs = std::make_unique<GateInputs>(
        text, asked.session, asked.shortlist,
        score_spans(recaller.ranker(), asked.shortlist, nullptr), step.time.value_or(Time()));
    for (const Candidate& box : asked.shortlist.boxes) {
      for (const Span& span : box.spans()) {
        const bool is_wanted = std::ranges::any_of(prompt.wants, [&](const std::string& want) {
          const std::size_t at = box.hit.text.find(want);
          return at < span.end && at + want.size() > span.begin;
        });
        asked.targets.push_back(is_wanted ? 0 : Lesson::kWrong);
      }
    }
  }

  const RankerOptions& options_;
  ScratchBank scratch_;
  std::deque<Asked> asked_;  // Whose inputs point into them.
};

}  // namespace

RankerReport train_gate(const RankerOptions& options, const std::filesystem::path& prompts) {
  validate(options);
  const std::vector<Labelled> labelled = read_labelled(prompts);
  std::vector<Step> log;
  for (const std::filesystem::path& path : options.data)
    std::ranges::move(read_history(path), std::back_inserter(log));
  for (Step& step : log) step.scope = "project";
  std::ranges::stable_sort(log, {}, &Step::time);
  GateTrainer trainer(options);
  trainer.play(log, labelled);
  trainer.play_young(log, labelled);
  return trainer.fit_and_write();
}

}  // namespace ocrmem::experimental
