#pragma once

#include <absl/time/time.h>

#include <string_view>
#include <vector>

#include "ocrmem/step.h"

// The days that English text names, by the calendar of this process's time zone.
namespace ocrmem {

struct Period {
  absl::CivilDay first;
  absl::CivilDay last;
  bool any_year = false;  // As for "3 March". The days are then those of a leap year.

  bool holds(absl::CivilDay day) const;
  // Whether all of `other` lies in this one.
  bool holds(const Period& other) const;
  Period in_year(absl::civil_year_t year) const;
};

struct DatePhrase {
  std::size_t begin;
  std::size_t end;
  Period period;
};

absl::CivilDay local_day(Time time, const absl::TimeZone& zone);

// Such as "3 days ago", "last Tuesday", "March 3, 2026" and "in March". One that only bounds a
// time, as "since March" does, is left out.
std::vector<DatePhrase> find_dates(std::string_view text, absl::CivilDay today);

}  // namespace ocrmem
