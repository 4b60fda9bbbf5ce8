#pragma once

#include "ocrmem/step.h"

namespace ocrmem {

inline constexpr std::string_view kMask = "[secret]";

// Puts kMask in place of keys, tokens, passwords and private passages in the step's text and
// metadata, and returns whether that changed anything. Masking again changes nothing.
bool mask_secrets(Step& step);

}  // namespace ocrmem
