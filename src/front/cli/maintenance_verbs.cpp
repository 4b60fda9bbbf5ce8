#include <format>
#include <map>

#include "front/cli/output.h"
#include "front/cli/verbs.h"
#include "ocrmem/context.h"
#include "ocrmem/error.h"
#include "wire/stats_json.h"

namespace ocrmem::cli {
namespace {

std::map<std::string, std::int64_t> seconds_of_units() {
  return {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}};
}

std::string period_text(std::chrono::seconds period) {
  for (const char* unit : {"d", "h", "m"}) {
    const std::int64_t seconds = seconds_of_units().at(unit);
    if (period.count() % seconds == 0) return std::format("{}{}", period.count() / seconds, unit);
  }
  return std::format("{}s", period.count());
}

struct StatsVerb {
  BankFlags bank;

  void describe(CLI::App& command) { add_bank_flags(command, bank); }

  void run() const {
    const Store store = bank.open();
    const Stats stats = store.stats();
    Json json = json_of_stats(stats);
    auto row = json["scopes"].begin();
    std::string table = std::format("format {}, {} bytes\n{:>9} {:>9} {:>9} {:>7} {:>12}  scope\n",
                                    stats.format_version, stats.file_bytes, "episodes", "steps",
                                    "segments", "images", "text bytes");
    std::string notes;
    for (const ScopeStats& scope : stats.scopes) {
      Json& counts = *row++;
      table += std::format("{:>9} {:>9} {:>9} {:>7} {:>12}  {}\n", scope.episodes, scope.steps,
                           scope.segments, scope.images, scope.text_bytes, scope.name);
      if (scope.blank_images > 0)
        notes +=
            std::format("{} has {} images that gave no words\n", scope.name, scope.blank_images);
      if (const PromptStats used = prompt_stats(store, scope.name);
          used.prompts + used.failures > 0) {
        counts.update({{"prompts", used.prompts},
                       {"tokens_sent", used.sent_tokens},
                       {"tokens_cached", used.cached_tokens},
                       {"tokens_saved", used.saved_tokens},
                       {"folds", used.folds},
                       {"failures", used.failures}});
        notes += std::format(
            "{}: {} prompts; {} tokens sent, {} cached, {} saved by {} folds; {} failures of "
            "memory\n",
            scope.name, used.prompts, used.sent_tokens, used.cached_tokens, used.saved_tokens,
            used.folds, used.failures);
      }
      if (!scope.retention) continue;
      notes +=
          std::format("{} keeps steps for {}\n", scope.name.empty() ? "an empty scope" : scope.name,
                      period_text(*scope.retention));
    }
    if (stats.waiting > 0) notes += std::format("{} waiting for compact\n", stats.waiting);
    bank.print(json, table + notes);
  }
};

struct CheckVerb {
  BankFlags bank;
  bool rebuild = false;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    command.add_flag("--rebuild", rebuild,
                     "First make the segments and the index again from the steps");
  }

  void run() const {
    Store store = bank.open();
    if (rebuild) store.rebuild();
    const std::vector<std::string> faults = store.check();
    std::string lines = faults.empty() ? "ok\n" : "";
    for (const std::string& fault : faults) lines += fault + '\n';
    bank.print({{"faults", faults}}, lines);
    if (!faults.empty()) throw Error(ErrorCode::kDamaged, "the bank is damaged");
  }
};

struct RetainVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::optional<std::int64_t> seconds;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    CLI::App& period = *command.add_option_group("Period")->require_option(1);
    // With case, since 6M may be meant as months.
    period
        .add_option(
            "--for", seconds,
            "Such as 12h or 30d; what is older is no longer returned, and compact erases it")
        ->transform(
            CLI::AsNumberWithUnit(seconds_of_units(), CLI::AsNumberWithUnit::UNIT_REQUIRED));
    period.add_flag("--forever", "Take the period away");
  }

  void run() const {
    bank.open_or_create().set_retention(
        scope, seconds ? std::optional(std::chrono::seconds(*seconds)) : std::nullopt);
    bank.print({{"scope", scope}, {"retention_seconds", seconds ? Json(*seconds) : Json()}}, "");
  }
};

struct CompactVerb {
  BankFlags bank;

  void describe(CLI::App& command) { add_bank_flags(command, bank); }

  void run() const {
    const auto [expired, erased] = bank.open().compact();
    bank.print({{"expired", expired}, {"erased", erased}},
               std::format("{} expired, {} erased\n", expired, erased));
  }
};

struct BackupVerb {
  BankFlags bank;
  std::string copy;

  void describe(CLI::App& command) {
    command.add_option("PATH", copy, "A new file")->required();
    add_bank_flags(command, bank);
  }

  void run() const {
    bank.open().backup(copy);
    bank.print({{"backup", copy}}, "");
  }
};

}  // namespace

void add_maintenance_verbs(CLI::App& app) {
  add_verb<RetainVerb>(app, "retain", "Set how long a scope keeps its steps");
  add_verb<CompactVerb>(app, "compact", "Forget what has expired, and erase what is waiting");
  add_verb<StatsVerb>(app, "stats", "Count what each scope holds");
  add_verb<CheckVerb>(app, "check", "Look for damage, and mend derived data");
  add_verb<BackupVerb>(app, "backup", "Copy the bank while it is in use");
}

}  // namespace ocrmem::cli
