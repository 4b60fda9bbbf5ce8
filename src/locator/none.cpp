#include "locator/none.h"

namespace ocrmem {
namespace {

class NoLocator final : public TextLocator {
 public:
  std::string name() const override { return kNoLocator; }

  std::vector<float> locate(std::string_view /*query*/,
                            std::span<const Passage> passages) const override {
    return std::vector<float>(passages.size());
  }
};

}  // namespace

std::shared_ptr<TextLocator> make_no_locator() { return std::make_shared<NoLocator>(); }

}  // namespace ocrmem
