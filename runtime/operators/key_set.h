// The values that the rows of a join's build side have in one key: a filter for the other side, and perhaps an index.
#pragma once

#include <bit>

#include "runtime/operators/record_list.h"

namespace usql::rt {

// A larger filter would miss the cache as often as the join's table does.
inline constexpr uint64_t kMostFilterBits = uint64_t{1} << 25;

USQL_INLINE inline uint64_t word_of(const Record* row, KeyWord word) {
  return std::byteswap(load<uint64_t>(key_of(row) + word.offset)) >> (64 - word.bits);
}

// Numbers the values of a set from 0, in their order.
struct KeyRanks {
  // For a value outside the set, `rank` is at most the set's size.
  struct Place {
    uint32_t rank;
    bool is_present;
  };

  USQL_INLINE uint64_t bit_of(const Record* row) const { return std::min(word_of(row, word) - least, span + 1); }
  USQL_INLINE Place place_of(uint64_t bit) const {
    const uint64_t below = bits[bit / 64] << (63 - bit % 64);
    const auto is_present = static_cast<uint32_t>(below >> 63);
    return {before[bit / 64] + static_cast<uint32_t>(std::popcount(below)) - is_present, is_present != 0};
  }

  KeyWord word;
  uint64_t least;
  uint64_t span;
  const uint64_t* bits;
  const uint32_t* before;  // For each word of `bits`, how many are set in those before it.
};

// Each call takes the same rows. What a call returns points into this.
class KeySet {
 public:
  using Rows = std::span<const RecordList>;

  KeySet(Job& job, KeyWord word, Rows rows);

  // None unless the values are distinct, and lie close together.
  std::optional<KeyRanks> ranks(Rows rows);
  // It has no bits if it would be too large.
  KeyFilter filter(Rows rows);

 private:
  void fill(Rows rows, uint64_t bit_count);

  Job& job_;
  KeyWord word_;
  uint64_t count_ = 0;
  KeyFilter filter_;
  Buffer<uint64_t> bits_;
  Buffer<uint32_t> before_;
};

}  // namespace usql::rt
