#pragma once

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ocrmem {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Reads the character at `offset` and moves past it. Bytes that are not UTF-8 read as U+FFFD.
inline char32_t next_character(std::string_view text, std::size_t& offset) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(bytes, offset, text.size(), character);
  return static_cast<char32_t>(character);
}

// Of the character that `offset` is in, or else the text's end.
inline std::size_t character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  while (offset > 0 && U8_IS_TRAIL(text[offset])) --offset;
  return offset;
}

void append_character(std::string& text, char32_t character);

bool is_utf8(std::string_view text);

// One line of valid UTF-8, ending in an ellipsis if it was cut to `max_characters`.
std::string one_line(std::string_view text, std::size_t max_characters);

// A name or value, made safe to show in a message.
std::string quote(std::string_view text);

}  // namespace ocrmem
