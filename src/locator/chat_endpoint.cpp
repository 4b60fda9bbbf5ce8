#include "locator/chat_endpoint.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <bit>
#include <condition_variable>
#include <format>

#include "base/environment.h"
#include "base/web.h"

namespace ocrmem {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestWait = 10min;

bool may_pass(const WebReply& reply) {
  return !reply.failure.empty() || reply.status == 429 || reply.status >= 500;
}

void pause_for(std::chrono::milliseconds pause, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
}

// A set of extras has a bit for each of these.
constexpr std::array kExtraNames = {"logprobs", "temperature", "response_format"};
// All of them first, and then ever fewer.
constexpr std::array kSetsToTry = {0b111U, 0b110U, 0b101U, 0b011U, 0b100U, 0b001U, 0b010U, 0U};

unsigned set_of(Extras extras) {
  return (extras.logprobs ? 1U : 0U) | (extras.temperature ? 2U : 0U) |
         (extras.response_format ? 4U : 0U);
}

Extras extras_of(unsigned set) { return {(set & 1U) != 0, (set & 2U) != 0, (set & 4U) != 0}; }

// A refusal that names several is probably an echo of the request, and blames none.
unsigned blamed_by(std::string_view refusal, unsigned sent) {
  unsigned named = 0;
  for (unsigned i = 0; i < kExtraNames.size(); ++i)
    named |= absl::StrContainsIgnoreCase(refusal, kExtraNames.at(i)) ? 1U << i : 0U;
  return std::has_single_bit(named & sent) ? named & sent : 0;
}

}  // namespace

ChatEndpoint::ChatEndpoint(EndpointOptions options) : options_(std::move(options)) {
  if ((!options_.url.starts_with("http://") && !options_.url.starts_with("https://")) ||
      options_.model.empty()) {
    throw Error(
        ErrorCode::kInvalidArgument,
        "a served model needs its name and the server's URL, such as http://localhost:8000/v1");
  }
  if (options_.concurrency < 1 || options_.retries < 0 || options_.timeout <= 0ms) {
    throw Error(ErrorCode::kInvalidArgument,
                "the concurrency and the timeout must be above 0, and the retries not below");
  }
  constexpr std::string_view kRoute = "/chat/completions";
  options_.url =
      std::string(absl::StripSuffix(absl::StripSuffix(options_.url, "/"), kRoute)).append(kRoute);
  if (options_.key_variable.empty() && options_.url.starts_with("https://api.openai.com/"))
    options_.key_variable = "OPENAI_API_KEY";
  key_ = absl::StripAsciiWhitespace(variable(options_.key_variable.c_str()));
  if (std::ranges::any_of(key_, absl::ascii_iscntrl)) {
    throw Error(ErrorCode::kInvalidArgument, options_.key_variable + " holds a control character");
  }
}

Completion ChatEndpoint::complete(Extras wanted, const std::function<Json(Extras)>& compose,
                                  const std::stop_token& stop) const {
  unsigned allowed = set_of(wanted) & ~refused_;
  Response response;
  for (const unsigned set : kSetsToTry) {
    if ((set & ~allowed) != 0) continue;
    response = post(compose(extras_of(set)), stop);
    if (response.refusal.empty()) {
      refused_ |= set_of(wanted) & ~set;
      return {std::move(response.reply), extras_of(set)};
    }
    allowed &= ~blamed_by(response.refusal, set);
  }
  fail(response.refusal);
}

ChatEndpoint::Response ChatEndpoint::post(Json request, const std::stop_token& stop) const {
  request["model"] = options_.model;
  // Pages go only where they were told to.
  const WebRequest asking{.url = options_.url,
                          .key = key_,
                          .json = dump_json(request),
                          .follows_redirects = false,
                          .timeout = options_.timeout,
                          .stop = stop};
  for (int attempt = 0;; ++attempt) {
    WebReply response = module_of<Web>().fetch(asking);
    if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the request was stopped");
    if (may_pass(response) && attempt < options_.retries) {
      const std::chrono::seconds asked = response.retry_after;
      if (asked > kLongestWait) {
        fail(std::format("HTTP {}, and the server asks us to wait {} seconds", response.status,
                         asked.count()));
      }
      pause_for(asked > 0s ? asked : 250ms * (1 << std::min(attempt, 8)), stop);
      continue;
    }
    if (response.failure.empty() && response.status == 200) {
      try {
        return {.reply = parse_json(response.text)};
      } catch (const Error& error) {
        fail(error.what());
      }
    }
    if (!key_.empty()) absl::StrReplaceAll({{key_, "[key]"}}, &response.text);
    if (response.status == 400 || response.status == 403 || response.status == 422)
      return {.refusal = describe_failure(response)};
    if (response.status == 401 && key_.empty())
      fail(describe_failure(response) + " (no key was sent; name a variable that holds one)");
    fail(describe_failure(response));
  }
}

void ChatEndpoint::fail(const std::string& cause) const {
  throw Error(ErrorCode::kLocator, options_.url + ": " + cause);
}

// A chat template may have written the opening tag, so that the reply has only the closing one.
std::size_t end_of_thought(std::string_view content) {
  using Marks = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] :
       {Marks("<think>", "</think>"), Marks("<thinking>", "</thinking>"),
        Marks("[THINK]", "[/THINK]"), Marks("◁think▷", "◁/think▷")}) {
    if (const std::size_t found = content.find(close); found != std::string_view::npos)
      return found + close.size();
    if (absl::StripLeadingAsciiWhitespace(content).starts_with(open)) return content.size();
  }
  return 0;
}

}  // namespace ocrmem
