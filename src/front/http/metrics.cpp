#include "front/http/metrics.h"

#include <format>

namespace ocrmem::http {

void Metrics::count(const std::string& route, int status, std::chrono::duration<double> time) {
  const std::scoped_lock lock(mutex_);
  Route& own = routes_[route];
  ++own.by_status[status];
  ++own.count;
  own.seconds += time.count();
  for (std::size_t i = 0; i < kBounds.size(); ++i)
    own.within.at(i) += time.count() <= kBounds.at(i) ? 1 : 0;
}

std::string Metrics::text(int in_progress) const {
  std::string counts = "# TYPE ocrmem_requests_total counter\n";
  std::string times = "# TYPE ocrmem_request_seconds histogram\n";
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, route] : routes_) {
    for (const auto& [status, count] : route.by_status)
      counts += std::format("ocrmem_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", name,
                            status, count);
    const std::string bucket = std::format("ocrmem_request_seconds_bucket{{route=\"{}\",le=", name);
    for (std::size_t i = 0; i < kBounds.size(); ++i)
      times += std::format("{}\"{}\"}} {}\n", bucket, kBounds.at(i), route.within.at(i));
    times += std::format("{}\"+Inf\"}} {}\n", bucket, route.count);
    times += std::format("ocrmem_request_seconds_sum{{route=\"{}\"}} {}\n", name, route.seconds);
    times += std::format("ocrmem_request_seconds_count{{route=\"{}\"}} {}\n", name, route.count);
  }
  return std::format(
      "{}{}# TYPE ocrmem_operations_in_progress gauge\nocrmem_operations_in_progress {}\n", counts,
      times, in_progress);
}

}  // namespace ocrmem::http
