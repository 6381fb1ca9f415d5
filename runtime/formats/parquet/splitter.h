// Splits batches of rows into stripes of plain values.
#pragma once

#include "runtime/formats/parquet/stripe.h"
#include "runtime/formats/parquet/to_physical.h"

namespace usql::rt::parquet {

// What the files of one output have in common.
struct Design {
  Design(std::span<const Field> fields, std::vector<ColumnOptions> its_options, uint64_t most_rows,
         uint64_t most_bytes);

  std::vector<ColumnOptions> options;
  std::vector<Element> schema;
  Layout layout;
  std::vector<size_t> field_of_leaf;
  uint64_t group_rows;
  uint64_t group_size;
};

// One worker's.
class Splitter {
 public:
  // Appends a stripe for each leaf.
  void split(const Design& design, const ColumnBatch& batch, Piece& piece);

 private:
  void add_values(size_t leaf, const char* values, size_t count, ByteWriter& out) const;
  void split_flat(const Shape& shape, const char* values, size_t count, ByteWriter& out) const;
  void split_nested(const Shape& shape, const char* value, uint32_t repetition);

  const Design* design_ = nullptr;
  std::vector<StripeBuffer> stripes_;
};

}  // namespace usql::rt::parquet
