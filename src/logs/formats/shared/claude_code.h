#pragma once

#include <filesystem>
#include <optional>

#include "logs/entry.h"

// What Claude Code's hook and the reader of its transcripts must agree on.
namespace ocrmem::claude_code {

inline constexpr std::string_view kRejection =
    "The user doesn't want to proceed with this tool use.";
// Where the user's own reason starts, in the result of a call that they rejected. An MCP server
// could forge such a result, so its results have none.
std::optional<std::size_t> start_of_reason(const Step& result);
// Moves that reason into a step of its own.
std::optional<Step> take_reason(Step& result);

// For a call or a result. `owner` is the session, or session/agent.
std::string id_of_call(std::string_view owner, const Step& step);
// An output that was too long for the transcript. Nothing unless it is a file of tool-results that
// fits in a step.
std::optional<std::string> read_saved_output(const std::filesystem::path& file);

}  // namespace ocrmem::claude_code
