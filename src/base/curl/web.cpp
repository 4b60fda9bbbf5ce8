#include "base/web.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "base/certificates.h"

namespace ocrmem {
namespace {

constexpr long kConnectSeconds = 30;
constexpr long kStallSeconds = 300;

struct Transfer {
  const WebRequest& request;
  CURL* handle;
  WebReply reply{};
};

std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, void* own) {
  auto& [request, handle, reply] = *static_cast<Transfer*>(own);
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
  if (request.on_body) return request.on_body(reply.status, {bytes, size}) ? size : 0;
  reply.text.append(bytes, size);
  return size;
}

int is_stopped(void* own, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<Transfer*>(own)->request.stop.stop_requested() ? 1 : 0;
}

class Curl final : public Web {
 public:
  Curl() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  WebReply fetch(const WebRequest& request) const override {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                     curl_easy_cleanup);
    const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> json_type(
        curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"),
        curl_slist_free_all);
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(handle.get(), option, value);
    };
    Transfer transfer{request, handle.get()};
    std::array<char, CURL_ERROR_SIZE> failure{};
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_USERAGENT, "ocrmem");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, failure.data());
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
    set(CURLOPT_LOW_SPEED_LIMIT, request.timeout.count() == 0 ? 1L : 0L);
    set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    set(CURLOPT_FOLLOWLOCATION, request.follows_redirects ? 1L : 0L);
    set(CURLOPT_NOBODY, request.only_headers ? 1L : 0L);
    set(CURLOPT_WRITEFUNCTION, take_body);
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_XFERINFOFUNCTION, is_stopped);
    set(CURLOPT_XFERINFODATA, &transfer);
    set(CURLOPT_NOPROGRESS, 0L);
    if (const std::string authorities = trusted_certificates(); !authorities.empty())
      set(CURLOPT_CAINFO, authorities.c_str());
    if (request.from_byte > 0)
      set(CURLOPT_RANGE, (std::to_string(request.from_byte) + '-').c_str());
    if (!request.key.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.key.c_str());
    }
    if (request.json) {
      set(CURLOPT_HTTPHEADER, json_type.get());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.json->size()));
      set(CURLOPT_POSTFIELDS, request.json->data());
    }

    WebReply& reply = transfer.reply;
    if (const CURLcode code = curl_easy_perform(handle.get()); code != CURLE_OK)
      reply.failure = failure[0] != '\0' ? failure.data() : curl_easy_strerror(code);
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &seconds);
    reply.retry_after = std::chrono::seconds(seconds);
    for (curl_header* each = curl_easy_nextheader(handle.get(), CURLH_HEADER, -1, nullptr);
         each != nullptr; each = curl_easy_nextheader(handle.get(), CURLH_HEADER, -1, each)) {
      std::string name = each->name;
      std::ranges::transform(name, name.begin(),
                             [](unsigned char letter) { return std::tolower(letter); });
      reply.headers[name] = each->value;
    }
    return std::move(reply);
  }
};

}  // namespace
}  // namespace ocrmem

const void* ocrmem_module() {
  static const ocrmem::Curl kCurl;
  return static_cast<const ocrmem::Web*>(&kCurl);
}
