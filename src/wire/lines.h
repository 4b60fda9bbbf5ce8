#pragma once

#include <absl/strings/str_join.h>

#include <format>
#include <string>

#include "ocrmem/file_history.h"
#include "ocrmem/rules.h"

// What the command and the operations both say of a result.
namespace ocrmem {

inline const char* origin_of(const Rule& rule) {
  if (rule.origin == Rule::Origin::kRecognised) return "said";
  return rule.origin == Rule::Origin::kPinned ? "pinned" : "pinned by the model";
}

inline std::string lines_of(const Rule& rule) {
  const std::optional<Time>& time = rule.quote.time;
  std::string lines = std::format("{}: {}{}\n  ", rule.id, origin_of(rule),
                                  time ? " on " + format_time(*time).substr(0, 10) : "");
  for (const char byte : rule.quote.text) lines += byte == '\n' ? "\n  " : std::string(1, byte);
  return lines + '\n';
}

inline std::string lines_of(const FileChange& change) {
  return std::format(
      "{}{}{} {}\n{}  calls: {}\n", change.time ? std::format("{:%F %R} UTC ", *change.time) : "",
      change.episode.name, change.episode.agent.empty() ? "" : " (" + change.episode.agent + ")",
      change.path,
      change.request_step.empty()
          ? ""
          : std::format("  asked in {}: {}\n", change.request_step, change.request),
      absl::StrJoin(change.calls, " "));
}

// After a session has been forgotten, the episodes that are named as if they were parts of it but
// are not.
inline std::vector<std::string> left_over(const Store& store, const ForgetOptions& forgotten) {
  std::vector<std::string> names;
  if (!forgotten.episode || forgotten.ids || forgotten.older_than) return names;
  for (const Episode& each : store.episodes(forgotten.scope)) {
    if (each.name.starts_with(*forgotten.episode + '/') ||
        each.name.starts_with(*forgotten.episode + '#'))
      names.push_back(each.name);
  }
  return names;
}

}  // namespace ocrmem
