#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/store.h"

namespace ocrmem {

struct Redaction {
  std::size_t steps = 0;  // That were changed.
  // The ids of the steps that still have the text in a name: their id, episode, role or tool.
  std::vector<std::string> named_so{};
};

// Puts [redacted] in the place of exactly this text, also as JSON writes it, throughout a scope and
// in all that is stored there later. It is painted out of the images that it was read from. The old
// bytes are erased as Store::forget erases them.
OCRMEM_API Redaction redact(Store& store, std::string_view scope, std::string_view text);

}  // namespace ocrmem
