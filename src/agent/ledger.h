#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/fold.h"
#include "store/storage.h"

// What a Context keeps in the bank beside the steps, so that any process sends the same bytes
// again. None of it is text, so forgetting a step leaves no copy here.
namespace ocrmem {

// One episode's.
class Ledger {
 public:
  Ledger() = default;
  Ledger(Reader& reader, std::string scope, std::string episode);

  bool has_fold(const Line& last) const;
  std::optional<FoldPlan> fold_at(Reader& reader, const History& history,
                                  std::size_t made_at) const;

  // By message, the blocks that were recalled since this fold, which may be null. Nothing if one
  // can no longer be made as it was.
  std::optional<std::map<std::size_t, std::string>> recalled(Reader& reader, const History& history,
                                                             const Fold* fold) const;

 private:
  std::string scope_;
  std::string episode_;
  std::map<std::string, std::string> notes_;
};

void save_fold(Writer& writer, const History& history, const std::string& episode,
               const FoldPlan& plan);

// Notes the hits as recalled for the history's last message, and returns their block.
std::string save_recalled(Storage& bank, const History& history, const std::string& episode,
                          const Fold* fold, std::span<const Hit> hits);

void add_stats(Writer& writer, const std::string& scope, const PromptStats& more);

}  // namespace ocrmem
