#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/encoder.h"
#include "ocrmem/experimental/evaluation.h"
#include "ocrmem/export.h"
#include "ocrmem/locator.h"

// What is under experimental/ may change in any release.
namespace ocrmem::experimental {

struct TrainOptions {
  std::vector<std::filesystem::path> data{};  // Cases, HotpotQA's published JSON, or logs.
  std::filesystem::path
      out{};             // A file, or an adapter's folder. The checkpoint adds ".checkpoint".
  ModelOptions start{};  // A compact model to go on from, by default a new one; or DeepSeek-OCR.
  std::filesystem::path word_vectors{};  // For a new model: GloVe's format, commonest first.
  std::uint64_t seed = 1;
  // Each of these has its own default for each locator.
  std::optional<int> epochs{};
  std::optional<int> batch_size{};
  std::optional<double> learning_rate{};
  std::optional<double> weight_decay{};
  double positive_weight = 2;
  double high_resolution_share = 0.3;
  double held_out_share = 0.05;  // Of the queries. They fit the prior's weights.
  int max_pages = 32;
  int checkpoint_every = 200;  // Steps.
  bool resume = false;  // Needs the same data and options, and ends as an unbroken run would.
  std::function<void(std::string_view)> on_progress{};
  std::stop_token stop{};  // Writes a checkpoint, then throws ErrorCode::kCancelled.

  std::shared_ptr<const Encoder> encoder{};  // To fit Locator::encoder_weights with.

  std::string locator = "compact";  // Or "deepseek", which the rest are for.
  std::filesystem::path adapter{};  // One to go on from.
  std::string dtype = DeepSeekOptions().dtype;
  std::size_t cache_bytes = std::size_t{8} << 30;  // For pages' encodings, on the device.
};

struct TrainReport {
  std::int64_t queries = 0;  // Trained on.
  std::int64_t steps = 0;
  std::vector<double> epoch_losses{};
  PriorWeights prior{};
  PriorWeights encoder_prior{};
};

// Trains a locator on pages packed as recall packs them, and writes it to options.out.
OCRMEM_API TrainReport train(const TrainOptions& options);

struct RankerOptions {
  // Logs teach it which values a loop's next call needs, and labelled cases how to answer
  // questions.
  std::vector<std::filesystem::path> data{};
  std::filesystem::path out{};
  BankOptions bank{};         // Has the locator whose p is an input, and the weights to go on from.
  bool from_scratch = false;  // Needs both logs and cases.
  double held_out_share = 0.2;  // Of the runs.
  std::optional<int> epochs{};
  std::optional<int> budget_tokens{};  // Of the replay that measures the gain.
  std::uint64_t seed = 1;
  std::function<void(std::string_view)> on_progress{};
  std::stop_token stop{};
};

struct RankerReport {
  std::int64_t runs = 0;  // These two were trained on.
  std::int64_t queries = 0;
  std::int64_t held_out_runs = 0;
  double before = 0;  // The percentage of their calls that the first weights served.
  EvalGroup after{};  // Their replay with the new weights.
};

// Fits the ranker, which needs no libtorch, and writes it to options.out.
OCRMEM_API RankerReport train_ranker(const RankerOptions& options);

// Fits only the networks that decide what a prompt is told, from the first weights, and writes the
// whole ranker to options.out. The data are the logs of one project. Each line of `prompts` has a
// `label`, which is "helps" or "quiet"; the id of a `step`, or else a `text` that opens a session;
// and for "helps" the strings that it `wants`, with the id of their `source`.
OCRMEM_API RankerReport train_gate(const RankerOptions& options,
                                   const std::filesystem::path& prompts);

// Whether the file has labelled cases, rather than a log.
OCRMEM_API bool holds_cases(const std::filesystem::path& path);

}  // namespace ocrmem::experimental
