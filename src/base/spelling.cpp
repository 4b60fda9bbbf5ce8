#include "base/spelling.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace ocrmem {
namespace {

constexpr std::size_t kLongName = 8;

std::string bare_letters(std::string_view name) {
  std::string letters = absl::AsciiStrToLower(name);
  std::erase_if(letters, [](char byte) { return byte == '_' || byte == '-' || byte == ' '; });
  return letters;
}

}  // namespace

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({above[j + 1] + 1, row[j] + 1, above[j] + (from[i] == to[j] ? 0 : 1)});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

bool is_slip_for(std::string_view typed, std::string_view name) {
  if (typed.size() > 2 * name.size()) return false;
  const std::string meant = bare_letters(name);
  return edit_distance(bare_letters(typed), meant) <= (meant.size() < kLongName ? 1 : 2);
}

}  // namespace ocrmem
