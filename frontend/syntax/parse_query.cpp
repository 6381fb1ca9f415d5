// Queries, and the sources of a FROM clause.
#include "frontend/syntax/parser.h"

namespace usql::syntax {
namespace {

constexpr Message kMissingAs{"missing-as", "an alias needs AS before it"};
constexpr Message kNoTop{"no-top", "U-SQL has no {}: end the query with ORDER BY ... FETCH n ROWS"};
constexpr Message kCommaJoin{"comma-join", "a comma does not join rowsets: write CROSS JOIN, or JOIN ... ON"};
constexpr Message kSelectWithoutFrom{"select-without-from",
                                     "SELECT needs FROM; for constants, write FROM (VALUES (1)) AS T(x)"};

constexpr std::string_view kJoinHints =
    "SERIAL PAIR BROADCASTLEFT BROADCASTRIGHT FULLCROSS MERGE HASH LOOP INDEXLOOKUP";

bool is_any_of(const Token& token, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](std::string_view keyword) { return token.is_any_case(keyword); });
}

// Whether a word after a column or a source is a keyword, in whatever case.
bool is_keyword(const Token& token) {
  std::string capitals(token.text);
  for (char& c : capitals) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const Token word{.kind = token.kind, .text = capitals};
  return word.is_reserved() || word.is_one_of("LIMIT UNIFORM ALL") || word.is_one_of(kJoinHints);
}

bool has_same_form(const ast::SetOperation& a, const ast::SetOperation& b) {
  return a.kind == b.kind && a.all == b.all && a.by_name == b.by_name && a.has_on == b.has_on &&
         a.on_star == b.on_star && std::ranges::equal(a.on, b.on, {}, &ast::Name::text, &ast::Name::text);
}

}  // namespace

ast::QueryPtr Parser::query() {
  const Chain first_operand(*this);
  return finish_query(primary_query());
}

ast::QueryPtr Parser::finish_query(QueryPtr first) {
  const uint32_t begin = first->span.begin;
  QueryPtr result = set_operations(std::move(first), false);
  if (std::optional<ast::Order> sorted = order()) {
    result = make_query(begin, ast::Ordered{std::move(result), std::move(*sorted)});
  }
  if (at("LIMIT")) fail(span_of(token()), kNoTop, "LIMIT");
  if (accept_pair("OPTION", "(")) {
    for (int depth = 1; depth > 0; advance()) {
      if (token().kind == TokenKind::kEnd || at(";")) fail_expected("')'");
      depth += at("(") - at(")");
    }
  }
  return result;
}

ast::QueryPtr Parser::set_operations(QueryPtr left, bool only_intersect) {
  const uint32_t begin = left->span.begin;
  ast::SetOperation* run = nullptr;
  while (std::optional<ast::SetOperation> operation = set_operator(only_intersect)) {
    QueryPtr right;
    {
      const Chain operand(*this);
      right = primary_query();
      if (operation->kind != ast::SetOperation::Kind::kIntersect) right = set_operations(std::move(right), true);
    }
    if (!run || !has_same_form(*run, *operation)) {
      operation->inputs.push_back(std::move(left));
      left = make_query(begin, std::move(*operation));
      run = &std::get<ast::SetOperation>(left->node);
      add_link();
    }
    run->inputs.push_back(std::move(right));
    left->span = span_from(begin);
  }
  return left;
}

std::optional<ast::SetOperation> Parser::set_operator(bool only_intersect) {
  using Kind = ast::SetOperation::Kind;
  ast::SetOperation result{Kind::kIntersect};
  if (!accept("INTERSECT")) {
    if (only_intersect) return std::nullopt;
    result.kind = at("UNION") ? Kind::kUnion : at("EXCEPT") ? Kind::kExcept : Kind::kOuterUnion;
    if (!accept("UNION") && !accept("EXCEPT") && !accept_pair("OUTER", "UNION")) return std::nullopt;
  }
  result.all = accept("ALL") || result.kind == Kind::kOuterUnion;
  if (!result.all) accept("DISTINCT");
  result.by_name = accept_pair("BY", "NAME");
  result.has_on = result.by_name && accept_pair("ON", "(");
  if (result.has_on) {
    do {
      result.on_star = accept("*");
      if (!result.on_star) result.on.push_back(name());
    } while (!result.on_star && accept(","));
    expect(")");
  }
  if (result.kind == Kind::kOuterUnion && !result.by_name) fail_expected("BY NAME ON (...) after OUTER UNION");
  if (accept_pair("WITH", "DISJOINT")) parenthesized_names();
  return result;
}

std::optional<ast::Order> Parser::order() {
  const uint32_t begin = token().begin;
  if (!accept("ORDER")) return std::nullopt;
  expect("BY");
  ast::Order result{comma_list(&Parser::sort_key)};
  if (accept("OFFSET")) {
    result.offset = expression();
    if (!accept("ROW")) accept("ROWS");
  }
  if (accept("FETCH")) {
    if (!accept("FIRST")) accept("NEXT");
    result.fetch = expression();
    if (!accept("ROW")) accept("ROWS");
    accept("ONLY");
  }
  if (at("LIMIT")) fail(span_of(token()), kNoTop, "LIMIT");
  result.span = span_from(begin);
  return result;
}

bool Parser::at_query_keyword() const {
  if (at("SELECT") && peek().is_one_of("* [ ( DISTINCT")) return true;
  return std::ranges::any_of(std::initializer_list{"SELECT", "EXTRACT", "PROCESS", "REDUCE", "COMBINE", "SAMPLE"},
                             [&](const char* keyword) { return at_instead_of_name(keyword); });
}

ast::QueryPtr Parser::primary_query() {
  const uint32_t begin = token().begin;
  if (!at_query_keyword()) return unaliased_source();
  if (accept("SELECT")) return make_query(begin, select());
  if (accept("EXTRACT")) return make_query(begin, extract());
  if (accept("PROCESS")) return make_query(begin, ast::Process{aliased_source(), producing_operator()});
  if (accept("REDUCE")) return make_query(begin, reduce());
  if (accept("COMBINE")) return make_query(begin, combine());
  expect("SAMPLE");
  return make_query(begin, ast::Sample{joined_sources(aliased_source()), sampling()});
}

ast::Select Parser::select() {
  ast::Select result;
  result.distinct = accept_instead_of_name("DISTINCT");
  if (at("TOP") && (peek().kind == TokenKind::kNumber || (token().is("TOP") && peek().is("(")))) {
    fail(span_of(token()), kNoTop, "TOP");
  }
  do {
    result.items.push_back(select_item());
  } while (accept(",") && !token().is("FROM"));
  if (at(";")) fail(span_of(token()), kSelectWithoutFrom);
  if (!accept("FROM")) fail_expected("',' or FROM");

  const Chain sources(*this);
  result.from = joined_sources(aliased_source());
  if (at(",")) fail(span_of(token()), kCommaJoin);
  if (accept("WHERE")) result.where = expression();
  if (accept("GROUP")) {
    expect("BY");
    result.group_by = comma_list(&Parser::expression);
  }
  if (accept("HAVING")) result.having = expression();
  if (accept("SAMPLE")) result.sampling = sampling();
  return result;
}

ast::Select::Item Parser::select_item() {
  const uint32_t begin = token().begin;
  ast::Select::Item item;
  if (at_qualified_star()) {
    item.qualifier = object_name();
    move_to(peek().end);
  } else if (!accept("*")) {
    item.value = expression();
    item.alias = optional_alias();
  }
  item.span = span_from(begin);
  if (!item.value || item.alias) return item;

  if (last_as_.end == item.span.end) {
    diagnostics_.report({file_, last_as_.begin, last_as_.begin + 2}, kLowerCaseKeyword, "AS", "as").fix_it("AS");
  } else if (token().is_name() && !is_keyword(token()) && (peek().is(",") || peek().is_any_case("FROM"))) {
    Diagnostic& error = diagnostics_.report(span_of(token()), kMissingAs).fix_it("AS " + std::string(token().text));
    if (token().starts_line) error.note("if this is another column, a comma is missing before it");
    item.alias = name();
  }
  return item;
}

ast::Sampling Parser::sampling() {
  using Kind = ast::Sampling::Kind;
  const uint32_t begin = token().begin;
  ast::Sampling result{Kind::kAny};
  if (accept("ON")) {
    result.keys = names();
    result.kind = at("DISTINCT") ? Kind::kDistinct : Kind::kUniverse;
    if (!accept("DISTINCT") && !accept("UNIVERSE")) fail_expected("UNIVERSE or DISTINCT");
  } else if (accept("UNIFORM")) {
    result.kind = Kind::kUniform;
  } else if (!accept("ANY")) {
    fail_expected("ANY, UNIFORM or ON");
  }
  expect("(");
  result.arguments.push_back(expression());
  if (result.kind == Kind::kDistinct) {
    expect(",");
    result.arguments.push_back(expression());
  }
  expect(")");
  if (accept_pair("WITH", "WEIGHT")) result.weight = alias();
  result.span = span_from(begin);
  return result;
}

ast::Extract Parser::extract() {
  ast::Extract result;
  do {
    result.columns.push_back(extract_column());
  } while (accept(",") && !token().is("FROM"));
  if (!accept("FROM")) fail_expected("',' or FROM");
  result.paths = comma_list(&Parser::expression);
  operator_clauses(result.extractor);
  expect("USING");
  result.extractor.object = expression();
  return result;
}

ast::Extract::Column Parser::extract_column() {
  if (at_qualified_star()) {
    ast::ObjectName table_type = object_name();
    move_to(peek().end);
    return {.name = table_type.parts.back(), .table_type = std::move(table_type)};
  }
  ast::Extract::Column column{name()};
  if (accept("=")) {
    column.value = expression();
  } else {
    column.type = type();
  }
  return column;
}

ast::Reduce Parser::reduce() {
  ast::Reduce result{aliased_source(), presort()};
  if (!accept("ALL")) {
    if (!accept("ON")) fail_expected("ON or ALL");
    result.keys = names();
  }
  if (result.presort.empty()) result.presort = presort();
  result.reducer = producing_operator();
  return result;
}

ast::Combine Parser::combine() {
  ast::Combine result{.left = aliased_source(), .left_presort = presort()};
  expect("WITH");
  result.right = aliased_source();
  result.right_presort = presort();
  expect("ON");
  result.condition = expression();
  result.combiner = producing_operator();
  return result;
}

std::vector<ast::SortKey> Parser::presort() {
  return accept("PRESORT") ? comma_list(&Parser::sort_key) : std::vector<ast::SortKey>();
}

ast::Operator Parser::producing_operator() {
  expect("PRODUCE");
  ast::Operator result{comma_list(&Parser::column_definition)};
  operator_clauses(result);
  expect("USING");
  result.object = expression();
  return result;
}

void Parser::operator_clauses(ast::Operator& result) {
  for (;;) {
    if (result.sorted_by.empty() && accept_pair("SORTED", "BY")) {
      result.sorted_by = comma_list(&Parser::sort_key);
    } else if (!result.readonly && accept("READONLY")) {
      result.readonly = column_use();
    } else if (!result.required && accept("REQUIRED")) {
      result.required = column_use();
    } else {
      return;
    }
  }
}

ast::ColumnUse Parser::column_use() {
  const uint32_t begin = token().begin;
  ast::ColumnUse result{accept("*")};
  if (!result.all && !accept_exactly("NONE")) {
    do {
      // A combiner's column may name its side, as in `l.key`.
      const ast::ObjectName parts = object_name();
      ast::Name column{"", parts.span};
      for (const ast::Name& part : parts.parts) column.text += (column.text.empty() ? "" : ".") + part.text;
      result.columns.emplace_back(std::move(column), at("(") ? parenthesized_names() : std::vector<ast::Name>());
    } while (accept(","));
  }
  result.span = span_from(begin);
  return result;
}

ast::QueryPtr Parser::unaliased_source() {
  const uint32_t begin = token().begin;
  if (at("(")) return parenthesized_source();
  if (token().is("VALUES")) return make_query(begin, values(false));
  if (accept_instead_of_name("EXTERNAL")) {
    ast::External result{object_name(), accept("EXECUTE")};
    if (!result.is_execute && !accept("LOCATION")) fail_expected("LOCATION or EXECUTE");
    result.text = expression();
    return make_query(begin, std::move(result));
  }
  if (!at_name() && token().kind != TokenKind::kVariable) fail_expected("a query, a rowset or a table");
  ast::ObjectName source = object_name();
  if (at("(")) return make_query(begin, ast::FunctionCall{std::move(source), arguments()});
  return make_query(begin, ast::Reference{std::move(source)});
}

// A query, VALUES or a join: which one shows only after its first operand.
ast::QueryPtr Parser::parenthesized_source() {
  const Override nested = nest();
  const uint32_t begin = advance().begin;
  if (at("VALUES") && peek().is("(")) return make_query(begin, values(true));
  const Chain inside(*this);
  QueryPtr result = finish_query(at_query_keyword() ? primary_query() : joined_sources(aliased_source()));
  expect(")");
  return result;
}

ast::Values Parser::values(bool is_parenthesized) {
  expect("VALUES");
  ast::Values result{comma_list(&Parser::expression_row)};
  const bool closes_after_rows = is_parenthesized && accept(")");
  if (!at("AS")) fail_expected("names for the rows and their columns, as in AS T(a, b)");
  result.alias = alias();
  result.columns = parenthesized_list(&Parser::column_definition);
  if (is_parenthesized && !closes_after_rows) expect(")");
  return result;
}

ast::QueryPtr Parser::aliased_source() {
  const uint32_t begin = token().begin;
  QueryPtr source = unaliased_source();
  std::optional<ast::Name> given = optional_alias();
  const bool starts_statement = token().starts_line && at_statement_start();
  if (!given && token().is_name() && !is_keyword(token()) && !starts_statement) {
    diagnostics_.report(span_of(token()), kMissingAs).fix_it("AS " + std::string(token().text));
    given = name();
  }
  if (!given) return source;
  return make_query(begin, ast::Aliased{std::move(source), std::move(*given)});
}

ast::QueryPtr Parser::joined_sources(QueryPtr left) {
  const uint32_t begin = left->span.begin;
  for (;; add_link()) {
    if (at_join()) {
      left = make_query(begin, join(std::move(left)));
    } else if ((at("CROSS") || at("OUTER")) && peek().is_any_case("APPLY")) {
      left = make_query(begin, apply(std::move(left)));
    } else if (accept("PIVOT")) {
      left = make_query(begin, pivot(std::move(left)));
    } else if (accept("UNPIVOT")) {
      left = make_query(begin, unpivot(std::move(left)));
    } else {
      return left;
    }
  }
}

bool Parser::at_join() const {
  Token word = token();
  for (int seen = 0; seen < 4; ++seen, word = after(word)) {
    if (!is_any_of(word, {"INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS"}) && !word.is_one_of(kJoinHints)) break;
  }
  return is_any_of(word, {"JOIN", "SEMIJOIN", "ANTISEMIJOIN"});
}

ast::Join Parser::join(QueryPtr left) {
  using Kind = ast::Join::Kind;
  const bool is_cross = accept("CROSS");
  Kind kind = Kind::kInner;
  bool may_be_semi = false;
  if (!is_cross && !accept("INNER")) {
    kind = accept("LEFT")    ? Kind::kLeftOuter
           : accept("RIGHT") ? Kind::kRightOuter
           : accept("FULL")  ? Kind::kFullOuter
                             : kind;
    const bool is_outer = accept("OUTER");
    if (is_outer && kind == Kind::kInner) kind = Kind::kLeftOuter;
    may_be_semi = !is_outer && kind != Kind::kFullOuter;
  }
  while (token().is_one_of(kJoinHints)) advance();
  if (may_be_semi && accept("SEMIJOIN")) {
    kind = kind == Kind::kRightOuter ? Kind::kRightSemi : Kind::kLeftSemi;
  } else if (may_be_semi && accept("ANTISEMIJOIN")) {
    kind = kind == Kind::kRightOuter ? Kind::kRightAnti : Kind::kLeftAnti;
  } else {
    expect("JOIN");
  }

  const Override nested = nest();
  const Chain right(*this);
  ast::Join result{kind, std::move(left), aliased_source()};
  if (is_cross) return result;
  result.right = joined_sources(std::move(result.right));
  expect("ON");
  result.condition = expression();
  return result;
}

ast::Apply Parser::apply(QueryPtr input) {
  ast::Apply result{std::move(input), accept("OUTER")};
  if (!result.outer) expect("CROSS");
  expect("APPLY");
  if (at("EXPLODE") && peek().is("(")) {
    expect("EXPLODE");
    result.applied = ast::Explode{parenthesized_expression(), alias(), parenthesized_list(&Parser::column_definition)};
  } else if (at("VALUES") || (at("(") && peek().is("VALUES"))) {
    result.applied = values(accept("("));
  } else {
    accept("USING");
    ast::Applier applier{.applier = {.object = expression()}};
    applier.alias = alias();
    applier.applier.produce = parenthesized_list(&Parser::column_definition);
    operator_clauses(applier.applier);
    result.applied = std::move(applier);
  }
  return result;
}

ast::Pivot Parser::pivot(QueryPtr input) {
  expect("(");
  ast::Pivot result{std::move(input), expression()};
  expect("FOR");
  result.column = unary();
  expect("IN");
  result.cases = parenthesized_list([](Parser* p) { return std::pair{p->expression(), p->alias()}; });
  expect(")");
  result.alias = alias();
  return result;
}

ast::Unpivot Parser::unpivot(QueryPtr input) {
  ast::Unpivot result{std::move(input), !accept_pair("EXCLUDE", "NULLS") && accept_pair("INCLUDE", "NULLS")};
  expect("(");
  result.value_column = name();
  expect("FOR");
  result.name_column = name();
  expect("IN");
  result.columns = expression_row();
  expect(")");
  result.alias = alias();
  return result;
}

}  // namespace usql::syntax
