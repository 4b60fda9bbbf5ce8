#pragma once

#include "ocrmem/step.h"
#include "store/screen_steps.h"
#include "store/unescaped.h"

namespace ocrmem {

inline constexpr std::string_view kMask = "[secret]";

// Puts kMask in place of keys, tokens, passwords and private passages in the step's text and
// metadata, and returns whether that changed anything. Masking again changes nothing, and JSON
// stays JSON.
bool mask_secrets(Step& step);

// The same for what was read from an image. Returns the rectangles of the words that lost anything.
std::vector<Rect> mask_words(std::string& text, std::vector<PlacedWord>& words);
// The same for given ranges of the text, in any order.
std::vector<Rect> mask_ranges(std::string& text, std::vector<ByteRange> ranges,
                              std::string_view mask, std::vector<PlacedWord>& words);

}  // namespace ocrmem
