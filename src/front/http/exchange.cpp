#include "front/http/exchange.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "base/certificates.h"

namespace ocrmem::http {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr long kConnectSeconds = 30;

// It keeps this thread's connections open between calls.
CURLM* transfers() {
  thread_local const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> kOwn(curl_multi_init(),
                                                                                curl_multi_cleanup);
  return kOwn.get();
}

bool is_local(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  return url.starts_with("127.0.0.1:") || url.starts_with("localhost:") ||
         url.starts_with("[::1]:");
}

}  // namespace

Exchange::Exchange(Call call, std::function<bool()> is_wanted)
    : call_(std::move(call)), is_wanted_(std::move(is_wanted)) {
  static const std::string kCertificates = trusted_certificates();
  const auto add_line = [&](const std::string& line) {
    lines_.reset(curl_slist_append(lines_.release(), line.c_str()));
  };
  for (const auto& [name, value] : call_.headers)
    add_line(name + (value.empty() ? ";" : ": " + value));
  // Or libcurl would add its own.
  for (const std::string name : {"Accept", "Content-Type", "Expect"}) {
    if (std::ranges::none_of(call_.headers, [&](const auto& each) {
          return absl::EqualsIgnoreCase(each.first, name);
        }))
      add_line(name + ':');
  }
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle_.get(), option, value);
  };
  set(CURLOPT_URL, call_.url.c_str());
  set(CURLOPT_HTTPHEADER, lines_.get());
  if (!call_.body.empty() || call_.method == "POST") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
    set(CURLOPT_POSTFIELDS, call_.body.data());
  }
  set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
  if (call_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
  if (!kCertificates.empty()) set(CURLOPT_CAINFO, kCertificates.c_str());
  if (is_local(call_.url)) set(CURLOPT_PROXY, "");
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_UPLOAD_BUFFERSIZE, 1L << 18);
  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) {
        static_cast<Exchange*>(self)->take_header({bytes, size});
        return size;
      });
  set(CURLOPT_WRITEDATA, &unread_);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* unread) {
        static_cast<std::string*>(unread)->append(bytes, size);
        return size;
      });
  curl_multi_add_handle(transfers(), handle_.get());
  wait_until([&] { return status_ != 0; });
}

Exchange::~Exchange() { curl_multi_remove_handle(transfers(), handle_.get()); }

void Exchange::take_header(std::string_view line) {
  if (status_ != 0) return;  // A trailer.
  line = absl::StripAsciiWhitespace(line);
  if (line.starts_with("HTTP/")) {
    headers_.clear();
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers_.emplace_back(line.substr(0, colon),
                          absl::StripAsciiWhitespace(line.substr(colon + 1)));
  } else {
    long status = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) status_ = static_cast<int>(status);
  }
}

void Exchange::wait_until(const std::function<bool()>& is_ready) {
  while (!outcome_ && !is_ready()) {
    int count = 0;
    curl_multi_perform(transfers(), &count);
    if (const CURLMsg* ending = curl_multi_info_read(transfers(), &count))
      outcome_ = ending->data.result;
    if (outcome_ || is_ready()) return;
    if (!is_wanted_()) outcome_ = CURLE_ABORTED_BY_CALLBACK;
    if (!outcome_) curl_multi_poll(transfers(), nullptr, 0, kPollMilliseconds, nullptr);
  }
}

std::string Exchange::read() {
  wait_until([&] { return !unread_.empty(); });
  return std::exchange(unread_, {});
}

std::string Exchange::failure() const {
  return outcome_.value_or(CURLE_OK) == CURLE_OK ? ""
                                                 : curl_easy_strerror(outcome_.value_or(CURLE_OK));
}

}  // namespace ocrmem::http
