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
USQL_AVX2 void unpack_avx2(const char* packed, uint32_t bits, size_t groups, uint32_t* out) {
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

USQL_AVX2 uint32_t highest_avx2(const uint32_t* numbers, size_t count) { return highest_portable(numbers, count); }

size_t keep_portable(std::span<const uint16_t> rows, const uint8_t* verdicts, uint16_t* out) {
  size_t kept = 0;
  for (const uint16_t row : rows) {
    out[kept] = row;
    kept += *verdicts++;
  }
  return kept;
}

USQL_AVX2 size_t keep_avx2(std::span<const uint16_t> rows, const uint8_t* verdicts, uint16_t* out) {
  // For each choice among eight rows, the bytes that they come from.
  static constexpr auto kShuffles = [] {
    std::array<std::array<uint16_t, kGroup>, 256> shuffles{};
    for (size_t choice = 0; choice < shuffles.size(); ++choice) {
      for (size_t rest = choice, place = 0; rest != 0; rest &= rest - 1)
        shuffles[choice][place++] = static_cast<uint16_t>(0x0100 + 0x0202 * std::countr_zero(rest));
    }
    return shuffles;
  }();
  size_t kept = 0;
  for (; rows.size() >= kGroup; rows = rows.subspan(kGroup), verdicts += kGroup) {
    const uint64_t choice = load<uint64_t>(verdicts) * 0x0102040810204080 >> 56;
    store(out + kept, _mm_shuffle_epi8(load<__m128i>(rows.data()), load<__m128i>(&kShuffles[choice])));
    kept += static_cast<size_t>(std::popcount(choice));
  }
  return kept + keep_portable(rows, verdicts, out + kept);
}

constexpr std::array kKernels{Kernels{unpack_avx2, highest_avx2, keep_avx2},
                              Kernels{unpack_portable, highest_portable, keep_portable}};

}  // namespace

std::span<const Kernels> usable_kernels() { return std::span(kKernels).subspan(has_avx2() ? 0 : 1); }

}  // namespace usql::rt::parquet
