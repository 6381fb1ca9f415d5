// The ways in which a page packs its levels and values. Every decoder streams, so that a few bytes which claim to hold
// billions of values cost no memory.
#pragma once

#include <span>

#include "runtime/formats/parquet/metadata.h"

namespace usql::rt::parquet {

// Runs that repeat one number, mixed with runs of bit-packed groups of eight.
class RleDecoder {
 public:
  RleDecoder() = default;
  RleDecoder(std::string_view bytes, uint32_t bits);

  // May write seven numbers past `count`.
  void read(uint32_t* out, size_t count);
  // Passes over `count` numbers if one run shows them all to be `value`.
  bool skip_all(uint32_t value, size_t count);

 private:
  void next_run();

  ByteReader bytes_;
  uint32_t bits_ = 0;
  uint64_t left_ = 0;
  uint32_t repeated_ = 0;
  const char* packed_ = nullptr;
  uint64_t position_ = 0;  // Among the packed numbers.
};

// `bits` is 1 to 16.
template <class Number>
void write_rle(std::span<const Number> numbers, uint32_t bits, ByteWriter& out);

// DELTA_BINARY_PACKED. Sums wrap, so the low half of each result is right for 32-bit values.
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(std::string_view bytes);

  uint64_t next();
  // The bytes after the last number. Nothing has been read yet.
  std::string_view rest() const;

 private:
  void next_miniblock();

  ByteReader bytes_;
  uint64_t miniblock_count_ = 0;
  uint64_t miniblock_size_ = 0;
  uint64_t left_ = 0;
  uint64_t last_ = 0;
  bool is_first_ = true;
  uint64_t least_delta_ = 0;
  std::string_view widths_;
  uint32_t bits_ = 0;
  const char* packed_ = nullptr;
  uint64_t position_ = 0;
};

// The values of a page that has no dictionary.
class ValueDecoder {
 public:
  void start(const Element& leaf, PageEncoding encoding, std::string_view bytes);
  // The next `count` values: Strings where Element::is_bytes, and else numbers, which need not be aligned. They last
  // until the next call, and what Strings point to lies in the page or in `arena`.
  const char* read(size_t count, Arena& arena);

 private:
  const char* read_plain(size_t count);
  const char* read_split(size_t count, Arena& arena);
  const char* read_delta_bytes(size_t count, Arena& arena);
  const char* as_values(const char* fixed, size_t count);

  const Element* leaf_ = nullptr;
  size_t width_ = 0;
  PageEncoding encoding_ = PageEncoding::kPlain;
  ByteReader bytes_;
  uint64_t position_ = 0;
  RleDecoder booleans_;
  DeltaDecoder numbers_;
  DeltaDecoder prefixes_;
  std::string previous_;
  Buffer<> decoded_;
  Buffer<uint32_t> scratch_;
};

}  // namespace usql::rt::parquet
