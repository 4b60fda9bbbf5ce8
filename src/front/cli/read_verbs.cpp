#include <format>
#include <iostream>

#include "front/cli/recall_flags.h"
#include "front/cli/verbs.h"
#include "ocrmem/error.h"
#include "ocrmem/json.h"
#include "ocrmem/logs.h"

namespace ocrmem::cli {
namespace {

void print(const std::vector<Step>& steps, bool json) {
  for (const Step& step : steps) {
    if (json) {
      std::cout << to_json(step) << '\n';
      continue;
    }
    std::cout << "[" << step.id << "] " << step.episode << ' ' << step.role;
    if (!step.tool.empty()) std::cout << ' ' << step.tool;
    if (step.time) std::cout << ' ' << format_time(*step.time);
    std::cout << '\n' << step.text << (step.text.ends_with('\n') ? "" : "\n");
  }
}

struct GetVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::string id;
  int around = 0;

  void describe(CLI::App& command) {
    command.add_option("ID", id, "The step's id, or the start of it")->required();
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    command.add_option("--around", around, "Also this many steps of its episode on each side")
        ->check(CLI::NonNegativeNumber);
  }

  void run() const {
    const std::vector<Step> steps = bank.open().around(scope, id, around, around);
    if (bank.json || around > 0) {
      print(steps, bank.json);
    } else {
      std::cout << steps.front().text;
    }
  }
};

struct ImageVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::string name;

  void describe(CLI::App& command) {
    command.add_option("NAME", name, "As a hit gives it")->required();
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
  }

  void run() const {
    const auto image = bank.open().image(scope, name);
    if (!image) throw Error(ErrorCode::kNotFound, "scope " + scope + " has no image " + name);
    bank.print({{"media_type", image->media_type}, {"bytes", image->bytes.size()}}, image->bytes);
  }
};

struct ListVerb {
  BankFlags bank;
  ListOptions options;
  Query query;  // For its filter.

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    add_optional_flag(command, "--after", options.after, "Start after the step with this id");
    command.add_option("--limit", options.limit, "At most this many steps; by default all")
        ->check(CLI::NonNegativeNumber);
    add_option_flags(command, query, OptionGroup::kFilter, "Filters");
  }

  void run() {
    constexpr std::size_t kStepsAtOnce = 1000;
    const Store store = bank.open();
    options.filter = query.options.filter;
    if (options.filter.episode)
      options.filter.episode = store.episode_named(options.scope, *options.filter.episode);
    for (std::size_t left = options.limit;; left -= options.limit) {
      options.limit = left == 0 ? 1 : std::min(left, kStepsAtOnce);
      const std::vector<Step> steps = store.list(options);
      if (left == 0 && !steps.empty() && options.after)
        std::cerr << "ocrmem: there are more steps; go on with --after " << *options.after << '\n';
      if (left == 0) return;
      print(steps, bank.json);
      if (steps.size() < options.limit) return;
      options.after = steps.back().id;
    }
  }
};

struct EpisodesVerb {
  BankFlags bank;
  EpisodeOptions options;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    add_time_flag(command, "--since", options.since,
                  "Only those with a step since this time or age");
    add_time_flag(command, "--until", options.until,
                  "Only those that had begun by this time or age");
    add_optional_flag(command, "--outcome", options.outcome, "Only those that ended so");
  }

  static std::string text_of(const EpisodeSummary& summary) {
    std::string line = summary.episode.name + ": ";
    if (summary.first && summary.last)
      line += std::format("{:%F %R} to {:%F %R} UTC, ", *summary.first, *summary.last);
    line += std::format("{} step{}, {} bytes", summary.steps, summary.steps == 1 ? "" : "s",
                        summary.text_bytes);
    if (!summary.episode.agent.empty()) line += ", by " + summary.episode.agent;
    if (summary.episode.ended)
      line += summary.episode.outcome.empty() ? ", ended" : ", ended: " + summary.episode.outcome;
    return summary.request.empty() ? line : line + "\n  " + summary.request;
  }

  void run() const {
    for (const EpisodeSummary& summary : bank.open().summarise_episodes(options))
      std::cout << (bank.json ? to_json(summary) : text_of(summary)) << '\n';
  }
};

struct ExportVerb {
  BankFlags bank;
  std::optional<std::string> scope;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_optional_flag(command, "--scope", scope,
                      "By default this project in your own bank, and all scopes in any other");
  }

  void run() const { export_steps(bank.open(), std::cout, scope); }
};

}  // namespace

void add_read_verbs(CLI::App& app) {
  add_verb<GetVerb>(app, "get", "Print one step's exact bytes, or the step with its neighbours");
  add_verb<ImageVerb>(app, "image", "Print a stored image's bytes");
  add_verb<ListVerb>(app, "list", "Print steps in stored order");
  add_verb<EpisodesVerb>(app, "episodes",
                         "List the episodes, with their dates, sizes, first requests and outcomes");
  add_verb<ExportVerb>(app, "export", "Print the bank in the format that import reads");
}

}  // namespace ocrmem::cli
