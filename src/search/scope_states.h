#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "search/catalog.h"
#include "search/text_index.h"

namespace ocrmem {

// What is kept in memory of one scope.
struct ScopeInMemory {
  Catalog catalog;
  TextIndex index;
};

// Lends each search a scope's state for its sole use, so that none holds a lock while it reads the
// bank. Searches of one scope at one time get copies, up to one for each processor. Thread-safe.
class ScopeStates {
 public:
  using Loan = std::unique_ptr<ScopeInMemory, std::function<void(ScopeInMemory*)>>;

  // The least recently used are dropped past `max_bytes`, but never the last.
  explicit ScopeStates(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  Loan borrow(const std::string& scope);

 private:
  struct Copy {
    std::string scope;
    ScopeInMemory state{};
    std::size_t bytes = 0;
  };
  using Copies = std::list<Copy>;

  void take_back(Copies::iterator copy);

  std::size_t max_bytes_;
  std::mutex mutex_;
  std::condition_variable returned_;
  Copies lent_;
  Copies idle_;  // The most recently used first.
  std::size_t idle_bytes_ = 0;
};

}  // namespace ocrmem
