#include "front/http/server.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <openssl/crypto.h>

#include <format>
#include <nlohmann/json.hpp>

#include "ocrmem/error.h"

namespace ocrmem::http {
namespace {

// Each connection has one. All are made at the start, since a pool that grows can leave some of a
// burst waiting behind slow requests.
constexpr std::size_t kThreads = 512;
constexpr std::chrono::seconds kPatience{60};

bool is_loopback(std::string_view host) {
  if (host == "::1") return true;
  if (const std::size_t colon = host.rfind(':');
      colon != std::string_view::npos &&
      std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit))
    host = host.substr(0, colon);
  return host == "127.0.0.1" || absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]";
}

}  // namespace

void refuse(Response& response, int status, std::string_view message) {
  response.status = status;
  const nlohmann::ordered_json body = {
      {"type", "error"},
      {"error",
       {{"type", status < 500 ? "invalid_request_error" : "api_error"},
        {"message", std::format("ocrmem: {}", message)}}}};
  response.set_content(body.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace),
                       "application/json");
}

std::string_view take_part(std::string_view& target) {
  const std::string_view part = target.substr(1, target.find_first_of("/?", 1) - 1);
  target.remove_prefix(1 + part.size());
  return part;
}

bool is_same_token(std::string_view given, std::string_view token) {
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), given.size()) == 0;
}

bool take_token(std::string_view& target, std::string_view token) {
  std::string_view rest = target;
  if (!target.starts_with('/') || !is_same_token(take_part(rest), token)) return false;
  target = rest;
  return true;
}

bool admit_local(const Request& request, Response& response, const Listening& listening) {
  const std::string host = request.get_header_value("Host");
  if ((is_loopback(host) || !is_loopback(listening.host)) &&
      (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host))
    return true;
  refuse(response, 403, "this server answers only programs on its own machine");
  return false;
}

void listen(httplib::Server& server, const Listening& listening,
            const std::function<bool(Request&, Response&)>& admit) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_tcp_nodelay(true)
      .set_payload_max_length(kMaxRequestBytes)
      .set_read_timeout(kPatience)
      .set_write_timeout(kPatience);
  // The default would let a second server share the port.
  server.set_socket_options(
      [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    if (admit(const_cast<Request&>(request), response))
      return httplib::Server::HandlerResponse::Unhandled;
    response.set_header("Connection", "close");
    return httplib::Server::HandlerResponse::Handled;
  });

  const std::string& host = listening.host;
  const int port = listening.port == 0                         ? server.bind_to_any_port(host)
                   : server.bind_to_port(host, listening.port) ? listening.port
                                                               : -1;
  if (port < 0)
    throw Error(ErrorCode::kIo,
                std::format("port {} of {} is taken, or not ours to use", listening.port, host));
  listening.on_start(
      std::format("http://{}:{}", absl::StrContains(host, ':') ? '[' + host + ']' : host, port));
  const std::jthread listener([&] { server.listen_after_bind(); });
  server.wait_until_ready();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, listening.stop, [] { return false; });
  server.stop();
}

}  // namespace ocrmem::http
