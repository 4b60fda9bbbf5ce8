#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"

namespace ocrmem {
namespace {

constexpr std::string_view kAiderHeading = "# aider chat started at ";

bool is_aider_line(const Json& line) { return text_of(line).starts_with(kAiderHeading); }

// The user's lines open with "#### " and Aider's own with "> ". A model may write those too, so
// they count only with the two spaces that Aider ends them with. If an editor has trimmed those,
// they count outside a code block.
class AiderReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    std::string_view line = record.get_ref<const std::string&>();
    if (!is_in_code_ && absl::ConsumePrefix(&line, kAiderHeading)) {
      finish();
      transcript().next_run();
      return read_time(absl::StripAsciiWhitespace(line), transcript());
    }
    if (!has_breaks_ && !line.empty()) has_breaks_ = line.ends_with("  ");
    const bool may_be_marked = has_breaks_ == true ? line.ends_with("  ") : !is_in_code_;
    const bool follows_mark = role_ == "user" || role_ == "log";
    std::string_view role = "assistant";
    if (may_be_marked && (line == "####" || line.starts_with("#### "))) {
      role = "user";
      line = line.substr(std::min<std::size_t>(line.size(), 5));
    } else if (follows_mark ? !line.empty() : may_be_marked && line.starts_with("> ")) {
      role = "log";
      line = line == ">" ? "" : absl::StripPrefix(line, "> ");
    }
    if (role != role_) finish();
    role_ = role;
    if (role == "assistant" && line.starts_with("```")) is_in_code_ = !is_in_code_;
    absl::StrAppend(&text_, role == "assistant" ? line : absl::StripSuffix(line, "  "), "\n");
  }

  void finish() override {
    const std::string_view text = absl::StripTrailingAsciiWhitespace(text_);
    if (!text.empty())
      transcript().message(role_, {std::string(text.substr(text.find_first_not_of('\n')))});
    text_.clear();
    role_ = {};
    is_in_code_ = false;
  }

 private:
  std::string_view role_;
  std::string text_;
  std::optional<bool> has_breaks_;
  bool is_in_code_ = false;
};

}  // namespace

const Format kAider{is_aider_line, open_reader<AiderReader>};

}  // namespace ocrmem
