#include "store/validation.h"

#include <algorithm>
#include <format>
#include <tuple>

#include "base/json.h"
#include "base/time.h"
#include "base/utf8.h"
#include "ocrmem/limits.h"
#include "store/images.h"

namespace ocrmem {

void validate_name(std::string_view field, std::string_view name) {
  if (name.empty()) throw Error(ErrorCode::kInvalidArgument, std::format("the {} is empty", field));
  if (name.size() > kMaxNameBytes) {
    throw Error(ErrorCode::kLimitExceeded, std::format("the {} has {} bytes, and the limit is {}",
                                                       field, name.size(), kMaxNameBytes));
  }
  if (!is_utf8(name) || name.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::kInvalidArgument,
                std::format("the {} {} is not UTF-8, or holds a NUL byte", field, quote(name)));
  }
}

void validate_retention(std::chrono::seconds period) {
  if (period.count() < 1 || period > std::chrono::years(1000)) {
    throw Error(ErrorCode::kInvalidArgument,
                "a retention period must be from a second to a thousand years");
  }
}

std::size_t size_of(const Step& step) {
  std::size_t size = step.text.size() + step.meta.size();
  for (const Image& image : step.images) size += image.bytes.size();
  return size;
}

void validate(const Step& step) {
  validate_name("scope", step.scope);
  validate_name("episode", step.episode);
  validate_name("role", step.role);
  if (!step.id.empty()) validate_name("id", step.id);
  if (!step.tool.empty()) validate_name("tool", step.tool);
  if (!step.call_id.empty()) validate_name("call id", step.call_id);
  if (const std::size_t size = size_of(step); size > kMaxStepBytes) {
    throw Error(
        ErrorCode::kLimitExceeded,
        std::format("the step has {} bytes, and the limit is {} MiB", size, kMaxStepBytes >> 20));
  }
  for (const Image& image : step.images) validate(image);
  if (step.time && !is_storable(*step.time)) {
    throw Error(ErrorCode::kInvalidArgument, "the time is outside the years 1000 to 9999");
  }
  try {
    if (!step.meta.empty()) parse_json(step.meta);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("meta: ") + error.what());
  }
}

bool repeats(const Step& offered, const Step& stored) {
  const auto content = [](const Step& step) {
    return std::tie(step.episode, step.role, step.text, step.tool, step.call_id, step.is_error);
  };
  // One way only, so that a stand-in can replace its original.
  const auto is_kept_as = [](const Image& image, const Image& kept) {
    return image == kept || (image.bytes != kept.bytes && name_of(image) == original_name_of(kept));
  };
  const auto meta = [](const Step& step) {
    return step.meta.empty() ? nlohmann::json() : nlohmann::json::parse(step.meta, nullptr, false);
  };
  return content(offered) == content(stored) &&
         std::ranges::equal(offered.images, stored.images, is_kept_as) &&
         (!offered.time || offered.time == stored.time) &&
         (offered.meta == stored.meta || meta(offered) == meta(stored));
}

Error conflict_with(const Step& offered) {
  return {
      ErrorCode::kConflict,
      std::format("scope {} already has a step {} with other content; ask to replace it, or use "
                  "another id",
                  quote(offered.scope), quote(offered.id))};
}

}  // namespace ocrmem
