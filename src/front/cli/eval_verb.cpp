#include <absl/strings/ascii.h>

#include <cmath>
#include <format>

#include "front/cli/recall_flags.h"
#include "ocrmem/experimental/evaluation.h"
#include "ocrmem/experimental/training.h"

namespace ocrmem::cli {
namespace {

using experimental::EvalGroup;
using experimental::Figure;

std::string cell_of(const EvalGroup& group, const std::string& name) {
  const auto figure = std::ranges::find(group.figures, name, &Figure::name);
  if (figure == group.figures.end()) return "";
  return std::isnan(figure->margin) ? std::format("{:.1f}      ", figure->mean)
                                    : std::format("{:.1f} ±{:4.1f}", figure->mean, figure->margin);
}

// A row for each figure, and a column for each group.
void print_table(const std::string& file, const std::vector<EvalGroup>& groups) {
  const auto print_row = [&](std::string_view name, const auto& cell) {
    std::string row = std::format("{:32}", name);
    for (const EvalGroup& group : groups)
      row += std::format("  {:>{}}", cell(group), std::max<std::size_t>(16, group.name.size()));
    std::cout << absl::StripTrailingAsciiWhitespace(row) << '\n';
  };
  std::cout << file << '\n';
  print_row("", std::mem_fn(&EvalGroup::name));
  print_row("queries", std::mem_fn(&EvalGroup::queries));
  for (const Figure& row : groups.front().figures)
    print_row(row.name, [&](const EvalGroup& group) { return cell_of(group, row.name); });
}

Json json_of(const std::string& file, const std::vector<EvalGroup>& groups) {
  Json report = {{"file", file}};
  for (const EvalGroup& group : groups) {
    Json figures = Json::object();
    for (const Figure& figure : group.figures)
      figures[figure.name] = {{"mean", figure.mean}, {"margin", figure.margin}};
    report["groups"].push_back(
        {{"name", group.name}, {"queries", group.queries}, {"figures", figures}});
  }
  return report;
}

class EvalVerb {
 public:
  void describe(CLI::App& command) {
    command.add_option("FILE", files_, "Labelled cases; with --needles or --replay, any log")
        ->required();
    auto* needles =
        command.add_flag("--needles", needles_, "Plant facts in the history, and ask for them");
    auto* replay = command
                       .add_flag("--replay", replay_,
                                 "Recall before each call as a loop would; the budget is then 1024")
                       ->excludes(needles);
    describe_answerer(command)->excludes(needles, replay);
    command
        .add_option("--cases", options_.max_cases, "Only this many cases or episodes of each file")
        ->check(CLI::PositiveNumber);
    command.add_option("--haystack", options_.haystack_tokens, "Its sizes in tokens")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    command.add_option("--count", options_.needles, "Needles at each size")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    command.add_option("--window", options_.window_steps, "Steps in the replayed prompt")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    command.add_flag("--json", json_, "Print JSON");
    flags_.describe(command);
  }

  void run() {
    Progress progress;
    options_.bank = flags_.bank_options();
    options_.recall = flags_.query().options;
    options_.on_progress = [&](std::string_view line) { progress.report(line); };
    const auto measure = replay_                         ? experimental::replay
                         : needles_                      ? experimental::find_needles
                         : options_.answerer.url.empty() ? experimental::evaluate
                                                         : experimental::ask_model;
    for (const std::string& file : files_) {
      const std::vector<EvalGroup> groups = [&] {
        try {
          return measure(file, options_);
        } catch (const Error& error) {
          if (replay_ || needles_ || !std::filesystem::exists(file) ||
              experimental::holds_cases(file))
            throw;
          throw Error(
              error.code(),
              std::format("{}\nIf this is a log and not labelled cases, add --replay or --needles.",
                          error.what()));
        }
      }();
      if (json_) {
        print_json(json_of(file, groups));
      } else {
        print_table(file, groups);
      }
    }
  }

 private:
  CLI::Option* describe_answerer(CLI::App& command) {
    auto* url = command.add_option(
        "--answer-url", options_.answerer.url,
        "Check the answers of a model at this OpenAI-compatible server, up to and including /v1");
    url->needs(command.add_option("--answer-model", options_.answerer.model, "Its name there")
                   ->needs(url));
    command.add_option(
        "--answer-key-variable", options_.answerer.key_variable,
        "The variable that holds its key; by default OPENAI_API_KEY, for OpenAI only");
    command.add_option("--kind", options_.kinds, "Ask it only these kinds of question")
        ->allow_extra_args(false)
        ->needs(url);
    command.add_option("--questions", options_.max_questions, "Ask it only so many of each case")
        ->check(CLI::PositiveNumber)
        ->needs(url);
    return url;
  }

  std::vector<std::string> files_;
  experimental::EvalOptions options_;
  RecallFlags flags_;
  bool needles_ = false;
  bool replay_ = false;
  bool json_ = false;
};

}  // namespace

void add_eval_verb(CLI::App& app) {
  add_verb<EvalVerb>(app, "eval", "Measure a locator on labelled cases, or on your own logs");
}

}  // namespace ocrmem::cli
