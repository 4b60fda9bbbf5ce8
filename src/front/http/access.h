#pragma once

#include "front/http/server.h"
#include "wire/operations.h"

namespace ocrmem::http {

// The scope's name, and a signature of it.
std::string token_for_scope(std::string_view token, std::string_view scope);

struct Access {
  Trust trust;
  std::string scope;
  std::string_view target;  // What follows the token and the scope.
  bool is_bearer = false;   // So the header Authorization is ours, and not for a provider.
};

// From the path or the headers. Nothing if it has refused the request.
std::optional<Access> access_of(const Request& request, Response& response,
                                const ServeOptions& options);

}  // namespace ocrmem::http
