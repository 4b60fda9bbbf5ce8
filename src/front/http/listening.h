#pragma once

#include <functional>
#include <stop_token>
#include <string>

namespace ocrmem::http {

inline constexpr std::size_t kMaxRequestBytes = std::size_t{64} << 20;

// A server is on loopback, and serves until it is stopped.
struct Listening {
  int port = 0;
  std::string token{};
  std::function<void(const std::string& base_url)> on_start{};
  std::stop_token stop{};
};

}  // namespace ocrmem::http
