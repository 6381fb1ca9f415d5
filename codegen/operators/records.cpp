#include "codegen/operators/records.h"

#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

constexpr size_t kSizeBytes = sizeof(int32_t);

size_t fixed_size(const std::vector<TypeRef>& types) {
  size_t size = 0;
  for (TypeRef type : types)
    size += has_bytes(type) ? kSizeBytes : type->core()->size() + (type->kind == Type::kNullable ? 1 : 0);
  return size;
}

}  // namespace

Datum as_bytes(Frame& frame, const Datum& value) {
  if (value.type->is_scalar()) return value;
  return call_member(frame, frame.unit.library.require(kIntrinsics, "Flatten", 1, {&value.type, 1}), {value});
}

Datum from_bytes(Frame& frame, TypeRef type, const Datum& bytes) {
  if (type->is_scalar()) return {type, bytes.parts};
  return call_member(frame, frame.unit.library.require(kIntrinsics, "Unflatten", 1, {&type, 1}), {bytes});
}

Piece payload_piece(Frame& frame, const std::vector<Datum>& values) {
  ir::Builder& b = frame.b;
  std::vector<Datum> stored;
  std::vector<TypeRef> types;
  for (const Datum& value : values) {
    stored.push_back(as_bytes(frame, value));
    types.push_back(value.type);
  }
  ir::Value bound = b.i64(static_cast<int64_t>(fixed_size(types)));
  for (const Datum& value : stored) {
    if (has_bytes(value.type)) bound = bound + value.size();
  }
  return {bound, [&b, stored](ir::Value out) {
            for (const Datum& value : stored) {
              if (has_bytes(value.type)) {
                b.store(out, b.select(value.is_null(), b.i64(-1), value.size()).to(ir::Type::kI32));
              } else {
                value.store(out);
              }
              out = out + fixed_size({value.type});
            }
            for (const Datum& value : stored) {
              if (has_bytes(value.type))
                out = b.call(USQL_HELPER(usql_append_bytes), out, value.scalar(), value.size());
            }
            return out;
          }};
}

std::vector<Datum> read_payload(Frame& frame, ir::Value payload, const std::vector<TypeRef>& types) {
  ir::Builder& b = frame.b;
  std::vector<Datum> values;
  ir::Value bytes = payload + fixed_size(types);
  for (TypeRef type : types) {
    if (has_bytes(type)) {
      const ir::Value stored = b.load(ir::Type::kI32, payload).to(ir::Type::kI64, ir::Sign::kSigned);
      const ir::Value size = b.max(stored, b.i64(0));
      values.push_back(
          from_bytes(frame, type, {Type::of(Type::kString), {b.select(stored < 0, b.null(), bytes), size}}));
      bytes = bytes + size;
    } else {
      values.push_back(load(b, type, payload));
    }
    payload = payload + fixed_size({type});
  }
  return values;
}

void read_payload(Frame& frame, ir::Value payload, const plan::Columns& columns, Row& row) {
  std::vector<TypeRef> types;
  for (ColumnId column : columns) types.push_back(frame.unit.plan.type_of(column));
  const std::vector<Datum> values = read_payload(frame, payload, types);
  for (size_t i = 0; i < columns.size(); ++i) row.set(columns[i], values[i]);
}

ir::Value hash_of(ir::Builder& b, const std::vector<Datum>& keys) {
  ir::Value hash = b.i64(0);
  for (const Datum& key : keys) hash = b.call(USQL_HELPER(usql_key_hash), hash, scalar_type(key.type), key.spill());
  return hash.to(ir::Type::kI32);
}

void write_record(ir::Builder& b, ir::Value buffer, ir::Value hash, const Piece& payload) {
  const ir::Field cursor = USQL_FIELD(rt::RecordBuffer, cursor);
  const ir::Value bound = payload.bound + sizeof(rt::Record);
  b.if_(
      bound > b.load(buffer, USQL_FIELD(rt::RecordBuffer, limit)) - b.load(buffer, cursor),
      [&] { b.rarely([&] { b.call(USQL_HELPER(usql_records_flush), buffer, bound); }); }, ir::Odds::kUnlikely);
  const ir::Value record = b.load(buffer, cursor);
  const ir::Value end = payload.write(payload_of_record(record));
  b.store(record, USQL_FIELD(rt::Record, size), end - record);
  b.store(record, USQL_FIELD(rt::Record, hash), hash);
  b.store(buffer, cursor, end);
}

ir::Value payload_of_record(ir::Value record) { return record + sizeof(rt::Record); }

ir::Value record_at(ir::Value pointers, ir::Value index) {
  return pointers.builder->load(ir::Type::kPtr, pointers + index * sizeof(void*));
}

}  // namespace usql::codegen
