#include "recall/score/network.h"

#include <algorithm>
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
    const float* weights = layers[depth].weights.data();
    for (const float value : input) {
      if (value != 0) add_scaled(output.data(), value, weights, output.size());
      weights += output.size();
    }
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
