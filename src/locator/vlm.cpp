#include "base/parallel.h"
#include "locator/chat_endpoint.h"
#include "locator/vlm_protocol.h"
#include "ocrmem/renderer.h"

namespace ocrmem {
namespace {

class VlmLocator final : public Locator {
 public:
  explicit VlmLocator(const EndpointOptions& options)
      : endpoint_(options), concurrency_(options.concurrency) {}

  std::string name() const override { return "vlm"; }
  bool sees_pictures() const override { return true; }

  // A list of marks ranks nothing, so the index breaks its ties. These are set by hand, and are
  // too small to overturn a firm answer.
  PriorWeights prior_weights() const override {
    return {.bias = -0.5F, .locator = 0.5F, .relative = 1};
  }

  Location locate(const LocateRequest& request) const override {
    Location location;
    location.probabilities.resize(request.pages.size());
    std::atomic<std::int64_t> tokens = 0;
    std::atomic<bool> has_probabilities = true;
    for_each_in_parallel(request.pages.size(), concurrency_, request.stop,
                         [&](std::size_t i, const std::stop_token& stop) {
                           VlmAnswer answer = ask(request.query, request.pages[i], stop, tokens);
                           location.probabilities[i] = std::move(answer.scores);
                           if (!answer.has_probabilities) has_probabilities = false;
                         });
    location.visual_tokens = tokens;
    location.has_probabilities = has_probabilities;
    return location;
  }

 private:
  VlmAnswer ask(std::string_view query, const Page& page, const std::stop_token& stop,
                std::atomic<std::int64_t>& tokens) const {
    const std::string png = encode_png(page.draw());
    for (;;) {
      const Completion completion = endpoint_.complete(
          {.logprobs = !ignores_logprobs_, .temperature = true, .response_format = true},
          [&](Extras extras) { return vlm_request(extras, query, png, page.boxes.size()); }, stop);
      if (const Json& spent = member(member(completion.reply, "usage"), "prompt_tokens");
          spent.is_number_unsigned()) {
        tokens += spent.get<std::uint32_t>();
      }
      if (auto answer = read_vlm_reply(completion, page.boxes.size())) return *std::move(answer);
      ignores_logprobs_ = true;
    }
  }

  ChatEndpoint endpoint_;
  std::size_t concurrency_;
  mutable std::atomic<bool> ignores_logprobs_ = false;
};

}  // namespace

std::shared_ptr<Locator> make_vlm_locator(const EndpointOptions& options) {
  return std::make_shared<VlmLocator>(options);
}

}  // namespace ocrmem
