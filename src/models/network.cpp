#include "models/network.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ocrmem {

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

float Network::logit(std::span<const float> row, Activations& activations,
                     std::span<const float> dropout) const {
  activations.resize(layers.size() + 1);
  activations[0].assign(row.begin(), row.end());
  for (std::size_t depth = 0; depth < layers.size(); ++depth) {
    const std::vector<float>& input = activations[depth];
    std::vector<float>& output = activations[depth + 1] = layers[depth].biases;
    // Many inputs are zero. The others are taken four at a time, which spares loads and stores.
    std::array<std::pair<float, const float*>, 4> four{};
    std::size_t count = 0;
    for (std::size_t i = 0; i < input.size(); ++i) {
      four[count] = {input[i], &layers[depth].weights[i * output.size()]};
      count += input[i] != 0 ? 1 : 0;
      if (count < four.size()) continue;
      count = 0;
      const auto [a, b, c, d] = four;
      for (std::size_t j = 0; j < output.size(); ++j)
        output[j] += a.first * a.second[j] + b.first * b.second[j] +
                     (c.first * c.second[j] + d.first * d.second[j]);
    }
    for (const auto& [value, weights] : std::span(four).first(count))
      add_scaled(output.data(), value, weights, output.size());
    if (depth + 1 == layers.size()) break;
    for (float& value : output) value = std::max(value, 0.0F);
    if (depth == 0 && !dropout.empty())
      std::ranges::transform(output, dropout, output.begin(), std::multiplies());
  }
  return activations.back()[0];
}

std::vector<float> Network::probabilities(std::span<const float> rows) const {
  std::vector<float> probabilities;
  Activations activations;
  for (const std::size_t width = inputs(); !rows.empty(); rows = rows.subspan(width))
    probabilities.push_back(sigmoid(logit(rows.first(width), activations)));
  return probabilities;
}

}  // namespace ocrmem
