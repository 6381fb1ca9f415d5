// Remembers whether a pattern matched some short texts, since the values of a column so often repeat.
#pragma once

#include <vector>

#include "stdlib/core/hash.h"
#include "stdlib/text/bytes.h"

namespace usql::regex {

class RecentAnswers {
 public:
  template <class Test>
  USQL_INLINE bool get(String text, Test test) {
    if (rest_ != 0 || text.size - kShortest > kLongest - kShortest) {
      rest_ -= uint32_t{rest_ != 0};
      return test();
    }
    if (entries_.empty()) entries_.resize(kEntries);
    const char* middle = text.data + (text.size - kShortest) / 2;
    const uint64_t ends =
        combine_hashes(load<uint64_t>(text.data) + text.size, load<uint64_t>(text.data + text.size - kShortest));
    Entry& entry = entries_[combine_hashes(ends, load<uint64_t>(middle)) % kEntries];
    if (entry.size == text.size && equal_bytes(entry.text, text.data, text.size)) {
      misses_ -= uint32_t{misses_ != 0};
      return entry.answer;
    }
    entry.answer = test();
    entry.size = static_cast<uint8_t>(text.view().copy(entry.text, text.size));
    if (++misses_ == kMostMisses) {
      misses_ = 0;
      rest_ = kRest;
    }
    return entry.answer;
  }

 private:
  static constexpr size_t kShortest = sizeof(uint64_t);
  static constexpr size_t kLongest = 62;
  static constexpr size_t kEntries = 512;
  // Once misses outnumber hits by this many, the next kRest texts are not looked up.
  static constexpr uint32_t kMostMisses = 2 * kEntries;
  static constexpr uint32_t kRest = 100 * kMostMisses;

  struct Entry {
    char text[kLongest];
    uint8_t size;
    bool answer;
  };

  std::vector<Entry> entries_;
  uint32_t misses_ = 0;
  // A pattern that is used only a few times, as one that comes from the data may be, never gets its entries.
  uint32_t rest_ = kEntries;
};

}  // namespace usql::regex
