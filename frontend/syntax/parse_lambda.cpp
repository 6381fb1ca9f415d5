// Lambdas, the C# statements of their blocks, and LINQ query syntax, which becomes calls with lambdas.
#include "frontend/syntax/parser.h"

namespace usql::syntax {
namespace {

constexpr uint32_t kMaxRangeVariables = 64;

std::optional<ast::Type> unless_var(std::optional<ast::Type> type) {
  if (type && type->name == "var") return std::nullopt;
  return type;
}

template <class Node>
ast::ExpressionPtr synthesize(Span span, Node node) {
  return std::make_unique<ast::Expression>(span, std::move(node));
}

ast::ExpressionPtr lambda_of(std::vector<ast::Lambda::Parameter> parameters, ast::ExpressionPtr value) {
  const Span span = value->span;
  return synthesize(span, ast::Lambda{std::move(parameters), std::move(value)});
}

ast::ExpressionPtr call_method(ast::ExpressionPtr object, ast::Name method, std::vector<ast::ExpressionPtr> values,
                               std::vector<ast::Type> type_arguments = {}) {
  const Span span = method.span;
  ast::Call call{synthesize(span, ast::MemberAccess{std::move(object), std::move(method), std::move(type_arguments)})};
  for (ast::ExpressionPtr& value : values) call.arguments.push_back({.value = std::move(value)});
  return synthesize(span, std::move(call));
}

template <class... Values>
std::vector<ast::ExpressionPtr> list_of(Values... values) {
  std::vector<ast::ExpressionPtr> list;
  (list.push_back(std::move(values)), ...);
  return list;
}

}  // namespace

std::optional<std::vector<ast::Lambda::Parameter>> Parser::try_lambda_parameters() {
  std::vector<ast::Lambda::Parameter> parameters;
  if (!accept("(")) return std::nullopt;
  if (accept(")")) return parameters;
  do {
    std::optional<ast::Type> declared = try_declared_type();
    if (!token().is_name()) return std::nullopt;
    parameters.push_back({name(), std::move(declared)});
  } while (accept(","));
  if (!accept(")")) return std::nullopt;
  return parameters;
}

ast::ExpressionPtr Parser::try_lambda() {
  const Cursor start = cursor_;
  const bool is_delegate = accept_exactly("delegate");
  std::optional<std::vector<ast::Lambda::Parameter>> parameters;
  if (token().is_name() && peek().is("=>")) {
    parameters.emplace().push_back({name()});
  } else {
    parameters = try_lambda_parameters();
  }
  if (!parameters || !(is_delegate ? at("{") : accept("=>"))) {
    cursor_ = start;
    return nullptr;
  }
  ast::Lambda result{std::move(*parameters)};
  if (at("{")) {
    const Override inside(block_depth_, block_depth_ + 1);
    result.block = block();
  } else {
    result.value = conditional();
  }
  return make_expression(start.token.begin, std::move(result));
}

ast::BlockStatementPtr Parser::block() {
  const uint32_t begin = token().begin;
  ast::Block result;
  expect("{");
  while (!accept("}")) add_block_statement(result.statements);
  return make_block_statement(begin, std::move(result));
}

void Parser::add_block_statement(std::vector<ast::BlockStatementPtr>& statements) {
  if (add_local_declarations(statements)) {
    expect(";");
  } else {
    statements.push_back(block_statement());
  }
}

bool Parser::add_local_declarations(std::vector<ast::BlockStatementPtr>& statements) {
  if (token().is_one_of("return throw else do goto")) return false;
  accept_exactly("const");
  const std::optional<ast::Type> declared = try_declared_type();
  if (!declared) return false;
  do {
    const uint32_t begin = token().begin;
    ast::LocalDeclaration local{unless_var(declared), name()};
    if (accept("=")) local.value = initial_value(declared);
    statements.push_back(make_block_statement(begin, std::move(local)));
  } while (accept(","));
  return true;
}

ast::BlockStatementPtr Parser::block_statement() {
  const Override nested = nest();
  const Token first = token();
  if (at("{")) return block();
  if (accept(";")) return make_block_statement(first.begin, ast::Block{});
  if (first.is_one_of("while do foreach")) return loop_statement();
  if (first.is("for")) return for_statement();
  if (first.is("switch")) return switch_statement();
  if (first.is("try")) return try_statement();
  if (first.is_one_of("goto lock using yield") || (first.is_one_of("checked unchecked") && peek().is("{"))) {
    fail(span_of(first), kNotSupported, "the C# statement '" + std::string(first.text) + "'");
  }
  if (accept_exactly("if")) {
    return make_block_statement(first.begin, ast::Branch{parenthesized_expression(), block_statement(),
                                                         accept_exactly("else") ? block_statement() : nullptr});
  }

  using Kind = ast::Jump::Kind;
  decltype(ast::BlockStatement::node) node;
  if (accept_exactly("return") || accept_exactly("throw")) {
    node = ast::Jump{first.is("return") ? Kind::kReturn : Kind::kThrow, at(";") ? nullptr : expression()};
  } else if (accept_exactly("break") || accept_exactly("continue")) {
    node = ast::Jump{first.is("break") ? Kind::kBreak : Kind::kContinue};
  } else {
    node = ast::Evaluate{expression()};
  }
  expect(";");
  return make_block_statement(first.begin, std::move(node));
}

ast::BlockStatementPtr Parser::loop_statement() {
  const Token first = advance();
  if (first.is("while")) {
    return make_block_statement(first.begin, ast::Loop{parenthesized_expression(), {}, block_statement()});
  }
  if (first.is("do")) {
    ast::Loop loop{.body = block_statement(), .tests_first = false};
    expect_exactly("while");
    loop.condition = parenthesized_expression();
    expect(";");
    return make_block_statement(first.begin, std::move(loop));
  }
  expect("(");
  ast::ForEach loop{unless_var(type()), name()};
  expect_exactly("in");
  loop.items = expression();
  expect(")");
  loop.body = block_statement();
  return make_block_statement(first.begin, std::move(loop));
}

ast::BlockStatementPtr Parser::for_statement() {
  const uint32_t begin = advance().begin;
  ast::Block outer;
  expect("(");
  if (!at(";") && !add_local_declarations(outer.statements)) {
    for (ExpressionPtr& start : comma_list(&Parser::expression)) {
      const Span span = start->span;
      outer.statements.push_back(std::make_unique<ast::BlockStatement>(span, ast::Evaluate{std::move(start)}));
    }
  }
  expect(";");
  ast::Loop loop{at(";") ? nullptr : expression()};
  expect(";");
  if (!at(")")) loop.steps = comma_list(&Parser::expression);
  expect(")");
  loop.body = block_statement();
  outer.statements.push_back(make_block_statement(begin, std::move(loop)));
  return make_block_statement(begin, std::move(outer));
}

ast::BlockStatementPtr Parser::switch_statement() {
  const uint32_t begin = advance().begin;
  ast::Switch result{parenthesized_expression()};
  const auto at_label = [&] { return token().is("case") || (token().is("default") && peek().is(":")); };
  expect("{");
  while (!accept("}")) {
    ast::Switch::Section& section = result.sections.emplace_back();
    if (!at_label()) fail_expected("'case' or 'default'");
    while (at_label()) {
      section.labels.push_back(advance().is("case") ? expression() : nullptr);
      expect(":");
    }
    while (!at_label() && !at("}")) add_block_statement(section.statements);
  }
  return make_block_statement(begin, std::move(result));
}

ast::BlockStatementPtr Parser::try_statement() {
  const uint32_t begin = advance().begin;
  ast::Try result{block()};
  while (accept_exactly("catch")) {
    ast::Try::Catch& handler = result.catches.emplace_back();
    if (accept("(")) {
      handler.type = type();
      if (!at(")")) handler.name = name();
      expect(")");
    }
    handler.body = block();
  }
  if (result.catches.empty() && !token().is("finally")) fail_expected("'catch' or 'finally'");
  if (accept_exactly("finally")) result.finally = block();
  return make_block_statement(begin, std::move(result));
}

// A query as far as it has been read: the calls so far, and the range variables of their elements.
struct Parser::LinqQuery {
  Parser& parser;
  ExpressionPtr calls;
  std::vector<ast::Name> variables;
  Span clause;

  ast::Lambda::Parameter element() const {
    if (variables.size() == 1) return {variables[0]};
    return {{"<row>", clause}, std::nullopt, true};
  }
  ExpressionPtr of_element(ExpressionPtr value) const { return lambda_of({element()}, std::move(value)); }
  void call(std::string_view method, std::vector<ExpressionPtr> arguments) {
    calls = call_method(std::move(calls), {std::string(method), clause}, std::move(arguments));
    parser.add_link();
  }

  // Brings `added` into scope; returns the element that carries all the variables from here on.
  ExpressionPtr widen(const ast::Name& added, ExpressionPtr value) {
    ast::New row;
    for (const ast::Name& name : variables) {
      row.initializers.push_back({name, list_of(synthesize(name.span, ast::Identifier{name}))});
    }
    row.initializers.push_back({added, list_of(std::move(value))});
    variables.push_back(added);
    return synthesize(clause, std::move(row));
  }
};

bool Parser::at_linq_query() {
  if (!token().is("from")) return false;
  const Cursor start = cursor_;
  advance();
  try_declared_type();
  const bool is_query = token().is_name() && peek().is("in");
  cursor_ = start;
  return is_query;
}

ast::ExpressionPtr Parser::linq_query() {
  const Override inside(linq_depth_, linq_depth_ + 1);
  const uint32_t begin = advance().begin;
  const Chain chain(*this);
  auto [first, source] = linq_range();
  LinqQuery query{*this, std::move(source), {first}};
  for (bool is_open = true; is_open;) {
    query.clause = span_of(token());
    if (query.variables.size() > kMaxRangeVariables) {
      fail(query.clause, kTooDeep, "the number of range variables goes", kMaxRangeVariables);
    }
    if (linq_clause(query)) continue;
    is_open = accept_exactly("into");
    if (is_open) query.variables = {name()};
  }
  query.calls->span = span_from(begin);
  return std::move(query.calls);
}

// `[type] name in source`.
std::pair<ast::Name, ast::ExpressionPtr> Parser::linq_range() {
  const std::optional<ast::Type> declared = peek().is("in") ? std::nullopt : try_declared_type();
  ast::Name range_variable = name();
  expect_exactly("in");
  ExpressionPtr source = expression();
  if (declared) source = call_method(std::move(source), {"Cast", declared->span}, {}, {*declared});
  return {std::move(range_variable), std::move(source)};
}

// Returns whether more clauses follow: false once `select` or `group` has been read.
bool Parser::linq_clause(LinqQuery& query) {
  if (accept_exactly("from")) {
    auto [added, source] = linq_range();
    return linq_combine(query, "SelectMany", std::move(added), list_of(query.of_element(std::move(source))));
  }
  if (accept_exactly("join")) {
    auto [added, source] = linq_range();
    expect_exactly("on");
    ExpressionPtr outer_key = query.of_element(expression());
    expect_exactly("equals");
    auto arguments = list_of(std::move(source), std::move(outer_key), lambda_of({{added}}, expression()));
    if (accept_exactly("into")) return linq_combine(query, "GroupJoin", name(), std::move(arguments));
    return linq_combine(query, "Join", std::move(added), std::move(arguments));
  }
  if (accept_exactly("let")) {
    const ast::Lambda::Parameter element = query.element();
    const ast::Name added = name();
    expect("=");
    query.call("Select", list_of(lambda_of({element}, query.widen(added, expression()))));
  } else if (accept_exactly("where")) {
    query.call("Where", list_of(query.of_element(expression())));
  } else if (accept_exactly("orderby")) {
    std::string method = "OrderBy";
    do {
      ExpressionPtr key = query.of_element(expression());
      if (!accept_exactly("ascending") && accept_exactly("descending")) method += "Descending";
      query.call(std::exchange(method, "ThenBy"), list_of(std::move(key)));
    } while (accept(","));
  } else {
    linq_select_or_group(query);
    return false;
  }
  return true;
}

// Calls `method`, whose last argument joins an element with `added`. A `select` that follows goes into that argument.
bool Parser::linq_combine(LinqQuery& query, std::string_view method, ast::Name added,
                          std::vector<ExpressionPtr> arguments) {
  std::vector<ast::Lambda::Parameter> parameters{query.element(), {added}};
  const bool ends = accept_exactly("select");
  ExpressionPtr result = ends ? expression() : query.widen(added, synthesize(added.span, ast::Identifier{added}));
  arguments.push_back(lambda_of(std::move(parameters), std::move(result)));
  query.call(method, std::move(arguments));
  return !ends;
}

void Parser::linq_select_or_group(LinqQuery& query) {
  if (accept_exactly("select")) return query.call("Select", list_of(query.of_element(expression())));
  if (!accept_exactly("group")) fail_expected("'select' or 'group' to end the LINQ query");
  ExpressionPtr element = expression();
  expect_exactly("by");
  std::vector<ExpressionPtr> arguments = list_of(query.of_element(expression()));
  const auto* plain = std::get_if<ast::Identifier>(&element->node);
  if (!plain || plain->name.text != query.element().name.text)
    arguments.push_back(query.of_element(std::move(element)));
  query.call("GroupBy", std::move(arguments));
}

}  // namespace usql::syntax
