#pragma once

#include "ocrmem/selection.h"

namespace ocrmem {

// Whether the hit is a search of this memory, by MCP or in a shell, or the answer to one. It has a
// later query's very words, and says nothing that its source does not.
bool is_own_search(const Hit& hit);

}  // namespace ocrmem
