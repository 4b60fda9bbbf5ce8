#pragma once

#include "front/mcp/tools.h"

namespace ocrmem::mcp {

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;

Json error_reply(const Json& id, int code, std::string_view message);

bool is_known_version(std::string_view version);

// Null for a notification, a response, or a batch of them.
Json reply_to(const Json& message, Tools& tools, const std::stop_token& stop);

}  // namespace ocrmem::mcp
