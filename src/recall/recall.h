#pragma once

#include <mutex>
#include <optional>

#include "recall/read/box_texts.h"
#include "recall/read/page_search.h"
#include "recall/read/window.h"
#include "recall/score/scorer.h"
#include "search/shortlister.h"

namespace ocrmem {

// Thread-safe.
class Recaller {
 public:
  Recaller(Storage& storage, const BankOptions& options);

  static Recaller& of(const class MemoryBank& bank);

  Recall recall(std::string_view query, const RecallOptions& options, const Rescorer& rescore = {});
  Recall recall_for(const Window& window, const RecallOptions& options);

  // The ranker's inputs, which its training reads too.
  Shortlist read(std::string_view query, const RecallOptions& options, PlanHints hints = {});
  std::vector<PastBox> read_past(const WindowRecall& window, PlanHints& hints);

  const BankOptions& options() const { return options_; }
  const RankerWeights& ranker();

 private:
  Recall run(std::string_view query, const RecallOptions& options, const WindowRecall* window,
             const Rescorer& rescore = {});
  LoopState rate_past(const WindowRecall& window, PlanHints& hints);
  void restore_pages(std::span<const Hit> hits, std::int64_t scope, const RecallOptions& options);
  bool keeps_boxes_whole(const RecallOptions& options) const;

  Storage& storage_;
  BankOptions options_;
  Shortlister shortlister_;
  PageSearch search_;
  BoxTexts texts_;
  std::mutex ranker_mutex_;
  std::optional<RankerWeights> ranker_;
};

}  // namespace ocrmem
