#include "search/numbers.h"

#include <algorithm>

#include "base/pattern.h"

namespace ocrmem {

std::string WrittenNumber::other_form() const {
  if (text != value) return value;
  if (is_dotted()) return 'v' + value;
  std::string grouped = value;
  for (auto at = std::ssize(value) - 3; at > 0; at -= 3) grouped.insert(at, ",");
  return grouped;
}

std::vector<WrittenNumber> find_numbers(std::string_view text) {
  static const Pattern kNumber(R"((?xi) (?<! \w | \d[.,] )
      (?: v? \d+ (?:\.\d+)++ | \d{1,3} (?:,\d{3})++ (?:\.\d+)?+ | \d{4,12} ) (?!\w))");
  std::vector<WrittenNumber> numbers;
  kNumber.for_each_match(text, [&](std::string_view found) {
    std::string value(found);
    std::erase_if(value, [](char byte) { return byte == ',' || byte == 'v' || byte == 'V'; });
    numbers.push_back({std::string(found), std::move(value)});
  });
  return numbers;
}

bool holds_number(std::string_view text, const WrittenNumber& number) {
  return std::ranges::any_of(find_numbers(text), [&](const WrittenNumber& found) {
    return found.value == number.value || found.value.starts_with(number.value + '.');
  });
}

}  // namespace ocrmem
