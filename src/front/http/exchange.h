#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ocrmem::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Call {
  std::string method;
  std::string url;
  Headers headers;
  std::string body;
};

// One call to the provider, whose reply is pulled as it comes. It stays on one thread, and ending
// it cancels the call.
class Exchange {
 public:
  // Returns once the reply's headers are in, or the call has failed or is no longer wanted.
  Exchange(Call call, std::function<bool()> is_wanted);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  int status() const { return status_; }  // Zero if there was no reply.
  const Headers& headers() const { return headers_; }
  // The next bytes of the body. Empty at its end, or at a failure.
  std::string read();
  // Empty unless the reply is incomplete.
  std::string failure() const;

 private:
  void wait_until(const std::function<bool()>& is_ready);
  void take_header(std::string_view line);

  Call call_;
  std::function<bool()> is_wanted_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> lines_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
  int status_ = 0;
  Headers headers_;
  std::string unread_;
  std::optional<CURLcode> outcome_;
};

}  // namespace ocrmem::http
