#include "front/http/access.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <openssl/hmac.h>

namespace ocrmem::http {
namespace {

std::optional<Access> access_by(std::string_view given, const ServeOptions& options) {
  const std::string& token = options.listening.token;
  if (is_same_token(given, token)) return Access{Trust::kBank, options.scope};
  std::string scope;
  if (!absl::WebSafeBase64Unescape(given.substr(0, given.find('.')), &scope) ||
      !is_same_token(given, token_for_scope(token, scope)))
    return std::nullopt;
  return Access{Trust::kOneScope, scope};
}

std::optional<Access> find_token(const Request& request, const ServeOptions& options) {
  std::string_view rest = request.target;
  std::optional<Access> access =
      rest.starts_with('/') ? access_by(take_part(rest), options) : std::nullopt;
  if (!access) {
    rest = request.target;
    access = access_by(request.get_header_value("x-ocrmem-token"), options);
  }
  constexpr std::string_view kBearer = "Bearer ";
  if (const std::string header = request.get_header_value("Authorization");
      !access && absl::StartsWithIgnoreCase(header, kBearer)) {
    access = access_by(header.substr(kBearer.size()), options);
    if (access) access->is_bearer = true;
  }
  if (access) access->target = rest;
  return access;
}

}  // namespace

std::string token_for_scope(std::string_view token, std::string_view scope) {
  std::string signature(32, '\0');
  HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()),
       reinterpret_cast<const unsigned char*>(scope.data()), scope.size(),
       reinterpret_cast<unsigned char*>(signature.data()), nullptr);
  return absl::WebSafeBase64Escape(scope) + '.' + absl::WebSafeBase64Escape(signature);
}

std::optional<Access> access_of(const Request& request, Response& response,
                                const ServeOptions& options) {
  std::optional<Access> access = find_token(request, options);
  if (!access) {
    refuse(response, 401, "use the whole base URL that ocrmem serve printed, or send a token");
    return std::nullopt;
  }
  std::string scope = request.get_header_value("x-ocrmem-scope", access->scope.c_str());
  if (access->target.starts_with("/scopes/")) {
    take_part(access->target);
    scope = httplib::decode_path_component(std::string(take_part(access->target)));
  }
  if (scope.empty() || scope.size() > kMaxNameBytes) {
    refuse(response, 400, "the scope's name is empty or too long");
  } else if (access->trust == Trust::kOneScope && scope != access->scope) {
    refuse(response, 403, "this token is for another scope");
  } else {
    access->scope = std::move(scope);
    return access;
  }
  return std::nullopt;
}

}  // namespace ocrmem::http
