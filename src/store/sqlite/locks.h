#pragma once

#include <filesystem>

#include "store/sqlite/connection.h"

namespace ocrmem::sql {

// SQLite's locks belong to the process, so they are all dropped when any other code in it closes
// the file, as Python's own copy of SQLite does. From now on, those on this bank belong to SQLite's
// descriptors instead. Other databases are locked as before.
void secure_locks_of(const std::filesystem::path& bank);

// While it lives, and once the connection is at work rather than waiting for a lock, other
// processes can see that our own upkeep is what holds the bank.
class UpkeepSign {
 public:
  explicit UpkeepSign(Connection& connection);
  UpkeepSign(const UpkeepSign&) = delete;
  UpkeepSign& operator=(const UpkeepSign&) = delete;
  ~UpkeepSign();

  static bool is_up(const std::filesystem::path& bank);

 private:
  Connection& connection_;
  int file_ = -1;
};

}  // namespace ocrmem::sql
