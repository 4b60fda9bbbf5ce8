#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ocrmem {

// A perceptron with ReLU between its layers, which gives a row of features one logit.
struct Network {
  struct Layer {
    std::vector<float> weights;  // [inputs, outputs]
    std::vector<float> biases;   // [outputs]
  };
  // The input, and then each layer's output.
  using Activations = std::vector<std::vector<float>>;

  std::size_t inputs() const { return layers[0].weights.size() / layers[0].biases.size(); }

  // In training, `dropout` scales each output of the first layer.
  float logit(std::span<const float> row, Activations& activations,
              std::span<const float> dropout = {}) const;
  // For rows that lie end to end.
  std::vector<float> probabilities(std::span<const float> rows) const;

  std::vector<Layer> layers;
};

float sigmoid(float logit);

// sums += scale * values
inline void add_scaled(float* __restrict sums, float scale, const float* __restrict values,
                       std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += scale * values[i];
}

}  // namespace ocrmem
