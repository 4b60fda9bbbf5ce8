#pragma once

#include "store/sqlite/connection.h"

namespace ocrmem::sql {

// Rewrites the file if removed steps are waiting, and returns how many were. It waits for readers
// of the old bytes up to `patience`, and lets writers pass meanwhile.
std::int64_t erase_removed(Connection& connection, std::chrono::milliseconds patience);

// Writes a snapshot to an empty file, with nothing of the removed steps in it.
void copy_without_removed(Connection& connection, const std::filesystem::path& file);

}  // namespace ocrmem::sql
