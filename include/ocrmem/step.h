#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/export.h"

namespace ocrmem {

using Time = std::chrono::sys_time<std::chrono::microseconds>;

// Reads an ISO 8601 date, or date and time. One with no zone is UTC.
OCRMEM_API Time parse_time(std::string_view text);
// As parse_time, or an age such as 90s, 30m, 12h, 7d or 2w, which is that long before now.
OCRMEM_API Time parse_time_or_age(std::string_view text);
// The same for the end of a period, where a date alone means all of that day.
OCRMEM_API Time parse_end_of_period(std::string_view text);
// ISO 8601 in UTC.
OCRMEM_API std::string format_time(Time time);

struct Image {
  std::string media_type = "application/octet-stream";
  std::string bytes{};  // The whole file.

  bool operator==(const Image&) const = default;
};

// One message, tool call or result. Every field but `text` must be UTF-8.
struct Step {
  std::string scope = "default";  // One customer, user or project. Nothing crosses a scope.
  std::string id{};               // Unique in the scope. If empty, the bank makes one.
  std::string episode = "default";
  std::string role = "user";  // Any name. A step with role "tool" and a call id is a result.
  std::string text{};         // Any bytes. For a tool call, its arguments.
  std::optional<Time> time{};
  std::string tool{};
  std::string call_id{};  // Shared by a call and its result.
  bool is_error = false;
  std::string meta{};  // JSON, or empty.
  std::vector<Image> images{};

  bool operator==(const Step&) const = default;
};

}  // namespace ocrmem
