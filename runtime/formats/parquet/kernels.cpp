#include "runtime/formats/parquet/kernels.h"

#include <immintrin.h>

#include <algorithm>
#include <array>

#include "runtime/job/machine.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::parquet {
namespace {

void unpack_portable(const char* packed, uint32_t bits, size_t groups, uint32_t* out) {
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  for (; groups != 0; --groups, packed += bits, out += kGroup) {
#pragma unroll
    for (size_t i = 0; i < kGroup; ++i)
      out[i] = static_cast<uint32_t>(load<uint64_t>(packed + i * bits / 8) >> i * bits % 8 & mask);
  }
}

// Each half of a group is loaded apart. A number's four bytes are moved to its lane, and then shifted.
[[gnu::target("avx2")]] void unpack_avx2(const char* packed, uint32_t bits, size_t groups, uint32_t* out) {
  using Lanes = uint32_t __attribute__((vector_size(32)));
  constexpr uint32_t kWidestInFourBytes = 25;
  if (bits > kWidestInFourBytes) return unpack_portable(packed, bits, groups, out);
  const uint32_t half = bits / 2;
  const Lanes starts = Lanes{0, 1, 2, 3, 4, 5, 6, 7} * bits - Lanes{0, 0, 0, 0, 8, 8, 8, 8} * half;
  const auto places = reinterpret_cast<__m256i>(starts / 8 * 0x01010101 + 0x03020100);
  for (; groups != 0; --groups, packed += bits, out += kGroup) {
    const __m256i bytes = _mm256_set_m128i(load<__m128i>(packed + half), load<__m128i>(packed));
    const Lanes numbers =
        reinterpret_cast<Lanes>(_mm256_shuffle_epi8(bytes, places)) >> starts % 8 & ((1U << bits) - 1);
    std::memcpy(out, &numbers, sizeof numbers);
  }
}

USQL_INLINE inline uint32_t highest_portable(const uint32_t* numbers, size_t count) {
  uint32_t highest = 0;
  for (size_t i = 0; i < count; ++i) highest = std::max(highest, numbers[i]);
  return highest;
}

[[gnu::target("avx2")]] uint32_t highest_avx2(const uint32_t* numbers, size_t count) {
  return highest_portable(numbers, count);
}

constexpr std::array kKernels{Kernels{unpack_avx2, highest_avx2}, Kernels{unpack_portable, highest_portable}};

}  // namespace

std::span<const Kernels> usable_kernels() {
  static const size_t kUnusable = missing_cpu_features("avx2").empty() ? 0 : 1;
  return std::span(kKernels).subspan(kUnusable);
}

}  // namespace usql::rt::parquet
