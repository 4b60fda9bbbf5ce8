#pragma once

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace ocrmem::http {

// It knows routes, statuses and times, but no scope or text. Thread-safe.
class Metrics {
 public:
  void count(const std::string& route, int status, std::chrono::duration<double> time);
  // In Prometheus's text format.
  std::string text(int in_progress) const;

 private:
  static constexpr std::array kBounds = {0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct Route {
    std::map<int, std::int64_t> by_status;
    std::array<std::int64_t, kBounds.size()> within{};
    std::int64_t count = 0;
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Route> routes_;
};

}  // namespace ocrmem::http
