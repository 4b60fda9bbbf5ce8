#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "agent/survey.h"
#include "recall/score/ranker_file.h"

namespace ocrmem {

// What the bank keeps of a fold. It holds no text: that comes from each request's own messages.
struct FoldPlan {
  std::size_t made_at = 0;  // How many messages the history had. They lose their thinking.
  std::size_t cut = 0;      // Those from the head up to this one give way to the pieces.
  std::vector<Piece> pieces{};
};

struct Fold {
  FoldPlan plan;
  std::string text;
  int tokens = 0;
  // For each rare identifier, the passages that have it and were left out.
  absl::flat_hash_map<std::string, std::vector<Piece>> left_out{};
  std::atomic<bool> is_saved = false;
};

struct FoldRoom {
  int wanted;          // The tokens for what is chosen by its worth.
  int most;            // For all, with the essentials.
  bool fills = false;  // Takes even what is not worth its price.
};

std::shared_ptr<Fold> make_fold(const History& history, std::size_t cut, const FoldRoom& room,
                                const RankerWeights& weights, const TokenCounter& count_tokens);

// The same text as when the plan was made.
std::shared_ptr<Fold> restore_fold(const History& history, FoldPlan plan,
                                   const TokenCounter& count_tokens);

// The pieces in their order: the user's words as they are, and all else in blocks.
std::string quote_pieces(const History& history, std::vector<Piece> pieces);

}  // namespace ocrmem
