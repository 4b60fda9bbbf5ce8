#pragma once

#include <string>
#include <string_view>

#include "ocrmem/step.h"

// What our own command prints is a copy of a bank's text, which would outlive a forget.
namespace ocrmem {

inline constexpr std::string_view kInPlaceOfOwnOutput =
    "[printed from the memory, and not stored again]";

// The shell command in a call's arguments, or else all of them.
std::string command_in(std::string_view arguments);

// Whether a call's arguments are a shell command that does nothing but that.
bool prints_a_bank(std::string_view arguments);

// By any of the names that agents give the tools of our MCP server.
bool is_own_tool(std::string_view tool);

// What a hook of ours added to a session.
bool is_own_advice(const Step& step);

}  // namespace ocrmem
