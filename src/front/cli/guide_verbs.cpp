#include <format>

#include "front/cli/verbs.h"
#include "ocrmem/guide.h"
#include "wire/lines.h"

namespace ocrmem::cli {
namespace {

Json places_of(const std::vector<Hit>& hits) {
  Json places = Json::array();
  for (const Hit& hit : hits)
    places.push_back(
        {{"step", hit.step}, {"begin", hit.begin}, {"end", hit.end}, {"text", hit.text}});
  return places;
}

struct BriefVerb {
  BankFlags bank;
  RecallOptions options;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    command.add_option("--budget", options.budget_tokens, "The most tokens [700]")
        ->check(CLI::NonNegativeNumber);
  }

  void run() const {
    const Advice brief =
        Guide(MemoryBank::open(bank.path, {.store = bank.options(false)}), options).brief();
    bank.print({{"text", brief.text}, {"hits", places_of(brief.hits)}}, brief.text);
  }
};

struct RulesVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::optional<std::string> pin;
  std::optional<std::string> drop;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    add_secrets_flag(command, bank.keep_secrets);
    add_optional_flag(command, "--pin", pin, "Make this text a rule")
        ->excludes(add_optional_flag(command, "--drop", drop, "End the rule that has this id"));
  }

  void print(const Rule& rule) const {
    const Hit& quote = rule.quote;
    bank.print({{"id", rule.id},
                {"text", quote.text},
                {"origin", origin_of(rule)},
                {"time", quote.time ? Json(format_time(*quote.time)) : Json()},
                {"step", quote.step},
                {"episode", quote.episode}},
               lines_of(rule));
  }

  void run() const {
    Store store = pin ? bank.open_or_create() : bank.open();
    if (pin) {
      print(pin_rule(store, scope, *pin));
    } else if (drop) {
      const std::size_t count = drop_rule(store, scope, *drop);
      bank.print({{"dropped", count}}, std::format("{} dropped\n", count));
    } else {
      for (const Rule& rule : standing_rules(store, scope)) print(rule);
    }
  }
};

struct AddedVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::optional<std::string> episode;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    add_optional_flag(command, "--episode", episode,
                      "The start of a session's name; by default the latest 20");
  }

  void run() const {
    for (const auto& [session, time, after, advice] : advice_given(bank.open(), scope, episode)) {
      const std::string when = format_time(std::chrono::floor<std::chrono::seconds>(time));
      bank.print(
          {{"episode", session},
           {"time", when},
           {"after", after},
           {"reason", advice.reason},
           {"hits", places_of(advice.hits)}},
          std::format("{} {}\n{}because: {}\n{}\n", when, session,
                      after.empty() ? "" : "after: " + after + '\n', advice.reason, advice.text));
    }
  }
};

}  // namespace

void add_guide_verbs(CLI::App& app) {
  add_verb<BriefVerb>(app, "brief", "Print the standing rules, and where the last session ended");
  add_verb<RulesVerb>(app, "rules", "List, pin or drop standing rules");
  add_verb<AddedVerb>(app, "added", "Show what the hook added to which prompt, and why");
}

}  // namespace ocrmem::cli
