#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace ocrmem {

// Thread-safe. Keeps the most recently used values whose costs sum to at most the capacity.
template <typename Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  std::shared_ptr<Value> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Returns the value now under the key, which is another thread's if that one came first.
  std::shared_ptr<Value> insert(const std::string& key, std::shared_ptr<Value> value,
                                std::size_t cost = 1) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_key_.find(key); found != by_key_.end()) return found->second->value;
    entries_.push_front({key, value, cost});
    by_key_[key] = entries_.begin();
    total_ += cost;
    trim();
    return value;
  }

  void set_cost(const std::string& key, std::size_t cost) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_key_.find(key); found != by_key_.end())
      total_ += cost - std::exchange(found->second->cost, cost);
    trim();
  }

  void erase(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_key_.extract(key)) {
      total_ -= found.mapped()->cost;
      entries_.erase(found.mapped());
    }
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    std::size_t cost;
  };

  void trim() {
    for (; total_ > capacity_; entries_.pop_back()) {
      total_ -= entries_.back().cost;
      by_key_.erase(entries_.back().key);
    }
  }

  std::mutex mutex_;
  std::size_t capacity_;
  std::size_t total_ = 0;
  std::list<Entry> entries_;
  std::unordered_map<std::string, typename std::list<Entry>::iterator> by_key_;
};

}  // namespace ocrmem
