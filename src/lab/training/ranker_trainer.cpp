#include <algorithm>
#include <cstring>
#include <format>

#include "agent/survey.h"
#include "base/digest.h"
#include "base/line_reader.h"
#include "lab/evaluation/replay.h"
#include "lab/samples/history.h"
#include "lab/samples/turns.h"
#include "lab/training/fold_lessons.h"
#include "lab/training/ranker_lessons.h"
#include "lab/training/ranker_options.h"
#include "ocrmem/experimental/training.h"
#include "recall/spans/rows.h"

namespace ocrmem::experimental {
namespace {

struct Part {
  std::vector<std::size_t> sizes;
  float first_logit;
  FitRecipe recipe;
};

const Part kSpanPart{
    {kRowWidth<SpanFeatures>, 64, 16}, -5, {.epochs = 5, .weight_decay = 0.3F, .dropout = 0.2F}};
const Part kValuePart{{kRowWidth<ValueFeatures>, 48, 16}, -5, {.epochs = 5}};
const Part kConfidencePart{
    {kRowWidth<ConfidenceFeatures>, 32},
    0,
    {.epochs = 20, .batch_size = 32, .weight_decay = 0.02F, .order_weight = 0, .dropout = 0.25F}};
constexpr FitRecipe kFoldRecipe{
    .epochs = 8, .batch_size = 4, .learning_rate = 6e-3F, .weight_decay = 0.05F, .order_weight = 0};
const Part kNamePart{{kRowWidth<NameFeatures>, 32}, -4, kFoldRecipe};
const Part kPassagePart{{kRowWidth<PassageFeatures>, 32}, -4, kFoldRecipe};
// Going on from trained weights, on the few runs that a user has.
constexpr float kGentleness = 0.3F;

double figure_named(const EvalGroup& group, std::string_view name) {
  return std::ranges::find(group.figures, name, &Figure::name)->mean;
}

class RankerTrainer {
 public:
  explicit RankerTrainer(const RankerOptions& options)
      : options_(options), weights_(read_ranker(options.from_scratch ? "" : options.bank.ranker)) {}

  RankerReport run() {
    read_data();
    if (options_.from_scratch && (queries_.empty() || turns_.empty()))
      throw Error(ErrorCode::kInvalidArgument, "a new ranker needs both logs and labelled cases");
    if (!turns_.empty()) fit_part("values", kValuePart, weights_.values, turns_);
    if (!folds_.names.empty()) fit_part("names", kNamePart, weights_.names, folds_.names);
    if (!folds_.passages.empty())
      fit_part("passages", kPassagePart, weights_.passages, folds_.passages);
    if (!queries_.empty()) fit_questions();
    write_ranker(weights_, options_.out);
    compare_on_held_out_runs();
    return report_;
  }

 private:
  void say(const std::string& line) const {
    if (options_.on_progress) options_.on_progress(line);
  }

  void throw_if_stopped() const {
    if (options_.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "training was stopped");
  }

  void read_data() {
    LessonReader reader(options_.bank);
    std::vector<std::vector<Step>> runs;
    for (const std::filesystem::path& path : options_.data) {
      if (!holds_cases(path)) {
        std::ranges::move(split_episodes(read_history(path)), std::back_inserter(runs));
        continue;
      }
      const std::size_t before = queries_.size();
      read_cases(path, [&](Case& labelled) {
        throw_if_stopped();
        std::ranges::move(reader.of_case(labelled, RecallOptions().max_pages),
                          std::back_inserter(queries_));
      });
      say(std::format("{}: {} lessons", path.string(), queries_.size() - before));
    }
    read_runs(reader, std::move(runs));
    report_.queries = std::ssize(queries_);
  }

  // Only runs in which some call needed an older value are worth holding out.
  void read_runs(LessonReader& reader, std::vector<std::vector<Step>> runs) {
    if (runs.empty()) return;
    const auto is_needy = [](const std::vector<Step>& run) {
      return std::ranges::any_of(find_turns(run, Window().last_steps),
                                 [](const Turn& turn) { return !turn.calls.empty(); });
    };
    std::ranges::sort(runs, {}, [&](const std::vector<Step>& run) {
      return Digest().add(run[0].episode).add(std::to_string(options_.seed)).number();
    });
    const auto needy = std::ranges::stable_partition(runs, is_needy).begin() - runs.begin();
    if (needy == 0) {
      throw Error(ErrorCode::kInvalidArgument,
                  "no call in these logs takes an id, path or name from more than five steps back, "
                  "so there is nothing to learn");
    }
    const auto held =
        std::min<std::ptrdiff_t>(std::ceil(options_.held_out_share * needy), needy - 1);
    std::move(runs.begin(), runs.begin() + held, std::back_inserter(held_out_));
    for (std::vector<Step>& run : std::span(runs).subspan(held)) {
      throw_if_stopped();
      add_fold_lessons(run, folds_);
      std::ranges::move(reader.of_run(run), std::back_inserter(turns_));
    }
    report_.runs = std::ssize(runs) - held;
    report_.held_out_runs = held;
    say(std::format("{} runs: {} lessons", report_.runs, turns_.size()));
  }

  void fit_part(std::string_view name, const Part& part, Network& network,
                std::span<const Lesson> lessons) const {
    FitRecipe recipe = part.recipe;
    recipe.seed = options_.seed;
    recipe.epochs = options_.epochs.value_or(recipe.epochs);
    if (options_.from_scratch) {
      network = make_network(part.sizes, part.first_logit, options_.seed);
    } else {
      recipe.learning_rate *= kGentleness;
    }
    const std::vector<double> losses = fit(network, lessons, recipe, options_.stop);
    say(std::format("{}: loss {:.3f}, then {:.3f}", name, losses.front(), losses.back()));
  }

  void fit_questions() {
    std::vector<Lesson> lessons;
    for (QueryLesson& query : queries_) lessons.push_back(std::move(query.spans));
    fit_part("spans", kSpanPart, weights_.spans, lessons);
    for (std::size_t i = 0; i < lessons.size(); ++i) {
      std::vector<SpanFeatures> rows(lessons[i].targets.size());
      std::memcpy(rows.data(), lessons[i].rows.data(), rows.size() * sizeof(SpanFeatures));
      const std::vector recall{describe_recall(queries_[i].vocabulary, rows,
                                               weights_.spans.probabilities(lessons[i].rows))};
      lessons[i] = {{floats_of(recall).begin(), floats_of(recall).end()},
                    {queries_[i].bears_on_it ? 0 : Lesson::kWrong},
                    {1}};
    }
    fit_part("confidence", kConfidencePart, weights_.confidence, lessons);
  }

  void compare_on_held_out_runs() {
    if (held_out_.empty()) return;
    say(std::format("replaying {} runs that were held out", held_out_.size()));
    EvalOptions replay{.bank = options_.bank,
                       .recall = {.budget_tokens = options_.budget_tokens},
                       .on_progress = [this](std::string_view) { throw_if_stopped(); }};
    report_.before = figure_named(replay_runs(held_out_, replay), "served");
    replay.bank.ranker = options_.out;
    report_.after = replay_runs(held_out_, replay);
  }

  const RankerOptions& options_;
  RankerWeights weights_;
  std::vector<QueryLesson> queries_;
  std::vector<Lesson> turns_;
  FoldLessons folds_;
  std::vector<std::vector<Step>> held_out_;
  RankerReport report_;
};

}  // namespace

void validate(const RankerOptions& options) {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorCode::kInvalidArgument, message);
  };
  require(!options.data.empty(), "there is no data to train on");
  require(options.held_out_share >= 0 && options.held_out_share < 1, "a share must be from 0 to 1");
  require(options.budget_tokens.value_or(0) >= 0, "the budget is negative");
  require(options.epochs.value_or(1) > 0, "the epochs must be at least 1");
  require(options.out.has_filename() && !std::filesystem::is_directory(options.out) &&
              std::filesystem::is_directory(std::filesystem::absolute(options.out).parent_path()),
          std::format("{}: not a file's name in a folder that exists", options.out.string()));
  for (const std::filesystem::path& path : options.data) {
    std::error_code ignored;
    require(!std::filesystem::equivalent(path, options.out, ignored),
            options.out.string() + ": the weights would overwrite this input");
  }
}

RankerReport train_ranker(const RankerOptions& options) {
  validate(options);
  return RankerTrainer(options).run();
}

}  // namespace ocrmem::experimental
