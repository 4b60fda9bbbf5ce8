#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ocrmem {

struct Reply {
  std::vector<std::string> messages{};  // Their JSON, as a client would send them back.
  std::int64_t cached_tokens = 0;
};

// As Context::record takes it. An error, or a stream that broke off, has no messages.
Reply read_reply(std::string_view text);

}  // namespace ocrmem
