#include "frontend/check/aggregates.h"

#include <algorithm>

#include "frontend/check/user_operators.h"

namespace usql::check {
namespace {

using enum ast::BinaryOperator;
using plan::Fold;

constexpr Message kAggregateArguments{"argument-count", "{} takes {} argument(s)"};
constexpr Message kAggregateType{"aggregate-type", "{} needs {}, and this is '{}'"};
constexpr Message kNeedsOver{"needs-over", "{} is a window function, and needs an OVER clause"};
constexpr Message kUngroupedColumn{"ungrouped-column", "column '{}' is neither in GROUP BY nor inside an aggregate"};
constexpr Message kDistinctHere{"misplaced-distinct", "DISTINCT is not allowed in this aggregate"};

bool same(const ExprPtr& left, const ExprPtr& right) {
  return left && right ? equivalent(*left, *right) : left == right;
}

TypeRef sum_type(TypeRef type) {
  if (type->kind == Type::kDecimal) return type;
  return Type::of(type->is_real() || type->kind == Type::kULong ? Type::kDouble : Type::kLong);
}

class Composer {
 public:
  Composer(Context& context, const ExprList& arguments, bool may_be_empty, const AddFold& add, Span span)
      : checker_(context), arguments_(arguments), may_be_empty_(may_be_empty), add_(add), span_(span) {}

  ExprPtr compose(const std::string& name) {
    if (name == "COUNT") return make_present(count(arguments_.empty() ? nullptr : arguments_[0]));
    const ExprPtr& value = arguments_[0];
    TypeRef core = value->type->core();
    if (name == "SUM") return over_values(add_(Fold::kSum, value, sum_type(core)));
    if (name == "AVG")
      return over_values(checker_.binary(kDivide, add_(Fold::kSum, value, sum_type(core)), count(value), span_));
    if (name == "MIN" || name == "MAX") return over_values(add_(name == "MIN" ? Fold::kMin : Fold::kMax, value, core));
    if (name == "ANY_VALUE")
      return may_be_empty_ ? over_rows(add_(Fold::kAny, value, value->type)) : add_(Fold::kAny, value, value->type);
    if (name == "ARRAY_AGG") return over_rows(collect(value));
    if (name == "MAP_AGG") {
      return over_rows(
          checker_.call_static(kIntrinsics, "MapOf", {collect(value), collect(make_nullable(arguments_[1]))}, span_));
    }
    const int64_t lost = name.ends_with('P') ? 0 : 1;
    const ExprPtr real =
        checker_.conversions().try_explicit(value, value->type == core ? number() : number()->or_null(), false);
    const ExprPtr freedom = checker_.binary(kSubtract, count(value), integer(lost), span_);
    const ExprPtr variance = checker_.binary(kDivide, add_(Fold::kSquares, real, number()), freedom, span_);
    return unless_at_most(
        count(value), lost,
        name.starts_with("VAR") ? variance : checker_.call_static("System.Math", "Sqrt", {variance}, span_));
  }

 private:
  static TypeRef number() { return Type::of(Type::kDouble); }
  ExprPtr integer(int64_t value) const { return make_integer(Type::of(Type::kLong), value, span_); }

  ExprPtr count(const ExprPtr& value) {
    return add_(Fold::kCount, value && value->type->accepts_null() ? value : nullptr, Type::of(Type::kLong));
  }
  ExprPtr collect(const ExprPtr& value) {
    return add_(Fold::kCollect, value, Type::collection(Type::kSqlArray, value->type));
  }

  ExprPtr unless_at_most(const ExprPtr& rows, int64_t bound, const ExprPtr& value) {
    if (failed(value)) return value;
    const ExprPtr result = make_nullable(value);
    return make_conditional(make_binary(kGreater, rows, integer(bound), span_), result,
                            make_default(result->type, span_));
  }
  // Null where there is no row, or no value but null.
  ExprPtr over_rows(const ExprPtr& value) {
    return may_be_empty_ ? unless_at_most(count(nullptr), 0, value) : make_present(value);
  }
  ExprPtr over_values(const ExprPtr& value) {
    return arguments_[0]->type->accepts_null() ? unless_at_most(count(arguments_[0]), 0, value) : over_rows(value);
  }

  ExpressionChecker checker_;
  const ExprList& arguments_;
  bool may_be_empty_;
  const AddFold& add_;
  Span span_;
};

}  // namespace

ExprPtr make_present(const ExprPtr& value) {
  if (value->type->accepts_null()) return value;
  Expr wrapped = *make_nullable(value);
  wrapped.never_null = true;
  return make(std::move(wrapped));
}

bool is_aggregate_function(const std::string& name) {
  static const std::set<std::string> kNames = {"COUNT", "SUM",   "AVG",    "MIN",       "MAX",       "VAR",
                                               "VARP",  "STDEV", "STDEVP", "ANY_VALUE", "ARRAY_AGG", "MAP_AGG"};
  return kNames.contains(name);
}

std::optional<ExprList> check_arguments(Context& context, std::span<const NamedColumn> columns,
                                        const ast::Aggregate& node) {
  const bool is_by_user = node.function.text == "AGG";
  if (is_by_user && node.over)
    return context.report(node.function.span, kNotSupported, "AGG<> with OVER"), std::nullopt;
  ExpressionChecker checker(context, columns);
  ExprList arguments;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    TypeRef type = !is_by_user && i < node.type_arguments.size() ? checker.type_of(node.type_arguments[i]) : nullptr;
    arguments.push_back(checker.check(*node.arguments[i], type));
  }
  return std::ranges::any_of(arguments, failed) ? std::nullopt : std::optional(arguments);
}

ExprPtr compose_aggregate(Context& context, const ast::Aggregate& node, const ExprList& arguments, bool may_be_empty,
                          const AddFold& add, Span span) {
  const std::string& name = node.function.text;
  if (!is_aggregate_function(name)) return context.fail(node.function.span, kNeedsOver, name);
  const size_t expected = name == "MAP_AGG" ? 2 : 1;
  if (arguments.size() != expected && !(name == "COUNT" && arguments.empty()))
    return context.fail(span, kAggregateArguments, name, expected);
  const bool is_numeric = name == "SUM" || name == "AVG" || name.starts_with("VAR") || name.starts_with("STDEV");
  for (const ExprPtr& argument : arguments) {
    TypeRef type = argument->type;
    const bool compares =
        node.distinct || name == "MIN" || name == "MAX" || (name == "MAP_AGG" && argument == arguments[0]);
    const char* wanted = is_numeric && !type->core()->is_number() ? "a number"
                         : compares && !type->is_scalar()         ? "a value that can be compared"
                         : !type->is_column_type()                ? "a value that a column can hold"
                                                                  : nullptr;
    if (wanted) return context.fail(argument->span, kAggregateType, name, wanted, type->spelling());
  }
  return Composer(context, arguments, may_be_empty, add, span).compose(name);
}

Grouping::Grouping(QueryChecker& queries, const Rowset& input, ExprList keys)
    : queries_(queries), input_(input), keys_(std::move(keys)) {
  for (const ExprPtr& key : keys_) {
    const bool is_computed = key->op != Op::kColumn && key->op != Op::kConstant && !failed(key);
    stand_ins_.push_back(is_computed ? make({.op = Op::kColumn,
                                             .type = key->type,
                                             .span = key->span,
                                             .id = queries.plan_.add_column("", key->type),
                                             .never_null = key->never_null})
                                     : nullptr);
  }
}

ExprPtr Grouping::add(const ast::Aggregate& node, Span span, const ExprPtr& condition) {
  Context& context = queries_.context_;
  std::optional<ExprList> arguments = check_arguments(context, input_.columns, node);
  if (!arguments) return make_error(span);
  const std::optional<Signature> aggregator =
      node.function.text == "AGG" ? resolve_aggregator(context, node, *arguments) : Signature{};
  if (!aggregator) return make_error(span);
  size_t branch = 0;
  if (node.distinct) {
    if (condition || arguments->empty()) return context.fail(span, kDistinctHere);
    const auto found = std::ranges::find_if(
        distinct_lists_, [&](const ExprList& list) { return std::ranges::equal(list, *arguments, same); });
    branch = 1 + static_cast<size_t>(found - distinct_lists_.begin());
    if (found == distinct_lists_.end()) distinct_lists_.push_back(*arguments);
  }
  if (aggregator->member) {
    folds_.push_back({Fold::kUser, nullptr, condition, branch, context.plan.add_column("", aggregator->result),
                      aggregator->member, *arguments});
    return context.plan.read(folds_.back().result, span);
  }
  const AddFold add_fold = [&](Fold fold, const ExprPtr& argument, TypeRef result) {
    for (const Pending& known : folds_) {
      if (known.fold == fold && known.branch == branch && same(known.argument, argument) &&
          same(known.condition, condition)) {
        return context.plan.read(known.result, span);
      }
    }
    folds_.push_back({fold, argument, condition, branch, context.plan.add_column("", result)});
    return context.plan.read(folds_.back().result, span);
  };
  return compose_aggregate(context, node, *arguments, keys_.empty() || condition, add_fold, span);
}

// A DISTINCT aggregate is a plain one over the distinct combinations of its arguments and the keys.
plan::Node* Grouping::build_branch(plan::Node* input, size_t branch, Span span) {
  plan::Plan& plan = queries_.plan_;
  plan::Columns distinct_ids;
  if (branch != 0) {
    input = plan.extend(input, distinct_lists_[branch - 1], distinct_ids);
    const plan::Columns keys = plan::unique(plan::concat(key_ids_, distinct_ids));
    input = plan.add(plan::Aggregate{keys, {}}, {input}, keys, span);
  }
  ExprList values;
  const auto place_of = [&](const ExprPtr& value) -> std::optional<ColumnId> {
    if (!value) return std::nullopt;
    const ExprPtr computed = rewrite(value, [&](const ExprPtr& part) -> ExprPtr {
      for (size_t i = 0; i < distinct_ids.size(); ++i) {
        if (same(part, distinct_lists_[branch - 1][i])) return plan.read(distinct_ids[i], part->span);
      }
      return nullptr;
    });
    const auto found =
        std::ranges::find_if(values, [&](const ExprPtr& known) { return is_pure(*known) && same(known, computed); });
    const auto place = static_cast<ColumnId>(found - values.begin());
    if (found == values.end()) values.push_back(computed);
    return place;
  };
  plan::Aggregate aggregate{plan::unique(key_ids_), {}};
  plan::Columns columns = aggregate.keys;
  for (const Pending& fold : folds_) {
    if (fold.branch != branch) continue;
    aggregate.calls.push_back(
        {fold.fold, fold.result, place_of(fold.argument), place_of(fold.condition), fold.aggregator, {}, span});
    for (const ExprPtr& argument : fold.arguments)
      aggregate.calls.back().arguments.push_back(place_of(argument).value_or(0));
    columns.push_back(fold.result);
  }
  plan::Columns ids;
  input = plan.extend(input, values, ids);
  for (plan::FoldCall& call : aggregate.calls) {
    if (call.argument) call.argument = ids[*call.argument];
    if (call.condition) call.condition = ids[*call.condition];
    for (ColumnId& argument : call.arguments) argument = ids[argument];
  }
  return plan.add(std::move(aggregate), {input}, std::move(columns), span);
}

// Every branch has one row for each group, so they are joined on the keys.
plan::Node* Grouping::build(Span span) {
  plan::Plan& plan = queries_.plan_;
  plan::Node* input = plan.extend(input_.node, keys_, key_ids_);
  plan::Node* result = nullptr;
  for (size_t branch = 0; branch <= distinct_lists_.size(); ++branch) {
    if (!distinct_lists_.empty() && !std::ranges::contains(folds_, branch, &Pending::branch)) continue;
    plan::Node* groups = build_branch(input, branch, span);
    if (result == nullptr) {
      result = groups;
      continue;
    }
    plan::Join join;
    plan::Project renaming;
    plan::Columns columns = groups->columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      renaming.values.push_back(plan.read(columns[i]));
      if (i >= groups->as<plan::Aggregate>()->keys.size()) continue;
      join.left_keys.push_back(renaming.values.back());
      columns[i] = plan.add_column(plan.columns[columns[i]].name, plan.type_of(columns[i]));
      join.right_keys.push_back(plan.read(columns[i]));
    }
    plan::Node* renamed = plan.add(std::move(renaming), {groups}, columns, span);
    result = plan.add(std::move(join), {result, renamed}, plan::concat(result->columns, columns), span);
  }
  result = result ? result : build_branch(input, 0, span);
  return keys_.empty() ? queries_.gated({result, {}}).node : result;
}

ExprPtr Grouping::over_groups(const ExprPtr& expression, const plan::Columns& allowed) {
  return rewrite(expression, [&](const ExprPtr& part) -> ExprPtr {
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (!stand_ins_[i]) continue;
      const ExprPtr key = queries_.plan_.read(key_ids_[i], part->span);
      if (part->op == Op::kColumn ? part->id == stand_ins_[i]->id : same(part, keys_[i])) return key;
      if (keys_[i]->op == Op::kWrap && same(part, keys_[i]->operands[0])) return make_core(key);
    }
    const auto column = std::ranges::find(input_.columns, part->id, &NamedColumn::id);
    if (part->op != Op::kColumn || column == input_.columns.end() || std::ranges::contains(key_ids_, part->id) ||
        std::ranges::contains(allowed, part->id)) {
      return nullptr;
    }
    const bool has_position = std::ranges::any_of(keys_, [](const ExprPtr& key) { return integer_value(*key) > 0; });
    queries_.context_.report(part->span, kUngroupedColumn, column->name)
        .note(has_position ? "a number in GROUP BY is a constant, not a position: write the column's name"
                           : "add it to GROUP BY, or write ANY_VALUE(" + column->name + ") if any one row's will do");
    return part;
  });
}

}  // namespace usql::check
