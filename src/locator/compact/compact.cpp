#include "locator/compact/compact.h"

#include <cmath>

#include "locator/backend/loader.h"
#include "locator/backend/requests.h"
#include "locator/compact/describe.h"
#include "locator/compact/network.h"
#include "locator/lazy.h"

namespace ocrmem {
namespace compact {
namespace {

constexpr std::size_t kRecallCacheBytes = std::size_t{64} << 20;
// Of a longer query, the start and the end are drawn.
constexpr std::size_t kMaxQueryBytesDrawn = 6000;

std::string shortened(std::string_view query) {
  if (query.size() <= kMaxQueryBytesDrawn) return std::string(query);
  return std::string(query.substr(0, kMaxQueryBytesDrawn / 3)) + ' ' +
         std::string(query.substr(query.size() - 2 * kMaxQueryBytesDrawn / 3));
}

std::shared_ptr<const CompactNetwork> open_network(const TensorFile& weights,
                                                   const ModelOptions& options) {
  if (options.device == "cpu" && options.backend.empty()) return std::make_shared<Network>(weights);
  return load_backend(options.backend).open_compact(weights, options.device);
}

class CompactLocator final : public Locator {
 public:
  CompactLocator(const TensorFile& weights, const ModelOptions& options)
      : reader_(weights, kRecallCacheBytes),
        network_(open_network(weights, options)),
        prior_(read_prior(weights.metadata, "prior", weights.source)),
        encoder_prior_(read_prior(weights.metadata, "encoder_prior", weights.source)) {}

  std::string name() const override { return "compact"; }
  PriorWeights prior_weights() const override { return prior_; }
  PriorWeights encoder_weights() const override { return encoder_prior_; }

  Location locate(const LocateRequest& request) const override {
    const Input input = observe(reader_, request);
    std::vector<float> chances;
    if (!input.boxes.empty()) chances = network_->logits(input);
    for (float& value : chances) value = 1 / (1 + std::exp(-value));
    Location location{.known_to_ranker = true};
    add_pages(request.pages, chances.data(), location);
    return location;
  }

 private:
  Reader reader_;
  std::shared_ptr<const CompactNetwork> network_;
  PriorWeights prior_;
  PriorWeights encoder_prior_;
};

}  // namespace

TensorFile read_weights(const std::filesystem::path& path) {
  TensorFile weights = TensorFile::read(path.empty() ? shipped_compact_model() : path);
  if (weights.metadata["format"] != kFormat) weights.fail("not a compact locator for this release");
  // A user's own weights may be copied over while we run.
  if (!path.empty()) weights.let_go_of_file();
  return weights;
}

Input observe(const Reader& reader, const LocateRequest& request) {
  std::vector<std::shared_ptr<const Reading>> readings;
  for (const Page& page : request.pages) {
    throw_if_stopped(request);
    readings.push_back(reader.read_page(page));
  }
  Scene scene(reader.read_row(request.draw_text(shortened(request.query))), request.pages,
              readings);
  if (scene.boxes.empty()) return {};
  std::vector<float> meanings = reader.lexicon().meanings(scene.words);
  return describe(std::move(scene), std::move(meanings));
}

}  // namespace compact

std::shared_ptr<Locator> make_compact_locator(const ModelOptions& options) {
  return std::make_shared<LazyLocator>("compact", [options] {
    return std::make_shared<compact::CompactLocator>(compact::read_weights(options.model), options);
  });
}

}  // namespace ocrmem
