// UNION, INTERSECT and EXCEPT. All are a UNION ALL, and for the last two a count of each row on either side.
#include <algorithm>

#include "frontend/check/queries.h"

namespace usql::check {
namespace {

using Kind = ast::SetOperation::Kind;

constexpr Message kSetWidth{"set-columns", "this rowset has {} column(s), and the first has {}"};
constexpr Message kSetTypes{"set-columns", "column '{}' is '{}' here, and '{}' in the first rowset"};
constexpr Message kSetNames{"set-columns", "column '{}' {}"};

}  // namespace

Rowset QueryChecker::union_all(const std::vector<Rowset>& inputs, Span span) {
  Rowset result{nullptr, inputs[0].columns};
  plan::Union node;
  std::vector<plan::Node*> nodes;
  for (const Rowset& input : inputs) {
    node.sources.push_back(input.ids());
    nodes.push_back(input.node);
  }
  for (size_t i = 0; i < result.columns.size(); ++i) {
    NamedColumn& column = result.columns[i];
    column.id = plan_.add_column(column.name, plan_.type_of(column.id));
    column.never_null = std::ranges::all_of(inputs, [&](const Rowset& input) { return input.columns[i].never_null; });
  }
  result.node = plan_.add(std::move(node), std::move(nodes), result.ids(), span);
  return result;
}

// Gives every input the same columns in the same order.
bool QueryChecker::align_by_name(std::vector<Rowset>& inputs, const ast::SetOperation& node, Span span) {
  const auto count_of = [&](const std::string& name) {
    return static_cast<size_t>(
        std::ranges::count_if(inputs, [&](const Rowset& input) { return input.find(name) != nullptr; }));
  };
  const size_t reported = context_.diagnostics.count();
  for (const ast::Name& name : node.on) {
    if (count_of(name.text) != inputs.size()) context_.report(name.span, kSetNames, name.text, "is not on both sides");
  }
  Rowset schema;
  for (const Rowset& input : inputs) {
    for (const NamedColumn& column : input.columns) {
      const bool is_shared = count_of(column.name) == inputs.size();
      if (!is_shared && !node.has_on && node.kind != Kind::kOuterUnion) {
        context_.report(span, kSetNames, column.name, "is not on both sides; BY NAME ON (*) would leave it out");
      }
      if (is_shared && node.has_on && !node.on_star && !std::ranges::contains(node.on, column.name, &ast::Name::text)) {
        context_.report(span, kSetNames, column.name, "is on both sides, so ON must list it or end in *");
      }
      if (!schema.find(column.name) && (is_shared || node.kind == Kind::kOuterUnion)) schema.columns.push_back(column);
    }
  }
  if (schema.columns.empty())
    context_.report(span, kSetNames, inputs[0].columns[0].name, "and all others are on one side only");
  if (context_.diagnostics.has_errors(reported)) return false;
  for (Rowset& input : inputs) {
    ExprList values;
    for (const NamedColumn& column : schema.columns) {
      const NamedColumn* own = input.find(column.name);
      if (own == nullptr && column.is_bare_null) own = &column;
      values.push_back(own ? ExpressionChecker(context_).read_column(*own, span)
                           : make_default(plan_.type_of(column.id), span));
    }
    input = replaced({input.node, schema.columns}, 0, values);
  }
  return true;
}

bool QueryChecker::align_types(std::vector<Rowset>& inputs, const ast::SetOperation& node) {
  Conversions conversions(context_);
  ExprList widest = read_all(inputs[0]);
  for (size_t i = 1; i < inputs.size(); ++i) {
    const ExprList values = read_all(inputs[i]);
    if (values.size() != widest.size()) {
      context_.report(node.inputs[i]->span, kSetWidth, values.size(), widest.size());
      return false;
    }
    for (size_t c = 0; c < values.size(); ++c) {
      if (widest[c]->type->kind == Type::kNull && values[c]->type->kind == Type::kNull) continue;
      TypeRef type = conversions.common_type({widest[c], values[c]});
      if (type == nullptr) {
        context_.report(node.inputs[i]->span, kSetTypes, inputs[i].columns[c].name, values[c]->type->spelling(),
                        widest[c]->type->spelling());
        return false;
      }
      widest[c] = make(Op::kColumn, type, {});
    }
  }
  for (Rowset& input : inputs) {
    ExprList values = read_all(input);
    for (size_t c = 0; c < values.size(); ++c) {
      if (values[c]->type != widest[c]->type) values[c] = conversions.implicit(values[c], widest[c]->type);
    }
    input = replaced(input, 0, values);
  }
  return true;
}

Rowset QueryChecker::counted(const Rowset& left, const Rowset& right, const ast::SetOperation& node, Span span) {
  using enum ast::BinaryOperator;
  const size_t width = left.columns.size();
  const auto tagged = [&](const Rowset& side) { return replaced(side, width, {make_bool(&side == &left, span)}); };
  Rowset rows = union_all({tagged(left), tagged(right)}, span);
  const ColumnId is_left = rows.columns.back().id;
  rows.columns.pop_back();
  rows = distinct(rows, span);
  if (!rows) return rows;

  const auto count_where = [&](std::optional<ColumnId> condition) {
    const ColumnId result = plan_.add_column("", Type::of(Type::kLong));
    rows.node->as<plan::Aggregate>()->calls.push_back({plan::Fold::kCount, result, std::nullopt, condition});
    rows.node->columns.push_back(result);
    return plan_.read(result, span);
  };
  const ExprPtr on_left = count_where(is_left);
  const ExprPtr on_right = make_binary(kSubtract, count_where(std::nullopt), on_left, span);
  const ExprPtr zero = make_default(on_left->type, span);
  ExpressionChecker checker(context_);
  const ExprPtr copies = node.kind == Kind::kIntersect
                             ? checker.call_static("System.Math", "Min", {on_left, on_right}, span)
                             : make_binary(kSubtract, on_left, on_right, span);
  const bool is_plain_except = node.kind == Kind::kExcept && !node.all;
  rows.node = plan_.filter(rows.node, {is_plain_except ? checker.binary(kEqual, on_right, zero, span)
                                                       : make_binary(kGreater, copies, zero, span)});
  if (node.all) {
    rows.node = plan_.add(plan::Explode{.repeats = copies}, {rows.node}, rows.ids(), span);
  }
  return rows;
}

Rowset QueryChecker::check_node(const ast::SetOperation& node, Span span) {
  std::vector<Rowset> inputs;
  for (const ast::QueryPtr& input : node.inputs) inputs.push_back(check_with_bare_nulls(*input));
  if (!std::ranges::all_of(inputs, &Rowset::operator bool)) return {};
  if ((node.by_name && !align_by_name(inputs, node, span)) || !align_types(inputs, node)) return {};
  if (node.kind == Kind::kUnion || node.kind == Kind::kOuterUnion) {
    const Rowset all = union_all(inputs, span);
    return node.all || node.kind == Kind::kOuterUnion ? all : distinct(all, span);
  }
  Rowset result = inputs[0];
  for (size_t i = 1; result && i < inputs.size(); ++i) result = counted(result, inputs[i], node, span);
  return result;
}

}  // namespace usql::check
