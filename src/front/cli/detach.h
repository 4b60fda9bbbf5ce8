#pragma once

namespace ocrmem::cli {

// Lets a command end for its caller while it still has work to do. Make it before any bank is
// opened: the rest of the program then runs in a child, whose status the parent passes on.
class Detachable {
 public:
  Detachable();

  // The parent exits with success, and this process lets go of the terminal and the pipes.
  void detach() const;

 private:
  int parent_;  // A pipe to it.
};

}  // namespace ocrmem::cli
