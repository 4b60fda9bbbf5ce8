#include <absl/cleanup/cleanup.h>
#include <absl/strings/strip.h>

#include "front/http/access.h"
#include "front/http/gateway.h"
#include "front/http/metrics.h"
#include "front/http/openapi.h"
#include "front/mcp/protocol.h"
#include "wire/checked_json.h"

namespace ocrmem::http {
namespace {

constexpr int kMaxOperationsAtOnce = 64;
constexpr const char* kJsonType = "application/json";

int status_of(const Error& error) {
  if (dynamic_cast<const Forbidden*>(&error) != nullptr) return 403;
  if (dynamic_cast<const Unreachable*>(&error) != nullptr) return 503;
  static const std::map<ErrorCode, int> kStatuses = {{ErrorCode::kInvalidArgument, 400},
                                                     {ErrorCode::kNotFound, 404},
                                                     {ErrorCode::kConflict, 409},
                                                     {ErrorCode::kLimitExceeded, 413},
                                                     {ErrorCode::kBusy, 503}};
  return kStatuses.contains(error.code()) ? kStatuses.at(error.code()) : 500;
}

std::string_view path_of(const Access& access) {
  return access.target.substr(0, access.target.find('?'));
}

// Each connection has a thread, which handles its requests from start to end.
struct Visit {
  std::optional<Access> access;
  std::string route = "other";
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};
thread_local std::optional<Visit> visit;

class Site {
 public:
  Site(const MemoryBank& bank, const ServeOptions& options) : operations_(bank), options_(options) {
    if (options.context) gateway_.emplace(*options.context, options);
  }

  bool admit(Request& request, Response& response) {
    Visit& own = visit.emplace();
    if (request.path == "/health" && request.method == "GET") {
      own.route = "health";
      return true;
    }
    if (!admit_local(request, response, options_.listening)) return false;
    own.access = access_of(request, response, options_);
    if (!own.access) return false;
    own.route = route_of(path_of(*own.access));
    if (request.get_header_value_u64("Content-Length") > kMaxRequestBytes) {
      refuse(response, 413, "the request is over the limit of 64 MiB");
      return false;
    }
    if (own.route == "gateway" && own.access->is_bearer) {
      refuse(response, 401,
             "the header Authorization is for the provider, so put our token in the base URL");
      return false;
    }
    if (own.route == "gateway") return Gateway::admit(request, response);
    request.headers.erase("Content-Type");  // Whatever a client calls it, it is JSON.
    return true;
  }

  void answer(const Request& request, Response& response) try {
    const Visit& own = visit ? *visit : visit.emplace();
    if (!own.access) return probe(response);
    const Access& access = *own.access;
    if (own.route == "gateway" && gateway_)
      return gateway_->relay(request, access.target, access.scope, response);
    if (own.route == "other")
      return refuse(response, 404, "there is no such path; /openapi.json lists the operations");
    const bool only_reads = own.route == "metrics" || own.route == "openapi.json";
    if (request.method != (only_reads ? "GET" : "POST")) {
      response.set_header("Allow", only_reads ? "GET" : "POST");
      return refuse(response, 405, only_reads ? "use GET" : "use POST");
    }
    if (own.route == "openapi.json") return response.set_content(openapi_description(), kJsonType);
    if (own.route == "metrics") {
      if (access.trust == Trust::kOneScope)
        throw Forbidden("the metrics need a token for the whole bank");
      return response.set_content(metrics_.text(in_progress_), "text/plain; version=0.0.4");
    }
    const absl::Cleanup leave = [&] { --in_progress_; };
    if (++in_progress_ > kMaxOperationsAtOnce)
      throw Error(ErrorCode::kBusy, "the server has too many requests in hand");
    if (own.route == "mcp") return answer_mcp(request, access, response);
    response.set_content(
        operations_.call(own.route, request.body, {access.trust, {.scope = access.scope}}),
        kJsonType);
  } catch (const Error& error) {
    fail(response, status_of(error), error.what());
  } catch (const std::exception& error) {
    fail(response, 500, error.what());
  }

  void count(const Response& response) {
    const Visit own = std::exchange(visit, std::nullopt).value_or(Visit());
    metrics_.count(own.route, response.status, std::chrono::steady_clock::now() - own.start);
  }

 private:
  std::string route_of(std::string_view path) const {
    if (path == "/mcp" || path == "/metrics" || path == "/openapi.json")
      return std::string(path.substr(1));
    if (absl::ConsumePrefix(&path, "/memory/"))
      return names_.contains(path) ? std::string(path) : "other";
    return gateway_ && path.starts_with('/') ? "gateway" : "other";
  }

  // A failure of ours may name the bank's place, so only the log is told.
  void fail(Response& response, int status, std::string_view message) const {
    if (status == 503) response.set_header("Retry-After", "1");
    if (status >= 500) options_.log(message);
    const bool may_know = visit && visit->access && visit->access->trust != Trust::kOneScope;
    refuse(response, status,
           status < 500 || may_know ? message
           : status == 503          ? "the memory is busy or away"
                                    : "the memory failed");
  }

  void probe(Response& response) const {
    operations_.bank().store().get(options_.scope, "health");
    response.set_content("{}", kJsonType);
  }

  // The protocol's streamable HTTP, with no session and no stream.
  void answer_mcp(const Request& request, const Access& access, Response& response) const {
    const std::string version = request.get_header_value("MCP-Protocol-Version");
    // One that names its version in its body gets the protocol's own refusal.
    if (!version.empty() && !mcp::is_known_version(version) &&
        request.body.find("_meta") == std::string::npos)
      return refuse(response, 400, "that version of the protocol is not supported");
    RecallOptions defaults = mcp::Tools::usual_defaults();
    defaults.scope = access.scope;
    defaults.asker = request.get_header_value("x-ocrmem-episode", mcp_episode_.c_str());
    mcp::Tools tools(operations_, defaults);
    mcp::Json reply;
    try {
      reply = mcp::reply_to(mcp::Json::parse(checked_json(request.body)), tools, {});
    } catch (const std::exception& error) {
      reply = mcp::error_reply({}, mcp::kParseError, error.what());
    }

    if (reply.is_null()) {
      response.status = 202;
      return;
    }
    if (reply.contains("error") && (!reply.contains("id") || reply["error"].contains("data")))
      response.status = 400;
    response.set_content(reply.dump(-1, ' ', false, mcp::Json::error_handler_t::replace),
                         kJsonType);
  }

  Operations operations_;
  const ServeOptions& options_;
  const nlohmann::json names_ = nlohmann::json::parse(Operations::describe());
  const std::string mcp_episode_ = mcp::Tools::fresh_episode();
  std::optional<Gateway> gateway_;
  Metrics metrics_;
  std::atomic<int> in_progress_ = 0;
};

class OurServers final : public Servers {
 public:
  void serve(const MemoryBank& bank, const ServeOptions& options) const override {
    Site site(bank, options);
    httplib::Server server;
    const httplib::Server::Handler answer = [&](const Request& request, Response& response) {
      site.answer(request, response);
    };
    server.Get(".*", answer)
        .Post(".*", answer)
        .Put(".*", answer)
        .Patch(".*", answer)
        .Delete(".*", answer);
    server.set_post_routing_handler(
        [&](const Request&, Response& response) { site.count(response); });
    listen(server, options.listening,
           [&](Request& request, Response& response) { return site.admit(request, response); });
  }

  void browse(const MemoryBank& bank, const Listening& listening) const override {
    serve_browser(bank, listening);
  }

  std::string token_for(const std::string& token, const std::string& scope) const override {
    return token_for_scope(token, scope);
  }
};

}  // namespace
}  // namespace ocrmem::http

const void* ocrmem_module() {
  static const ocrmem::http::OurServers kServers;
  return static_cast<const ocrmem::http::Servers*>(&kServers);
}
