#pragma once

#include <string>
#include <string_view>

// What our own command prints is a copy of a bank's text, which would outlive a forget.
namespace ocrmem {

inline constexpr std::string_view kInPlaceOfOwnOutput =
    "[printed from the memory, and not stored again]";

// The shell command in a call's arguments, or else all of them.
std::string command_in(std::string_view arguments);

// Whether a call's arguments are a shell command that does nothing but that.
bool prints_a_bank(std::string_view arguments);

}  // namespace ocrmem
