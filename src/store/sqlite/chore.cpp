#include "store/sqlite/chore.h"

#include <absl/base/no_destructor.h>
#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace ocrmem::sql {
namespace {

// A fork waits for it, since the child could not use a bank that a chore was in the middle of.
std::mutex& at_work() {
  static absl::NoDestructor<std::mutex> mutex;
  [[maybe_unused]] static const int kWatchingForks =
      pthread_atfork([] { mutex->lock(); }, [] { mutex->unlock(); }, [] { mutex->unlock(); });
  return *mutex;
}

}  // namespace

struct Chore::State {
  void serve(const std::stop_token& closing, const std::function<void()>& work) {
    for (std::unique_lock lock(mutex);
         changed.wait(lock, closing, [&] { return due.has_value(); });) {
      changed.wait_until(lock, closing, *due, [] { return false; });
      due.reset();
      is_working = true;
      lock.unlock();
      {
        const std::scoped_lock no_fork(at_work());
        work();
      }
      lock.lock();
      is_working = false;
      changed.notify_all();
    }
  }

  pid_t process = getpid();
  std::mutex mutex;
  std::condition_variable_any changed;
  std::optional<std::chrono::steady_clock::time_point> due;
  bool is_working = false;
  std::jthread thread;
};

Chore::Chore(std::function<void()> work)
    : work_(std::move(work)), state_(std::make_unique<State>()) {}

Chore::~Chore() { own_state(); }

// The parent's thread did not come along, so its state can be neither used nor destroyed.
Chore::State& Chore::own_state() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (state_->process != getpid())
    std::ignore = std::exchange(state_, std::make_unique<State>()).release();
  return *state_;
}

void Chore::request(std::chrono::milliseconds pause) {
  at_work();
  State& state = own_state();
  const std::scoped_lock lock(state.mutex);
  if (!state.due) state.due = std::chrono::steady_clock::now() + pause;
  if (!state.thread.joinable())
    state.thread = std::jthread(
        [this, &state](const std::stop_token& closing) { state.serve(closing, work_); });
  state.changed.notify_all();
}

void Chore::wait() {
  State& state = own_state();
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return !state.due && !state.is_working; });
}

}  // namespace ocrmem::sql
