// Rows in the records of joins and sorts. A column that can be read back from the key is not in the payload.
#pragma once

#include "codegen/operators/records.h"

namespace usql::codegen {

class KeyedLayout {
 public:
  struct Part {
    TypeRef type;
    std::optional<ColumnId> column;  // If the part is no more than that.
    bool descending = false;
  };

  // Rows are brought together by `group`, and sorted by `order`. `columns` are those that will be read.
  KeyedLayout(std::vector<Part> group, std::vector<Part> order, plan::Columns columns);

  Piece payload(Frame& frame, const Row& row) const { return payload_piece(frame, row, payload_); }
  // `keys` has a value for each part of the group, and then of the order.
  void write(ir::Builder& b, ir::Value buffer, ir::Value hash, const std::vector<Datum>& keys,
             const Piece& payload) const;
  // The values view the record.
  void read(Frame& frame, ir::Value record, Row& row) const;
  ir::Value payload_of(ir::Value record) const;

  // The first part of the order, which has no bytes, as an inverted big-endian number: at least that of any key that
  // starts with it.
  ir::Value inverted_lead(ir::Builder& b, const Datum& value) const;

  // Where a part's value starts in the key. No part before it is a string.
  uint32_t offset_of_value(size_t part) const;

 private:
  // A run of parts. Those before the first string lie at a fixed distance from its start, and those after the last
  // string at one from its end.
  struct Section {
    std::vector<Part> parts;
    bool is_ordered;

    // Nothing if one of these parts is a string.
    std::optional<uint32_t> size_of(size_t first, size_t end) const;
    bool can_read(size_t index) const;
    Piece piece(ir::Builder& b, std::span<const Datum> values) const;
    void read(ir::Builder& b, ir::Value begin, ir::Value end, Row& row) const;
  };

  ir::Value end_of_group(ir::Value record) const;

  Section group_;
  Section order_;
  plan::Columns payload_;
};

}  // namespace usql::codegen
