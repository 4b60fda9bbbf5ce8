#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "logs/threads.h"

// A log that names no session may have been imported before under another name or path, and another
// log may have had its name.
namespace ocrmem {

struct Placement {
  std::string episode{};         // Empty if it was forgotten whole.
  std::vector<Offered> offered;  // Lined up, and with the ids that they have in that episode.
  std::int64_t thread = 0;
  Fit fit{};
  // For steps that stay out, but that the thread has no trace of.
  std::vector<Tombstone> tombstones{};
};

class Recogniser {
 public:
  Recogniser(Threads& threads, bool revives) : threads_(threads), revives_(revives) {}

  // Adds to `landmarks` those by which the run will be recognised again.
  Placement place(const Run& run, const std::vector<Offered>& offered,
                  std::vector<Landmark>& landmarks);

 private:
  Threads& threads_;
  bool revives_;
  // For each thread that this import has used, by which file's run.
  std::map<std::int64_t, std::int64_t> claims_;
};

}  // namespace ocrmem
