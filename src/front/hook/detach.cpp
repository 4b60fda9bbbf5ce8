#include "front/hook/detach.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <system_error>
#include <tuple>

#include "ocrmem/error.h"

namespace ocrmem::hook {
namespace {

struct Fork {
  pid_t child;  // Zero in the child.
  int pipe;     // The child writes, and the parent reads.
};

Fork fork_with_pipe() {
  std::array<int, 2> ends{};
  std::cout.flush();
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "a process cannot be started");
  close(ends[child == 0 ? 0 : 1]);
  return {child, ends[child == 0 ? 1 : 0]};
}

void let_go() {
  setsid();
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
}

// A model's threads did not come along, so nothing can be taken down.
[[noreturn]] void work_and_exit(const std::function<void()>& work) try {
  let_go();
  work();
  std::_Exit(0);
} catch (const std::exception&) {
  std::_Exit(1);
}

}  // namespace

Detachable::Detachable() {
  const auto [child, pipe] = fork_with_pipe();
  parent_ = pipe;
  if (child == 0) return;
  char detached = 0;
  int status = 0;
  if (read(pipe, &detached, 1) != 1) waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
  std::_Exit(WEXITSTATUS(status));
}

void Detachable::detach() const {
  if (!std::cout.flush()) throw Error(ErrorCode::kIo, "standard output cannot be written");
  let_go();
  std::signal(SIGPIPE, SIG_IGN);
  std::ignore = write(parent_, "d", 1);
}

void run_aside(const std::function<void()>& work, std::chrono::milliseconds patience) {
  const auto [child, pipe] = fork_with_pipe();
  if (child == 0) work_and_exit(work);
  pollfd end{.fd = pipe, .events = POLLIN};
  if (poll(&end, 1, static_cast<int>(patience.count())) > 0) waitpid(child, nullptr, 0);
  close(pipe);
}

void leave_to_child(const std::function<void()>& work) {
  if (fork_with_pipe().child == 0) work_and_exit(work);
  std::_Exit(0);
}

}  // namespace ocrmem::hook
