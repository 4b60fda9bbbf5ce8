// Runs the reference loop offline, without memory and with it. A script stands in for the model.
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>
#include <regex>

#include "agent_loop.h"
#include "depot.h"

namespace {

namespace fs = std::filesystem;

constexpr int kArrivals = 150;
constexpr int kLimitTokens = 1200;

Json call(const std::string& tool, const Json& arguments) {
  const Json function = {{"name", tool}, {"arguments", arguments.dump()}};
  return {{"role", "assistant"},
          {"tool_calls",
           Json::array({{{"id", "call"}, {"type", "function"}, {"function", function}}})}};
}

std::string find_seal(const Json& messages, const std::string& crate) {
  const std::regex arrival(crate + R"( \([^)]*\) with seal (\w+))");
  for (const Json& message : messages) {
    const std::string text = message.value("content", "");
    if (std::smatch match; std::regex_search(text, match, arrival)) return match[1];
  }
  return "unknown";
}

// The newest result, and the block before it.
std::pair<std::string, std::string> newest_of(const Json& messages) {
  const std::string text = messages.back().value("content", "");
  const std::size_t gap = text.rfind("\n\n");
  if (gap == std::string::npos) return {text, ""};
  return {text.substr(gap + 2), text.substr(0, gap + 1)};
}

// It keeps nothing between turns, so it knows only what its prompt holds.
Json scripted_policy(const Json& messages) {
  const std::string job = newest_of(messages).first;
  if (job.starts_with("There are no more")) return {{"role", "assistant"}, {"content", "Done."}};
  std::smatch crate;
  if (!job.starts_with("Order") || !std::regex_search(job, crate, std::regex(R"(CR-\d+)")))
    return call("next_job", Json::object());
  return call("ship", {{"crate", crate.str()}, {"seal", find_seal(messages, crate.str())}});
}

struct Run {
  int tokens_a_prompt = 0;
  std::string last_order;
  std::string its_evidence;
};

// What is left if the oldest turns are simply dropped.
Json last_turns(Json messages) {
  constexpr std::ptrdiff_t kKept = 20;
  if (std::ssize(messages) > kKept + 1)
    messages.erase(messages.begin() + 1, messages.end() - kKept);
  return messages;
}

Run run_depot(std::string_view title, const LoopOptions& options, bool drops_turns = false) {
  Depot depot(kArrivals);
  const Task task = depot.task("depot");
  Run run;
  int prompts = 0;
  int tokens = 0;
  const Model watched = [&](const Json& given, const Json& /*tools*/) {
    const Json messages = drops_turns ? last_turns(given) : given;
    ++prompts;
    tokens += ocrmem::estimate_tokens(messages.dump());
    if (const auto [result, block] = newest_of(messages);
        result.starts_with("Order") && !block.empty()) {
      run.last_order = result;
      run.its_evidence = block;
    }
    return scripted_policy(messages);
  };
  run_agent(watched, task, options);
  run.tokens_a_prompt = tokens / prompts;
  std::cout << std::format("{:<28} {:>2} of {} orders shipped, {} turns, {:>6} tokens a prompt\n",
                           title, depot.shipped(), depot.orders(), prompts, run.tokens_a_prompt);
  return run;
}

// The same question twice: the first hit restores its page for the second.
void show_active_recall(const ocrmem::MemoryBank& bank, const fs::path& folder) {
  const ocrmem::RecallOptions options{
      .asker = "auditor", .top_k = 1, .limit = 1, .keep_pages = true};
  for (const char* name : {"before.png", "after.png"}) {
    const ocrmem::Recall recall = bank.recall("the seal of crate CR-1111", options);
    const ocrmem::Hit& hit = recall.hits.at(0);
    std::ofstream file(folder / name, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << ocrmem::encode_png(recall.pages.at(hit.page - 1).draw()) << std::flush;
    std::cout << std::format("{}: the hit is box {}, seen at {} pixels\n", (folder / name).string(),
                             hit.mark, hit.resolution);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const fs::path folder = argc > 1 ? argv[1] : "demo";
  fs::create_directories(folder);
  const auto bank = ocrmem::MemoryBank::open(folder / "demo.db");
  bank.store().forget({.scope = "default", .all = true});

  std::cout << "Crates arrive with seal codes, and are ordered long after. The agent is a script,\n"
               "not a model, and sees only its prompt.\n\n";
  run_depot("Last few turns", {}, true);
  const Run whole = run_depot("Whole history", {});
  const ocrmem::Context context(bank, {.limit_tokens = kLimitTokens});
  const Run recalled = run_depot("Folded, with memory", {.context = &context});
  std::cout << std::format(
      "\nMemory saves {}% of the whole history's tokens. For the job \"{}\" it gave:\n\n{}\n",
      100 - 100 * recalled.tokens_a_prompt / whole.tokens_a_prompt, recalled.last_order,
      recalled.its_evidence);
  show_active_recall(bank, folder);
} catch (const std::exception& error) {
  std::cerr << "demo: " << error.what() << '\n';
  return 1;
}
