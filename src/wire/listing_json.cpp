#include <absl/strings/escaping.h>

#include "base/utf8.h"
#include "logs/native.h"
#include "ocrmem/json.h"

namespace ocrmem {

namespace {

Json text_of_time(std::optional<Time> time) { return time ? Json(format_time(*time)) : Json(); }

}  // namespace

std::string to_json(const Step& step) { return dump_json(json_of(step)); }

std::string to_json(const GrepMatch& match) {
  Json record = {{"step", match.step},
                 {"episode", match.episode},
                 {"role", match.role},
                 {"tool", match.tool},
                 {"time", text_of_time(match.time)},
                 {"line", match.line},
                 {"begin", match.begin},
                 {"end", match.begin + match.text.size()},
                 {"text", match.text},
                 {"match_begin", match.match_begin},
                 {"match_end", match.match_end}};
  if (!is_utf8(match.text)) record["text_base64"] = absl::Base64Escape(match.text);
  return dump_json(record);
}

std::string to_json(const FileChange& change) {
  return dump_json({{"episode", change.episode.name},
                    {"agent", change.episode.agent},
                    {"time", text_of_time(change.time)},
                    {"path", change.path},
                    {"calls", change.calls},
                    {"request_step", change.request_step},
                    {"request", change.request}});
}

std::string to_json(const EpisodeSummary& summary) {
  return dump_json({{"episode", summary.episode.name},
                    {"first", text_of_time(summary.first)},
                    {"last", text_of_time(summary.last)},
                    {"steps", summary.steps},
                    {"text_bytes", summary.text_bytes},
                    {"request", summary.request},
                    {"ended", summary.episode.ended},
                    {"outcome", summary.episode.outcome},
                    {"session", summary.episode.session.empty() ? summary.episode.name
                                                                : summary.episode.session},
                    {"agent", summary.episode.agent}});
}

}  // namespace ocrmem
