#pragma once

#include <stop_token>
#include <string>

#include "front/http/recorder.h"

namespace ocrmem::http {

inline constexpr std::size_t kMaxRequestBytes = std::size_t{64} << 20;

struct GatewayOptions {
  std::string upstream{};
  int port = 0;
  std::string token{};
  std::string scope = "default";  // Unless a request names one.
};

// Serves on loopback until it is stopped. `on_listening` is given the base URL.
void serve_gateway(const Context& context, const GatewayOptions& options, const Log& log,
                   const std::function<void(const std::string&)>& on_listening,
                   const std::stop_token& stop);

}  // namespace ocrmem::http
