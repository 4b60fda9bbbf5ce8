#include "recall/options.h"

#include <absl/strings/ascii.h>

#include <format>

#include "locator/none.h"
#include "ocrmem/error.h"
#include "store/validation.h"

namespace ocrmem {

BankOptions completed(BankOptions options) {
  if (options.locator && options.text_locator)
    throw Error(ErrorCode::kInvalidArgument, "give a locator or a text locator, not both");
  if (!options.count_tokens) options.count_tokens = estimate_tokens;
  if (!options.locator && !options.text_locator) options.locator = make_compact_locator();
  if (options.scorer == Scorer::kRanker) return options;
  if (!options.ranker.empty())
    throw Error(ErrorCode::kInvalidArgument,
                "whole boxes are scored with no ranker, but one was given");
  if (name_of_locator(options) == kNoLocator)
    throw Error(ErrorCode::kInvalidArgument, "whole boxes need a locator to score them");
  return options;
}

std::string name_of_locator(const BankOptions& completed_options) {
  return completed_options.locator ? completed_options.locator->name()
                                   : completed_options.text_locator->name();
}

SearchOptions search_of(const RecallOptions& options) {
  return {options.scope,     options.asker,     options.filter, options.peek,
          options.shortlist, options.max_pages, options.stop};
}

void validate_query(std::string_view query) {
  if (query.size() > kMaxQueryBytes) {
    throw Error(ErrorCode::kLimitExceeded,
                std::format("the query has {} bytes, and the limit is {} KiB", query.size(),
                            kMaxQueryBytes >> 10));
  }
  if (absl::StripAsciiWhitespace(query).empty())
    throw Error(ErrorCode::kInvalidArgument, "the query is empty");
}

void validate(const RecallOptions& options) {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorCode::kInvalidArgument, message);
  };
  validate_name("scope", options.scope);
  if (!options.asker.empty()) validate_name("asker", options.asker);
  require(options.max_pages >= 1, "max_pages must be at least 1");
  require(!options.filter.until || options.filter.since <= options.filter.until,
          R"("since" is later than "until")");
  for (const auto& [name, value] : {std::pair("budget", options.budget_tokens),
                                    {"top K", options.top_k},
                                    {"limit", options.limit}})
    require(value.value_or(0) >= 0, std::format("the {} is negative: {}", name, value.value_or(0)));
  for (const auto& [name, value] : {std::pair("min_confidence", options.min_confidence),
                                    {"the threshold", options.threshold.value_or(0)}})
    require(value >= 0 && value <= 1, std::format("{} must be from 0 to 1, not {}", name, value));
}

}  // namespace ocrmem
