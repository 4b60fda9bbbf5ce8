#pragma once

#include <atomic>

#include "agent/fold.h"
#include "agent/message.h"
#include "recall/recall.h"

namespace ocrmem {

struct ContextState {
  ContextState(const MemoryBank& bank, ContextOptions options)
      : bank(bank), options(std::move(options)), reader(count_tokens()) {}

  Storage& storage() const { return Storage::of(bank.store()); }
  const TokenCounter& count_tokens() const { return Recaller::of(bank).options().count_tokens; }

  // Which steps a recall may read for this history, whose own are stored under `ids`.
  Filter reach_of(const History& history, const std::vector<std::string>& ids) const;

  MemoryBank bank;
  ContextOptions options;
  MessageReader reader;
  LruCache<Fold> folds{24 << 20};  // By Line::exact. They also serve while the bank is away.
  std::atomic<std::int64_t> failures = 0;  // That the bank has yet to be told of.
};

}  // namespace ocrmem
