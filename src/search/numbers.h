#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ocrmem {

// A version or a large number. The index holds only its runs of digits, in no order.
struct WrittenNumber {
  std::string text;
  std::string value;  // Without a leading v, or commas.

  bool is_dotted() const { return value.find('.') != std::string::npos; }
  // As 3.7.2 is for v3.7.2, and 12,500 for 12500.
  std::string other_form() const;
};

std::vector<WrittenNumber> find_numbers(std::string_view text);

// In either form. A text with 3.7.2 also holds 3.7.
bool holds_number(std::string_view text, const WrittenNumber& number);

}  // namespace ocrmem
