// The entries of one leaf, on their way to becoming a chunk.
#pragma once

#include <array>

#include "runtime/formats/parquet/shape.h"

namespace usql::rt::parquet {

// Whole rows of one leaf. A level is a byte, and there are none where the highest is 0. Values are as append_plain
// gives them.
struct Stripe {
  std::string_view repetitions;
  std::string_view definitions;
  std::string_view values;
  size_t row_count = 0;
  size_t value_count = 0;

  size_t entry_count() const { return std::max(row_count, definitions.size()); }
  size_t size() const { return repetitions.size() + definitions.size() + values.size(); }
  // Splits off the first rows. The values may have been left out.
  Stripe take(const Leaf& leaf, size_t rows);
};

// A Stripe that owns its bytes.
struct StripeBuffer {
  ByteWriter repetitions;
  ByteWriter definitions;
  ByteWriter values;
  size_t row_count = 0;
  size_t value_count = 0;

  Stripe view() const { return {repetitions.view(), definitions.view(), values.view(), row_count, value_count}; }
  void append(const Stripe& stripe);
  void clear();
};

// As bytes, a stripe is its five sizes and then its three parts.
using StripeSizes = std::array<uint64_t, 5>;

void put_stripe(const Stripe& stripe, ByteWriter& out);
std::vector<Stripe> take_stripes(size_t count, ByteReader& bytes);

}  // namespace usql::rt::parquet
