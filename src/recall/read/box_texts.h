#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/lru_cache.h"
#include "recall/spans/box_text.h"
#include "search/plan.h"
#include "store/storage.h"

namespace ocrmem {

// Reads segments for the ranker, and keeps what it made of them. Thread-safe.
class BoxTexts {
 public:
  explicit BoxTexts(Storage& storage) : storage_(storage) {}

  // Gives each box the `text` of its `segment`, or erases it if that has gone. A step's boxes must
  // be adjacent and in order.
  template <typename AnyBox>
  void cut(std::vector<AnyBox>& boxes) {
    std::vector<const PlannedSegment*> segments;
    for (const AnyBox& box : boxes) segments.push_back(&box.segment);
    auto box = boxes.begin();
    for (auto& text : read(segments)) (box++)->text = std::move(text);
    std::erase_if(boxes, [](const AnyBox& each) { return !each.text; });
  }

 private:
  std::vector<std::shared_ptr<const BoxText>> read(std::span<const PlannedSegment* const> segments);

  static constexpr std::size_t kCacheBytes = std::size_t{32} << 20;
  Storage& storage_;
  LruCache<const BoxText> cache_{kCacheBytes};
};

}  // namespace ocrmem
