#include "codegen/operators/keyed_records.h"

#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

// A string that need not sort stays as it is, so that it can be viewed, and ends in a byte that UTF-8 never has.
constexpr uint64_t kEndOfString = 0xFE;
constexpr uint64_t kNullString = 0xFF;

// The keys of other types forget something: the scale, the Kind, or the sign of zero.
bool keeps_value(TypeRef type) {
  return type->core()->kind == Type::kChar || scalar_type(type) <= rt::ScalarType::kULong;
}

ir::Value write_part(ir::Builder& b, ir::Value out, const Datum& value, bool is_ordered, bool descending) {
  if (value.type->kind == Type::kString && !is_ordered) {
    out = b.call(USQL_HELPER(usql_append_bytes), out, value.scalar(), value.size());
    b.store(out,
            b.select(value.is_null(), b.constant(ir::Type::kI8, kNullString), b.constant(ir::Type::kI8, kEndOfString)));
    return out + 1;
  }
  if (flag_size(value.type) != 0) b.store(out, value.is_null());
  return b.call(USQL_HELPER(usql_key_write), out + flag_size(value.type), scalar_type(value.type), descending,
                value.spill());
}

Datum read_number(ir::Builder& b, ir::Value at, const KeyedLayout::Part& part) {
  const ir::Value slot = b.stack(sizeof(Slot));
  b.call(USQL_HELPER(usql_key_read), at + flag_size(part.type), scalar_type(part.type), part.descending, slot);
  Datum value{part.type, load(b, part.type->core(), slot).parts};
  if (flag_size(part.type) != 0) value.parts.push_back(!b.load(ir::Type::kBool, at));
  return value;
}

Datum read_string(ir::Builder& b, ir::Value begin, ir::Value end) {
  const ir::Value last = end + -1;
  const ir::Value is_null = b.load(ir::Type::kI8, last).equals(b.constant(ir::Type::kI8, kNullString));
  return {Type::of(Type::kString), {b.select(is_null, b.null(), begin), last - begin}};
}

}  // namespace

std::optional<uint32_t> KeyedLayout::Section::size_of(size_t first, size_t end) const {
  uint32_t size = 0;
  for (const Part& part : std::span(parts).subspan(first, end - first)) {
    if (has_bytes(part.type)) return std::nullopt;
    size += flag_size(part.type) + rt::key_size_of(scalar_type(part.type));
  }
  return size;
}

bool KeyedLayout::Section::can_read(size_t index) const {
  const bool has_start = size_of(0, index).has_value();
  const bool has_end = size_of(index + 1, parts.size()).has_value();
  if (parts[index].type->kind == Type::kString) return !is_ordered && has_start && has_end;
  return keeps_value(parts[index].type) && (has_start || has_end);
}

Piece KeyedLayout::Section::piece(ir::Builder& b, std::span<const Datum> values) const {
  ir::Value bound = b.i64(static_cast<int64_t>((1 + rt::kFixedKeySize) * values.size()));
  for (const Datum& value : values) {
    if (has_bytes(value.type)) bound = bound + value.size() * rt::key_size_per_byte(scalar_type(value.type));
  }
  return {bound, [this, &b, values](ir::Value out) {
            for (size_t i = 0; i < values.size(); ++i)
              out = write_part(b, out, values[i], is_ordered, parts[i].descending);
            return out;
          }};
}

void KeyedLayout::Section::read(ir::Builder& b, ir::Value begin, ir::Value end, Row& row) const {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].column) continue;
    const auto before_end = [&](size_t first) { return end + -int64_t{*size_of(first, parts.size())}; };
    const ir::Value at = size_of(0, i) ? begin + *size_of(0, i) : before_end(i);
    row.set(*parts[i].column,
            has_bytes(parts[i].type) ? read_string(b, at, before_end(i + 1)) : read_number(b, at, parts[i]));
  }
}

KeyedLayout::KeyedLayout(std::vector<Part> group, std::vector<Part> order, plan::Columns columns)
    : group_{std::move(group), false}, order_{std::move(order), true}, payload_(std::move(columns)) {
  for (Section* section : {&group_, &order_}) {
    for (size_t i = 0; i < section->parts.size(); ++i) {
      std::optional<ColumnId>& column = section->parts[i].column;
      if (column && (!section->can_read(i) || std::erase(payload_, *column) == 0)) column.reset();
    }
  }
}

void KeyedLayout::write(ir::Builder& b, ir::Value buffer, ir::Value hash, const std::vector<Datum>& keys,
                        const Piece& payload) const {
  const Piece group = group_.piece(b, std::span(keys).first(group_.parts.size()));
  write_record(b, buffer, hash, payload, group, order_.piece(b, std::span(keys).subspan(group_.parts.size())));
}

ir::Value KeyedLayout::end_of_group(ir::Value record) const {
  const ir::Value key = record + sizeof(rt::Record);
  const std::optional<uint32_t> size = group_.size_of(0, group_.parts.size());
  return size ? key + *size : key + record.builder->call(USQL_HELPER(usql_record_group_size), record);
}

ir::Value KeyedLayout::payload_of(ir::Value record) const {
  if (const std::optional<uint32_t> size = order_.size_of(0, order_.parts.size())) return end_of_group(record) + *size;
  return record + sizeof(rt::Record) + record.builder->call(USQL_HELPER(usql_record_key_size), record);
}

void KeyedLayout::read(Frame& frame, ir::Value record, Row& row) const {
  ir::Builder& b = frame.b;
  const ir::Value group_end = end_of_group(record);
  const ir::Value payload = payload_of(record);
  group_.read(b, record + sizeof(rt::Record), group_end, row);
  order_.read(b, group_end, payload, row);
  read_payload(frame, payload, payload_, row);
}

ir::Value KeyedLayout::inverted_lead(ir::Builder& b, const Datum& value) const {
  const ir::Value key = b.stack(2 * rt::kFixedKeySize);
  write_part(b, key, value, true, order_.parts[0].descending);
  return b.call(USQL_HELPER(usql_key_inverted_lead), key);
}

uint32_t KeyedLayout::offset_of_value(size_t part) const {
  return group_.size_of(0, part).value() + flag_size(group_.parts[part].type);
}

}  // namespace usql::codegen
