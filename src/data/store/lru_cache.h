#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace magnet {

// Keeps the most recently used values whose costs fit a budget. Any thread may call it.
template <class Key, class Value>
class LruCache {
 public:
  using Shared = std::shared_ptr<const Value>;

  explicit LruCache(size_t budget) : budget_(budget) {}

  // Null if absent.
  Shared find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, place->second);
    return place->second->value;
  }

  void insert(const Key& key, Shared value, size_t cost) {
    std::list<Entry> evicted;  // destroyed after the lock is released
    const std::scoped_lock lock(mutex_);
    if (cost > budget_ || places_.contains(key)) return;
    entries_.push_front({key, std::move(value), cost});
    places_.emplace(key, entries_.begin());
    for (spent_ += cost; spent_ > budget_;) {
      spent_ -= entries_.back().cost;
      places_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
  }

 private:
  struct Entry {
    Key key;
    Shared value;
    size_t cost;
  };

  std::mutex mutex_;
  size_t budget_;
  size_t spent_ = 0;
  std::list<Entry> entries_;  // the most recent first
  std::unordered_map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace magnet
