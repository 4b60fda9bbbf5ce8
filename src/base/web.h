#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "base/module.h"
#include "base/utf8.h"

namespace ocrmem {

struct WebRequest {
  std::string url;
  std::string key{};                  // It is kept from any other host that we are redirected to.
  std::optional<std::string> json{};  // Makes it a POST.
  bool only_headers = false;
  bool follows_redirects = true;
  std::uint64_t from_byte = 0;
  std::chrono::milliseconds timeout{};  // With none, only a stall ends it.
  std::stop_token stop{};
  // Takes the body in place of the reply's text, until it returns false. It must not throw.
  std::function<bool(long status, std::string_view bytes)> on_body{};
};

struct WebReply {
  long status = 0;
  std::string failure{};                         // If no whole reply came.
  std::map<std::string, std::string> headers{};  // By their names in small letters.
  std::string text{};
  std::chrono::seconds retry_after{};
};

class Web {
 public:
  static constexpr std::string_view kName = "web";
  static constexpr std::string_view kPurpose = "reach a server, which needs libcurl";

  virtual ~Web() = default;
  virtual WebReply fetch(const WebRequest& request) const = 0;
};

inline std::string describe_failure(const WebReply& reply) {
  if (!reply.failure.empty()) return reply.failure;
  return "HTTP " + std::to_string(reply.status) +
         (reply.text.empty() ? "" : ": " + one_line(reply.text, 300));
}

}  // namespace ocrmem
