#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <set>

#include "base/json.h"
#include "base/pattern.h"
#include "evaluation/history.h"
#include "evaluation/tally.h"
#include "training/scratch_bank.h"

namespace ocrmem::experimental {
namespace {

constexpr int kDefaultBudget = 1024;

// Ids, paths and names in code: what a model cannot guess.
void add_values(const Json& argument, std::set<std::string>& values) {
  static const Pattern kValue(R"([\w#@./-]*\w[\w#@./-]*\w)");
  if (argument.is_structured()) {
    for (const Json& part : argument) add_values(part, values);
    return;
  }
  const auto is_telling = [](char byte) {
    return absl::ascii_isdigit(byte) || byte == '_' || byte == '/' || byte == '@';
  };
  kValue.for_each_match(argument.is_string() ? argument.get<std::string>() : dump_json(argument),
                        [&](std::string_view word) {
                          if (word.size() >= 5 && std::ranges::any_of(word, is_telling))
                            values.emplace(word);
                        });
}

std::set<std::string> values_of(const std::string& arguments) {
  std::set<std::string> values;
  try {
    add_values(parse_json(arguments), values);
  } catch (const Error&) {
    add_values(arguments, values);
  }
  return values;
}

bool holds(std::string_view text, std::string_view value) {
  return text.find(value) != std::string_view::npos;
}

// One episode up to a call.
struct Past {
  std::string prompt;  // The system steps and the window.
  std::string older;
};

Past split(std::span<const Step> steps, int window_steps) {
  std::size_t first_shown = steps.size();
  while (first_shown > 0 && window_steps > 0)
    window_steps -= steps[--first_shown].role == "system" ? 0 : 1;
  Past past;
  for (std::size_t i = 0; i < steps.size(); ++i)
    (i >= first_shown || steps[i].role == "system" ? past.prompt : past.older) +=
        steps[i].text + '\n';
  return past;
}

std::string_view longer_window(std::string_view older, int tokens,
                               const TokenCounter& count_tokens) {
  std::size_t fits = 0;
  for (std::size_t too_long = std::min<std::size_t>(older.size(), std::size_t{16} * tokens) + 1;
       fits + 1 < too_long;) {
    const std::size_t middle = (fits + too_long) / 2;
    (count_tokens(older.substr(older.size() - middle)) <= tokens ? fits : too_long) = middle;
  }
  return older.substr(older.size() - fits);
}

class Replayer {
 public:
  explicit Replayer(const EvalOptions& options)
      : options_(options),
        ours_(options.bank),
        bm25_({.text_locator = make_bm25_locator(), .count_tokens = options.bank.count_tokens}) {}

  // Steps are stored as they come, so nothing later is known.
  void run(const std::string& scope, std::vector<Step>& episode) {
    for (Step& step : episode) step.scope = scope;
    for (std::size_t i = 0; i < episode.size(); ++i) {
      const Step& step = episode[i];
      if (step.role != "tool" && !step.call_id.empty())
        judge(step, split(std::span(episode).first(i), options_.window_steps));
      for (const ScratchBank* scratch : {&ours_, &bm25_})
        scratch->bank().store().add(step, {.stamp = false});
    }
  }

  EvalGroup finish() const { return tally_.finish(); }

 private:
  void judge(const Step& call, const Past& past) {
    std::set<std::string> needed = values_of(call.text);
    std::erase_if(needed, [&](const std::string& value) {
      return holds(past.prompt, value) || !holds(past.older, value);
    });
    if (needed.empty()) return;
    const auto serve = [&](const char* figure, std::string_view text) {
      tally_.add_percent(
          figure,
          std::ranges::all_of(needed, [&](const std::string& value) { return holds(text, value); })
              ? 1
              : 0);
    };
    RecallOptions options = options_.recall;
    options.scope = call.scope;
    options.asker = call.episode;
    const int budget = options.budget_tokens.value_or(kDefaultBudget);
    options.budget_tokens = budget;
    const Window window{.last_steps = options_.window_steps};
    const Recall recall = ours_.bank().recall_for(window, options);
    tally_.count_query();
    serve("served", recall.text);
    serve("served_by_bm25", bm25_.bank().recall_for(window, options).text);
    serve("served_by_longer_window", longer_window(past.older, budget, options_.bank.count_tokens));
    tally_.add("tokens", recall.tokens);
  }

  const EvalOptions& options_;
  ScratchBank ours_;
  ScratchBank bm25_;
  Tally tally_{"calls that need an older value"};
};

}  // namespace

std::vector<EvalGroup> replay(const std::filesystem::path& log, const EvalOptions& options) {
  std::map<std::pair<std::string, std::string>, std::vector<Step>> episodes;
  for (Step& step : read_history(log))
    episodes[{step.scope, step.episode}].push_back(std::move(step));
  Replayer replayer(options);
  std::size_t count = 0;
  for (auto& [name, steps] : episodes) {
    if (++count > options.max_cases) break;
    replayer.run(std::to_string(count), steps);
    if (options.on_progress)
      options.on_progress(std::format("{} of {} episodes", count, episodes.size()));
  }
  return {replayer.finish()};
}

}  // namespace ocrmem::experimental
