#pragma once

#include <string>
#include <string_view>

#include "ocrmem/export.h"

namespace ocrmem {

// Another program's JSON, made fit for a strict parser: half a surrogate pair becomes U+FFFD.
// Nesting past kMaxJsonDepth is an Error.
OCRMEM_API std::string checked_json(std::string_view text);

}  // namespace ocrmem
