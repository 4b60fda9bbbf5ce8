#include "store/traces.h"

#include <absl/strings/ascii.h>

#include "base/digest.h"
#include "base/json.h"
#include "store/images.h"
#include "store/masking.h"
#include "store/sessions.h"

namespace ocrmem {
namespace {

// Arguments are spelled otherwise in a model's output than in its next input.
std::string plain_arguments(std::string_view text) try {
  return nlohmann::json(parse_json(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
} catch (const Error&) {
  return std::string(text);
}

Trace trace_with_text(const Step& step, std::string_view masked) {
  const std::string_view text = absl::StripAsciiWhitespace(masked);
  const bool is_call = step.role != "tool" && !step.call_id.empty();
  Digest content;
  content.add(step.role == kBriefRole ? "user" : step.role);
  content.add(is_unique_call(step.call_id) ? step.call_id : "");
  // A result whose call was cut from its log has lost its tool.
  if (is_call) content.add(step.tool);
  content.add(is_call ? plain_arguments(text) : text);
  for (const Image& image : step.images) content.add(original_name_of(image));
  return {content.number(),
          step.call_id.empty() ? 0 : Digest().add(step.role).add(step.call_id).number(), step.time};
}

}  // namespace

Trace trace_of(const Step& step) {
  Step words{.text = step.text};
  mask_secrets(words);
  return trace_with_text(step, words.text);
}

Trace trace_of_masked(const Step& step) { return trace_with_text(step, step.text); }

}  // namespace ocrmem
