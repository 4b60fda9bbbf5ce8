#include "wire/option_table.h"

namespace ocrmem {

std::vector<RecallOption> recall_options(Query& query) {
  using enum OptionGroup;
  RecallOptions& options = query.options;
  Filter& filter = options.filter;
  const OptionSwitch other_episodes = [&query](bool on) {
    if (query.window) {
      query.window->other_episodes = on;
    } else if (on) {
      throw Error(ErrorCode::kInvalidArgument, "\"other_episodes\" needs a \"window\"");
    }
  };
  const OptionSwitch peek = [&options](bool on) { options.peek = on; };
  const OptionSwitch failed = [&filter](bool on) { filter.failed = on; };
  const OptionChoice preset{{"paper"}, [&options](const std::string& /*paper*/) {
                              options.top_k_per_page = true;
                              options.shortlist = false;
                            }};
  const OptionChoice shortlist{{"index", "none"}, [&options](const std::string& word) {
                                 options.shortlist = word == "index";
                               }};
  return {
      {"scope", kAsker, &options.scope, "The customer, user or project"},
      {"asker", kAsker, &options.asker, "The episode that this recall serves"},
      {"window", kAsker, &query.window,
       "For a loop: ask with the asker's last N steps, and leave them out"},
      {"other_episodes", kAsker, other_episodes, "With a window, look beyond the asker's episode"},

      {"episode", kFilter, &filter.episode, "Only this episode"},
      {"before", kFilter, &filter.before, "Only steps stored before the one with this id"},
      {"since", kFilter, &filter.since,
       "Only steps at or after this ISO 8601 time, or this age, such as 7d"},
      {"until", kFilter, &filter.until, "Only steps at or before this time or age"},
      {"role", kFilter, &filter.roles, "Only these roles"},
      {"tool", kFilter, &filter.tools, "Only these tools"},
      {"outcome", kFilter, &filter.outcome, "Only episodes that ended with this outcome"},
      {"only", kFilter, &filter.only_ids, "Only the steps with these ids"},
      {"exclude", kFilter, &filter.exclude_ids, "Not the steps with these ids"},
      {"exclude_role", kFilter, &filter.exclude_roles, "Not these roles"},
      {"exclude_episode", kFilter, &filter.exclude_episodes, "Not these episodes"},
      {"failed", kFilter, failed, "Only errors; or if false, no errors"},
      {"where", kFilter, &filter.where, "Only steps whose metadata has each KEY=VALUE"},

      {"budget", kSelection, &options.budget_tokens,
       "Tokens for the whole block, which the best hits fill",
       "720, or 4096 with --top-k or --threshold"},
      {"top_k", kSelection, &options.top_k,
       "Do not fill the budget, but keep this many hits whatever their score",
       "5 with --threshold"},
      {"threshold", kSelection, &options.threshold,
       "Do not fill the budget, but keep every hit that scores this much", "0.4"},
      {"limit", kSelection, &options.limit, "The most hits to return", "no limit"},
      {"min_confidence", kSelection, &options.min_confidence,
       "Return nothing if the confidence is lower; with 0, the nearest text always comes back"},

      {"preset", kReading, preset, "paper: no shortlist, and the top K of each page"},
      {"shortlist", kReading, shortlist,
       "With none, the locator reads every page and is judged alone"},
      {"max_pages", kReading, &options.max_pages, "The size of the shortlist", "", 1},
      {"peek", kReading, peek, "Restore no page, and so change nothing in the bank"},
  };
}

}  // namespace ocrmem
