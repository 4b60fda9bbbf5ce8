#pragma once

#include <string>
#include <string_view>

namespace ocrmem {

// The part of a call's arguments, given on one line, that best tells it from other calls: all of a
// few short fields, or else the first value of text. An ellipsis marks a cut, and no word is cut.
std::string brief_call(std::string_view arguments);

// The end of a long path, which says the most. Any other text is unchanged.
std::string brief_path(std::string_view text);

}  // namespace ocrmem
