// C#'s conversions, and the lifting of operations over nullable values.
#pragma once

#include "frontend/check/context.h"

namespace usql::check {

class Conversions {
 public:
  explicit Conversions(Context& context) : context_(context) {}

  // These give null where there is no such conversion.
  ExprPtr try_implicit(const ExprPtr& value, TypeRef to);
  ExprPtr try_explicit(const ExprPtr& value, TypeRef to, bool checked);
  // Reports an error instead.
  ExprPtr implicit(const ExprPtr& value, TypeRef to);
  bool converts(TypeRef from, TypeRef to);

  // The one type among the values' that all convert to, made nullable if one of them is; or null.
  TypeRef common_type(const ExprList& values);
  // E for a type that converts to IEnumerable<E>; else null.
  TypeRef element_type(TypeRef type);

  // Gives `use` an expression for `value` that may be read any number of times.
  ExprPtr with_value(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use);
  // `apply` on the values without their nullability; but `if_null`, or a null result, where one is null.
  ExprPtr lift(const ExprList& values, const std::function<ExprPtr(const ExprList&)>& apply, ExprPtr if_null = nullptr);

 private:
  ExprPtr between_values(const ExprPtr& value, TypeRef to, bool is_explicit, bool checked);
  ExprPtr user_defined(const ExprPtr& value, TypeRef to, const std::string& name);
  ExprPtr to_sequence(const ExprPtr& value, TypeRef to);
  ExprPtr box_elements(const ExprPtr& sequence);
  std::optional<Signature> enumerator_of(TypeRef type);

  Context& context_;
};

}  // namespace usql::check
