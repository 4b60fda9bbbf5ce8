#include "recall/spans/brief_call.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <vector>

#include "base/pattern.h"

namespace ocrmem {
namespace {

constexpr std::size_t kBriefBytes = 64;
constexpr std::size_t kBriefPathBytes = 24;
constexpr std::size_t kTellingBytes = 5;

std::string shortened_text(std::string_view text) {
  if (std::string path = brief_path(text); path.size() <= kBriefBytes) return path;
  const std::size_t field_end = text.rfind(", ", kBriefBytes);
  const std::size_t end = field_end != std::string_view::npos && field_end >= kBriefBytes / 2
                              ? field_end
                              : text.find_last_of(" ,|?&;", kBriefBytes);
  return end == std::string_view::npos ? "" : absl::StrCat(text.substr(0, end), "…");
}

}  // namespace

std::string brief_path(std::string_view text) {
  const bool is_long_path = text.size() > kBriefPathBytes &&
                            text.find(' ') == std::string_view::npos &&
                            text.find("://") == std::string_view::npos;
  if (!is_long_path) return std::string(text);
  // The file's name and its folder always stay.
  const std::size_t folder = text.rfind('/', text.rfind('/') - 1);
  const std::size_t begin = std::min(folder, text.find('/', text.size() - kBriefPathBytes));
  return begin == std::string_view::npos || begin == 0 ? std::string(text)
                                                       : absl::StrCat("…", text.substr(begin));
}

std::string brief_call(std::string_view arguments) {
  if (!absl::ConsumePrefix(&arguments, "{")) return shortened_text(arguments);
  absl::ConsumeSuffix(&arguments, "}");
  arguments = absl::StripAsciiWhitespace(arguments);

  static const Pattern kStringValue(R"(":\ ?"\K(?:[^"\\]|\\.)+)");
  std::vector<std::string_view> values;
  kStringValue.for_each_match(arguments, [&](std::string_view value) { values.push_back(value); });
  const bool only_field = values.size() == 1 && arguments.find("\":") == arguments.rfind("\":");
  if (only_field) return shortened_text(values[0]);
  for (const std::string_view value : values) {
    if (arguments.size() > kBriefBytes && value.size() >= kTellingBytes)
      return shortened_text(value);
  }
  return shortened_text(arguments);
}

}  // namespace ocrmem
