#include "frontend/check/windows.h"

#include <algorithm>
#include <bit>

namespace usql::check {
namespace {

using enum ast::BinaryOperator;
using plan::Place;

constexpr Message kWindowForm{"window-form", "{} {}"};
constexpr Message kWindowArgument{"window-argument", "this must be a constant {}"};

// No partition has this many rows, and sums of it and a row number cannot overflow.
constexpr int64_t kFarthest = int64_t{1} << 60;

std::optional<int64_t> offset_of(ast::FrameBound bound) {
  using Kind = ast::FrameBound::Kind;
  if (bound.kind == Kind::kUnboundedPreceding || bound.kind == Kind::kUnboundedFollowing) return std::nullopt;
  const auto rows =
      bound.kind == Kind::kCurrentRow ? 0 : static_cast<int64_t>(std::min<uint64_t>(bound.rows, kFarthest));
  return bound.kind == Kind::kPreceding ? -rows : rows;
}

plan::Frame frame_of(const ast::Over& over) {
  if (over.frame) return {offset_of(over.frame->first), offset_of(over.frame->second)};
  return {std::nullopt, over.order.empty() ? std::nullopt : std::optional<int64_t>(0)};
}

bool may_be_empty(plan::Frame frame) { return frame.first.value_or(0) > 0 || frame.last.value_or(0) < 0; }

// What is wrong with the form of a window function, or null.
const char* misuse(const ast::Aggregate& node, size_t argument_count) {
  using Kind = ast::FrameBound::Kind;
  const std::string& name = node.function.text;
  const ast::Over& over = *node.over;
  const bool is_percentile = name.starts_with("PERCENTILE");
  const bool is_shift = name == "LAG" || name == "LEAD";
  const bool takes_frame = is_aggregate_function(name) || name.ends_with("_VALUE");
  const plan::Frame frame = frame_of(over);
  if (node.distinct) return "cannot have both DISTINCT and OVER";
  if (name == "ANY_VALUE" || name.ends_with("_AGG")) return "cannot have an OVER clause";
  if (is_percentile != node.within_group.has_value())
    return is_percentile ? "needs WITHIN GROUP (ORDER BY ...)" : "takes no WITHIN GROUP";
  if (is_percentile && !over.order.empty()) return "takes its order from WITHIN GROUP, not from OVER";
  if (over.frame && !takes_frame) return "takes no ROWS clause";
  if (over.frame &&
      (over.frame->first.kind == Kind::kUnboundedFollowing || over.frame->second.kind == Kind::kUnboundedPreceding ||
       (frame.first && frame.last && *frame.first > *frame.last))) {
    return "has a frame that ends before it starts";
  }
  if (is_aggregate_function(name))
    return over.frame && over.order.empty() ? "needs ORDER BY for its ROWS clause" : nullptr;
  if (over.order.empty() && !is_percentile && name != "ROW_NUMBER") return "needs ORDER BY in its OVER clause";
  if (is_shift)
    return argument_count >= 1 && argument_count <= 3 ? nullptr
                                                      : "takes a value, and optionally an offset and a default";
  if (takes_frame || is_percentile || name == "NTILE") return argument_count == 1 ? nullptr : "takes one argument";
  return argument_count == 0 ? nullptr : "takes no argument";
}

ExprPtr to_real(const ExprPtr& value) { return make(Op::kConvert, Type::of(Type::kDouble), value->span, {value}); }

}  // namespace

ExprPtr Windows::apply(const ExprPtr& left, BinaryOperator op, const ExprPtr& right) {
  return ExpressionChecker(context_).binary(op, left, right, span_);
}

ExprPtr Windows::integer(int64_t value) const { return make_integer(Type::of(Type::kLong), value, span_); }

Windows::Group& Windows::group_for(Group wanted) {
  const auto same = [](const ExprPtr& left, const ExprPtr& right) { return equivalent(*left, *right); };
  for (Group& group : groups_) {
    if (std::ranges::equal(group.partition, wanted.partition, same) &&
        std::ranges::equal(group.order, wanted.order, same) && group.descending == wanted.descending) {
      return group;
    }
  }
  return groups_.emplace_back(std::move(wanted));
}

ExprPtr Windows::add_call(Group& group, decltype(plan::WindowCall::function) function, TypeRef type) {
  group.calls.push_back({context_.plan.add_column("", type), std::move(function)});
  return context_.plan.read(group.calls.back().result, span_);
}

ExprPtr Windows::place(Group& group, Place which) {
  for (const plan::WindowCall& call : group.calls) {
    if (const auto* known = std::get_if<Place>(&call.function); known && *known == which)
      return context_.plan.read(call.result, span_);
  }
  return add_call(group, which, Type::of(Type::kLong));
}

ExprPtr Windows::lookup(Group& group, const ExprPtr& value, const ExprPtr& row_number) {
  if (failed(value) || failed(row_number) || !queries_.require_column_type(value->type, value->span))
    return make_error(span_);
  group.values.push_back(value);
  return add_call(group, plan::WindowCall::Lookup{static_cast<ColumnId>(group.values.size() - 1), row_number},
                  make_nullable(value)->type);
}

ExprPtr Windows::framed(Group& group, plan::Fold fold, const ExprPtr& argument, TypeRef result, plan::Frame frame) {
  std::optional<ColumnId> index;
  if (argument) {
    const auto found =
        std::ranges::find_if(group.values, [&](const ExprPtr& known) { return equivalent(*known, *argument); });
    index = static_cast<ColumnId>(found - group.values.begin());
    if (found == group.values.end()) group.values.push_back(argument);
  }
  for (const plan::WindowCall& call : group.calls) {
    const auto* known = std::get_if<plan::WindowCall::Framed>(&call.function);
    if (known && known->call.fold == fold && known->call.argument == index && known->frame == frame)
      return context_.plan.read(call.result, span_);
  }
  return add_call(group, plan::WindowCall::Framed{{fold, 0, index, std::nullopt}, frame}, result);
}

ExprPtr Windows::bounded_constant(const ExprPtr& value, TypeRef type, double low, double high, std::string_view range) {
  const ExprPtr constant = context_.evaluate_constant(Conversions(context_).implicit(value, type), "this argument");
  if (!constant) return make_error(span_);
  const double number = type->is_real() ? std::bit_cast<double>(constant->constant.words[0])
                                        : static_cast<double>(*integer_value(*constant));
  return number >= low && number <= high ? constant : context_.fail(value->span, kWindowArgument, range);
}

ExprPtr Windows::ranking(Group& group, const std::string& name, const ExprList& arguments) {
  if (name == "ROW_NUMBER") return place(group, Place::kRowNumber);
  if (name == "RANK") return place(group, Place::kRank);
  if (name == "DENSE_RANK") return place(group, Place::kDenseRank);
  const ExprPtr rows = place(group, Place::kRowCount);
  if (name == "CUME_DIST") return apply(to_real(place(group, Place::kLastPeer)), kDivide, rows);
  if (name == "PERCENT_RANK") {
    const ExprPtr others =
        make_conditional(apply(rows, kGreater, integer(1)), apply(rows, kSubtract, integer(1)), integer(1));
    return apply(to_real(apply(place(group, Place::kRank), kSubtract, integer(1))), kDivide, others);
  }
  // NTILE: the first `larger` tiles have one row more than `size`.
  const ExprPtr tiles = bounded_constant(arguments[0], Type::of(Type::kLong), 1, kFarthest, "of at least 1");
  if (failed(tiles)) return tiles;
  const ExprPtr before = apply(place(group, Place::kRowNumber), kSubtract, integer(1));
  const ExprPtr size = apply(rows, kDivide, tiles);
  const ExprPtr larger = apply(rows, kRemainder, tiles);
  const ExprPtr among_larger = apply(before, kDivide, apply(size, kAdd, integer(1)));
  return apply(make_conditional(apply(among_larger, kLess, larger), among_larger,
                                apply(apply(before, kSubtract, larger), kDivide, size)),
               kAdd, integer(1));
}

ExprPtr Windows::shifted(Group& group, bool is_lag, const ExprList& arguments) {
  const ExprPtr distance = arguments.size() > 1
                               ? bounded_constant(arguments[1], Type::of(Type::kLong), 0, kFarthest, "of at least 0")
                               : integer(1);
  const ExprPtr target = apply(place(group, Place::kRowNumber), is_lag ? kSubtract : kAdd, distance);
  const ExprPtr value = lookup(group, arguments[0], target);
  if (arguments.size() < 3 || failed(value)) return value;
  const ExprPtr inside =
      is_lag ? apply(target, kGreater, integer(0)) : apply(target, kLessEqual, place(group, Place::kRowCount));
  return make_conditional(inside, value, Conversions(context_).implicit(arguments[2], value->type));
}

ExprPtr Windows::frame_end(Group& group, bool is_first, const ExprPtr& value, plan::Frame frame) {
  const auto bound = [&](std::optional<int64_t> offset, const ExprPtr& limit, const char* clip) {
    if (!offset) return limit;
    const ExprPtr row = apply(place(group, Place::kRowNumber), kAdd, integer(*offset));
    return ExpressionChecker(context_).call_static("System.Math", clip, {row, limit}, span_);
  };
  const ExprPtr first = bound(frame.first, integer(1), "Max");
  const ExprPtr last = bound(frame.last, place(group, Place::kRowCount), "Min");
  const ExprPtr end = is_first ? first : last;
  return lookup(group, value,
                may_be_empty(frame) ? make_conditional(apply(first, kLessEqual, last), end, integer(0)) : end);
}

// Nulls sort last, so the values that count are the partition's first rows.
ExprPtr Windows::percentile(Group& group, bool is_continuous, const ExprPtr& argument) {
  TypeRef real = Type::of(Type::kDouble);
  const ExprPtr share = bounded_constant(argument, real, 0, 1, "from 0 to 1");
  if (failed(share)) return share;
  const ExprPtr value = group.order[0];
  const ExprPtr count = value->type->accepts_null()
                            ? framed(group, plan::Fold::kCount, value, Type::of(Type::kLong), {})
                            : place(group, Place::kRowCount);
  const auto rounded = [&](const char* how, const ExprPtr& number) {
    return make(Op::kConvert, count->type, span_,
                {ExpressionChecker(context_).call_static("System.Math", how, {number}, span_)});
  };
  if (!is_continuous) {
    // The product may round up past a whole number that already reaches the share.
    const ExprPtr below = apply(rounded("Ceiling", apply(share, kMultiply, count)), kSubtract, integer(1));
    const ExprPtr suffices = apply(apply(to_real(below), kDivide, count), kGreaterEqual, share);
    const ExprPtr row = make_conditional(suffices, below, apply(below, kAdd, integer(1)));
    return lookup(group, value, make_conditional(apply(row, kGreater, integer(0)), row, integer(1)));
  }
  if (!value->type->core()->is_number())
    return context_.fail(value->span, kWindowForm, "PERCENTILE_CONT", "needs a number to order by");
  const ExprPtr position = apply(share, kMultiply, apply(count, kSubtract, integer(1)));
  const auto neighbour = [&](const char* how) {
    const ExprPtr found = lookup(group, value, apply(rounded(how, position), kAdd, integer(1)));
    return failed(found) ? found : Conversions(context_).try_explicit(found, real->or_null(), false);
  };
  const ExprPtr low = neighbour("Floor");
  const ExprPtr high = neighbour("Ceiling");
  const ExprPtr fraction = apply(position, kSubtract, rounded("Floor", position));
  return make_conditional(apply(low, kEqual, high), low,
                          apply(low, kAdd, apply(apply(high, kSubtract, low), kMultiply, fraction)));
}

ExprPtr Windows::row_number(const ExprList& partition, Span span) {
  span_ = span;
  return place(group_for({.partition = partition, .span = span}), Place::kRowNumber);
}

ExprPtr Windows::add(const ast::Aggregate& node, Span span) {
  span_ = span;
  const std::optional<ExprList> arguments = check_arguments(context_, input_.columns, node);
  if (!arguments) return make_error(span);
  const std::string& name = node.function.text;
  if (const char* fault = misuse(node, arguments->size())) return context_.fail(span, kWindowForm, name, fault);

  ExpressionChecker checker(context_, input_.columns);
  Group wanted{.span = span};
  bool is_valid = true;
  const auto key = [&](const ast::Expression& expression, std::string_view clause) {
    const ExprPtr value = checker.check(expression);
    is_valid &= queries_.require_comparable(value->type, expression.span, clause);
    return value;
  };
  for (const ast::ExpressionPtr& expression : node.over->partition)
    wanted.partition.push_back(key(*expression, "PARTITION BY"));
  for (const ast::SortKey& order :
       node.within_group ? std::span(&*node.within_group, 1) : std::span(node.over->order)) {
    wanted.order.push_back(key(*order.value, "ORDER BY"));
    wanted.descending.push_back(order.descending);
  }
  if (!is_valid) return make_error(span);

  Group& group = group_for(std::move(wanted));
  const plan::Frame frame = frame_of(*node.over);
  if (name == "LAG" || name == "LEAD") return shifted(group, name == "LAG", *arguments);
  if (name.ends_with("_VALUE")) return frame_end(group, name == "FIRST_VALUE", arguments->front(), frame);
  if (name.starts_with("PERCENTILE")) return percentile(group, name.ends_with("CONT"), arguments->front());
  if (!is_aggregate_function(name)) return make_present(ranking(group, name, *arguments));
  const AddFold add_fold = [&](plan::Fold fold, const ExprPtr& argument, TypeRef result) {
    return framed(group, fold, argument, result, frame);
  };
  return compose_aggregate(context_, node, *arguments, may_be_empty(frame), add_fold, span);
}

plan::Node* Windows::build(plan::Node* input) {
  plan::Plan& plan = context_.plan;
  for (Group& group : groups_) {
    plan::Window window{.calls = std::move(group.calls)};
    plan::Columns order;
    plan::Columns values;
    input = plan.extend(plan.extend(plan.extend(input, group.partition, window.partition), group.order, order),
                        group.values, values);
    for (size_t i = 0; i < order.size(); ++i) window.order.push_back({order[i], group.descending[i]});
    plan::Columns columns = input->columns;
    for (plan::WindowCall& call : window.calls) {
      columns.push_back(call.result);
      if (auto* lookup = std::get_if<plan::WindowCall::Lookup>(&call.function)) lookup->column = values[lookup->column];
      if (auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function)) {
        framed->call.result = call.result;
        if (framed->call.argument) framed->call.argument = values[*framed->call.argument];
      }
    }
    input = plan.add(std::move(window), {input}, std::move(columns), group.span);
  }
  return input;
}

}  // namespace usql::check
