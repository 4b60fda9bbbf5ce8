#include "lab/evaluation/tally.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ocrmem {

void Tally::add(const std::string& figure, double value) {
  auto found = std::ranges::find(values_, figure, [](const auto& entry) { return entry.first; });
  if (found == values_.end()) found = values_.insert(found, {figure, {}});
  found->second.push_back(value);
}

// Nearly every box scores under a tenth, and rightly, which would hide the error of the rest.
void Tally::add_forecast(float score, bool came_true) {
  if (score < 0.1F) return;
  Bin& bin = bins_.at(std::min<std::size_t>(9, static_cast<std::size_t>(10 * score)));
  ++bin.count;
  bin.excess += score - (came_true ? 1.0 : 0.0);
}

experimental::EvalGroup Tally::finish() const {
  experimental::EvalGroup group{name_, queries_};
  for (const auto& [figure, values] : values_) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    group.figures.push_back(
        {figure, mean, count < 2 ? NAN : 1.96 * std::sqrt(squares / (count - 1) / count)});
  }
  double forecasts = 0;
  double error = 0;
  for (const Bin& bin : bins_) {
    forecasts += bin.count;
    error += std::abs(bin.excess);
  }
  if (forecasts > 0)
    group.figures.push_back(
        {"calibration_error", 100 * error / forecasts, 100 * 0.98 / std::sqrt(forecasts)});
  return group;
}

}  // namespace ocrmem
