#pragma once

#include <absl/strings/str_replace.h>

#include <string>
#include <string_view>

namespace ocrmem::viewer {

// A parser would drop a NUL, and turn a carriage return into a line feed.
inline std::string escaped(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\r", "&#13;"},
                                    {{"\0", 1}, "␀"}});
}

}  // namespace ocrmem::viewer
