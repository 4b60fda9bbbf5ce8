#include "search/scope_states.h"

#include <algorithm>
#include <thread>

namespace ocrmem {

ScopeStates::Loan ScopeStates::borrow(const std::string& scope) {
  static const std::ptrdiff_t kMaxCopies = std::max(2U, std::thread::hardware_concurrency());
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return std::ranges::count(lent_, scope, &Copy::scope) < kMaxCopies; });
  auto copy = std::ranges::find(idle_, scope, &Copy::scope);
  if (copy == idle_.end()) copy = idle_.insert(idle_.end(), {scope});
  idle_bytes_ -= copy->bytes;
  lent_.splice(lent_.begin(), idle_, copy);
  return {&copy->state, [this, copy](ScopeInMemory*) { take_back(copy); }};
}

void ScopeStates::take_back(Copies::iterator copy) {
  // The least charge keeps the list short enough to search.
  constexpr std::size_t kLeastBytes = 64 << 10;
  copy->bytes = std::max(kLeastBytes, copy->state.catalog.bytes() + copy->state.index.bytes());
  Copies dropped;  // Freed after the lock.
  const std::scoped_lock lock(mutex_);
  idle_.splice(idle_.begin(), lent_, copy);
  for (idle_bytes_ += copy->bytes; idle_bytes_ > max_bytes_ && idle_.size() > 1;) {
    idle_bytes_ -= idle_.back().bytes;
    dropped.splice(dropped.end(), idle_, std::prev(idle_.end()));
  }
  returned_.notify_all();
}

}  // namespace ocrmem
