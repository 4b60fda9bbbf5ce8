#include "base/dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/pattern.h"

namespace ocrmem {
namespace {

using absl::CivilDay;
using absl::CivilMonth;
using absl::CivilYear;

constexpr int kLeapYear = 2000;
constexpr std::array<std::string_view, 12> kMonths = {"jan", "feb", "mar", "apr", "may", "jun",
                                                      "jul", "aug", "sep", "oct", "nov", "dec"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 10> kCounts = {"one", "two",   "three", "four", "five",
                                                      "six", "seven", "eight", "nine", "ten"};

const Pattern& date_pattern() {
  static const Pattern kPattern(absl::StrReplaceAll(
      R"((?xi) (?<![\w/.-]) (?: (?:since|before|after|until|by)\ (?:the\ )? )? (?:
           (?:the\ )?day\ before\ yesterday | yesterday | today | last\ night
         | this\ (?:morning|afternoon|evening) | (?:this|last)\ (?:week|month|year)
         | (?:[0-9]{1,3}|a|one|two|three|four|five|six|seven|eight|nine|ten)
             \ (?:day|week|month|year)s?\ ago
         | (?:last|this|on)\ (?:mon|tues|wednes|thurs|fri|satur|sun)day (?!,?\ (?:DAY|MONTH)\b)
         | YEAR-[0-9]{2}-[0-9]{2}
         | DAY\ (?:of\ )?MONTH (?:,?\ YEAR)? | MONTH\.?\ (?:the\ )?DAY (?:,?\ YEAR)? | MONTH,?\ YEAR
         | (?:in|during|last|this|from)\ MONTH (?!\.?,?\ (?:the\ )?(?:DAY|YEAR)\b)
         ) \b)",
      {{"DAY", "[0-9]{1,2}(?:st|nd|rd|th)?"},
       {"YEAR", "[12][0-9]{3}"},
       {"MONTH",
        "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
        "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"}}));
  return kPattern;
}

std::optional<int> place_in(const auto& names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

std::optional<int> leading_number(std::string_view word) {
  int number = 0;
  if (std::from_chars(word.begin(), word.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

template <typename Unit>
Period whole(Unit unit) {
  return {CivilDay(unit), CivilDay(unit + 1) - 1};
}

using PhraseWords = std::vector<std::string_view>;

bool has_word(const PhraseWords& words, std::string_view word) {
  return place_in(words, word).has_value();
}

// A phrase that spells out a month.
std::optional<Period> calendar_period(const PhraseWords& words) {
  std::optional<int> year;
  std::optional<int> month;
  std::optional<int> day;
  for (const std::string_view word : words) {
    if (const auto named = place_in(kMonths, word.substr(0, 3))) month = *named + 1;
    if (const auto number = leading_number(word))
      (*number > 999 ? year : year && !month ? month : day) = number;
  }
  const CivilDay first(year.value_or(kLeapYear), month.value_or(0), day.value_or(1));
  if (first.month() != month || first.day() != day.value_or(1)) return std::nullopt;
  Period period = day ? whole(first) : whole(CivilMonth(first));
  period.any_year = !year;
  return period;
}

std::optional<Period> period_of(const PhraseWords& words, CivilDay today) {
  if (has_word(words, "day") && has_word(words, "yesterday")) {
    const bool bounds = words.front() != "the" && words.front() != "day";
    return bounds ? std::nullopt : std::optional(whole(today - 2));
  }
  if (has_word({"since", "before", "after", "until", "by"}, words.front())) return std::nullopt;
  if (has_word({"yesterday", "night"}, words.back())) return whole(today - 1);
  if (has_word({"today", "morning", "afternoon", "evening"}, words.back())) return whole(today);
  int ago = words.front() == "last" ? 1 : 0;
  if (const auto weekday = place_in(kWeekdays, words.back()))
    return whole(absl::PrevWeekday(today + 1 - ago, static_cast<absl::Weekday>(*weekday)));

  const bool counted = words.back() == "ago";
  if (counted) ago = leading_number(words[0]).value_or(place_in(kCounts, words[0]).value_or(0) + 1);
  const std::string_view unit = words[counted ? 1 : words.size() - 1];
  if (unit.starts_with("day")) return whole(today - ago);
  if (unit.starts_with("month")) return whole(CivilMonth(today) - ago);
  if (unit.starts_with("year")) return whole(CivilYear(today) - ago);
  if (!unit.starts_with("week")) return calendar_period(words);
  const CivilDay start = counted ? today - 3 : absl::PrevWeekday(today + 1, absl::Weekday::monday);
  return Period{start - 7 * ago, start - 7 * ago + 6};
}

}  // namespace

bool Period::holds(CivilDay day) const {
  if (any_year) day = CivilDay(kLeapYear, day.month(), day.day());
  return first <= day && day <= last;
}

bool Period::holds(const Period& other) const {
  const Period dated = other.any_year ? other.in_year(first.year()) : other;
  return holds(dated.first) && holds(dated.last);
}

Period Period::in_year(absl::civil_year_t year) const {
  const CivilDay start(year, first.month(), first.day());
  return first == last ? whole(start) : whole(CivilMonth(start));
}

CivilDay local_day(Time time, const absl::TimeZone& zone) {
  return absl::ToCivilDay(absl::FromUnixMicros(time.time_since_epoch().count()), zone);
}

std::vector<DatePhrase> find_dates(std::string_view text, CivilDay today) {
  std::vector<DatePhrase> phrases;
  date_pattern().for_each_match(text, [&](std::string_view phrase) {
    const std::string lower = absl::AsciiStrToLower(phrase);
    const PhraseWords words = absl::StrSplit(lower, absl::ByAnyChar(" ,.-"), absl::SkipEmpty());
    const auto begin = static_cast<std::size_t>(phrase.data() - text.data());
    if (const auto period = period_of(words, today))
      phrases.push_back({begin, begin + phrase.size(), *period});
  });
  return phrases;
}

}  // namespace ocrmem
