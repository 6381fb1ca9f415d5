// APPLY with an object of the library: an EXPLODE of the rows of strings that its Apply method gives.
#include "frontend/check/user_operators.h"

namespace usql::check {
namespace {

constexpr Message kApplierColumn{"applier-column", "the applier reads column '{}', and there is no such column here"};
constexpr Message kNoApplier{"unknown-operator", "'{}' is not an applier"};
constexpr Message kApplierType{"applier-column", "column '{}' must be a string for this applier"};

}  // namespace

Rowset QueryChecker::apply(const Rowset& input, const ast::Applier& node, bool outer, Span span) {
  const ast::Expression& written = *node.applier.object;
  if (UserOperator::is_user_object(context_, written)) return apply_user(input, node, outer);
  ExpressionChecker checker(context_);
  const ExprPtr applier = checker.check(written);
  if (failed(applier)) return {};
  if (context_.library.members(applier->type, "get_InputColumn").empty())
    return context_.report(written.span, kNoApplier, applier->type->spelling()), Rowset{};
  const ExprPtr name =
      context_.evaluate_constant(checker.property(applier, "InputColumn", written.span), "an applier's column");
  if (!name) return {};
  const NamedColumn* source = input.find(name->constant.text.value_or(""));
  if (!source) {
    context_.report(written.span, kApplierColumn, name->constant.text.value_or(""));
    return {};
  }
  ExprList arguments = {checker.read_column(*source, written.span)};
  for (const ast::ColumnDefinition& column : node.applier.produce) {
    if (column.type && checker.type_of(*column.type)->kind != Type::kString)
      context_.report(column.type->span, kApplierType, column.name.text);
    arguments.push_back(make_string(column.name.text, column.name.span));
  }
  const ExprPtr rows = checker.call_method(applier, "Apply", arguments, written.span);
  if (failed(rows)) return {};

  Rowset result = explode(input, {rows}, outer, span);
  const ExprPtr row = plan_.read(result.columns.back().id, span);
  ExprList cells;
  for (int64_t i = 0; i < std::ssize(node.applier.produce); ++i) {
    const ExprPtr cell = checker.call_method(row, "get_Item", {make_integer(Type::of(Type::kInt), i, span)}, span);
    cells.push_back(make_conditional(make_test(Op::kIsNull, {row}), make_default(cell->type, span), cell));
  }
  result = replaced(result, input.columns.size(), cells);
  return name_columns(result, input.columns.size(), node.alias, node.applier.produce) ? result : Rowset{};
}

}  // namespace usql::check
