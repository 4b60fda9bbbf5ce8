#include "front/cli/detach.h"

#include <fcntl.h>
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

namespace ocrmem::cli {

Detachable::Detachable() {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "a process cannot be started");
  parent_ = ends[1];
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) return;
  char detached = 0;
  int status = 0;
  if (read(ends[0], &detached, 1) != 1) waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
  std::_Exit(WEXITSTATUS(status));
}

void Detachable::detach() const {
  if (!std::cout.flush()) throw Error(ErrorCode::kIo, "standard output cannot be written");
  setsid();
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  std::signal(SIGPIPE, SIG_IGN);
  std::ignore = write(parent_, "d", 1);
}

}  // namespace ocrmem::cli
