#include <algorithm>
#include <format>
#include <random>

#include "lab/evaluation/tally.h"
#include "lab/samples/history.h"
#include "lab/samples/scratch_bank.h"
#include "recall/pack/choice.h"

namespace ocrmem::experimental {
namespace {

constexpr int kNeedlesAtOnce = 10;

// No training case has these wordings. Each takes a made-up name, and the fact also a code.
struct Wording {
  const char* fact;
  const char* question;
};
constexpr std::array<Wording, 4> kWordings = {
    {{"By the way, the door code for the {} depot is {}.",
      "What is the door code of the {} depot?"},
     {"Note for later: Dr. {} booked her ferry under the reference {}.",
      "Which reference did Dr. {} get for the ferry booking?"},
     {"We moved the backup of the {} cluster to shelf {} this morning.",
      "Where is the backup of cluster {} kept now?"},
     {"The insurer settled the claim about the {} warehouse as case {}.",
      "Under what case was the {} warehouse's claim settled?"}}};

std::string made_up_name(std::mt19937& random) {
  std::string name;
  while (name.size() < 8) name += {"bdfgklmnprstvz"[random() % 14], "aeiou"[random() % 5]};
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

// From a random place in the history, which is gone through again if it is short.
std::vector<Step> haystack(const std::vector<Step>& history, int tokens,
                           const TokenCounter& count_tokens, std::mt19937& random) {
  std::vector<Step> steps;
  for (std::size_t next = random() % history.size(); tokens > 0; ++next) {
    Step& step = steps.emplace_back(history[next % history.size()]);
    step.id = std::to_string(steps.size());
    step.text.resize(std::min<std::size_t>(step.text.size(), std::size_t{4} * tokens));
    tokens -= 1 + count_tokens(step.text);
  }
  return steps;
}

// Returns the question that finds it.
std::string plant(const std::string& id, std::vector<Step>& steps, std::mt19937& random) {
  const auto& [fact, question] = kWordings.at(random() % kWordings.size());
  const std::string name = made_up_name(random);
  const auto code = 100'000 + random() % 900'000;
  const auto place = steps.begin() + static_cast<std::ptrdiff_t>(random() % steps.size());
  steps.insert(place, {.id = id,
                       .episode = place->episode,
                       .role = place->role,
                       .text = std::vformat(fact, std::make_format_args(name, code)),
                       .time = place->time});
  return std::vformat(question, std::make_format_args(name));
}

void ask_for_needle(const MemoryBank& bank, const std::string& question, const std::string& needle,
                    const RecallOptions& options, Tally& tally) {
  const Recall recall = bank.recall(question, options);
  const bool passes =
      !recall.hits.empty() && recall.hits[0].score >= options.threshold.value_or(kDefaultThreshold);
  for (const Hit& hit : recall.hits) tally.add_forecast(hit.score, hit.step == needle);
  if (needle.starts_with("absent")) {
    tally.add_percent(needle == "absent topic" ? "false_alarms" : "false_alarms_beside_lookalikes",
                      passes ? 1 : 0);
    return;
  }
  const bool found = !recall.hits.empty() && recall.hits[0].step == needle;
  tally.count_query();
  tally.add_percent("recall@1", found ? 1 : 0);
  tally.add_percent("over_threshold", found && passes ? 1 : 0);
  tally.add("pages_read", recall.pages_read);
}

}  // namespace

std::vector<EvalGroup> find_needles(const std::filesystem::path& history,
                                    const EvalOptions& options) {
  const std::vector<Step> straw = read_history(history);
  ScratchBank scratch(options.bank);
  RecallOptions recall = options.recall;
  recall.peek = true;
  recall.top_k = std::max(recall.top_k.value_or(kDefaultTopK), 1);
  std::mt19937 random(1);
  std::vector<EvalGroup> groups;
  for (const int tokens : options.haystack_tokens) {
    Tally tally(std::format("{} tokens", tokens));
    for (int left = options.needles; left > 0; left -= kNeedlesAtOnce) {
      std::vector<Step> steps =
          haystack(straw, std::max(tokens, 1), options.bank.count_tokens, random);
      std::vector<std::string> questions(std::min(left, kNeedlesAtOnce));
      for (std::size_t i = 0; i < questions.size(); ++i)
        questions[i] = plant(std::format("needle {}", i), steps, random);
      recall.scope = scratch.add_scope(steps);
      for (std::size_t i = 0; i < questions.size(); ++i) {
        std::vector<Step> elsewhere(1);
        ask_for_needle(scratch.bank(), questions[i], std::format("needle {}", i), recall, tally);
        ask_for_needle(scratch.bank(), plant("", elsewhere, random), "absent name", recall, tally);
        ask_for_needle(scratch.bank(),
                       std::format("When did {} tune the harpsichord?", made_up_name(random)),
                       "absent topic", recall, tally);
      }
      if (options.on_progress)
        options.on_progress(std::format("{} tokens: {} needles to go", tokens, left));
    }
    groups.push_back(tally.finish());
  }
  return groups;
}

}  // namespace ocrmem::experimental
