#pragma once

#include <cstddef>
#include <string_view>

namespace ocrmem {

// How many bytes must be added, dropped, changed or swapped with the next.
std::size_t edit_distance(std::string_view from, std::string_view to);

// Whether `typed` is a slip for `name`: another case, other separators, or a letter or two.
bool is_slip_for(std::string_view typed, std::string_view name);

}  // namespace ocrmem
