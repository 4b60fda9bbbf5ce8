#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ocrmem/export.h"

namespace ocrmem {

// A byte range of a step's text.
struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  // A long base64 blob, or a block that recall returned earlier: kept, but never drawn or indexed.
  bool hidden = false;

  bool operator==(const Segment&) const = default;
};

// A text or a record of up to this many characters stays whole. No visible segment is longer.
inline constexpr std::size_t kMaxSegmentCharacters = 1200;

// Cuts any bytes at natural places, in linear time. The segments cover the text exactly, in order,
// and none ends inside a UTF-8 character.
OCRMEM_API std::vector<Segment> segment(std::string_view text);

}  // namespace ocrmem
