// The vector code of reading pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace usql::rt::parquet {

// Packed numbers come in groups of so many.
inline constexpr size_t kGroup = 8;

struct Kernels {
  // `bits` is at most 32. It reads up to kPadding bytes past the groups.
  void (*unpack)(const char* packed, uint32_t bits, size_t groups, uint32_t* out);
  uint32_t (*highest)(const uint32_t* numbers, size_t count);
  // Copies the rows whose verdict is 1, not 0, and returns their number. `out` has room for all, and may be `rows`.
  size_t (*keep)(std::span<const uint16_t> rows, const uint8_t* verdicts, uint16_t* out);
};

// Those that this processor can run, the best first.
std::span<const Kernels> usable_kernels();

}  // namespace usql::rt::parquet
