// The forms that U-SQL adds to C#: IN, BETWEEN, LIKE and CASE.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kCaseTypes{"branch-types", "the results of this CASE have no common type"};

// Past this many constants, IN looks the value up in a table that each worker builds once.
constexpr size_t kLongestChain = 24;

}  // namespace

ExprPtr ExpressionChecker::check_node(const ast::In& node, Span span) {
  const ExprPtr subject = value(*node.value);
  ExprList items;
  for (const ast::ExpressionPtr& item : node.list) items.push_back(value(*item));
  if (failed(subject) || std::ranges::any_of(items, failed)) return make_error(span);

  TypeRef type = subject->type;
  const bool is_table = items.size() > kLongestChain && (type->core()->is_number() || type->kind == Type::kString) &&
                        std::ranges::all_of(items, [&](const ExprPtr& item) {
                          return item->op == Op::kConstant && conversions_.try_implicit(item, type);
                        });
  if (is_table) {
    for (ExprPtr& item : items) item = conversions_.implicit(item, type);
    const ExprPtr array = make(Op::kNewArray, Type::collection(Type::kArray, type), span, items);
    TypeRef set = context_.library.find_type("System.Collections.Generic.HashSet", {type});
    return call_method(construct(set, operands_of({array}), span), "Contains", {subject}, span);
  }
  return conversions_.with_value(subject, [&](const ExprPtr& held) {
    for (ExprPtr& item : items) item = binary(BinaryOperator::kEqual, held, item, item->span);
    return std::ranges::any_of(items, failed) ? make_error(span) : make_chain(Op::kOr, items);
  });
}

// `<=`, which BETWEEN also has for strings, by their bytes.
ExprPtr ExpressionChecker::at_most(const ExprPtr& left, const ExprPtr& right, Span span) {
  if (left->type->kind != Type::kString || right->type != left->type)
    return binary(BinaryOperator::kLessEqual, left, right, span);
  return conversions_.with_value(left, [&](const ExprPtr& a) {
    return conversions_.with_value(right, [&](const ExprPtr& b) {
      const ExprPtr order = call_static(kIntrinsics, "CompareBytes", {a, b}, span);
      const ExprPtr has_null = make_test(Op::kOr, {make_test(Op::kIsNull, {a}), make_test(Op::kIsNull, {b})});
      return make_test(Op::kAnd, {make_test(Op::kNot, {has_null}), make_binary(BinaryOperator::kLessEqual, order,
                                                                               make_default(order->type, span), span)});
    });
  });
}

ExprPtr ExpressionChecker::check_node(const ast::Between& node, Span span) {
  return conversions_.with_value(value(*node.value), [&](const ExprPtr& held) {
    const ExprPtr above = at_most(value(*node.low), held, span);
    return binary(BinaryOperator::kAnd, above, at_most(held, value(*node.high), span), span);
  });
}

ExprPtr ExpressionChecker::check_node(const ast::Like& node, Span span) {
  TypeRef string = Type::of(Type::kString);
  TypeRef escape = Type::of(Type::kChar)->or_null();
  return call_static(kIntrinsics, "Like",
                     {value_as(*node.value, string), value_as(*node.pattern, string),
                      node.escape ? value_as(*node.escape, escape) : make_default(escape, span)},
                     span);
}

ExprPtr ExpressionChecker::check_node(const ast::Case& node, Span span) {
  const auto choose = [&](const ExprPtr& subject) {
    ExprList tests;
    ExprList results;
    for (const auto& [when, then] : node.branches) {
      tests.push_back(subject ? binary(BinaryOperator::kEqual, subject, value(*when), when->span)
                              : value_as(*when, Type::of(Type::kBool)));
      results.push_back(value(*then));
    }
    results.push_back(node.otherwise ? value(*node.otherwise) : make_default(Type::of(Type::kNull), span));
    TypeRef type = conversions_.common_type(results);
    if (type == nullptr) return context_.fail(span, kCaseTypes);
    if (type->is_error() || std::ranges::any_of(tests, failed)) return make_error(span);
    ExprPtr chain = conversions_.implicit(results.back(), type);
    for (size_t i = tests.size(); i-- > 0;)
      chain = make_conditional(tests[i], conversions_.implicit(results[i], type), chain);
    return chain;
  };
  return node.subject ? conversions_.with_value(value(*node.subject), choose) : choose(nullptr);
}

}  // namespace usql::check
