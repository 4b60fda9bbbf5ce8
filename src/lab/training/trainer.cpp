#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <numeric>

#include "base/json.h"
#include "base/line_reader.h"
#include "lab/training/examples.h"
#include "lab/training/held_out.h"
#include "lab/training/lessons.h"
#include "locator/backend/loader.h"
#include "locator/compact/compact.h"
#include "locator/deepseek.h"
#include "ocrmem/experimental/training.h"

namespace ocrmem::experimental {
namespace {

namespace fs = std::filesystem;

constexpr double kWarmUpShare = 0.1;
constexpr std::chrono::seconds kProgressInterval{15};

struct Recipe {
  int epochs;
  int batch_size;
  double learning_rate;
  double weight_decay;
};

constexpr Recipe kCompactRecipe{
    .epochs = 6, .batch_size = 8, .learning_rate = 3e-3, .weight_decay = 0.05};

// The paper's, which gives no weight decay.
constexpr Recipe kDeepSeekRecipe{
    .epochs = 3, .batch_size = 128, .learning_rate = 1e-5, .weight_decay = 0.01};

Recipe recipe_of(const TrainOptions& options) {
  const Recipe& usual = options.locator == "deepseek" ? kDeepSeekRecipe : kCompactRecipe;
  return {options.epochs.value_or(usual.epochs), options.batch_size.value_or(usual.batch_size),
          options.learning_rate.value_or(usual.learning_rate),
          options.weight_decay.value_or(usual.weight_decay)};
}

fs::path checkpoint_of(const TrainOptions& options) { return options.out.native() + ".checkpoint"; }

// Refuses what it can before the long work starts.
void validate(const TrainOptions& options, const Recipe& recipe) {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorCode::kInvalidArgument, message);
  };
  require(options.locator == "compact" || options.locator == "deepseek",
          "only the compact and deepseek locators can be trained");
  require(options.locator == "compact" ? options.adapter.empty()
                                       : options.word_vectors.empty() && !options.encoder,
          "an adapter is for deepseek, and word vectors and an encoder for compact");
  require(
      !fs::exists(options.out) || fs::is_directory(options.out) == (options.locator == "deepseek"),
      options.out.string() + ": compact weights are a file, and an adapter is a folder");
  require(!options.data.empty(), "there is no data to train on");
  require(recipe.epochs >= (options.start.model.empty() ? 1 : 0) && recipe.batch_size > 0 &&
              options.max_pages > 0 && options.checkpoint_every > 0,
          "the epochs, batch size, pages and checkpoint interval must be at least 1");
  require(
      recipe.learning_rate > 0 && options.positive_weight > 0 && recipe.weight_decay >= 0,
      "the learning rate and the positive weight must be above 0, and the weight decay not below");
  require(options.high_resolution_share >= 0 && options.high_resolution_share <= 1 &&
              options.held_out_share >= 0 && options.held_out_share < 1,
          "a share must be from 0 to 1");
  require(options.start.model.empty() || options.word_vectors.empty(),
          "word vectors are for a new model: one to start from keeps its own");
  require(options.out.has_filename() && fs::is_directory(fs::absolute(options.out).parent_path()),
          std::format("{}: not a name in a folder that exists", options.out.string()));
  require(!options.resume || fs::exists(checkpoint_of(options)),
          std::format("{}: there is no checkpoint to resume", checkpoint_of(options).string()));
  for (const fs::path& file : options.data) open_file(file);
}

class Trainer {
 public:
  Trainer(const TrainOptions& options, const Recipe& recipe, const Renderer& renderer,
          Learner& learner)
      : options_(options),
        recipe_(recipe),
        renderer_(renderer),
        learner_(learner),
        examples_(load_examples(options, renderer)),
        steps_per_epoch_((std::ssize(examples_.training) + recipe.batch_size - 1) /
                         recipe.batch_size),
        total_steps_(steps_per_epoch_ * recipe.epochs),
        loss_sums_(recipe.epochs) {}

  TrainReport run() {
    if (options_.resume) load_checkpoint();
    while (step_ < total_steps_) {
      take_step();
      report_progress();
      const bool stopping = options_.stop.stop_requested();
      if (stopping || step_ % options_.checkpoint_every == 0) save_checkpoint();
      if (stopping) {
        throw Error(ErrorCode::kCancelled,
                    std::format("training stopped at step {} of {}, and can be resumed", step_,
                                total_steps_));
      }
    }
    TrainReport report{std::ssize(examples_.training), step_, loss_sums_};
    fit_priors(report);
    for (double& loss : report.epoch_losses) loss /= static_cast<double>(report.queries);
    learner_.save_model(options_.out, report.prior, report.encoder_prior);
    fs::remove(checkpoint_of(options_));
    return report;
  }

 private:
  // All chance comes from the seed and the position, so a resumed run equals an unbroken one.
  std::uint64_t chance(std::string_view purpose, std::int64_t epoch, std::size_t example) const {
    return Digest()
        .add(std::to_string(options_.seed))
        .add(purpose)
        .add(epoch)
        .add(std::to_string(example))
        .number();
  }

  void shuffle(std::int64_t epoch) {
    order_.clear();
    for (std::size_t i = 0; i < examples_.training.size(); ++i)
      order_.emplace_back(chance("order", epoch, i), i);
    std::ranges::sort(order_);
  }

  LocateRequest request_for(const Example& example, std::span<const Page> pages) const {
    return {.query = example.query, .pages = pages, .draw_text = [this](std::string_view text) {
              return renderer_.draw_text(text);
            }};
  }

  // A linear warm-up, then half a cosine.
  double learning_rate() const {
    const double done = (static_cast<double>(step_) - 0.5) / static_cast<double>(total_steps_);
    const double decayed = (done - kWarmUpShare) / (1 - kWarmUpShare);
    return recipe_.learning_rate *
           (decayed < 0 ? done / kWarmUpShare : (1 + std::cos(std::numbers::pi * decayed)) / 2);
  }

  void take_step() {
    const std::int64_t epoch = step_ / steps_per_epoch_;
    const std::size_t first = step_ % steps_per_epoch_ * recipe_.batch_size;
    if (first == 0 || order_.empty()) shuffle(epoch);
    const std::size_t count = std::min<std::size_t>(recipe_.batch_size, order_.size() - first);
    for (const auto& [rank, index] : std::span(order_).subspan(first, count)) {
      const Example& example = examples_.training[index];
      const std::vector<Page> pages =
          draw_resolutions(example, options_.high_resolution_share, chance("size", epoch, index));
      loss_sums_[epoch] +=
          learner_.accumulate(request_for(example, pages), example.labels,
                              1 / static_cast<double>(count), chance("dropout", epoch, index));
    }
    ++step_;
    learner_.update(step_, learning_rate());
  }

  void report_progress() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_report_ < kProgressInterval && step_ % steps_per_epoch_ != 0) return;
    last_report_ = now;
    const std::int64_t epoch = (step_ - 1) / steps_per_epoch_;
    const auto seen = std::min<std::int64_t>(
        (step_ - epoch * steps_per_epoch_) * recipe_.batch_size, std::ssize(order_));
    options_.on_progress(std::format("epoch {} of {}, step {} of {}, loss {:.4f}", epoch + 1,
                                     recipe_.epochs, step_, total_steps_,
                                     loss_sums_[epoch] / static_cast<double>(seen)));
  }

  std::string run_identity() const {
    return std::format("{} {} {} {} {} {} {} {} {}", examples_.digest.hex(),
                       examples_.training.size(), options_.seed, recipe_.epochs, recipe_.batch_size,
                       recipe_.learning_rate, recipe_.weight_decay, options_.positive_weight,
                       options_.high_resolution_share);
  }

  void save_checkpoint() {
    learner_.save_checkpoint(
        checkpoint_of(options_),
        dump_json({{"run", run_identity()}, {"step", step_}, {"loss_sums", loss_sums_}}));
  }

  void load_checkpoint() {
    const Json position =
        Json::parse(learner_.load_checkpoint(checkpoint_of(options_)), nullptr, false);
    if (string_member(position, "run") != run_identity()) {
      throw Error(ErrorCode::kInvalidArgument,
                  checkpoint_of(options_).string() +
                      ": the checkpoint is of a run with other data or options");
    }
    position.at("step").get_to(step_);
    position.at("loss_sums").get_to(loss_sums_);
  }

  std::vector<Judgement> judge_held_out() {
    std::vector<Judgement> judgements;
    for (const Example& example : examples_.held_out) {
      const std::vector<Page> pages = draw_resolutions(example, options_.high_resolution_share,
                                                       chance("size", -1, judgements.size()));
      const Location location = learner_.locate(request_for(example, pages));
      Judgement judgement{.file = example.file, .prior_scores = example.index_scores};
      for (std::size_t page = 0; page < pages.size(); ++page) {
        std::ranges::copy(location.probabilities[page],
                          std::back_inserter(judgement.probabilities));
        std::ranges::copy(example.labels[page], std::back_inserter(judgement.labels));
      }
      judgements.push_back(std::move(judgement));
    }
    return judgements;
  }

  void fit_priors(TrainReport& report) {
    std::vector<Judgement> judgements = judge_held_out();
    // Encoding is slow, so its weights can be fitted afterwards, on less data.
    const bool encoder_only = options_.encoder && recipe_.epochs == 0;
    report.prior = encoder_only ? make_compact_locator(options_.start)->prior_weights()
                                : fit_and_report(judgements, "index");
    if (!options_.encoder) return;
    for (std::size_t i = 0; i < judgements.size(); ++i) {
      join(report.prior, judgements[i]);
      judgements[i].prior_scores = examples_.held_out[i].similarities;
    }
    report.encoder_prior = fit_and_report(judgements, "encoder");
  }

  PriorWeights fit_and_report(const std::vector<Judgement>& judgements,
                              std::string_view source) const {
    const PriorWeights prior = fit_prior(judgements);
    for (std::size_t file = 0; file < options_.data.size(); ++file) {
      if (std::ranges::count(judgements, file, &Judgement::file) == 0) continue;
      const auto precision = [&](const PriorWeights& weights) {
        return 100 * mean_average_precision(judgements, file, weights);
      };
      options_.on_progress(
          std::format("{}: held-out average precision: {} {:.1f}, locator {:.1f}, joined {:.1f}",
                      options_.data[file].string(), source,
                      precision({.locator = 0, .relative = 1}), precision({}), precision(prior)));
    }
    return prior;
  }

  const TrainOptions& options_;
  Recipe recipe_;
  const Renderer& renderer_;
  Learner& learner_;
  Examples examples_;
  std::int64_t steps_per_epoch_;
  std::int64_t total_steps_;
  std::int64_t step_ = 0;
  std::vector<double> loss_sums_;  // For each epoch.
  std::vector<std::pair<std::uint64_t, std::size_t>> order_;
  std::chrono::steady_clock::time_point last_report_;
};

std::unique_ptr<Learner> make_learner(const TrainOptions& options, const Recipe& recipe,
                                      const Renderer& renderer) {
  const Backend& backend = load_backend(options.start.backend);
  const LearnerOptions settings{options.start, options.seed, options.positive_weight,
                                recipe.weight_decay};
  if (options.locator == "deepseek") {
    return backend.learn_deepseek(set_up_deepseek({.model = options.start,
                                                   .adapter = options.adapter,
                                                   .dtype = options.dtype,
                                                   .cache_bytes = options.cache_bytes}),
                                  settings);
  }
  if (!options.start.model.empty())
    return backend.learn_compact(set_up_compact(compact::read_weights(options.start.model)),
                                 settings);
  options.on_progress("teaching the encoder its alphabets");
  return backend.learn_compact(
      set_up_compact(teach_reading(backend, renderer, options.word_vectors, options.seed)),
      settings);
}

}  // namespace

TrainReport train(const TrainOptions& options) {
  TrainOptions settings = options;
  if (!settings.out.has_filename()) settings.out = settings.out.parent_path();
  if (!settings.on_progress) settings.on_progress = [](std::string_view) {};
  const Recipe recipe = recipe_of(settings);
  validate(settings, recipe);
  // So that the same command gives the same model on any machine.
  const Renderer renderer({.system_fonts = false});
  const std::unique_ptr<Learner> learner = make_learner(settings, recipe, renderer);
  return Trainer(settings, recipe, renderer, *learner).run();
}

}  // namespace ocrmem::experimental
