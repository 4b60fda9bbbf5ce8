#pragma once

#include <string>

#include "front/http/listening.h"
#include "front/http/recorder.h"

namespace ocrmem::http {

struct GatewayOptions {
  Listening listening{};
  std::string upstream{};
  std::string scope = "default";  // Unless a request names one.
};

void serve_gateway(const Context& context, const GatewayOptions& options, const Log& log);

}  // namespace ocrmem::http
