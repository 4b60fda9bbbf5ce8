#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "base/module.h"
#include "ocrmem/context.h"

namespace ocrmem::http {

inline constexpr std::size_t kMaxRequestBytes = std::size_t{64} << 20;

using Log = std::function<void(std::string_view)>;

// A server runs until it is stopped, and then finishes the requests that it has begun.
struct Listening {
  std::string host = "127.0.0.1";
  int port = 0;
  std::string token{};  // It opens the whole bank.
  std::function<void(const std::string& origin)> on_start{};
  std::stop_token stop{};
};

struct ServeOptions {
  Listening listening{};
  std::string scope = "default";  // Unless a request or its token names one.
  Log log{};
  // With these, whatever is not for the memory goes on to a provider.
  std::string upstream{};
  std::optional<Context> context{};
};

class Servers {
 public:
  static constexpr std::string_view kName = "serve";
  static constexpr std::string_view kPurpose = "serve HTTP, which needs cpp-httplib and libcurl";

  virtual ~Servers() = default;

  virtual void serve(const MemoryBank& bank, const ServeOptions& options) const = 0;
  // Pages that only read, for a person.
  virtual void browse(const MemoryBank& bank, const Listening& listening) const = 0;
  // Every server that has `token` takes the result, for that scope alone.
  virtual std::string token_for(const std::string& token, const std::string& scope) const = 0;
};

}  // namespace ocrmem::http
