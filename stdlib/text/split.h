// String.Split, as an iterator over views of the text.
#pragma once

#include "stdlib/core/generics.h"
#include "stdlib/text/unicode.h"

namespace usql {

enum class USQL_TYPE("System.StringSplitOptions") StringSplitOptions : int32_t { None, RemoveEmptyEntries };

namespace split_detail {

// Where a separator is. Both are the size of the text if there is none.
struct Cut {
  size_t begin;
  size_t end;
};

// With no separators, these cut at white space.
Cut find_cut(String text, size_t from, Array<char16_t> separators) noexcept;
Cut find_cut(String text, size_t from, Array<String> separators) noexcept;

// Finds up to four ASCII separators, keeping the mask of a block from one piece to the next.
class ByteCutter {
 public:
  static constexpr size_t kMost = 4;

  USQL_INLINE ByteCutter(String text, Array<char16_t> separators) : text_(text) {
    if (separators.size - 1 >= kMost) return;
    char16_t all = 0;
#pragma unroll
    for (size_t i = 0; i < kMost; ++i) {
      const char16_t separator = separators.data[i < separators.size ? i : 0];
      all |= separator;
      bytes_[i] = static_cast<char>(separator);
    }
    is_usable_ = all < 0x80;
    mask_ = read_mask();
  }

  bool is_usable() const { return is_usable_; }

  USQL_INLINE Cut next() {
    while (mask_ == 0) {
      if (text_.size - base_ <= block::kSize) return {text_.size, text_.size};
      base_ += block::kSize;
      mask_ = read_mask();
    }
    const size_t at = base_ + static_cast<size_t>(std::countr_zero(mask_));
    mask_ &= mask_ - 1;
    return {at, at + 1};
  }

 private:
  USQL_INLINE uint32_t read_mask() const {
    const char* data = text_.data + base_;
    return (block::equal(data, bytes_[0]) | block::equal(data, bytes_[1]) | block::equal(data, bytes_[2]) |
            block::equal(data, bytes_[3])) &
           block::first(text_.size - base_);
  }

  String text_;
  size_t base_ = 0;
  uint32_t mask_ = 0;
  char bytes_[kMost] = {};
  bool is_usable_ = false;
};

// `halved` says that the text came from split_pairs.
template <class NextCut>
USQL_INLINE inline bool split(Arena& arena, Yield<String> yield, String text, bool halved, int32_t count,
                              StringSplitOptions options, NextCut next_cut) {
  check_range("count", count, 0, INT32_MAX);
  const bool skips_empty = options != StringSplitOptions::None;
  const bool is_limited = count != INT32_MAX;
  const bool keeps_whole = count == 1;
  for (size_t begin = 0; count != 0;) {
    Cut cut = keeps_whole ? Cut{text.size, text.size} : next_cut(begin);
    if (!skips_empty || cut.begin != begin) {
      if (is_limited && --count == 0) cut = {text.size, text.size};
      const String piece = slice(text, begin, cut.begin);
      if (!yield(halved ? join_pairs(arena, piece) : piece)) return false;
    }
    if (cut.begin == cut.end) break;
    begin = cut.end;
  }
  return true;
}

}  // namespace split_detail

struct USQL_MEMBERS("System.String") StringSplitting {
  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Params<char16_t> separator) {
    return Split(arena, yield, self, separator, INT32_MAX, StringSplitOptions::None);
  }
  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Array<char16_t> separator,
                                int32_t count) {
    return Split(arena, yield, self, separator, count, StringSplitOptions::None);
  }
  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Array<char16_t> separator,
                                StringSplitOptions options) {
    return Split(arena, yield, self, separator, INT32_MAX, options);
  }
  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Array<char16_t> separator,
                                int32_t count, StringSplitOptions options) {
    split_detail::ByteCutter bytes(self, separator);
    const bool halved = !bytes.is_usable() && has_surrogate(separator);
    const String text = halved ? split_pairs(arena, self) : self;
    return split_detail::split(arena, yield, text, halved, count, options, [&](size_t from) USQL_INLINE_LAMBDA {
      return bytes.is_usable() ? bytes.next() : split_detail::find_cut(text, from, separator);
    });
  }

  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Array<String> separator,
                                StringSplitOptions options) {
    return Split(arena, yield, self, separator, INT32_MAX, options);
  }
  USQL_INLINE static bool Split(Arena& arena, ArrayYield<String> yield, String self, Array<String> separator,
                                int32_t count, StringSplitOptions options) {
    return split_detail::split(arena, yield, self, false, count, options,
                               [=](size_t from) { return split_detail::find_cut(self, from, separator); });
  }
};

}  // namespace usql
