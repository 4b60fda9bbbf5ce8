#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/recall.h"
#include "ocrmem/screens.h"
#include "ocrmem/store.h"

// Start here. recall.h has the options and the result, and store.h lists, fetches and forgets.
//
//   auto bank = ocrmem::MemoryBank::open("agent.db");
//   bank.add({.episode = "run-1", .role = "tool", .text = "The label printer is on port 9107."});
//   const ocrmem::Recall found = bank.recall("which port?", {.budget_tokens = 300});
//   if (found.confidence >= 0.5) prompt += found.text;
//
// Every failure is an ocrmem::Error, which has a code and says what was wrong.
namespace ocrmem {

struct OutlineOptions {
  std::string scope = "default";
  int budget_tokens = 1024;
};

struct MarkedImage {
  std::string name{};
  Raster raster{};
};

// An agent's memory: stored verbatim, located by sight, returned exactly. Any number of threads
// may share a bank, and processes its file. Copies refer to the same bank.
class OCRMEM_API MemoryBank {
 public:
  static MemoryBank open(const std::filesystem::path& path, const BankOptions& options = {});

  // Returns the step's id once it is committed. It never waits for a render or a model.
  std::string add(const Step& step, const AddOptions& options = {});

  // Finding nothing is not an error; a locator that fails is. A hit on a low page restores that
  // page for the asker's later recalls, unless the bank is locked or read-only.
  Recall recall(std::string_view query, const RecallOptions& options = {}) const;

  // The one call for an agent's loop. It asks with the window's words, for what is neither in the
  // window nor a system step, in the episode that options.asker names. It favours the ids, paths
  // and names that the next call is likely to need.
  Recall recall_for(const Window& window, const RecallOptions& options) const;

  // An episode's requests, calls, last reply and outcome, verbatim. To fit the budget, long texts
  // lose their ends, and then the middle calls are omitted.
  Selection outline(std::string_view episode, const OutlineOptions& options = {}) const;

  // Each image that any of the hits was read from, in the hits' order, with red boxes on their
  // words. A box's number is its hit's place in the list, from 1.
  std::vector<MarkedImage> mark_images(std::string_view scope, std::span<const Hit> hits) const;

  // For fetching, listing, ending episodes and forgetting.
  Store& store() const;

 private:
  friend class Recaller;
  struct Parts;
  explicit MemoryBank(std::shared_ptr<Parts> parts);

  std::shared_ptr<Parts> parts_;
};

}  // namespace ocrmem
