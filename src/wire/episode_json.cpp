#include <array>

#include "base/fields.h"
#include "base/utf8.h"
#include "ocrmem/json.h"

namespace ocrmem {

std::string to_json(const EpisodeSummary& summary) {
  const auto text_of_time = [](std::optional<Time> time) {
    return time ? Json(format_time(*time)) : Json();
  };
  return dump_json({{"episode", summary.episode.name},
                    {"first", text_of_time(summary.first)},
                    {"last", text_of_time(summary.last)},
                    {"steps", summary.steps},
                    {"text_bytes", summary.text_bytes},
                    {"request", summary.request},
                    {"ended", summary.episode.ended},
                    {"outcome", summary.episode.outcome},
                    {"session", summary.episode.session.empty() ? summary.episode.name
                                                                : summary.episode.session}});
}

EpisodeOptions episode_options_from_json(std::string_view json) {
  constexpr auto kFields = std::to_array<std::string_view>({"scope", "since", "until", "outcome"});
  const Json record = parse_json(json);
  field::require_object(record);
  if (const std::vector<std::string> unknown = field::unknown_keys(record, kFields);
      !unknown.empty())
    throw Error(ErrorCode::kInvalidArgument, "there is no option " + quote(unknown.front()));
  return {field::name(record, "scope").value_or(EpisodeOptions().scope),
          field::time(record, "since", parse_time_or_age),
          field::time(record, "until", parse_time_or_age), field::name(record, "outcome")};
}

}  // namespace ocrmem
