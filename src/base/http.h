#pragma once

#include <cpr/session.h>

#include <memory>
#include <mutex>
#include <string>

#include "base/certificates.h"
#include "base/environment.h"
#include "base/utf8.h"

namespace ocrmem {

// libcurl keeps the key from any other host that it is redirected to.
inline std::unique_ptr<cpr::Session> open_session(const std::string& url, const std::string& key) {
  // A new session calls curl_version_info, which writes to a static buffer.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto session = std::make_unique<cpr::Session>();
  session->SetUrl(url);
  session->SetUserAgent("ocrmem");
  session->SetConnectTimeout({std::chrono::seconds(30)});
  if (!key.empty()) session->SetBearer({key});
  if (const std::string authorities = trusted_certificates(); !authorities.empty()) {
    session->SetSslOptions(cpr::Ssl(cpr::ssl::CaInfo(authorities)));
  }
  return session;
}

inline std::string describe_failure(const cpr::Response& response) {
  if (response.error) return response.error.message;
  return "HTTP " + std::to_string(response.status_code) +
         (response.text.empty() ? "" : ": " + one_line(response.text, 300));
}

}  // namespace ocrmem
