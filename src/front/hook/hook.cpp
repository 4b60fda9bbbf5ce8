#include "front/hook/hook.h"

#include <exception>
#include <iostream>
#include <optional>
#include <thread>

#include "front/hook/detach.h"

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
  leave_to_child([&] {
    const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
    while (!attempt(store) && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(kPause);
  });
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
