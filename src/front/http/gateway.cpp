#include "front/http/gateway.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <absl/strings/strip.h>

#include <format>

#include "front/http/exchange.h"

namespace ocrmem::http {
namespace {

constexpr std::size_t kUnstreamedBytes = 4 << 20;
// While the server reads the body, so that it leaves forms and uploads as they are.
constexpr const char* kHiddenType = "X-Ocrmem-Content-Type";

// Those of one connection, and our own.
bool is_hop_header(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const char* own : {"connection", "keep-alive", "te", "trailer", "transfer-encoding",
                          "upgrade", "host", "content-length", "expect"}) {
    if (lower == own) return true;
  }
  return lower.starts_with("proxy-") || lower.starts_with("x-ocrmem-");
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

Headers headers_of(const Request& request) {
  Headers headers;
  for (const auto& [name, value] : request.headers) {
    const bool is_sound = httplib::detail::fields::is_field_value(value);
    if (name == kHiddenType && is_sound) headers.emplace_back("Content-Type", value);
    if (is_sound && !is_hop_header(name) && !absl::EqualsIgnoreCase(name, "Content-Encoding"))
      headers.emplace_back(name, value);
  }
  return headers;
}

}  // namespace

struct Gateway::Turn {
  Prompt prompt;
  std::optional<Exchange> exchange;
  std::string reply;
  bool is_recorded = false;
};

Gateway::Gateway(const Context& context, const ServeOptions& options)
    : context_(context), options_(options), recorder_(context, options.log) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
}

bool Gateway::admit(Request& request, Response& response) {
  if (request.has_header("Sec-WebSocket-Key")) {
    refuse(response, 426, "use HTTP, not WebSocket");
    return false;
  }
  // We read each reply, so none is compressed on either side.
  request.headers.erase("Accept-Encoding");
  request.ranges.clear();
  if (auto type = request.headers.extract("Content-Type"))
    request.headers.emplace(kHiddenType, type.mapped());
  return true;
}

void Gateway::relay(const Request& request, std::string_view target, const std::string& scope,
                    Response& response) {
  const auto turn = std::make_shared<Turn>();
  const std::optional<Preparation> preparation = preparation_for(request);
  try {
    if (preparation)
      turn->prompt = context_.prepare(request.body, conversation_of(request, scope), *preparation);
  } catch (const PromptTooLong& error) {
    return refuse(response, 400, error.what());
  } catch (const std::exception&) {
    options_.log("a request could not be read, and went through unchanged");
  }
  std::string body =
      turn->prompt.history ? std::move(turn->prompt.json) : std::string(request.body);
  turn->exchange.emplace(Call{request.method, url_of(target), headers_of(request), std::move(body)},
                         [this, is_closed = request.is_connection_closed] {
                           return !options_.listening.stop.stop_requested() && !is_closed();
                         });
  turn->is_recorded = turn->prompt.history && preparation == Preparation::kStoreLater &&
                      turn->exchange->status() / 100 == 2;
  answer(turn, response);
}

// OpenAI's base URLs end in /v1, and Anthropic's do not. Either may be given.
std::string Gateway::url_of(std::string_view target) const {
  std::string_view base = absl::StripSuffix(options_.upstream, "/");
  if (target.starts_with("/v1/")) base = absl::StripSuffix(base, "/v1");
  return std::format("{}{}", base, target);
}

void Gateway::finish(Turn& turn) {
  if (turn.is_recorded) recorder_.add(std::move(turn.prompt), std::move(turn.reply));
}

void Gateway::answer(const std::shared_ptr<Turn>& turn, Response& response) {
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

}  // namespace ocrmem::http
