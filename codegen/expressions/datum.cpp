#include "codegen/expressions/datum.h"

namespace usql::codegen {

std::vector<ir::Field> layout_of(TypeRef type) {
  using enum ir::Type;
  switch (type->kind) {
    case Type::kVoid: return {};
    case Type::kBool: return {{0, kBool}};
    case Type::kFloat: return {{0, kF32}};
    case Type::kDouble: return {{0, kF64}};
    case Type::kObject:
    case Type::kFunc: return {{0, kPtr}, {8, kPtr}};
    case Type::kNullable: {
      std::vector<ir::Field> fields = layout_of(type->core());
      fields.push_back({type->core()->size(), kBool});
      return fields;
    }
    default: break;
  }
  const uint32_t size = type->size();
  const ir::Type first = type->is_value_type() ? ir::integer_of_size(size) : kPtr;
  if (size <= 8) return {{0, first}};
  return {{0, first}, {8, ir::integer_of_size(size - 8)}};
}

ir::Value Datum::is_null() const {
  if (type->kind == Type::kNullable) return !parts.back();
  return type->accepts_null() ? scalar().equals(0) : scalar().builder->boolean(false);
}

Datum Datum::core() const {
  return type->kind == Type::kNullable ? Datum{type->core(), {parts.begin(), parts.end() - 1}} : *this;
}

Datum Datum::widened(TypeRef to) const {
  Datum wide{to, parts};
  if (to != type) wide.parts.push_back(scalar().builder->boolean(true));
  return wide;
}

void Datum::store(ir::Value address) const {
  const std::vector<ir::Field> fields = layout_of(type);
  for (size_t i = 0; i < fields.size(); ++i) address.builder->store(address, fields[i], parts[i]);
}

ir::Value Datum::spill() const {
  const ir::Value slot = scalar().builder->stack(sizeof(Slot));
  store(slot);
  return slot;
}

Datum load(ir::Builder& b, TypeRef type, ir::Value address) {
  Datum datum{type, {}};
  for (const ir::Field& field : layout_of(type)) datum.parts.push_back(b.load(address, field));
  return datum;
}

Datum default_of(ir::Builder& b, TypeRef type) { return constant_of(b, type, {}); }

Datum constant_of(ir::Builder& b, TypeRef type, const Constant& constant) {
  if (constant.text) return {type, {b.address(b.module().text(*constant.text)), b.i64(std::ssize(*constant.text))}};
  Datum datum{type, {}};
  for (const ir::Field& field : layout_of(type)) {
    datum.parts.push_back(b.constant(field.type, constant.words[field.offset / 8] >> (8 * (field.offset % 8))));
  }
  return datum;
}

ir::Value new_slot(ir::Builder& b) {
  const ir::Value slot = b.stack(sizeof(Slot));
  b.clear(slot, b.i64(sizeof(Slot)));
  return slot;
}

rt::ScalarType scalar_type(TypeRef type) {
  static_assert(static_cast<int>(rt::ScalarType::kString) == Type::kString);
  return type->is_bytes() ? rt::ScalarType::kBytes : static_cast<rt::ScalarType>(type->core()->kind);
}

}  // namespace usql::codegen
