#include "codegen/operators/records.h"

#include "codegen/operators/column_loop.h"
#include "runtime/abi/keys.h"

namespace usql::codegen {

size_t fixed_size(TypeRef type) { return has_bytes(type) ? sizeof(int32_t) : type->core()->size() + flag_size(type); }

Datum as_bytes(Frame& frame, const Datum& value) {
  if (value.type->is_scalar()) return value;
  return call_member(frame, frame.unit.library.require(kIntrinsics, "Flatten", 1, {&value.type, 1}), {value});
}

Datum from_bytes(Frame& frame, TypeRef type, const Datum& bytes) {
  if (type->is_scalar()) return {type, bytes.parts};
  return call_member(frame, frame.unit.library.require(kIntrinsics, "Unflatten", 1, {&type, 1}), {bytes});
}

Piece payload_piece(Frame& frame, std::vector<Home> homes) {
  ir::Builder& b = frame.b;
  ColumnLoop scalars;
  ColumnLoop strings;
  size_t size = 0;
  for (size_t i = 0; i < homes.size(); ++i) {
    Home& home = homes[i];
    if (!home.type->is_scalar()) {
      const Datum bytes = as_bytes(frame, home.value());
      home = {bytes.type, bytes.spill(), 0};
    }
    const ColumnLoop::Kind kind{{home.type}, 0, home.area.native};
    scalars.add(i, kind, home.offset, std::exchange(size, size + fixed_size(home.type)));
    if (has_bytes(home.type)) strings.add(i, kind, home.offset);
  }
  const ir::Variable bound = b.variable(b.i64(static_cast<int64_t>(size)));
  strings.emit(b, [&](size_t i, ir::Value offset, ir::Value) {
    const ir::Value more = homes[i].at(offset).size();
    bound.set(bound.get() + more);
  });
  return {bound.get(), [=, &b](ir::Value start) {
            scalars.emit(b, [&](size_t i, ir::Value offset, ir::Value place) {
              const Datum value = homes[i].at(offset);
              if (!has_bytes(value.type)) return value.store(start + place);
              b.store(start + place, b.select(value.is_null(), b.i64(-1), value.size()).to(ir::Type::kI32));
            });
            const ir::Variable out = b.variable(start + size);
            strings.emit(b, [&](size_t i, ir::Value offset, ir::Value) {
              const Datum value = homes[i].at(offset);
              out.set(b.call(USQL_HELPER(usql_append_bytes), out.get(), value.scalar(), value.size()));
            });
            return out.get();
          }};
}

Piece payload_piece(Frame& frame, const Row& row, const plan::Columns& columns) {
  return payload_piece(frame, homes_of(frame, row, columns));
}

PayloadReader::PayloadReader(ir::Value payload, const std::vector<TypeRef>& types) : payload_(payload), offsets_{0} {
  for (TypeRef type : types) offsets_.push_back(offsets_.back() + fixed_size(type));
  bytes_ = payload.builder->variable(payload + offsets_.back());
}

Datum PayloadReader::read(Frame& frame, TypeRef type, ir::Value offset) const {
  ir::Builder& b = frame.b;
  if (!has_bytes(type)) return load(b, type, payload_ + offset);
  const ir::Value stored = b.load(ir::Type::kI32, payload_ + offset).to(ir::Type::kI64, ir::Sign::kSigned);
  const ir::Value size = b.max(stored, b.i64(0));
  const ir::Value data = bytes_.get();
  bytes_.set(data + size);
  return from_bytes(frame, type, {Type::of(Type::kString), {b.select(stored < 0, b.null(), data), size}});
}

void read_payload(Frame& frame, ir::Value payload, const plan::Columns& columns, Row& row) {
  std::vector<TypeRef> types;
  for (ColumnId column : columns) types.push_back(frame.unit.plan.type_of(column));
  const PayloadReader reader(payload, types);
  const std::vector<Home> homes = new_homes(frame.b, types);
  ColumnLoop loop;
  for (size_t i = 0; i < columns.size(); ++i) {
    loop.add(i, {{types[i]}}, reader.offset_of(i), homes[i].offset);
    row.house(columns[i], homes[i]);
  }
  loop.emit(frame.b, [&](size_t i, ir::Value offset, ir::Value place) {
    reader.read(frame, types[i], offset).store(homes[i].area + place);
  });
}

ir::Value hash_of(ir::Builder& b, const std::vector<Datum>& keys) {
  ir::Value hash = b.i64(0);
  for (const Datum& key : keys) hash = b.call(USQL_HELPER(usql_key_hash), hash, scalar_type(key.type), key.spill());
  return hash.to(ir::Type::kI32);
}

void write_record(ir::Builder& b, ir::Value buffer, ir::Value hash, const Piece& payload, const Piece& group,
                  const Piece& order) {
  const ir::Field cursor = USQL_FIELD(rt::RecordBuffer, cursor);
  ir::Value bound = payload.bound + (sizeof(rt::Record) + sizeof(rt::Record::Trailer));
  if (group.write) bound = bound + group.bound + order.bound;
  b.if_(
      bound > b.load(buffer, USQL_FIELD(rt::RecordBuffer, limit)) - b.load(buffer, cursor),
      [&] { b.rarely([&] { b.call(USQL_HELPER(usql_records_flush), buffer, bound); }); }, ir::Odds::kUnlikely);
  const ir::Value record = b.load(buffer, cursor);
  const ir::Value key = payload_of_record(record);
  const ir::Value group_end = group.write ? group.write(key) : key;
  const ir::Value key_end = group.write ? order.write(group_end) : key;
  const ir::Value end = payload.write(key_end);
  b.store(buffer, cursor, b.call(USQL_HELPER(usql_record_close), record, end, hash, group_end - key, key_end - key));
}

ir::Value payload_of_record(ir::Value record) { return record + sizeof(rt::Record); }

ir::Value record_at(ir::Value pointers, ir::Value index) {
  return pointers.builder->load(ir::Type::kPtr, pointers + index * sizeof(void*));
}

}  // namespace usql::codegen
