// Operands: literals, names, `new`, CASE, and aggregate and window functions.
#include "frontend/syntax/literals.h"
#include "frontend/syntax/parser.h"

namespace usql::syntax {
namespace {

constexpr Message kBadNumber{"bad-number", "{}"};
constexpr Message kBadEscape{"bad-escape", R"(C# has no such escape; write \\ for a backslash, or use @"...")"};
constexpr Message kSingleQuotedString{"single-quoted-string",
                                      "single quotes hold exactly one character: put a string in double quotes"};
constexpr Message kBadInterpolation{"bad-interpolation", "this interpolated string {}"};
constexpr Message kScalarSubquery{"scalar-subquery",
                                  "a query cannot stand inside an expression: assign it to a rowset, and use JOIN or "
                                  "SEMIJOIN"};
constexpr Message kUnnamedMember{"unnamed-member", "this member of an anonymous object needs a name: Name = value"};

constexpr std::string_view kAggregates[] = {"AGG",
                                            "ANY_VALUE",
                                            "ARRAY_AGG",
                                            "AVG",
                                            "COUNT",
                                            "CUME_DIST",
                                            "DENSE_RANK",
                                            "FIRST_VALUE",
                                            "LAG",
                                            "LAST_VALUE",
                                            "LEAD",
                                            "MAP_AGG",
                                            "MAX",
                                            "MIN",
                                            "NTILE",
                                            "PERCENTILE_CONT",
                                            "PERCENTILE_DISC",
                                            "PERCENT_RANK",
                                            "RANK",
                                            "ROW_NUMBER",
                                            "STDEV",
                                            "STDEVP",
                                            "SUM",
                                            "VAR",
                                            "VARP"};

const std::string_view* find_aggregate(const Token& token) {
  const auto* found = std::ranges::find_if(kAggregates, [&](std::string_view name) { return token.is_any_case(name); });
  return found == std::end(kAggregates) ? nullptr : found;
}

std::optional<ast::Name> implied_member_name(const ast::Expression& value) {
  if (const auto* identifier = std::get_if<ast::Identifier>(&value.node)) return identifier->name;
  if (const auto* access = std::get_if<ast::MemberAccess>(&value.node)) return access->name;
  if (const auto* chain = std::get_if<ast::NullConditional>(&value.node)) return implied_member_name(*chain->access);
  return std::nullopt;
}

}  // namespace

ast::ExpressionPtr Parser::primary() {
  if (token().kind == TokenKind::kInterpolatedString) return interpolated_string();
  if (token().is_literal()) return literal();
  if (token().kind == TokenKind::kWord) return word_operand();
  if (token().kind == TokenKind::kVariable || at("[")) return identifier();
  if (!at("(")) fail_expected("an expression");
  return parenthesized_expression();
}

ast::ExpressionPtr Parser::word_operand() {
  const Token word = token();
  if (accept_exactly("null") || accept_exactly("NULL")) return make_expression(word.begin, ast::Literal{});
  if (accept_exactly("true") || accept_exactly("false")) {
    return make_expression(word.begin, ast::Literal{ast::Literal::Kind::kBool, word.is("true")});
  }
  if (word.is("new")) return creation();
  if (at_instead_of_name("CASE")) return case_expression();
  if (at_aggregate()) return aggregate();
  if (word.is("SELECT")) fail(span_of(word), kScalarSubquery);
  if (word.is_reserved()) fail_expected("an expression");
  if (!word.is_one_of("CSHARP checked unchecked default typeof") || !peek().is("(")) return identifier();

  advance();
  if (word.is("CSHARP")) return parenthesized_expression();
  if (word.is_one_of("checked unchecked")) {
    return make_expression(word.begin, ast::Checked{word.is("checked"), parenthesized_expression()});
  }
  advance();
  using Kind = ast::TypeOperation::Kind;
  ast::TypeOperation result{word.is("default") ? Kind::kDefault : Kind::kTypeOf, type()};
  expect(")");
  return make_expression(word.begin, std::move(result));
}

ast::ExpressionPtr Parser::identifier() {
  const uint32_t begin = token().begin;
  const bool is_global = token().is("global") && peek().is("::");
  if (is_global) move_to(peek().end);
  return make_expression(begin, ast::Identifier{name_or_variable(), member_type_arguments(), is_global});
}

ast::ExpressionPtr Parser::literal() {
  const Token spelled = token();
  check_encoding(spelled.begin, spelled.end);
  advance();
  ast::Literal result{ast::Literal::Kind::kString};
  if (spelled.kind == TokenKind::kNumber) {
    if (const auto fault = read_number(spelled.text, result)) diagnostics_.report(span_of(spelled), kBadNumber, *fault);
    return make_expression(spelled.begin, std::move(result));
  }
  const bool verbatim = spelled.text[0] == '@';
  for (size_t offset = spelled.begin + 1 + verbatim; offset + 1 < spelled.end;) {
    string_character(offset, verbatim, result.text);
  }
  if (spelled.kind == TokenKind::kCharacter) {
    if (const std::optional<char16_t> unit = single_unit(result.text)) {
      result = {ast::Literal::Kind::kChar, *unit};
    } else {
      diagnostics_.report(span_of(spelled), kSingleQuotedString)
          .fix_it('"' + std::string(spelled.text.substr(1, spelled.text.size() - 2)) + '"');
    }
  }
  return make_expression(spelled.begin, std::move(result));
}

void Parser::string_character(size_t& offset, bool verbatim, std::string& value) {
  const auto begin = static_cast<uint32_t>(offset);
  if (!read_string_character(text_, offset, verbatim, value)) {
    fail({file_, begin, static_cast<uint32_t>(offset)}, kBadEscape);
  }
}

ast::ExpressionPtr Parser::interpolated_string() {
  const Token opening = token();
  const size_t quote = opening.text.find('"');
  const bool verbatim = quote == 2;
  ast::InterpolatedString result;
  result.parts.emplace_back();
  size_t offset = opening.begin + quote + 1;
  for (size_t text_begin = offset;;) {
    const std::string_view rest = text_.substr(offset);
    if (rest.empty() || (!verbatim && rest[0] == '\n')) fail(span_of(opening), kBadInterpolation, "has no end");
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      result.parts.back().text += rest[0];
      offset += 2;
    } else if (rest[0] == '}') {
      fail(span_of(opening), kBadInterpolation, "has a '}' that closes nothing; write '}}' for the character");
    } else if (rest[0] == '{' || (rest[0] == '"' && !(verbatim && rest.starts_with("\"\"")))) {
      check_encoding(text_begin, offset);
      if (rest[0] == '"') break;
      text_begin = offset = interpolation_hole(offset + 1, verbatim, result.parts.back());
      result.parts.emplace_back();
    } else {
      string_character(offset, verbatim, result.parts.back().text);
    }
  }
  if (result.parts.size() > 1 && result.parts.back().text.empty()) result.parts.pop_back();
  move_to(offset + 1);
  return make_expression(opening.begin, std::move(result));
}

// Returns the offset after the closing brace. What follows that is text, so the cursor must not pass it.
size_t Parser::interpolation_hole(size_t offset, bool verbatim, ast::InterpolatedString::Part& part) {
  move_to(offset);
  part.value = expression();
  if (accept(",")) part.alignment = expression();
  if (at("}")) return token().end;
  if (!token().text.starts_with(':')) fail_expected("'}'");
  part.format.emplace();
  for (offset = token().begin + 1; offset < text_.size() && text_[offset] != '"';) {
    if (text_[offset] == '}') {
      check_encoding(token().begin, offset);
      return offset + 1;
    }
    string_character(offset, verbatim, *part.format);
  }
  fail(span_of(token()), kBadInterpolation, "has a '{' that is not closed");
}

ast::ExpressionPtr Parser::creation() {
  const uint32_t begin = advance().begin;
  if (at("{")) return make_expression(begin, ast::New{.initializers = initializers(true)});
  if (accept_pair("[", "]")) return make_expression(begin, ast::NewArray{.elements = braced_expressions()});
  ast::Type created = type();
  if (at("[")) return array_creation(begin, std::move(created));
  if (created.kind == ast::Type::Kind::kArray) {
    return make_expression(begin, ast::NewArray{std::move(created.arguments[0]), nullptr, braced_expressions()});
  }
  ast::New result{std::move(created)};
  if (!at("{")) result.arguments = arguments();
  if (at("{")) result.initializers = initializers(false);
  return make_expression(begin, std::move(result));
}

ast::ExpressionPtr Parser::array_creation(uint32_t begin, ast::Type element) {
  advance();
  ast::NewArray result{.size = at(",") ? nullptr : expression()};
  if (at(",")) fail(span_of(token()), kNotSupported, "an array of several dimensions");
  expect("]");
  for (const Chain chain(*this); accept_pair("[", "]"); add_link()) {
    ast::Type outer{ast::Type::Kind::kArray, {}, {}, span_from(element.span.begin)};
    outer.arguments.push_back(std::move(element));
    element = std::move(outer);
  }
  result.element = std::move(element);
  if (at("{")) result.elements = braced_expressions();
  return make_expression(begin, std::move(result));
}

// A variable that is declared as an array may be given bare braces.
ast::ExpressionPtr Parser::initial_value(const std::optional<ast::Type>& type) {
  if (!at("{") || !type || type->kind != ast::Type::Kind::kArray) return expression();
  const uint32_t begin = token().begin;
  return make_expression(begin, ast::NewArray{type->arguments[0], nullptr, braced_expressions()});
}

std::vector<ast::ExpressionPtr> Parser::braced_expressions() {
  std::vector<ExpressionPtr> result;
  expect("{");
  while (!at("}")) {
    result.push_back(expression());
    if (!accept(",")) break;
  }
  expect("}");
  return result;
}

std::vector<ast::Initializer> Parser::initializers(bool is_anonymous) {
  std::vector<ast::Initializer> result;
  expect("{");
  while (!at("}")) {
    ast::Initializer& item = result.emplace_back();
    if (at_name() && after_name(token()).is("=")) {
      item.member = name();
      advance();
    }
    if (at("{") && !is_anonymous && !item.member) {
      item.values = braced_expressions();
    } else {
      item.values.push_back(expression());
    }
    if (is_anonymous && !item.member) item.member = implied_member_name(*item.values[0]);
    if (is_anonymous && !item.member) fail(item.values[0]->span, kUnnamedMember);
    if (!accept(",")) break;
  }
  expect("}");
  return result;
}

ast::ExpressionPtr Parser::case_expression() {
  const uint32_t begin = token().begin;
  expect("CASE");
  ast::Case result;
  if (!at_instead_of_name("WHEN")) result.subject = expression();
  do {
    expect("WHEN");
    ExpressionPtr condition = expression();
    expect("THEN");
    result.branches.emplace_back(std::move(condition), expression());
  } while (at("WHEN"));
  if (accept("ELSE")) result.otherwise = expression();
  expect("END");
  return make_expression(begin, std::move(result));
}

// In lower case the name may be a function of the code-behind, unless only an aggregate could be called this way.
bool Parser::at_aggregate() const {
  const std::string_view* name = find_aggregate(token());
  if (!name) return false;
  const Token next = peek();
  if (token().is(*name)) return next.is("(") || (next.is("<") && name->ends_with("AGG"));
  if (!next.is("(")) return false;
  const Token inside = after(next);
  return inside.is_one_of("* DISTINCT") || (inside.is(")") && after(inside).is_any_case("OVER"));
}

ast::ExpressionPtr Parser::aggregate() {
  const uint32_t begin = token().begin;
  ast::Aggregate result{{std::string(*find_aggregate(token())), span_of(token())}};
  expect(result.function.text);
  if (accept("<")) {
    result.type_arguments = comma_list(&Parser::type);
    expect(">");
  }
  expect("(");
  result.distinct = accept_instead_of_name("DISTINCT");
  const bool counts_rows = result.function.text == "COUNT" && !result.distinct;
  if (counts_rows ? !accept("*") : result.distinct || !at(")")) result.arguments = comma_list(&Parser::expression);
  expect(")");
  if (accept_pair("WITHIN", "GROUP")) {
    for (const std::string_view word : {"(", "ORDER", "BY"}) expect(word);
    result.within_group = sort_key();
    expect(")");
  }
  if (at("OVER")) result.over = over();
  return make_expression(begin, std::move(result));
}

ast::Over Parser::over() {
  const uint32_t begin = token().begin;
  ast::Over result;
  expect("OVER");
  expect("(");
  if (accept_pair("PARTITION", "BY")) result.partition = comma_list(&Parser::expression);
  if (accept_pair("ORDER", "BY")) result.order = comma_list(&Parser::sort_key);
  if (accept("ROWS")) {
    const bool has_end = accept("BETWEEN");
    result.frame.emplace().first = frame_bound();
    if (has_end) {
      expect("AND");
      result.frame->second = frame_bound();
    }
  }
  if (at("RANGE")) fail_expected("ROWS, the only kind of frame in U-SQL");
  expect(")");
  result.span = span_from(begin);
  return result;
}

ast::FrameBound Parser::frame_bound() {
  using Kind = ast::FrameBound::Kind;
  if (accept_pair("CURRENT", "ROW")) return {Kind::kCurrentRow};
  const bool is_unbounded = accept("UNBOUNDED");
  ast::Literal rows;
  if (!is_unbounded) {
    const bool is_count = token().kind == TokenKind::kNumber && !read_number(token().text, rows) &&
                          rows.kind <= ast::Literal::Kind::kLong;
    if (!is_count) fail_expected("a number of rows, UNBOUNDED or CURRENT ROW");
    advance();
  }
  if (accept("PRECEDING")) return {is_unbounded ? Kind::kUnboundedPreceding : Kind::kPreceding, rows.integer};
  if (!accept("FOLLOWING")) fail_expected("PRECEDING or FOLLOWING");
  return {is_unbounded ? Kind::kUnboundedFollowing : Kind::kFollowing, rows.integer};
}

ast::SortKey Parser::sort_key() { return {expression(), sort_direction()}; }

bool Parser::sort_direction() { return !accept("ASC") && accept("DESC"); }

}  // namespace usql::syntax
