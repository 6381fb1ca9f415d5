// Comparing, copying and searching bytes, a vector at a time.
//
// Every pointer and view here must have kPadding readable bytes after its end, as Strings and arena memory do.
#pragma once

#include <bit>
#include <cstring>

#include "stdlib/core/values.h"

namespace usql {

inline constexpr size_t kNotFound = std::string_view::npos;

// Masks over blocks of 32 bytes, with bit i for byte i.
namespace block {

inline constexpr size_t kSize = 32;
using AlignedBytes = signed char __attribute__((vector_size(kSize)));
// Only an attribute on the alias itself lowers the alignment.
using Bytes [[gnu::aligned(1), gnu::may_alias]] = AlignedBytes;
static_assert(alignof(Bytes) == 1);
using Flags = bool __attribute__((ext_vector_type(kSize)));

inline const Bytes* at(const char* data) { return reinterpret_cast<const Bytes*>(data); }

USQL_INLINE inline uint32_t mask(const AlignedBytes& compared) {
  return __builtin_bit_cast(uint32_t, __builtin_convertvector(compared, Flags));
}

inline uint32_t equal(const char* data, char byte) { return mask(*at(data) == static_cast<signed char>(byte)); }
inline uint32_t different(const char* left, const char* right) { return mask(*at(left) != *at(right)); }
// Bytes are signed, so this includes all that are not ASCII.
inline uint32_t below(const char* data, signed char bound) { return mask(*at(data) < bound); }

// The bits of the first `size` bytes.
inline uint32_t first(size_t size) { return static_cast<uint32_t>((uint64_t{1} << (size < kSize ? size : kSize)) - 1); }

// A block whose first `size` bytes, at most all, have every bit set, and whose others are zero.
inline const char* ones(size_t size) {
  alignas(2 * kSize) static constexpr uint64_t kWords[2 * kSize / 8] = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
  return reinterpret_cast<const char*>(kWords) + kSize - size;
}

// The first offset below `size` whose bit `mask_at(block offset)` sets, or `size`.
template <class MaskAt>
USQL_INLINE inline size_t scan(size_t size, MaskAt mask_at) {
  size_t offset = 0;
  uint32_t mask = mask_at(offset);
  while (size - offset > kSize && mask == 0) mask = mask_at(offset += kSize);
  offset += static_cast<size_t>(std::countr_zero(mask));
  return offset < size ? offset : size;
}

}  // namespace block

template <class Word>
Word load(const void* data) {
  Word word;
  std::memcpy(static_cast<void*>(&word), data, sizeof word);
  return word;
}

template <class Word>
void store(void* data, const Word& word) {
  std::memcpy(data, &word, sizeof word);
}

// How many leading bytes are equal, at most `size`.
inline size_t common_prefix(const char* left, const char* right, size_t size) {
  return block::scan(size, [=](size_t offset) { return block::different(left + offset, right + offset); });
}

inline bool equal_bytes(const char* left, const char* right, size_t size) {
  if (size <= block::kSize) [[likely]]
    return (block::different(left, right) & block::first(size)) == 0;
  return std::memcmp(left, right, size) == 0;
}

inline bool equals(String left, String right) {
  if (left.size != right.size) return false;
  if (left.size == 0) return left.is_null() == right.is_null();
  return equal_bytes(left.data, right.data, left.size);
}

// By unsigned bytes, with null first. The result is -1, 0 or 1.
inline int32_t compare_ordinal(String left, String right) {
  if (left.is_null() || right.is_null()) [[unlikely]]
    return int32_t{right.is_null()} - int32_t{left.is_null()};
  const size_t shared = left.size < right.size ? left.size : right.size;
  const size_t at = common_prefix(left.data, right.data, shared);
  if (at == shared) return int32_t{left.size > right.size} - int32_t{left.size < right.size};
  return static_cast<uint8_t>(left.data[at]) < static_cast<uint8_t>(right.data[at]) ? -1 : 1;
}

// May write up to 32 bytes past `to + size`, which it returns. `from` is not null, even if `size` is 0.
inline char* copy_padded(char* to, const char* from, size_t size) {
  if (size <= block::kSize) [[likely]] {
    std::memmove(to, from, block::kSize);
  } else {
    std::memcpy(to, from, size);
  }
  return to + size;
}

// `text` needs no padding. The result is never null.
inline String copy(Arena& arena, std::string_view text) {
  char* to = arena.allocate(text.size());
  const char* from = text.data();
  const size_t size = text.size();
  if (size > 16) {
    std::memcpy(to, from, size);
  } else if (size >= 8) {
    store(to, load<uint64_t>(from));
    store(to + size - 8, load<uint64_t>(from + size - 8));
  } else if (size >= 4) {
    store(to, load<uint32_t>(from));
    store(to + size - 4, load<uint32_t>(from + size - 4));
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return {to, size};
}

// Null stays null.
inline String copy(Arena& arena, String text) {
  if (text.is_null()) return text;
  char* to = arena.allocate(text.size);
  copy_padded(to, text.data, text.size);
  return {to, text.size};
}

// The String that `write(char* out)` writes, returning its end, in at most `most` bytes plus the padding.
template <class Write>
USQL_INLINE inline String write_string(Arena& arena, size_t most, Write write) {
  char* begin = arena.reserve(most);
  const char* end = write(begin);
  arena.commit(end);
  return {begin, static_cast<size_t>(end - begin)};
}

// The functions below take no null String.

inline String slice(String text, size_t begin, size_t end) { return {text.data + begin, end - begin}; }
inline String slice(String text, size_t begin) { return slice(text, begin, text.size); }

// How many leading bytes are ASCII.
inline size_t ascii_prefix(String text) {
  return block::scan(text.size, [=](size_t offset) { return block::below(text.data + offset, 0); });
}

inline bool is_ascii(String text) { return ascii_prefix(text) == text.size; }

inline bool starts_with(String text, String prefix) {
  return text.size >= prefix.size && equal_bytes(text.data, prefix.data, prefix.size);
}

inline bool ends_with(String text, String suffix) {
  return text.size >= suffix.size && equal_bytes(text.data + text.size - suffix.size, suffix.data, suffix.size);
}

// The offset of the first match at or after `from`, which is at most the size, or kNotFound.
inline size_t find(String text, char byte, size_t from = 0) {
  const char* data = text.data + from;
  const size_t at =
      from + block::scan(text.size - from, [=](size_t offset) { return block::equal(data + offset, byte); });
  return at == text.size ? kNotFound : at;
}

inline size_t find(String text, String needle, size_t from = 0) {
  if (needle.size == 0) return from;
  if (needle.size > text.size) return kNotFound;
  const size_t last = needle.size - 1;
  // Checking each candidate of a long needle could take quadratic time.
  if (needle.size > block::kSize) [[unlikely]] {
    const void* match = memmem(text.data + from, text.size - from, needle.data, needle.size);
    return match == nullptr ? kNotFound : static_cast<size_t>(static_cast<const char*>(match) - text.data);
  }
  for (const size_t end = text.size - last; from < end; from += block::kSize) {
    const char* data = text.data + from;
    uint32_t mask = block::equal(data, needle.data[0]) & block::equal(data + last, needle.data[last]);
    for (mask &= block::first(end - from); mask != 0; mask &= mask - 1) {
      const auto offset = static_cast<size_t>(std::countr_zero(mask));
      if (equal_bytes(data + offset, needle.data, needle.size)) return from + offset;
    }
  }
  return kNotFound;
}

inline size_t find_last(String text, char byte) {
  for (size_t end = text.size; end != 0;) {
    const size_t begin = end > block::kSize ? end - block::kSize : 0;
    const uint32_t mask = block::equal(text.data + begin, byte) & block::first(end - begin);
    if (mask != 0) return begin + 31 - static_cast<size_t>(std::countl_zero(mask));
    end = begin;
  }
  return kNotFound;
}

}  // namespace usql
