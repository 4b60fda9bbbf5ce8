#include <absl/strings/ascii.h>

#include "logs/formats/formats.h"

namespace ocrmem {
namespace {

void read_text_line(const Json& record, Transcript& transcript) {
  const auto& line = record.get_ref<const std::string&>();
  if (!absl::StripAsciiWhitespace(line).empty()) transcript.message("log", {line});
}

}  // namespace

const Format kText{[](const Json&) { return true; }, read_each<read_text_line>};

}  // namespace ocrmem
