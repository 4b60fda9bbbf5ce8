#pragma once

#include <memory>

#include "ocrmem/locator.h"

namespace ocrmem {

inline constexpr const char* kNoLocator = "none";

// Sees nothing, so that the ranker works alone.
std::shared_ptr<TextLocator> make_no_locator();

}  // namespace ocrmem
