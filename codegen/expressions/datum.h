// A script's value in generated code: the scalars that make up its layout.
#pragma once

#include "codegen/ir/builder.h"
#include "frontend/typed/expression.h"
#include "runtime/abi/job.h"

namespace usql::codegen {

// Where each scalar of a type lies. A Nullable is its value's, then a bool. Null and default(T) are all zero.
std::vector<ir::Field> layout_of(TypeRef type);

struct Datum {
  TypeRef type = nullptr;
  std::vector<ir::Value> parts;

  // Of a primitive or a reference; the data of a String or an array.
  ir::Value scalar() const { return parts[0]; }
  // Of a String or an array.
  ir::Value size() const { return parts[1]; }

  ir::Value is_null() const;
  // T of a T?, and default(T) for null; else itself.
  Datum core() const;
  // As `to`, which is its type or the nullable form of it.
  Datum widened(TypeRef to) const;

  void store(ir::Value address) const;
  // A copy on the stack, as thunks and helpers take it. It has the size of a Slot.
  ir::Value spill() const;
};

Datum load(ir::Builder& b, TypeRef type, ir::Value address);
Datum default_of(ir::Builder& b, TypeRef type);
Datum constant_of(ir::Builder& b, TypeRef type, const Constant& constant);
// A zeroed Slot on the stack.
ir::Value new_slot(ir::Builder& b);

// Of a scalar type, nullable or not.
rt::ScalarType scalar_type(TypeRef type);

}  // namespace usql::codegen
