#pragma once

#include "logs/log_file.h"

namespace ocrmem {

// Reads the sessions in OpenCode's database as its exports are read, but for a reply that is still
// being written. Any other database is NotALog.
LogReading read_opencode_store(const std::filesystem::path& file, Transcript& transcript);

}  // namespace ocrmem
