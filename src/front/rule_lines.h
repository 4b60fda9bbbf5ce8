#pragma once

#include <format>
#include <string>

#include "ocrmem/rules.h"

// How the command and MCP list a rule.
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

}  // namespace ocrmem
