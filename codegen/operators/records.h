// Writing and reading the records of runtime/abi/records.h.
//
// A payload is the scalars of its values side by side, then the bytes of each value that has some. Such a value's
// only scalar is its 32-bit size, or -1 for null. An array or a map is stored as the bytes that the library makes of
// it.
#pragma once

#include "codegen/expressions/emitter.h"
#include "runtime/abi/records.h"

namespace usql::codegen {

// Part of a record: the most that it can take, and the code that writes it and returns its end.
struct Piece {
  ir::Value bound;
  std::function<ir::Value(ir::Value out)> write;
};

inline uint32_t flag_size(TypeRef type) { return type->kind == Type::kNullable ? 1 : 0; }
// What a value takes among the scalars of a payload.
size_t fixed_size(TypeRef type);

Piece payload_piece(Frame& frame, std::vector<Home> homes);
Piece payload_piece(Frame& frame, const Row& row, const plan::Columns& columns);
// 32 bits.
ir::Value hash_of(ir::Builder& b, const std::vector<Datum>& keys);

// A key has both of its pieces.
void write_record(ir::Builder& b, ir::Value buffer, ir::Value hash, const Piece& payload, const Piece& group = {},
                  const Piece& order = {});

// Of one with no key.
ir::Value payload_of_record(ir::Value record);

// The values view the record.
class PayloadReader {
 public:
  PayloadReader(ir::Value payload, const std::vector<TypeRef>& types);

  // Of a value's scalars. One more gives their end.
  size_t offset_of(size_t index) const { return offsets_[index]; }
  // Values that have bytes must all be read, in order.
  Datum read(Frame& frame, TypeRef type, ir::Value offset) const;

 private:
  ir::Value payload_;
  std::vector<size_t> offsets_;
  ir::Variable bytes_;
};

void read_payload(Frame& frame, ir::Value payload, const plan::Columns& columns, Row& row);
ir::Value record_at(ir::Value pointers, ir::Value index);

// A String or byte[] as it is; an array or map as a String of bytes.
Datum as_bytes(Frame& frame, const Datum& value);
Datum from_bytes(Frame& frame, TypeRef type, const Datum& bytes);
inline bool has_bytes(TypeRef type) { return !type->is_value_type(); }

}  // namespace usql::codegen
