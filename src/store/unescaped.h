#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// A text as it reads once its escapes are undone, however often it was put into a JSON string.
namespace ocrmem {

struct ByteRange {
  std::size_t begin;
  std::size_t end;

  auto operator<=>(const ByteRange&) const = default;
};

// Each escape becomes one byte. A quote that was escaped once, twice or more often becomes \1, \2
// or \3. A colour code, or a line break after a backslash, becomes a space.
std::string unescaped(std::string_view text);

// The text, and those ways of writing it inside one or two JSON strings that differ from it.
std::vector<std::string> escaped_forms(std::string_view text);

// Turns ranges of unescaped(text), which are in order and apart, into ranges of the text. None
// will hold a part of an escape.
void map_to_escaped(std::string_view text, std::span<ByteRange> ranges);

}  // namespace ocrmem
