#include "base/time.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <format>
#include <map>

#include "base/utf8.h"
#include "ocrmem/error.h"

namespace ocrmem {

bool is_storable(Time time) {
  using std::chrono::January;
  using std::chrono::sys_days;
  using std::chrono::year;
  return time >= sys_days(year(1000) / January / 1) && time < sys_days(year(10000) / January / 1);
}

Time parse_time(std::string_view text) {
  for (const char* clock : {"%ET%H:%M:%E*S", " %H:%M:%E*S", "%ET%H:%M", " %H:%M", ""}) {
    for (const char* zone : {"", " %Ez", " UTC"}) {
      absl::Time parsed;
      if (!absl::ParseTime(std::format("%E4Y-%m-%d{}{}", clock, zone), text, &parsed, nullptr)) {
        continue;
      }
      const Time time{std::chrono::microseconds(absl::ToUnixMicros(parsed))};
      if (is_storable(time)) return time;
    }
  }
  throw Error(ErrorCode::kInvalidArgument,
              quote(text) + " is not an ISO 8601 time, such as 2031-03-01 or 2031-03-01T09:30:00Z");
}

Time parse_time_or_age(std::string_view text) {
  static const std::map<char, int> kSeconds = {
      {'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}, {'w', 604'800}};
  const std::string_view bare = absl::StripAsciiWhitespace(text);
  if (std::uint32_t count = 0; !bare.empty() && kSeconds.contains(bare.back()) &&
                               absl::SimpleAtoi(bare.substr(0, bare.size() - 1), &count)) {
    constexpr std::int64_t kThousandYears = 31'556'952'000;
    const auto age = std::min(std::int64_t{count} * kSeconds.at(bare.back()), kThousandYears);
    return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()) -
           std::chrono::seconds(age);
  }
  try {
    return parse_time(text);
  } catch (const Error& error) {
    throw Error(error.code(), std::string(error.what()) + ", or an age, such as 12h or 7d");
  }
}

Time parse_end_of_period(std::string_view text) {
  const Time time = parse_time_or_age(text);
  const bool is_date = absl::StripAsciiWhitespace(text) == format_time(time, "%Y-%m-%d");
  return is_date ? time + std::chrono::days(1) - Time::duration(1) : time;
}

std::string format_time(Time time, const char* pattern) {
  return absl::FormatTime(pattern, absl::FromUnixMicros(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string format_time(Time time) { return format_time(time, "%Y-%m-%dT%H:%M:%E*SZ"); }

std::string date_in_words(Time time) {
  return std::format("{} {:%B %Y}", absl::StripAsciiWhitespace(format_time(time, "%e")),
                     std::chrono::floor<std::chrono::days>(time));
}

}  // namespace ocrmem
