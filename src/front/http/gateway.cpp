#include "front/http/gateway.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <httplib.h>
#include <openssl/crypto.h>

#include <format>

#include "front/http/exchange.h"

namespace ocrmem::http {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::size_t kSpareThreads = 8;
constexpr std::size_t kMaxThreads = 512;  // Each connection has one.
constexpr std::size_t kUnstreamedBytes = 4 << 20;
constexpr std::chrono::seconds kPatience{60};
// While the server reads the body, so that it leaves forms and uploads as they are.
constexpr const char* kHiddenType = "X-Ocrmem-Content-Type";

// Both SDKs read this shape.
void refuse(Response& response, int status, std::string_view message) {
  response.status = status;
  response.set_content(
      std::format(R"({{"type":"error","error":{{"type":"{}","message":"ocrmem: {}"}}}})",
                  status < 500 ? "invalid_request_error" : "api_error",
                  absl::StrReplaceAll(message, {{"\\", "\\\\"}, {"\"", "\\\""}})),
      "application/json");
}

bool is_loopback(std::string_view host) {
  if (const std::size_t colon = host.rfind(':');
      colon != std::string_view::npos &&
      std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit))
    host = host.substr(0, colon);
  return host == "127.0.0.1" || absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]";
}

// Those of one connection, and our own.
bool is_hop_header(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const char* own : {"connection", "keep-alive", "te", "trailer", "transfer-encoding",
                          "upgrade", "host", "content-length", "expect"}) {
    if (lower == own) return true;
  }
  return lower.starts_with("proxy-") || lower.starts_with("x-ocrmem-");
}

// The first part of the path, which it takes off.
std::string_view take_part(std::string_view& target) {
  const std::string_view part = target.substr(1, target.find_first_of("/?", 1) - 1);
  target.remove_prefix(1 + part.size());
  return part;
}

std::optional<Preparation> preparation_for(const Request& request) {
  const auto ends_with = [&](std::initializer_list<const char*> endings) {
    return request.method == "POST" && std::ranges::any_of(endings, [&](const char* ending) {
             return request.path.ends_with(ending);
           });
  };
  if (ends_with({"/chat/completions", "/responses", "/messages"})) return Preparation::kStoreLater;
  if (ends_with({"/messages/count_tokens", "/responses/input_tokens"})) return Preparation::kPeek;
  return std::nullopt;
}

Conversation conversation_of(const Request& request, std::string scope) {
  const auto first_of = [&](std::initializer_list<const char*> names) {
    const auto* name =
        std::ranges::find_if(names, [&](const char* each) { return request.has_header(each); });
    return name == names.end() ? "" : request.get_header_value(*name);
  };
  Conversation conversation{
      std::move(scope),
      first_of({"x-ocrmem-episode", "x-claude-code-session-id", "thread-id", "session-id"})};
  if (const std::string agent = first_of({"x-claude-code-agent-id"});
      !agent.empty() && !conversation.episode.empty())
    conversation.session = std::exchange(conversation.episode, conversation.episode + '/' + agent);
  return conversation;
}

class Gateway {
 public:
  Gateway(const Context& context, const GatewayOptions& options, const Log& log,
          std::stop_token stop)
      : context_(context),
        options_(options),
        log_(log),
        stop_(std::move(stop)),
        recorder_(context, log) {}

  // Before the body is read.
  bool admit(Request& request, Response& response) const {
    const std::string origin = request.get_header_value("Origin");
    std::string_view target = request.target;
    if (!is_loopback(request.get_header_value("Host")) ||
        (request.has_header("Origin") && origin != "http://" + request.get_header_value("Host"))) {
      refuse(response, 403, "this gateway serves only programs on its own machine");
    } else if (!take_token(target) && !is_token(request.get_header_value("x-ocrmem-token"))) {
      refuse(response, 401, "use the whole base URL that ocrmem serve printed");
    } else if (request.has_header("Sec-WebSocket-Key")) {
      refuse(response, 426, "use HTTP, not WebSocket");
    } else if (request.get_header_value_u64("Content-Length") > kMaxRequestBytes) {
      refuse(response, 413, "the request is over the limit of 64 MiB");
    } else {
      // We read each reply, so none is compressed on either side.
      request.headers.erase("Accept-Encoding");
      request.ranges.clear();
      if (auto type = request.headers.extract("Content-Type"))
        request.headers.emplace(kHiddenType, type.mapped());
      return true;
    }
    response.set_header("Connection", "close");
    return false;
  }

  void relay(const Request& request, Response& response) {
    std::string_view target = request.target;
    take_token(target);
    std::string scope = request.get_header_value("x-ocrmem-scope", options_.scope.c_str());
    if (target.starts_with("/scopes/")) {
      take_part(target);
      scope = httplib::decode_path_component(std::string(take_part(target)));
    }
    if (scope.empty() || scope.size() > kMaxNameBytes)
      return refuse(response, 400, "the scope's name is empty or too long");
    if (!target.starts_with('/'))
      return refuse(response, 404, "add an API's path, such as /v1/models");

    const auto turn = std::make_shared<Turn>();
    const std::optional<Preparation> preparation = preparation_for(request);
    try {
      if (preparation)
        turn->prompt =
            context_.prepare(request.body, conversation_of(request, scope), *preparation);
    } catch (const PromptTooLong& error) {
      return refuse(response, 400, error.what());
    } catch (const std::exception&) {
      log_("a request could not be read, and went through unchanged");
    }
    std::string body =
        turn->prompt.history ? std::move(turn->prompt.json) : std::string(request.body);
    turn->exchange.emplace(
        Call{request.method, url_of(target), headers_of(request), std::move(body)},
        [this, is_closed = request.is_connection_closed] {
          return !stop_.stop_requested() && !is_closed();
        });
    turn->is_recorded = turn->prompt.history && preparation == Preparation::kStoreLater &&
                        turn->exchange->status() / 100 == 2;
    answer(turn, response);
  }

 private:
  struct Turn {
    Prompt prompt;
    std::optional<Exchange> exchange;
    std::string reply;
    bool is_recorded = false;
  };

  bool is_token(std::string_view given) const {
    return given.size() == options_.token.size() &&
           CRYPTO_memcmp(given.data(), options_.token.data(), given.size()) == 0;
  }

  bool take_token(std::string_view& target) const {
    std::string_view rest = target;
    if (!target.starts_with('/') || !is_token(take_part(rest))) return false;
    target = rest;
    return true;
  }

  // OpenAI's base URLs end in /v1, and Anthropic's do not. Either may be given.
  std::string url_of(std::string_view target) const {
    std::string_view base = absl::StripSuffix(options_.upstream, "/");
    if (target.starts_with("/v1/")) base = absl::StripSuffix(base, "/v1");
    return std::format("{}{}", base, target);
  }

  static Headers headers_of(const Request& request) {
    Headers headers;
    for (const auto& [name, value] : request.headers) {
      const bool is_sound = httplib::detail::fields::is_field_value(value);
      if (name == kHiddenType && is_sound) headers.emplace_back("Content-Type", value);
      if (is_sound && !is_hop_header(name) && !absl::EqualsIgnoreCase(name, "Content-Encoding"))
        headers.emplace_back(name, value);
    }
    return headers;
  }

  void finish(Turn& turn) {
    if (turn.is_recorded) recorder_.add(std::move(turn.prompt), std::move(turn.reply));
  }

  void answer(const std::shared_ptr<Turn>& turn, Response& response) {
    Exchange& exchange = *turn->exchange;
    if (exchange.status() == 0)
      return refuse(response, 502, "the provider did not answer: " + exchange.failure());
    response.status = exchange.status();
    std::string type = "application/octet-stream";
    std::size_t length = SIZE_MAX;
    for (const auto& [name, value] : exchange.headers()) {
      if (absl::EqualsIgnoreCase(name, "Content-Length"))
        length = std::strtoull(value.c_str(), nullptr, 10);
      if (absl::EqualsIgnoreCase(name, "Content-Type")) {
        type = value;
      } else if (!is_hop_header(name)) {
        response.headers.emplace(name, value);
      }
    }
    if ((length <= kUnstreamedBytes && !type.starts_with("text/event-stream")) ||
        response.status == 204) {
      for (std::string more; !(more = exchange.read()).empty();) turn->reply += more;
      if (!exchange.failure().empty())
        return refuse(response, 502, "the provider's reply broke off: " + exchange.failure());
      response.set_content(turn->reply, type);
      return finish(*turn);
    }
    const auto pass_on = [turn, &exchange](std::size_t /*offset*/, httplib::DataSink& sink) {
      const std::string more = exchange.read();
      if (turn->is_recorded && turn->reply.size() < kMaxRequestBytes) turn->reply += more;
      if (!more.empty()) return sink.write(more.data(), more.size());
      if (exchange.failure().empty()) sink.done();
      return exchange.failure().empty();
    };
    response.set_chunked_content_provider(type, pass_on,
                                          [this, turn](bool /*whole*/) { finish(*turn); });
  }

  const Context& context_;
  const GatewayOptions& options_;
  const Log& log_;
  std::stop_token stop_;
  Recorder recorder_;
};

}  // namespace

void serve_gateway(const Context& context, const GatewayOptions& options, const Log& log,
                   const std::function<void(const std::string&)>& on_listening,
                   const std::stop_token& stop) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  Gateway gateway(context, options, log, stop);
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kSpareThreads, kMaxThreads); };
  server.set_tcp_nodelay(true)
      .set_payload_max_length(kMaxRequestBytes)
      .set_read_timeout(kPatience)
      .set_write_timeout(kPatience);
  // The default would let a second gateway share the port.
  server.set_socket_options(
      [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    return gateway.admit(const_cast<Request&>(request), response)
               ? httplib::Server::HandlerResponse::Unhandled
               : httplib::Server::HandlerResponse::Handled;
  });
  const httplib::Server::Handler relay = [&](const Request& request, Response& response) {
    gateway.relay(request, response);
  };
  server.Get(".*", relay).Post(".*", relay).Put(".*", relay).Patch(".*", relay).Delete(".*", relay);

  constexpr const char* kHost = "127.0.0.1";
  const int port = options.port == 0                          ? server.bind_to_any_port(kHost)
                   : server.bind_to_port(kHost, options.port) ? options.port
                                                              : -1;
  if (port < 0)
    throw Error(ErrorCode::kIo, std::format("port {} is taken, or not ours to use", options.port));
  on_listening(std::format("http://{}:{}/{}", kHost, port, options.token));
  const std::jthread listener([&] { server.listen_after_bind(); });
  server.wait_until_ready();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
  server.stop();
}

}  // namespace ocrmem::http
