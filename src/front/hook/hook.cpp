#include "front/hook/hook.h"

#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <iostream>
#include <optional>
#include <system_error>
#include <thread>

namespace ocrmem::hook {
namespace {

constexpr std::chrono::minutes kLongestWait{30};

constexpr std::chrono::milliseconds kPause{200};

// False if the bank is busy or away.
bool attempt(const std::function<void()>& work) try {
  work();
  return true;
} catch (const Unreachable&) {
  return false;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kBusy) throw;
  return false;
}

[[noreturn]] void store_later(const std::function<void()>& store) {
  // This process ends here with success, and its output is closed, so Claude Code goes on.
  if (daemon(/*nochdir=*/1, /*noclose=*/0) != 0)
    throw std::system_error(errno, std::generic_category(),
                            "the bank is busy, and the hook cannot wait");
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!attempt(store) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kPause);
  std::_Exit(0);  // A model's threads did not come along, so it cannot be taken down.
}

}  // namespace

void run(HookEvent& event, const std::function<MemoryBank()>& open,
         const std::function<void(const std::string&)>& tell) {
  std::optional<MemoryBank> opened;
  const auto bank = [&] { return opened ? *opened : opened.emplace(open()); };
  const auto store = [&] { event.store(bank()); };
  std::exception_ptr failure;
  const bool has_answered = attempt([&] {
    const MemoryBank memory = bank();
    try {
      if (const std::string found = event.answer(memory); !found.empty()) tell(found);
    } catch (const Unreachable&) {
      throw;
    } catch (const Error&) {
      failure = std::current_exception();
    }
  });
  if (!has_answered)
    std::cerr << "ocrmem: the bank is busy or away, so this event is stored when it is back\n";
  if (!has_answered || !attempt(store)) store_later(store);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ocrmem::hook
