// Keeps in a Memo what was built from a string: the last few, in case the string changes from row to row.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "stdlib/core/memo.h"

namespace usql {

template <class Built>
class MemoCache : public Memoized {
 public:
  // The Built(key, variant), which lasts until the next call with this Memo. A Memo with no slot, as members get
  // when they are reached through an Object, stands for one that the thread shares.
  template <class Variant>
  static Built& get(Memo memo, std::string_view key, Variant variant) {
    if (memo.kept != nullptr && *memo.kept != nullptr) [[likely]] {
      Entry* newest = static_cast<MemoCache*>(*memo.kept)->newest_;
      if (newest != nullptr && newest->variant == static_cast<int>(variant) && (memo.fixed || newest->key == key))
          [[likely]]
        return newest->built;
    }
    return look_up(memo, key, variant);
  }

 private:
  static constexpr size_t kCapacity = 32;

  struct Entry {
    std::string key;
    int variant;
    Built built;
  };

  template <class Variant>
  [[gnu::noinline]] static Built& look_up(Memo memo, std::string_view key, Variant variant) {
    thread_local MemoCache shared;
    if (memo.kept != nullptr && *memo.kept == nullptr) *memo.kept = new MemoCache;
    MemoCache& cache = memo.kept == nullptr ? shared : *static_cast<MemoCache*>(*memo.kept);
    auto& entries = cache.entries_;
    auto found = std::find_if(entries.begin(), entries.end(), [&](const auto& entry) {
      return entry->variant == static_cast<int>(variant) && entry->key == key;
    });
    if (found == entries.end()) {
      std::unique_ptr<Entry> entry(new Entry{std::string(key), static_cast<int>(variant), Built(key, variant)});
      if (entries.size() == kCapacity) entries.erase(entries.begin());
      found = entries.insert(entries.end(), std::move(entry));
    }
    cache.newest_ = found->get();
    return cache.newest_->built;
  }

  Entry* newest_ = nullptr;
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace usql
