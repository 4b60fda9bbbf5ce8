#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/export.h"
#include "ocrmem/page.h"

namespace ocrmem {

struct LocateRequest {
  std::string_view query{};
  std::span<const Page> pages{};  // An episode's pages are adjacent and in order.
  std::function<Raster(std::string_view)> draw_text{};  // As Renderer::draw_text.
  std::stop_token stop{};
};

struct Location {
  std::vector<std::vector<float>> probabilities{};  // For each page, one in [0, 1] for each box.
  std::int64_t visual_tokens = 0;
  bool has_probabilities = true;  // False if each is only a yes or a no.
  // They are the compact locator's, which the ranker was fitted to. It reads any others as advice.
  bool known_to_ranker = false;
};

// How a locator's p joins a segment's score s from the text index, whose best score is `best`:
//   logit(score) = bias + locator * logit(p) + relative * s / best + absolute * log(1 + s)
// The defaults leave p as it is.
struct PriorWeights {
  float bias = 0;
  float locator = 1;
  float relative = 0;
  float absolute = 0;
};

// Points at the boxes that matter to a query. Implementations must be thread-safe, and must throw
// if they fail: an answer of zeros means that nothing is relevant.
class OCRMEM_API Locator {
 public:
  virtual ~Locator() = default;

  virtual std::string name() const = 0;
  virtual Location locate(const LocateRequest& request) const = 0;
  virtual PriorWeights prior_weights() const { return {}; }
  // With an encoder, the same join is made again: p is then that score, and s the similarity.
  virtual PriorWeights encoder_weights() const { return {}; }
  // If true, text that was read from an image is shown as that image, with boxes on it.
  virtual bool sees_pictures() const { return false; }
};

struct Passage {
  std::string_view text{};
  float index_score = 0;  // BM25, with a share of its neighbours'. Zero if no word matches.
  std::optional<float> similarity{};  // Its cosine with the query, if the bank has an encoder.
};

// A baseline that reads text in place of pixels. The same rules apply as to a Locator.
class OCRMEM_API TextLocator {
 public:
  virtual ~TextLocator() = default;

  virtual std::string name() const = 0;
  // One probability for each passage.
  virtual std::vector<float> locate(std::string_view query,
                                    std::span<const Passage> passages) const = 0;
};

// Where and how a model runs.
struct ModelOptions {
  std::filesystem::path model{};  // If empty, the locator's own default.
  std::string device = "cpu";     // Or "cuda", "cuda:1".
  // The library that holds the libtorch code. If empty, $OCRMEM_BACKEND or the one beside ours.
  std::filesystem::path backend{};
};

// The small optical locator that ships with the library. It reads its weights on first use, and
// needs libtorch only if the options name a GPU or a backend.
OCRMEM_API std::shared_ptr<Locator> make_compact_locator(const ModelOptions& options = {});

struct DeepSeekOptions {
  ModelOptions model{};  // A folder. By default, the one that `ocrmem models pull` filled.
  std::filesystem::path adapter{};  // A folder that `ocrmem train --locator deepseek` wrote.
  bool allow_untuned = false;       // Runs without an adapter, and says so in its name.
  std::string dtype = "bf16";       // Of the weights: bf16 takes 6.7 GB, and "fp32" twice that.
  std::size_t cache_bytes = std::size_t{1} << 30;  // For pages' encodings, keys and values.
};

// The paper's locator, DeepSeek-OCR with a LoRA adapter. It loads on first use.
OCRMEM_API std::shared_ptr<Locator> make_deepseek_locator(const DeepSeekOptions& options);

// A model behind an OpenAI-compatible server.
struct EndpointOptions {
  std::string url{};  // Up to and including /v1.
  std::string model{};
  // The environment variable that holds the key. If empty, https://api.openai.com is sent
  // $OPENAI_API_KEY, and any other server no key.
  std::string key_variable{};
  int concurrency = 4;
  std::chrono::milliseconds timeout = std::chrono::minutes(2);  // For each attempt.
  int retries = 3;  // After 429, 5xx, a time-out or a lost connection.
};

// Sends the query and each page to a served vision model. No other locator uses the network.
OCRMEM_API std::shared_ptr<Locator> make_vlm_locator(const EndpointOptions& options);

// The text index alone.
OCRMEM_API std::shared_ptr<TextLocator> make_bm25_locator();

}  // namespace ocrmem
