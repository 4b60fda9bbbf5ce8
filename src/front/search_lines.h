#pragma once

#include <absl/strings/str_join.h>

#include <format>
#include <string>

#include "ocrmem/file_history.h"
#include "ocrmem/grep.h"

// How the command and MCP print what these find.
namespace ocrmem {

inline std::string line_of(const GrepMatch& match) {
  return std::format("{}:{}:{}\n", match.step, match.line, match.text);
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

}  // namespace ocrmem
