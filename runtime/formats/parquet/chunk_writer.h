// Turns the entries of one leaf into the pages of a chunk.
#pragma once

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

// One worker's.
class ChunkWriter {
 public:
  // Appends the pages to `out`. The result has no offset yet.
  Chunk write(const Leaf& leaf, Codec codec, Stripe stripe, Piece& out);

 private:
  template <class Key>
  bool index_values(const Stripe& stripe, size_t width);
  void write_data_page(const Leaf& leaf, const Stripe& rows, const uint16_t* indexes);
  void write_page(PageHeader header, std::string_view rest);

  Chunk chunk_;
  Piece* out_ = nullptr;
  Buffer<uint16_t> table_;
  Buffer<uint16_t> indexes_;
  ByteWriter dictionary_;
  size_t dictionary_count_ = 0;
  ByteWriter page_;
  ByteWriter header_;
  std::string compressed_;
};

}  // namespace usql::rt::parquet
