// One algorithm over masks of 64 bytes, and a thin layer for each instruction set.
//
// The layers take pointers and give integers, and the algorithm is inlined into functions that carry their target
// attribute, so no function that baseline code might share is compiled for a newer processor.
#include "runtime/formats/text/kernels.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/formats/text/dialect.h"
#include "runtime/job/machine.h"
#include "stdlib/core/declare.h"

#define USQL_AVX512_FEATURES USQL_AVX2_FEATURES ",avx512f,avx512bw,avx512vl,avx512vbmi2"
#define USQL_AVX512 [[gnu::target(USQL_AVX512_FEATURES)]]

namespace usql::rt {
namespace {

constexpr uint32_t kBlock = 64;

USQL_INLINE inline uint64_t low_bits(uint64_t count) { return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0}; }

template <size_t kWidth>
struct Lanes {
  typedef uint8_t Bytes __attribute__((vector_size(kWidth), aligned(1), may_alias));
  typedef bool Flags __attribute__((ext_vector_type(kWidth)));
  using Bits = std::conditional_t<kWidth == 64, uint64_t, std::conditional_t<kWidth == 32, uint32_t, uint16_t>>;
  static constexpr size_t kSize = kWidth;

  USQL_INLINE static const Bytes* at(const char* text) { return reinterpret_cast<const Bytes*>(text); }

  // Bit i says whether byte i of the block is `byte`.
  USQL_INLINE static uint64_t equal(const char* text, char byte) {
    uint64_t mask = 0;
#pragma unroll
    for (size_t lane = 0; lane < kBlock; lane += kWidth) {
      const Flags flags = __builtin_convertvector(*at(text + lane) == static_cast<uint8_t>(byte), Flags);
      mask |= uint64_t{__builtin_bit_cast(Bits, flags)} << lane;
    }
    return mask;
  }

  // Whether the block has no quote, no escape character, and no byte that shows the CR before it to be alone.
  template <bool kHasEscape>
  USQL_INLINE static bool is_plain(const IndexRules& rules, const char* text) {
    Bytes found{};
#pragma unroll
    for (const char* end = text + kBlock; text != end; text += kWidth) {
      found |= (*at(text) == static_cast<uint8_t>(rules.quote)) |
               ((*at(text - 1) == static_cast<uint8_t>(rules.before_row_end)) &
                (*at(text) != static_cast<uint8_t>(rules.row_end)));
      if constexpr (kHasEscape) found |= *at(text) == static_cast<uint8_t>(rules.escape);
    }
    return __builtin_bit_cast(Bits, __builtin_convertvector(found >= 0x80, Flags)) == 0;
  }
};

struct Portable : Lanes<16> {
  // Bit i is the parity of bits 0 to i.
  static uint64_t running_parity(uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
  }

  // Bit i says whether to keep the ith of the bits of `among`.
  static uint64_t choose(uint64_t bits, uint64_t among) {
    uint64_t result = 0;
    for (; among != 0; among &= among - 1, bits >>= 1) result |= among & -among & -(bits & 1);
    return result;
  }

  static void write_offsets(uint32_t* out, uint64_t bits, uint32_t base, uint32_t /*count*/) {
    for (; bits != 0; bits &= bits - 1) *out++ = base + static_cast<uint32_t>(std::countr_zero(bits));
  }
};

struct ModernBits {
  USQL_AVX2 static uint64_t running_parity(uint64_t bits) {
    const __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<int64_t>(bits)), _mm_set1_epi8(-1), 0);
    return static_cast<uint64_t>(_mm_cvtsi128_si64(product));
  }

  USQL_AVX2 static uint64_t choose(uint64_t bits, uint64_t among) { return _pdep_u64(bits, among); }
};

struct Avx2 : Lanes<32>, ModernBits {
  // Gathers each bit of sixteen places, and then turns those six rows of bits into a byte for each place.
  USQL_AVX2 static void write_offsets(uint32_t* out, uint64_t bits, uint32_t base, uint32_t count) {
    using Words = uint64_t __attribute__((vector_size(16)));
    const __m256i bases = _mm256_set1_epi32(static_cast<int>(base));
    for (; count > 16; --count, bits &= bits - 1) [[unlikely]]
      *out++ = base + static_cast<uint32_t>(std::countr_zero(bits));
    const Words rows{_pext_u64(0xAAAAAAAAAAAAAAAA, bits) | _pext_u64(0xCCCCCCCCCCCCCCCC, bits) << 16 |
                         _pext_u64(0xF0F0F0F0F0F0F0F0, bits) << 32 | _pext_u64(0xFF00FF00FF00FF00, bits) << 48,
                     _pext_u64(0xFFFF0000FFFF0000, bits) | _pext_u64(0xFFFFFFFF00000000, bits) << 16};
    Words places = _mm_shuffle_epi8(rows, _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
#pragma unroll
    for (const auto [distance, moved] :
         {std::pair{7, 0x00AA00AA00AA00AAUL}, {14, 0x0000CCCC0000CCCC}, {28, 0xF0F0F0F0}}) {
      const Words changed = (places ^ places >> distance) & moved;
      places ^= changed ^ changed << distance;
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_add_epi32(bases, _mm256_cvtepu8_epi32(places)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + 8),
                        _mm256_add_epi32(bases, _mm256_cvtepu8_epi32(_mm_srli_si128(places, 8))));
  }
};

struct Avx512 : Lanes<64>, ModernBits {
  USQL_AVX512 static void write_offsets(uint32_t* out, uint64_t bits, uint32_t base, uint32_t count) {
    const __m512i indices =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    // Merging into `indices`, where zeros would do, avoids a false dependency on AMD processors.
    __m512i packed = _mm512_mask_compress_epi8(indices, bits, indices);
    const __m512i bases = _mm512_set1_epi32(static_cast<int>(base));
    _mm512_storeu_si512(out, _mm512_add_epi32(bases, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
    for (uint32_t done = 16; done < count; done += 16) [[unlikely]] {
      packed = _mm512_alignr_epi32(packed, packed, 4);
      _mm512_storeu_si512(out + done, _mm512_add_epi32(bases, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
    }
  }
};

// What one block holds. `faults` marks bytes that make their row irregular.
struct Marks {
  uint64_t separators;
  uint64_t row_ends;
  uint64_t faults;
};

// Takes every other quote to open a field, and then checks that this reading holds up: an opening quote follows a
// separator, a closing one comes before a separator, and a doubled one is a closing and an opening one together.
template <class Cpu, bool kHasEscape>
struct Marker {
  // What the last byte of the previous block was.
  uint64_t was_inside = 0;
  uint64_t was_closing = 0;
  uint64_t earlier_edges = uint64_t{1} << 63;

  USQL_INLINE Marks mark(const IndexRules& rules, const char* block) {
    const uint64_t feeds = Cpu::equal(block, rules.row_end);
    const uint64_t separators = Cpu::equal(block, rules.delimiter) | feeds;
    const uint64_t was_edge = std::exchange(earlier_edges, separators) >> 63;
    if ((was_inside | was_closing) == 0 && Cpu::template is_plain<kHasEscape>(rules, block))
      return {separators, feeds, 0};

    const uint64_t quotes = Cpu::equal(block, rules.quote);
    const uint64_t inside = Cpu::running_parity(quotes) ^ was_inside;
    was_inside = -(inside >> 63);
    const uint64_t returns = Cpu::equal(block, rules.before_row_end);
    const uint64_t closing = quotes & ~inside;
    earlier_edges |= quotes;

    uint64_t faults = kHasEscape ? Cpu::equal(block, rules.escape) : 0;
    faults |= quotes & inside & ~(earlier_edges << 1 | was_edge);
    faults |= (closing << 1 | std::exchange(was_closing, closing >> 63)) & ~(earlier_edges | returns);
    faults |= (returns << 1 | uint64_t{block[-1] == rules.before_row_end}) & ~feeds;
    faults |= feeds & inside & (uint64_t{rules.allows_breaks_in_quotes} - 1);
    return {separators & ~inside, feeds & ~inside, faults};
  }
};

// Field counts are checked without a loop over rows: among a block's separators, the row ends must be exactly
// every Nth, starting from the one that the current row still lacks.
template <class Cpu, bool kHasEscape>
USQL_INLINE inline size_t index_rows(const IndexRules rules, const char* text, uint32_t begin, uint32_t end,
                                     uint32_t* const separators) {
  const uint64_t fields = rules.field_count;
  uint64_t every_nth = 1;
  for (uint64_t period = fields; period < 64; period *= 2) every_nth |= every_nth << period;
  uint64_t delimiters_due = fields - 1;
  uint32_t* out = separators;
  Marker<Cpu, kHasEscape> marker;
  for (size_t at = begin;; at += kBlock) {
    const Marks marks = marker.mark(rules, text + at);
    const auto count = static_cast<uint32_t>(std::popcount(marks.separators));
    if (count != 0) Cpu::write_offsets(out, marks.separators, static_cast<uint32_t>(at), count);
    const uint64_t expected = delimiters_due < 64 ? every_nth << delimiters_due : 0;
    const uint64_t faults = marks.faults | (Cpu::choose(expected, marks.separators) ^ marks.row_ends);
    if (faults != 0 || at + kBlock >= end) [[unlikely]] {
      out += std::popcount(marks.separators & low_bits(std::min<uint64_t>(std::countr_zero(faults), end - at)));
      return static_cast<size_t>(out - separators) / fields;
    }
    out += count;
    delimiters_due += fields * std::popcount(marks.row_ends) - count;
  }
}

// Each byte is judged with the three before it. Text with only two-byte characters needs just the first.
template <class Cpu, bool kHasLongCharacters>
USQL_INLINE inline bool is_valid_stretch(const char* text, size_t size) {
  typename Cpu::Flags faults{};
  for (const char* end = text + size; text < end; text += Cpu::kSize) {
    const auto byte = *Cpu::at(text);
    const auto first = *Cpu::at(text - 1);
    auto must_continue = first >= 0xC0;
    auto is_wrong = (byte & 0xFE) == 0xC0;
    if constexpr (kHasLongCharacters) {
      must_continue |= (*Cpu::at(text - 2) >= 0xE0) | (*Cpu::at(text - 3) >= 0xF0);
      const auto is_low = byte < 0xA0;
      const auto is_lowest = byte < 0x90;
      is_wrong |= (byte > 0xF4) | ((first == 0xE0) & is_low) | ((first == 0xED) & ~is_low);
      is_wrong |= ((first == 0xF0) & is_lowest) | ((first == 0xF4) & ~is_lowest);
    }
    faults |= __builtin_convertvector(is_wrong | (must_continue ^ ((byte & 0xC0) == 0x80)), typename Cpu::Flags);
  }
  return __builtin_bit_cast(typename Cpu::Bits, faults) == 0;
}

template <class Cpu>
USQL_INLINE inline bool is_utf8(const char* text, size_t size) {
  constexpr size_t kStretch = 1024;
  constexpr size_t kLookBack = 3;
  for (; size >= kStretch; text += kStretch, size -= kStretch) {
    auto largest = *Cpu::at(text - kLookBack);
#pragma unroll 16
    for (size_t at = 0; at < kStretch; at += Cpu::kSize)
      largest = __builtin_elementwise_max(largest, *Cpu::at(text + at));
    const auto* bytes = reinterpret_cast<const char*>(&largest);
    const auto reaches = [bytes](uint8_t bound) __attribute__((always_inline)) {
      return __builtin_bit_cast(typename Cpu::Bits,
                                __builtin_convertvector(*Cpu::at(bytes) >= bound, typename Cpu::Flags)) != 0;
    };
    if (!reaches(0x80)) continue;
    if (!(reaches(0xE0) ? is_valid_stretch<Cpu, true>(text, kStretch) : is_valid_stretch<Cpu, false>(text, kStretch))) {
      return false;
    }
  }
  // Zeros after the rest expose a character that is cut short.
  char rest[kLookBack + kStretch + kBlock] = {};
  std::memcpy(rest, text - kLookBack, kLookBack + size);
  return is_valid_stretch<Cpu, true>(rest + kLookBack, size + 1);
}

template <class Cpu>
USQL_INLINE inline size_t index_rows(const IndexRules& rules, const char* text, uint32_t begin, uint32_t end,
                                     uint32_t* separators) {
  return rules.escape == kNoByte ? index_rows<Cpu, false>(rules, text, begin, end, separators)
                                 : index_rows<Cpu, true>(rules, text, begin, end, separators);
}

size_t index_portable(const IndexRules& rules, const char* text, uint32_t begin, uint32_t end, uint32_t* separators) {
  return index_rows<Portable>(rules, text, begin, end, separators);
}

USQL_AVX2 size_t index_avx2(const IndexRules& rules, const char* text, uint32_t begin, uint32_t end,
                            uint32_t* separators) {
  return index_rows<Avx2>(rules, text, begin, end, separators);
}

USQL_AVX512 [[clang::min_vector_width(512)]] size_t index_avx512(const IndexRules& rules, const char* text,
                                                                 uint32_t begin, uint32_t end, uint32_t* separators) {
  return index_rows<Avx512>(rules, text, begin, end, separators);
}

bool is_utf8_portable(const char* text, size_t size) { return is_utf8<Portable>(text, size); }
USQL_AVX2 bool is_utf8_avx2(const char* text, size_t size) { return is_utf8<Avx2>(text, size); }
USQL_AVX512 [[clang::min_vector_width(512)]] bool is_utf8_avx512(const char* text, size_t size) {
  return is_utf8<Avx512>(text, size);
}

}  // namespace

std::vector<TextKernels> usable_text_kernels() {
  std::vector<TextKernels> kernels;
  if (missing_cpu_features(USQL_AVX512_FEATURES).empty()) {
    kernels.push_back({"AVX-512", index_avx512, is_utf8_avx512});
  }
  if (has_avx2()) {
    kernels.push_back({"AVX2", index_avx2, is_utf8_avx2});
  }
  kernels.push_back({"portable", index_portable, is_utf8_portable});
  return kernels;
}

}  // namespace usql::rt
