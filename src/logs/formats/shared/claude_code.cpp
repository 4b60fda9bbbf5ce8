#include "logs/formats/shared/claude_code.h"

#include <absl/strings/ascii.h>

#include "base/digest.h"
#include "base/line_reader.h"
#include "ocrmem/limits.h"
#include "store/traces.h"

namespace ocrmem::claude_code {

std::optional<std::size_t> start_of_reason(const Step& result) {
  constexpr std::string_view kLead = "the user said:\n";
  constexpr std::size_t kLongestLead = 300;
  if (result.role != "tool" || !result.is_error || result.tool.starts_with("mcp__") ||
      !result.text.starts_with(kRejection))
    return std::nullopt;
  const std::size_t lead = std::string_view(result.text).substr(0, kLongestLead).find(kLead);
  if (lead == std::string_view::npos) return std::nullopt;
  const std::string_view reason = std::string_view(result.text).substr(lead + kLead.size());
  if (reason.empty() || reason.starts_with("The user wants to clarify")) return std::nullopt;
  return lead + kLead.size();
}

std::optional<Step> take_reason(Step& result) {
  const std::optional<std::size_t> start = start_of_reason(result);
  if (!start) return std::nullopt;
  // The harness may add a note of its own.
  const std::size_t size = result.text.find("\n\nNote: The user's next message", *start) - *start;
  Step reason{.text = result.text.substr(*start, size), .time = result.time};
  result.text.erase(*start, size);
  return reason;
}

std::string id_of_call(std::string_view owner, const Step& step) {
  return Digest()
      .add(is_unique_call(step.call_id) ? "" : owner)
      .add(step.call_id)
      .add(step.role)
      .short_id();
}

std::optional<std::string> read_saved_output(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (file.parent_path().filename() != "tool-results" ||
      !fs::is_regular_file(fs::symlink_status(file, ignored)) ||
      fs::file_size(file, ignored) > kMaxStepBytes)
    return std::nullopt;
  std::ifstream stream = open_file(file);
  return std::string(std::istreambuf_iterator<char>(stream), {});
}

}  // namespace ocrmem::claude_code
