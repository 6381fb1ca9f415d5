// PIVOT, UNPIVOT and SAMPLE, in terms of the plan's operators.
#include <algorithm>
#include <bit>

#include "frontend/check/windows.h"

namespace usql::check {
namespace {

using enum ast::BinaryOperator;

constexpr Message kPivotAggregate{"pivot-form", "PIVOT needs one aggregate here, with no OVER clause"};
constexpr Message kUnpivotColumn{"pivot-form", "UNPIVOT needs the name of a column here"};
constexpr Message kUnpivotTypes{"pivot-form", "the columns of an UNPIVOT need one type"};
constexpr Message kSampleArguments{"argument-count", "this kind of SAMPLE takes {} argument(s)"};
constexpr Message kSampleShare{"sample-share", "the share of a SAMPLE is a number from 0 to 1"};
constexpr Message kSampleKey{"unknown-column", "there is no column '{}' here"};

// The input's columns that none of `values` reads.
std::vector<NamedColumn> untouched(const Rowset& input, const ExprList& values) {
  std::set<ColumnId> used;
  for (const ExprPtr& value : values) collect_columns(*value, used);
  std::vector<NamedColumn> columns;
  std::ranges::copy_if(input.columns, std::back_inserter(columns),
                       [&](const NamedColumn& column) { return !used.contains(column.id); });
  return columns;
}

}  // namespace

Rowset QueryChecker::check_node(const ast::Pivot& node, Span span) {
  const Rowset input = check(*node.input);
  if (!input) return input;
  const auto* aggregate = std::get_if<ast::Aggregate>(&node.aggregate->node);
  if (!aggregate || aggregate->over) {
    context_.report(node.aggregate->span, kPivotAggregate);
    return {};
  }
  ExpressionChecker checker(context_, input.columns);
  std::optional<ExprList> used = check_arguments(context_, input.columns, *aggregate);
  const ExprPtr selector = checker.check(*node.column);
  if (!used || failed(selector)) return {};
  used->push_back(selector);

  Rowset result{nullptr, untouched(input, *used)};
  const size_t key_count = result.columns.size();
  for (const NamedColumn& key : result.columns) {
    if (!require_comparable(plan_.type_of(key.id), span, "PIVOT, which groups by column '" + key.name + "',"))
      return {};
  }
  Grouping grouping(*this, input, read_all(result));
  ExprList cells;
  for (const auto& [value, name] : node.cases) {
    const ExprPtr condition = checker.binary(kEqual, selector, checker.check(*value), value->span);
    cells.push_back(failed(condition) ? condition : grouping.add(*aggregate, node.aggregate->span, condition));
    if (failed(cells.back())) return {};
    result.columns.push_back({"", name.text, 0, name.span});
  }
  result.node = grouping.build(span);
  result = replaced(result, key_count, cells);
  result.qualify(node.alias.text);
  return require_unique_names(result) ? result : Rowset{};
}

Rowset QueryChecker::check_node(const ast::Unpivot& node, Span span) {
  const Rowset input = check(*node.input);
  if (!input) return input;
  ExpressionChecker checker(context_, input.columns);
  ExprList values;
  ExprList names;
  for (const ast::ExpressionPtr& column : node.columns) {
    values.push_back(checker.check(*column));
    if (values.back()->op != Op::kColumn) {
      if (!failed(values.back())) context_.report(column->span, kUnpivotColumn);
      return {};
    }
    names.push_back(make_string(std::ranges::find(input.columns, values.back()->id, &NamedColumn::id)->name, span));
  }
  TypeRef type = checker.conversions().common_type(values);
  if (type == nullptr) {
    context_.report(span, kUnpivotTypes);
    return {};
  }
  Rowset result{input.node, untouched(input, values)};
  ExprList nulls;
  for (ExprPtr& value : values) {
    value = checker.conversions().implicit(value, type);
    nulls.push_back(make_test(Op::kIsNull, {value}));
  }
  // Under INCLUDE NULLS, one more cell with no name stands for a row whose cells are all null.
  const bool keeps_empty_rows = node.include_nulls && type->accepts_null();
  if (keeps_empty_rows) {
    values.push_back(make_default(type, span));
    names.push_back(make_default(names[0]->type, span));
  }
  result = explode(result,
                   {make(Op::kNewArray, Type::collection(Type::kArray, type), span, values),
                    make(Op::kNewArray, Type::collection(Type::kArray, names[0]->type), span, names)},
                   false, span);
  NamedColumn& value = result.columns[result.columns.size() - 2];
  NamedColumn& name = result.columns.back();
  ExprPtr kept = make_test(Op::kNot, {make_test(Op::kIsNull, {plan_.read(value.id, span)})});
  nulls.push_back(make_test(Op::kIsNull, {plan_.read(name.id, span)}));
  if (keeps_empty_rows) kept = make_test(Op::kOr, {kept, make_chain(Op::kAnd, nulls)});
  result.node = plan_.filter(result.node, {kept});
  value.name = plan_.columns[value.id].name = node.value_column.text;
  name.name = plan_.columns[name.id].name = node.name_column.text;
  result.qualify(node.alias.text);
  return require_unique_names(result) ? result : Rowset{};
}

Rowset QueryChecker::check_node(const ast::Sample& node, Span) {
  const Rowset input = check(*node.input);
  return input ? sampled(input, node.sampling) : input;
}

Rowset QueryChecker::sampled(Rowset input, const ast::Sampling& sampling) {
  using Kind = ast::Sampling::Kind;
  const Span span = sampling.span;
  const size_t expected = sampling.kind == Kind::kDistinct ? 2 : 1;
  if (sampling.arguments.size() != expected) {
    context_.report(span, kSampleArguments, expected);
    return {};
  }
  if (sampling.kind == Kind::kAny) {
    input.node = plan_.add(plan::Sort{.limit = row_count(sampling.arguments[0], "SAMPLE ANY")}, {input.node},
                           input.node->columns, span);
    return input;
  }
  ExpressionChecker checker(context_);
  const ExprPtr share = checker.check(*sampling.arguments[0], Type::of(Type::kDouble));
  if (!context_.require_start_up_value(share, "the share of a SAMPLE")) return {};
  if (plan::binding_of(plan_, *share) == plan::Binding::kCompile) {
    const ExprPtr known = context_.evaluate(share, "the share of a SAMPLE");
    if (!known) return {};
    if (const auto number = std::bit_cast<double>(known->constant.words[0]); number < 0 || number > 1) {
      context_.report(share->span, kSampleShare);
      return {};
    }
  }
  ExprList keys;
  std::vector<std::string> key_names;
  std::vector<TypeRef> key_types;
  for (const ast::Name& name : sampling.keys) {
    const NamedColumn* key = input.find(name.text);
    if (!key) context_.report(name.span, kSampleKey, name.text).suggest(name.text, names_of(input.columns));
    if (!key || !require_comparable(plan_.type_of(key->id), name.span, "SAMPLE")) return {};
    keys.push_back(plan_.read(key->id, span));
    key_names.push_back("key" + std::to_string(keys.size()));
    key_types.push_back(keys.back()->type);
  }

  const ExprPtr draw =
      sampling.kind == Kind::kUniverse
          ? checker.call_static(kIntrinsics, "HashFraction",
                                {make(Op::kNewRecord, Type::anonymous(key_names, key_types), span, keys)}, span)
          : checker.call_static(kIntrinsics, "Random", {}, span);
  const ExprPtr one = make_real(share->type, 1, span);
  ExprPtr kept = checker.binary(kLess, draw, share, span);
  ExprPtr weight = checker.binary(kDivide, one, share, span);
  if (sampling.kind == Kind::kDistinct) {
    Windows windows(*this, input);
    const ExprPtr number = windows.row_number(keys, span);
    const ExprPtr is_sure = make_test(
        Op::kOr, {checker.binary(kEqual, number, make_integer(number->type, 1, span), span),
                  checker.binary(kLessEqual, number, row_count(sampling.arguments[1], "SAMPLE DISTINCT"), span)});
    input.node = windows.build(input.node);
    kept = make_test(Op::kOr, {is_sure, kept});
    weight = make_conditional(is_sure, one, weight);
  }
  input.node = plan_.filter(input.node, {kept});
  if (!sampling.weight) return input;
  input.columns.push_back({"", sampling.weight->text, 0, sampling.weight->span});
  input = replaced(input, input.columns.size() - 1, {weight});
  return require_unique_names(input) ? input : Rowset{};
}

}  // namespace usql::check
