#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "ocrmem/encoder.h"
#include "ocrmem/filter.h"
#include "ocrmem/locator.h"
#include "ocrmem/renderer.h"
#include "ocrmem/selection.h"
#include "ocrmem/store.h"

namespace ocrmem {

// What one recall cost and found. It holds no text of the query or the history, so it can be
// logged.
struct RecallReport {
  std::string scope{};
  std::string asker{};
  std::chrono::duration<double> time{};
  int tokens = 0;
  int hits = 0;
  int pages_read = 0;
  float confidence = 0;
};

// What gives the scores and the confidence.
enum class Scorer {
  kRanker,      // Cuts the boxes into spans, and weighs those with what the locator said.
  kWholeBoxes,  // The locator's own scores. The confidence is only the best of them.
};

struct BankOptions {
  // Give at most one of these two. The default is the compact locator.
  std::shared_ptr<const Locator> locator{};
  std::shared_ptr<const TextLocator> text_locator{};
  TokenCounter count_tokens = estimate_tokens;
  ResolutionOptions resolution{};
  RendererOptions renderer{};
  StoreOptions store{};
  // Adds meaning to the shortlist and the score. A recall then first encodes what is new.
  std::shared_ptr<const Encoder> encoder{};
  // Weights that `ocrmem train` fitted to your logs. If empty, the shipped ones.
  std::filesystem::path ranker{};
  // Called at the end of each recall that succeeds, on its thread and with no lock held.
  std::function<void(const RecallReport&)> on_recall{};
  Scorer scorer = Scorer::kRanker;
};

struct RecallOptions {
  std::string scope = "default";
  // The episode that this recall serves: it decides which pages are recent or restored. The
  // unnamed asker owns the whole scope's last steps, and ends when a new episode starts.
  std::string asker{};
  Filter filter{};
  // For the whole block, which the best text fills. Unset, it is 720; or 1,024 for a window, and
  // 4,096 with top_k or threshold.
  std::optional<int> budget_tokens{};
  // With either of these, the budget is not filled: the best K boxes come, and all that reach the
  // threshold. If only one is set, the other is 5 or 0.4.
  std::optional<int> top_k{};
  std::optional<float> threshold{};
  std::optional<int> limit{};   // The most hits.
  bool top_k_per_page = false;  // As in the paper, and of whole boxes.
  bool peek = false;            // Restores no page, so changes nothing in the bank.
  bool shortlist = true;        // If false, the locator reads every page, and scores whole boxes.
  int max_pages = 32;           // The size of the shortlist, or of a batch without one.
  bool keep_pages = false;
  std::stop_token stop{};
  float min_confidence = 0;  // Below it, the block is empty and no page is restored.
};

// What an agent's prompt holds already.
struct Window {
  int last_steps = 5;              // Of the asker's episode, not counting system steps,
  std::vector<std::string> ids{};  // or these, if any are given.
  std::string focus{};             // More words for the query.
  bool other_episodes = false;     // Searches the whole scope, and marks what is from other runs.
};

struct Recall {
  std::string text{};  // The block to put in a prompt, in stored order. Empty if there is no hit.
  int tokens = 0;
  std::vector<Hit> hits{};     // Best first.
  std::vector<Hit> omitted{};  // Those that were chosen, and did not fit the budget.
  std::string locator{};
  int pages_read = 0;
  std::int64_t visual_tokens = 0;
  std::vector<Page> pages{};          // With keep_pages, those that Hit::page counts.
  std::vector<Hit> boxes{};           // With keep_pages, every box on them, as it was scored.
  std::vector<int> restored_pages{};  // Those that an earlier hit had restored.
  // The probability that the history holds something that bears on the query. From 0.5, the block
  // is worth showing. With whole boxes, it is the best box's score.
  float confidence = 0;
  // The ids of steps whose text has changed in the bank's file. What changed was left out.
  std::vector<std::string> damaged{};
  bool has_probabilities = true;  // False if the locator said only yes or no to each box.
};

}  // namespace ocrmem
