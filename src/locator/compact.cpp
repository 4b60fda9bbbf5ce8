#include "backend/loader.h"
#include "locator/lazy.h"
#include "locator/ranked.h"

namespace ocrmem {
namespace {

class LazyCompactLocator final : public LazyLocator, public FeedsRanker {
 public:
  using LazyLocator::LazyLocator;
};

}  // namespace

bool has_compact_locator() { return OCRMEM_WITH_TORCH != 0; }

std::shared_ptr<Locator> make_compact_locator(const ModelOptions& options) {
  ModelOptions chosen = options;
  if (chosen.model.empty()) chosen.model = shipped_compact_model();
  return std::make_shared<LazyCompactLocator>(
      "compact", [chosen] { return load_backend(chosen.backend).open_compact(chosen); });
}

}  // namespace ocrmem
