#include "ocrmem/memory_bank.h"

#include "bank/outline.h"
#include "bank/recaller.h"
#include "store/database.h"

namespace ocrmem {

struct MemoryBank::Parts {
  Parts(const std::filesystem::path& path, const BankOptions& options)
      : store(Store::open(path, options.store)), recaller(Database::of(store), options) {}

  Store store;
  Recaller recaller;
};

MemoryBank::MemoryBank(std::shared_ptr<Parts> parts) : parts_(std::move(parts)) {}

MemoryBank MemoryBank::open(const std::filesystem::path& path, const BankOptions& options) {
  return MemoryBank(std::make_shared<Parts>(path, options));
}

std::string MemoryBank::add(const Step& step, const AddOptions& options) {
  return parts_->store.add(step, options).id;
}

Recall MemoryBank::recall(std::string_view query, const RecallOptions& options) const {
  return parts_->recaller.recall(query, options);
}

Recall MemoryBank::recall_for(const Window& window, const RecallOptions& options) const {
  return parts_->recaller.recall_for(window, options);
}

Selection MemoryBank::outline(std::string_view episode, const OutlineOptions& options) const {
  return make_outline(Database::of(parts_->store), episode, options,
                      parts_->recaller.options().count_tokens);
}

Store& MemoryBank::store() const { return parts_->store; }

}  // namespace ocrmem
