#pragma once

#include <chrono>
#include <functional>

// Work that goes on after a command has ended for its caller.
namespace ocrmem::hook {

// Make it before any bank is opened: the rest of the program then runs in a child, whose status the
// parent passes on.
class Detachable {
 public:
  Detachable();

  // The parent exits with success, and this process lets go of the terminal and the pipes.
  void detach() const;

 private:
  int parent_;  // A pipe to it.
};

// Starts `work` in a child that prints nothing, and waits for it no longer than `patience`. Call it
// before any bank is opened.
void run_aside(const std::function<void()>& work, std::chrono::milliseconds patience);

// This process exits with success at once, and a child that prints nothing does `work`.
[[noreturn]] void leave_to_child(const std::function<void()>& work);

}  // namespace ocrmem::hook
