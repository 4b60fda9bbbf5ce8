#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace ocrmem {

// libcurl knows only where the machine that built it kept its certificates. Empty if none is found.
inline std::string trusted_certificates() {
  if (const char* named = std::getenv("SSL_CERT_FILE"); named != nullptr && *named != '\0')
    return named;
  constexpr std::array kPlaces = {"/etc/ssl/certs/ca-certificates.crt",  // Debian, Arch, Alpine
                                  "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat, Amazon
                                  "/etc/ssl/ca-bundle.pem",              // SUSE
                                  "/etc/ssl/cert.pem"};
  std::error_code ignored;
  const auto* found = std::ranges::find_if(
      kPlaces, [&](const char* place) { return std::filesystem::exists(place, ignored); });
  return found == kPlaces.end() ? "" : *found;
}

}  // namespace ocrmem
