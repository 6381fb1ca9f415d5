// The statements of a lambda's block. Every loop and jump becomes a kLoop, labelled blocks and kBreaks.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kNotAssignable{"not-assignable", "this cannot be assigned to"};
constexpr Message kUntypedLocal{"untyped-local", "the type of '{}' cannot be inferred"};
constexpr Message kStrayJump{"stray-jump", "there is no loop here to leave or continue"};
constexpr Message kStaleQuery{
    "not-supported", "usqlc has already run the query '{}', which would not see this change; end it with ToList()"};
constexpr Message kFallThrough{"fall-through", "each section of a switch must end with 'break' or another jump"};
constexpr Message kStrayThrow{"stray-jump", "'throw;' may stand only inside a 'catch'"};
constexpr Message kNotEnumerable{"not-enumerable", "'{}' is not a collection"};

TypeRef nothing() { return Type::of(Type::kVoid); }

ExprPtr make_steps(ExprList steps, Span span, uint32_t label = 0) {
  return make(Op::kBlock, nothing(), span, std::move(steps), label);
}

ExprPtr make_break(uint32_t label, Span span) { return make(Op::kBreak, nothing(), span, {}, label); }

ExprPtr make_store(const ExprPtr& target, const ExprPtr& value) {
  return make(Op::kAssign, nothing(), target->span, {target, value});
}

ExprPtr make_branch(const ExprPtr& condition, const ExprPtr& then, const ExprPtr& otherwise = nullptr) {
  return make(Op::kConditional, nothing(), condition->span,
              {condition, then, otherwise ? otherwise : make_steps({}, condition->span)});
}

// The locals that the lambdas of a lazy query read.
std::vector<Local> captures_of(const ExprPtr& query) {
  if (query->op == Op::kLambda) return free_locals(*query);
  std::vector<Local> locals;
  if (query->op != Op::kRetype && (query->op != Op::kCall || !query->callee.is_iterator())) return locals;
  for (const ExprPtr& operand : query->operands) locals.append_range(captures_of(operand));
  return locals;
}

std::string exception_name(const ast::Type& type) { return type.name.substr(type.name.rfind('.') + 1); }

}  // namespace

ExprPtr ExpressionChecker::statement(const ast::BlockStatement& statement) {
  return std::visit([&](const auto& node) { return check_statement(node, statement.span); }, statement.node);
}

ExprPtr ExpressionChecker::assign(const ast::Assignment& node, const ExprPtr& current,
                                  const std::function<ExprPtr(const ExprPtr&)>& store, Span span) {
  if (failed(current)) return current;
  const auto update = [&](const ExprPtr& old) {
    ExprPtr next = node.op ? binary(*node.op, old, value(*node.value), span) : value_as(*node.value, current->type);
    // `b += 1` narrows its result again.
    if (node.op && current->type->core()->is_primitive() && current->type->core()->size() < 4) {
      if (ExprPtr narrowed = conversions_.try_explicit(next, current->type, checked_)) next = narrowed;
    }
    next = conversions_.implicit(next, current->type);
    if (failed(next)) return next;
    if (next->type->kind == Type::kFunc && !may_hold(*current, *next)) {
      return context_.fail(span, kNotSupported, "keeping a Func in a variable that may outlive what the Func reads");
    }
    return conversions_.with_value(next, [&](const ExprPtr& held) {
      return make(Op::kBlock, held->type, span, {store(held), node.yields_old_value ? old : held});
    });
  };
  return node.op ? conversions_.with_value(current, update) : update(nullptr);
}

ExprPtr ExpressionChecker::check_node(const ast::Assignment& node, Span span) {
  if (const auto* indexed = std::get_if<ast::Index>(&node.target->node);
      indexed && indexed->arguments.size() == 1 && indexed->arguments[0].value) {
    return conversions_.with_value(value(*indexed->object), [&](const ExprPtr& object) {
      if (object->op == Op::kVariable || object->op == Op::kColumn)
        return context_.fail(node.target->span, kNotAssignable);
      return conversions_.with_value(value(*indexed->arguments[0].value), [&](const ExprPtr& key) {
        const ExprPtr current = index(object, operands_of({key}), span);
        return assign(
            node, current,
            [&](const ExprPtr& next) {
              return current->op == Op::kElement ? make_store(current, next)
                                                 : call_method(object, "set_Item", {key, next}, span);
            },
            span);
      });
    });
  }
  if (const auto* access = std::get_if<ast::MemberAccess>(&node.target->node)) {
    return conversions_.with_value(value(*access->object), [&](const ExprPtr& object) {
      const std::string setter = "set_" + access->name.text;
      if (!failed(object) && candidates(object->type, setter, true).empty())
        return context_.fail(node.target->span, kNotAssignable);
      return assign(
          node, property(object, access->name.text, span),
          [&](const ExprPtr& next) { return call_method(object, setter, {next}, span); }, span);
    });
  }
  const ExprPtr target = value(*node.target);
  if (target->op != Op::kLocal && !failed(target)) return context_.fail(node.target->span, kNotAssignable);
  for (const NamedLocal& query : locals_) {
    if (std::ranges::contains(query.captures, target->id, &Local::id))
      return context_.fail(span, kStaleQuery, query.name);
  }
  return assign(node, target, [&](const ExprPtr& next) { return make_store(target, next); }, span);
}

ExprPtr ExpressionChecker::check_statement(const ast::Block& node, Span span) {
  LocalScope scope(*this);
  ExprList steps;
  for (const ast::BlockStatementPtr& step : node.statements) steps.push_back(statement(*step));
  return scope.block({make_steps(std::move(steps), span)}, span);
}

ExprPtr ExpressionChecker::check_statement(const ast::LocalDeclaration& node, Span span) {
  TypeRef type = node.type ? type_of(*node.type) : nullptr;
  ExprPtr initial = node.value ? (type ? value_as(*node.value, type) : value(*node.value)) : nullptr;
  if (type == nullptr) {
    const bool is_typed = initial && initial->type->kind != Type::kNull && initial->type->kind != Type::kVoid;
    type = is_typed ? initial->type : context_.fail(span, kUntypedLocal, node.name.text)->type;
  }
  const ExprPtr local = declare_local(node.name, type);
  if (initial && type->kind == Type::kSequence) locals_.back().captures = captures_of(initial);
  return make_store(local, initial ? initial : make_default(type, span));
}

ExprPtr ExpressionChecker::check_statement(const ast::Evaluate& node, Span) { return value(*node.value); }

ExprPtr ExpressionChecker::check_statement(const ast::Branch& node, Span) {
  const ExprPtr condition = value_as(*node.condition, Type::of(Type::kBool));
  const ExprPtr then = statement(*node.then);
  return make_branch(condition, then, node.otherwise ? statement(*node.otherwise) : nullptr);
}

ExprPtr ExpressionChecker::loop_body(const ast::BlockStatement& body, Labels labels) {
  const Labels outer = std::exchange(labels_, labels);
  const ExprPtr checked = statement(body);
  labels_ = outer;
  return make_steps({checked}, body.span, labels.next);
}

ExprPtr ExpressionChecker::check_statement(const ast::Loop& node, Span span) {
  const Labels labels{context_.new_id(), context_.new_id()};
  const ExprPtr condition = node.condition ? value_as(*node.condition, Type::of(Type::kBool)) : make_bool(true, span);
  ExprList steps = {loop_body(*node.body, labels)};
  for (const ast::ExpressionPtr& step : node.steps) steps.push_back(value(*step));
  if (integer_value(*condition) != 1) {
    steps.insert(node.tests_first ? steps.begin() : steps.end(),
                 make_branch(make_test(Op::kNot, {condition}), make_break(labels.exit, span)));
  }
  return make_steps({make(Op::kLoop, nothing(), span, {make_steps(std::move(steps), span)})}, span, labels.exit);
}

ExprPtr ExpressionChecker::check_statement(const ast::ForEach& node, Span span) {
  const ExprPtr items = value(*node.items);
  TypeRef element = conversions_.element_type(items->type);
  if (element == nullptr)
    return failed(items) ? items : context_.fail(items->span, kNotEnumerable, items->type->spelling());

  LocalScope scope(*this);
  const ExprPtr array = declare_local({"", span}, Type::collection(Type::kArray, element));
  const ExprPtr position = declare_local({"", span}, Type::of(Type::kLong));
  const ExprPtr item = declare_local(node.name, node.type ? type_of(*node.type) : element);
  const ExprPtr stored = make(Op::kElement, element, span, {array, position});
  const ExprPtr converted = conversions_.try_explicit(stored, item->type, checked_);
  const Labels labels{context_.new_id(), context_.new_id()};
  const ExprList steps = {
      make_branch(binary(BinaryOperator::kGreaterEqual, position, property(array, "Length", span), span),
                  make_break(labels.exit, span)),
      make_store(item, converted ? converted : conversions_.implicit(stored, item->type)),
      loop_body(*node.body, labels),
      make_store(position, make_binary(BinaryOperator::kAdd, position, make_integer(position->type, 1, span), span))};
  const ExprPtr all = items->type->has_array_layout() ? make(Op::kRetype, array->type, span, {items})
                                                      : call_method(items, "ToArray", {}, span);
  return scope.block({make_store(array, all), make(Op::kLoop, nothing(), span, {make_steps(steps, span)})}, span,
                     labels.exit);
}

ExprPtr ExpressionChecker::check_statement(const ast::Switch& node, Span span) {
  LocalScope scope(*this);
  const uint32_t exit = context_.new_id();
  const ExprPtr chosen = conversions_.with_value(value(*node.subject), [&](const ExprPtr& subject) {
    std::vector<std::pair<ExprPtr, ExprPtr>> sections;
    ExprPtr chain;
    const uint32_t outer = std::exchange(labels_.exit, exit);
    for (const ast::Switch::Section& section : node.sections) {
      ExprList tests;
      ExprList steps;
      for (const ast::ExpressionPtr& label : section.labels) {
        if (label) tests.push_back(binary(BinaryOperator::kEqual, subject, value(*label), label->span));
      }
      for (const ast::BlockStatementPtr& step : section.statements) steps.push_back(statement(*step));
      if (reaches_end(*make_steps(steps, span)) && std::ranges::none_of(steps, failed))
        context_.report(span, kFallThrough);
      if (tests.size() < section.labels.size()) {
        chain = make_steps(std::move(steps), span);
      } else {
        sections.emplace_back(make_chain(Op::kOr, tests), make_steps(std::move(steps), span));
      }
    }
    labels_.exit = outer;
    for (size_t i = sections.size(); i-- > 0;) chain = make_branch(sections[i].first, sections[i].second, chain);
    return chain ? chain : make_steps({}, span);
  });
  return scope.block({chosen}, span, exit);
}

ExprPtr ExpressionChecker::check_statement(const ast::Jump& node, Span span) {
  using Kind = ast::Jump::Kind;
  if (node.kind == Kind::kReturn) {
    if (!node.value) return make(Op::kReturn, nothing(), span);
    const ExprPtr result = value(*node.value);
    results_->push_back(result);
    return make(Op::kReturn, nothing(), span, {result});
  }
  if (node.kind != Kind::kThrow) {
    const uint32_t label = node.kind == Kind::kBreak ? labels_.exit : labels_.next;
    return label == 0 ? context_.fail(span, kStrayJump) : make_break(label, span);
  }
  const auto* made = node.value ? std::get_if<ast::New>(&node.value->node) : nullptr;
  if (!made || !made->type || !made->type->name.ends_with("Exception")) {
    const ExprPtr exception =
        node.value ? value_as(*node.value, context_.library.find_type("System.Exception")) : exception_;
    return exception ? rethrow(exception, span) : context_.fail(span, kStrayThrow);
  }
  ExprList words;
  for (const ast::Argument& argument : made->arguments) {
    if (!words.empty()) words.push_back(make_string(" ", span));
    words.push_back(argument.value ? to_text(value(*argument.value)) : make_error(span));
  }
  return make({.op = Op::kThrow,
               .type = nothing(),
               .span = span,
               .operands = {make(Op::kConcat, Type::of(Type::kString), span, std::move(words))},
               .constant = {.text = "System." + exception_name(*made->type)}});
}

ExprPtr ExpressionChecker::rethrow(const ExprPtr& exception, Span span) {
  return make(Op::kThrow, nothing(), span, {call_static(kIntrinsics, "Rethrow", {exception}, span)});
}

ExprPtr ExpressionChecker::handler(const ast::Try::Catch& node) {
  const Span span = node.body->span;
  LocalScope scope(*this);
  const ExprPtr caught = call_static(kIntrinsics, "Caught", {}, span);
  const ExprPtr exception = declare_local(node.name.value_or(ast::Name{"", span}), caught->type);
  const ExprPtr outer = std::exchange(exception_, exception);
  const ExprPtr body = statement(*node.body);
  exception_ = outer;
  if (!std::ranges::contains(free_locals(*body), exception->id, &Local::id)) return body;
  return scope.block({make_store(exception, caught), body}, span);
}

// Each way out of `body` notes its number and goes to `last`, after which it is taken up again.
ExprPtr ExpressionChecker::with_finally(const ExprPtr& body, const ast::BlockStatement& last, Span span) {
  LocalScope scope(*this);
  const uint32_t label = context_.new_id();
  const ExprPtr way = declare_local({"", span}, Type::of(Type::kInt));
  ExprList exits;
  const auto postpone = [&](const ExprPtr& exit) {
    exits.push_back(exit);
    return make_steps({make_store(way, make_integer(way->type, std::ssize(exits), span)), make_break(label, span)},
                      span);
  };
  const auto keep_and_postpone = [&](const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& exit) {
    const ExprPtr kept = declare_local({"", span}, value->type);
    return make_steps({make_store(kept, value), postpone(exit(kept))}, span);
  };
  const ExprPtr guarded = rewrite(body, [&](const ExprPtr& node) -> ExprPtr {
    if (node->op == Op::kLambda) return node;
    if (node->op == Op::kBreak && (node->id == labels_.exit || node->id == labels_.next)) return postpone(node);
    if (node->op != Op::kReturn) return nullptr;
    if (node->operands.empty() || node->operands[0]->op == Op::kConstant) return postpone(node);
    return keep_and_postpone(node->operands[0],
                             [&](const ExprPtr& kept) { return make(Op::kReturn, nothing(), span, {kept}); });
  });
  const ExprPtr on_exception = keep_and_postpone(call_static(kIntrinsics, "Caught", {}, span),
                                                 [&](const ExprPtr& kept) { return rethrow(kept, span); });
  const ExprPtr attempt = make(
      {.op = Op::kTry, .type = nothing(), .span = span, .operands = {guarded, on_exception}, .caught = {"Exception"}});
  ExprList steps = {make_store(way, make_default(way->type, span)), make_steps({attempt}, span, label),
                    statement(last)};
  for (size_t i = 0; i < exits.size(); ++i) {
    const ExprPtr is_taken = make_test(Op::kEqual, {way, make_integer(way->type, static_cast<int64_t>(i + 1), span)});
    steps.push_back(i + 1 == exits.size() && !reaches_end(*body) ? exits[i] : make_branch(is_taken, exits[i]));
  }
  return scope.block({make_steps(std::move(steps), span)}, span);
}

ExprPtr ExpressionChecker::check_statement(const ast::Try& node, Span span) {
  Expr attempt{.op = Op::kTry, .type = nothing(), .span = span, .operands = {statement(*node.body)}};
  for (const ast::Try::Catch& each : node.catches) {
    attempt.caught.push_back(each.type ? exception_name(*each.type) : "Exception");
    attempt.operands.push_back(handler(each));
  }
  const ExprPtr body = node.catches.empty() ? attempt.operands[0] : make(attempt);
  return node.finally ? with_finally(body, *node.finally, span) : body;
}

}  // namespace usql::check
