#pragma once

#include "front/http/recorder.h"
#include "front/http/server.h"

namespace ocrmem::http {

// Passes requests on to a provider, with their prompts folded. Thread-safe.
class Gateway {
 public:
  // `options` must outlive it.
  Gateway(const Context& context, const ServeOptions& options);

  // Call it before the body is read. False if it has refused the request.
  static bool admit(Request& request, Response& response);
  // `target` is the provider's own path, with its query.
  void relay(const Request& request, std::string_view target, const std::string& scope,
             Response& response);

 private:
  struct Turn;

  std::string url_of(std::string_view target) const;
  void finish(Turn& turn);
  void answer(const std::shared_ptr<Turn>& turn, Response& response);

  const Context& context_;
  const ServeOptions& options_;
  Recorder recorder_;
};

}  // namespace ocrmem::http
