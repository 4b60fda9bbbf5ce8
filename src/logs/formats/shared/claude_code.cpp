#include "logs/formats/shared/claude_code.h"

#include <absl/strings/ascii.h>

#include "base/digest.h"
#include "base/line_reader.h"
#include "ocrmem/limits.h"
#include "store/traces.h"

namespace ocrmem::claude_code {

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
