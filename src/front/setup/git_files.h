#pragma once

#include "front/setup/places.h"

// Keeping our settings out of what a project shares.
namespace ocrmem::setup {

bool is_tracked(const Path& project, const Path& file);

// In the repository's own list of what to ignore, which is not shared.
void set_ignored(const Path& project, const Path& file, bool is_ignored);

}  // namespace ocrmem::setup
