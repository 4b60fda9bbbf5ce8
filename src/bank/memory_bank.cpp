#include "ocrmem/memory_bank.h"

#include <algorithm>

#include "bank/outline.h"
#include "recall/recall.h"
#include "store/storage.h"

namespace ocrmem {

struct MemoryBank::Parts {
  Parts(const std::filesystem::path& path, const BankOptions& options)
      : store(Store::open(path, options.store)), recaller(Storage::of(store), options) {}

  Recall reported(const RecallOptions& options, const std::function<Recall()>& run) const {
    const auto start = std::chrono::steady_clock::now();
    Recall recall = run();
    if (const auto& report = recaller.options().on_recall) {
      report({.scope = options.scope,
              .asker = options.asker,
              .time = std::chrono::steady_clock::now() - start,
              .tokens = recall.tokens,
              .hits = static_cast<int>(recall.hits.size()),
              .pages_read = recall.pages_read,
              .confidence = recall.confidence});
    }
    return recall;
  }

  Store store;
  Recaller recaller;
};

Recaller& Recaller::of(const MemoryBank& bank) { return bank.parts_->recaller; }

MemoryBank::MemoryBank(std::shared_ptr<Parts> parts) : parts_(std::move(parts)) {}

MemoryBank MemoryBank::open(const std::filesystem::path& path, const BankOptions& options) {
  return MemoryBank(std::make_shared<Parts>(path, options));
}

std::string MemoryBank::add(const Step& step, const AddOptions& options) {
  return parts_->store.add(step, options).id;
}

Recall MemoryBank::recall(std::string_view query, const RecallOptions& options) const {
  return parts_->reported(options, [&] { return parts_->recaller.recall(query, options); });
}

Recall MemoryBank::recall_for(const Window& window, const RecallOptions& options) const {
  return parts_->reported(options, [&] { return parts_->recaller.recall_for(window, options); });
}

Selection MemoryBank::outline(std::string_view episode, const OutlineOptions& options) const {
  return make_outline(Storage::of(parts_->store), episode, options,
                      parts_->recaller.options().count_tokens);
}

std::vector<MarkedImage> MemoryBank::mark_images(std::string_view scope,
                                                 std::span<const Hit> hits) const {
  std::vector<MarkedImage> images;
  for (const Hit& first : hits) {
    if (first.rects.empty() || first.images.empty() ||
        std::ranges::count(images, first.images.front(), &MarkedImage::name) > 0)
      continue;
    std::vector<Mark> marks;
    for (std::size_t i = 0; i < hits.size(); ++i) {
      if (hits[i].images == first.images) marks.push_back({static_cast<int>(i) + 1, hits[i].rects});
    }
    if (const auto image = parts_->store.image(scope, first.images.front()))
      images.push_back({first.images.front(), draw_marks(*image, marks)});
  }
  return images;
}

Store& MemoryBank::store() const { return parts_->store; }

}  // namespace ocrmem
