#include <nlohmann/json.hpp>

#include <format>
#include <iostream>

#include "front/cli/interrupt.h"
#include "front/cli/recall_flags.h"
#include "front/cli/verbs.h"
#include "ocrmem/experimental/training.h"

namespace ocrmem::cli {
namespace {

constexpr const char* kLocatorFlags = "For a locator";

void print_report(const experimental::RankerReport& report, const std::string& file, bool json) {
  Json object = {{"runs", report.runs},
                 {"queries", report.queries},
                 {"held_out_runs", report.held_out_runs},
                 {"held_out_calls", report.after.queries}};
  std::string text =
      std::format("{}: fitted to {} runs and {} queries\n", file, report.runs, report.queries);
  if (report.after.queries == 0) {
    text += "No run was held out, so the gain is not known.\n";
  } else {
    const auto served = [&](const char* figure) {
      const auto& found =
          *std::ranges::find(report.after.figures, figure, &experimental::Figure::name);
      object[figure] = found.mean;
      return found;
    };
    const experimental::Figure after = served("served");
    object["served_before"] = report.before;
    text += std::format(
        "Of {} calls in {} runs that were held out, the percentage served:\n"
        "  by the new weights   {:5.1f} ±{:.1f}, a gain of {:+.1f}\n  by the old weights   "
        "{:5.1f}\n"
        "  by the newest lines  {:5.1f}\n  by a longer window   {:5.1f}\n{}\n",
        report.after.queries, report.held_out_runs, after.mean, after.margin,
        after.mean - report.before, report.before, served("served_by_newest_lines").mean,
        served("served_by_longer_window").mean,
        after.mean > report.before ? "Recall with --ranker " + file + " to use them."
                                   : "They are no better, so keep the old ones.");
  }
  std::cout << (json ? object.dump() + '\n' : text);
}

struct TrainVerb {
  experimental::TrainOptions options;
  bool json = false;
  std::string encoder;
  std::string part;
  std::string ranker;
  std::string prompts;
  std::optional<double> held_out;
  std::optional<int> budget;
  const CLI::App* flags = nullptr;

  void describe(CLI::App& verb) {
    flags = &verb;
    verb.add_option("FILE", options.data, "Logs, labelled cases, or HotpotQA's published JSON")
        ->required();
    verb.add_option("--out", options.out, "Where to write the weights, or the adapter's folder")
        ->required()
        ->type_name("PATH");
    verb.add_option("--fit", part, "By default the ranker if all files are logs, else a locator")
        ->check(CLI::IsMember({"ranker", "locator"}));
    verb.add_option("--ranker", ranker,
                    "Ranker weights to go on from, or new; by default the shipped ones")
        ->type_name("FILE");
    verb.add_option("--prompts", prompts,
                    "Labelled prompts of the logs: fit only when the hook speaks")
        ->excludes("--fit")
        ->type_name("FILE");
    add_model_flags(verb, options.start,
                    "Compact weights to go on from or to rank with, or DeepSeek-OCR's folder");
    verb.add_option("--epochs", options.epochs,
                    "Passes over the data; 0 only refits a locator's priors [ranker 5 to 20; "
                    "compact 6; deepseek 3]");
    verb.add_option("--held-out", held_out,
                    "The share of runs kept to measure the ranker [0.2], or of queries to fit a "
                    "locator's prior [0.05]");
    verb.add_option("--budget", budget,
                    "The tokens within which the ranker's gain is measured [1024]");
    verb.add_option("--seed", options.seed, "Of the first weights, the order and the curriculum")
        ->capture_default_str();
    verb.add_flag("--json", json, "Print JSON");
    verb.option_defaults()->group(kLocatorFlags);
    describe_locator(verb);
  }

  void describe_locator(CLI::App& command) {
    command.add_option("--locator", options.locator, "compact, or a LoRA adapter for deepseek")
        ->check(CLI::IsMember({"compact", "deepseek"}))
        ->capture_default_str();
    command.add_option("--adapter", options.adapter, "An adapter to go on from")
        ->type_name("FOLDER");
    add_dtype_flag(command, options.dtype);
    command
        .add_option("--cache", options.cache_bytes, "For DeepSeek-OCR's encodings of pages [8GiB]")
        ->transform(CLI::AsSizeValue(true));
    command
        .add_option("--word-vectors", options.word_vectors,
                    "For a new model: GloVe's text format, commonest word first")
        ->type_name("FILE");
    add_encoder_flag(command, encoder, "Also fit how its similarity joins the score");
    command.add_option("--batch-size", options.batch_size, "Queries a step [8; deepseek 128]");
    command.add_option("--learning-rate", options.learning_rate,
                       "The peak of the schedule [0.003; deepseek 1e-5]");
    command.add_option("--weight-decay", options.weight_decay, "AdamW's [0.05; deepseek 0.01]");
    command.add_flag("--resume", options.resume, "Go on from the checkpoint of the same command");
    command.option_defaults()->always_capture_default();
    command.add_option("--positive-weight", options.positive_weight,
                       "How much more evidence weighs in the loss");
    command.add_option("--high-share", options.high_resolution_share,
                       "The share of pages drawn at 1024");
    command.add_option("--max-pages", options.max_pages, "Pages a query, as in recall");
    command.add_option("--checkpoint-every", options.checkpoint_every,
                       "Steps between checkpoints; Ctrl-C also writes one");
  }

  bool fits_ranker() const {
    if (!part.empty() || !prompts.empty()) return part != "locator";
    return flags->count("--locator") == 0 &&
           std::ranges::none_of(options.data, experimental::holds_cases);
  }

  void run() {
    const Interrupt interrupt;
    options.stop = interrupt.token();
    options.on_progress = [](std::string_view line) { std::cerr << line << '\n'; };
    if (fits_ranker()) {
      fit_ranker();
    } else {
      fit_locator();
    }
  }

  void fit_ranker() const {
    for (const CLI::Option* flag : flags->get_options()) {
      if (flag->get_group() == kLocatorFlags && !flag->empty())
        throw CLI::ValidationError(flag->get_name(),
                                   "is for a locator, and this trains the ranker");
    }
    experimental::RankerOptions asked{.data = options.data,
                                      .out = options.out,
                                      .from_scratch = ranker == "new",
                                      .epochs = options.epochs,
                                      .budget_tokens = budget,
                                      .seed = options.seed,
                                      .on_progress = options.on_progress,
                                      .stop = options.stop};
    asked.held_out_share = held_out.value_or(asked.held_out_share);
    asked.bank = bank_options_from_json(Json{
        {"model", options.start.model},
        {"device", options.start.device},
        {"backend", options.start.backend},
        {"ranker",
         asked.from_scratch ? "" : ranker}}.dump());
    if (prompts.empty())
      return print_report(experimental::train_ranker(asked), options.out.string(), json);
    const std::int64_t count = experimental::train_gate(asked, prompts).queries;
    std::cout << (json ? Json{{"prompts", count}}.dump()
                       : std::format("{}: fitted to {} prompts", options.out.string(), count))
              << '\n';
  }

  void fit_locator() {
    if (!ranker.empty()) throw CLI::ValidationError("--ranker", "needs logs, or --fit ranker");
    if (budget) throw CLI::ValidationError("--budget", "needs logs, or --fit ranker");
    options.held_out_share = held_out.value_or(options.held_out_share);
    if (!encoder.empty())
      options.encoder =
          make_sentence_encoder({encoder, options.start.device, options.start.backend});
    const experimental::TrainReport report = experimental::train(options);
    if (json) {
      std::cout << nlohmann::json{{"queries", report.queries},
                                  {"steps", report.steps},
                                  {"epoch_losses", report.epoch_losses}}
                << '\n';
    } else {
      std::cout << std::format("{}: {} steps on {} queries\n", options.out.string(), report.steps,
                               report.queries);
    }
  }
};

}  // namespace

void add_train_verb(CLI::App& app) {
  add_verb<TrainVerb>(app, "train", "Fit the ranker to your logs, or a locator to labelled cases");
}

}  // namespace ocrmem::cli
