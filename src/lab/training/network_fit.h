#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "models/network.h"

namespace ocrmem {

// The candidates of one recall.
struct Lesson {
  static constexpr int kWrong = -1;

  std::vector<float> rows{};  // End to end.
  // For each row, kWrong or the number of a target. Any one row of a target meets it.
  std::vector<int> targets{};
  std::vector<float> counts{};  // How many candidates each row stands for.
  float weight = 1;
};

// Keeps the right rows and the `single_rows` most promising wrong ones. A sample stands for the
// rest.
Lesson make_lesson(std::span<const float> rows, std::span<const int> targets,
                   std::span<const float> promise, std::size_t single_rows);

struct FitRecipe {
  int epochs;
  int batch_size = 16;
  float learning_rate = 3e-3F;
  float weight_decay = 0.1F;
  float order_weight = 1;  // Of the loss on the order of the rows, beside that on their chances.
  float dropout = 0.1F;    // Of the first layer's outputs.
  std::uint64_t seed = 1;
};

// With random weights. `sizes` are those of the input and of each hidden layer.
Network make_network(std::span<const std::size_t> sizes, float first_logit, std::uint64_t seed);

// By AdamW, with a warm-up and half a cosine. Returns the mean loss of each epoch.
std::vector<double> fit(Network& network, std::span<const Lesson> lessons, const FitRecipe& recipe,
                        const std::stop_token& stop);

}  // namespace ocrmem
