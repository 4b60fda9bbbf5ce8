#pragma once

#include <string_view>

#include "store/storage.h"

namespace ocrmem {

// For an episode from a format that recorded no sessions: the session that its name shows beyond
// doubt, or nothing.
std::string_view session_by_name(std::string_view episode);

// The part of the migration to format 3 that is the same for all storage. The tables are new
// already.
void fill_format_3(Writer& writer);

}  // namespace ocrmem
