#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>

namespace ocrmem::sql {

// Work that is put off, so that many requests lead to one run. Thread-safe. The child of a fork
// leaves what was asked before to its parent.
class Chore {
 public:
  // `work` must not throw.
  explicit Chore(std::function<void()> work);
  // Does at once what is pending.
  ~Chore();

  void request(std::chrono::milliseconds pause);
  // Until all that was requested has been done.
  void wait();

 private:
  struct State;
  State& own_state();

  std::function<void()> work_;
  std::unique_ptr<State> state_;
};

}  // namespace ocrmem::sql
