// Turns the entries of one leaf into the pages of a chunk.
#pragma once

#include "runtime/formats/parquet/stripe.h"

namespace usql::rt::parquet {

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
