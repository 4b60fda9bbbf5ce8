#include "store/unescaped.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/json.h"
#include "base/utf8.h"

namespace ocrmem {
namespace {

constexpr char kTerminalEscape = '\x1b';

struct Escape {
  char byte;
  std::size_t size;
};

bool opens_escape(char byte) { return byte == '\\' || byte == kTerminalEscape; }

// `size` is that of the terminal's escape character, however it is written.
Escape colour_code(std::string_view text, std::size_t size) {
  const std::string_view code = text.substr(size, 24);
  const std::size_t last = code.find_first_not_of("0123456789;", 1);
  const bool is_whole = code.starts_with('[') && last != std::string_view::npos &&
                        (code[last] == 'm' || code[last] == 'K');
  return {' ', is_whole ? size + last + 1 : size};
}

Escape first_escape(std::string_view text) {
  if (text[0] == kTerminalEscape) return colour_code(text, 1);
  const std::size_t run = std::min(text.find_first_not_of('\\'), text.size());
  const std::string_view rest = text.substr(run);
  if (rest.empty()) return {'\\', run};
  switch (rest[0]) {
    case '"': {
      // Each level doubles the backslashes and adds one. Any more are a string's own.
      const int level = std::countr_one(run);
      const std::size_t own = run - ((std::size_t{1} << level) - 1);
      return own > 0 ? Escape{'\\', own} : Escape{static_cast<char>(std::min(level, 3)), run + 1};
    }
    case 'n':
      return {'\n', run + 1};
    case 'r':
      return {'\r', run + 1};
    case 't':
      return {'\t', run + 1};
    case '\n':
      return {' ', run + 1};
    case '/':
    case '\'':
      return {rest[0], run + 1};
    case 'b':
    case 'f':
      return {'\\', run + 1};
    default:
      break;
  }
  std::uint32_t unit = 0;
  if (rest[0] != 'u' || rest.size() < 5 ||
      !std::ranges::all_of(rest.substr(1, 4), absl::ascii_isxdigit) ||
      !absl::SimpleHexAtoi(rest.substr(1, 4), &unit))
    return {'\\', run};
  if (unit == kTerminalEscape) return colour_code(text, run + 5);
  if (unit == U'→') return {'\t', run + 5};  // It follows a line's number in a listing.
  if (unit == '"') return {'\1', run + 5};
  return {static_cast<char>(std::min(unit, 0x80U)), run + 5};
}

}  // namespace

std::string unescaped(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (true) {
    const std::size_t plain = std::ranges::find_if(text, opens_escape) - text.begin();
    result.append(text.substr(0, plain));
    if (plain == text.size()) return result;
    const Escape escape = first_escape(text.substr(plain));
    result += escape.byte;
    text.remove_prefix(plain + escape.size);
  }
}

std::vector<std::string> escaped_forms(std::string_view text) {
  std::vector<std::string> forms = {std::string(text)};
  if (!is_utf8(text)) return forms;
  for (const bool only_ascii : {false, true}) {
    std::string form(text);
    for (int level = 0; level < 2; ++level) {
      form = Json(form).dump(-1, ' ', only_ascii);
      form = form.substr(1, form.size() - 2);
      if (std::ranges::count(forms, form) == 0) forms.push_back(form);
    }
  }
  return forms;
}

void map_to_escaped(std::string_view text, std::span<ByteRange> ranges) {
  std::size_t read = 0;
  std::size_t written = 0;
  for (ByteRange& range : ranges) {
    for (std::size_t* offset : {&range.begin, &range.end}) {
      for (; written < *offset; ++written)
        read += opens_escape(text[read]) ? first_escape(text.substr(read)).size : 1;
      *offset = read;
    }
  }
}

}  // namespace ocrmem
