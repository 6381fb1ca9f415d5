// The parser's cursor and errors, and the rules for names and types.
#include "frontend/syntax/parser.h"

#include "frontend/diagnostics/unicode.h"

namespace usql {
namespace syntax {
namespace {

constexpr Message kExpected{"expected", "expected {}, but found {}"};
constexpr Message kUnterminated{"unterminated", "this {} has no end"};
constexpr Message kInvalidUtf8{"invalid-utf8", "this byte is not valid UTF-8; save the script as UTF-8"};
constexpr Message kDashComment{"dash-comment", "a comment starts with //, not --"};

constexpr uint32_t kMaxTypeDepth = 32;
constexpr uint32_t kMaxQuotedNameBytes = 1024;
constexpr size_t kLongestShownToken = 40;

std::string describe(const Token& token) {
  if (token.kind == TokenKind::kEnd) return "the end of the script";
  if (token.kind == TokenKind::kString || token.kind == TokenKind::kInterpolatedString) return "a string";
  if (token.kind == TokenKind::kCharacter) return "text in single quotes";
  if (token.kind == TokenKind::kStray && (token.text[0] < ' ' || token.text[0] > '~')) return "a stray character";
  if (token.text.size() > kLongestShownToken) return token.kind == TokenKind::kNumber ? "a number" : "a name";
  return "'" + std::string(token.text) + "'";
}

}  // namespace

Parser::Parser(const Sources& sources, uint32_t file, Diagnostics& diagnostics)
    : text_(sources.text(file)), file_(file), diagnostics_(diagnostics) {
  move_to(0);
}

void Parser::add_link() {
  if (++chain_height_ <= kMaxChainLength) return;
  fail(span_of(token()), kTooDeep, "this chain of operations goes", kMaxChainLength);
}

Parser::Override Parser::nest() {
  if (nesting_ >= kMaxNesting) fail(span_of(token()), kTooDeep, "this is nested", kMaxNesting);
  return {nesting_, nesting_ + 1};
}

void Parser::move_to(uint32_t offset) {
  cursor_.previous_end = offset;
  cursor_.token = scan_token(text_, offset);
  // Outside braces there are no assignments, so `--` cannot be C#'s decrement.
  while (token().is("--") && cursor_.open_braces == 0) {
    diagnostics_.report(span_of(token()), kDashComment).fix_it("//");
    cursor_.token = scan_token(text_, std::min(text_.find_first_of("\r\n", token().end), text_.size()));
  }
}

Token Parser::advance() {
  const Token passed = token();
  if (passed.is("{")) ++cursor_.open_braces;
  if (passed.is("}") && cursor_.open_braces > 0) --cursor_.open_braces;
  move_to(passed.end);
  return passed;
}

bool Parser::accept(std::string_view spelling) {
  if (!at(spelling)) return false;
  if (!token().is(spelling)) {
    diagnostics_.report(span_of(token()), kLowerCaseKeyword, spelling, token().text).fix_it(std::string(spelling));
  }
  advance();
  return true;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) expect_exactly(spelling);
}

bool Parser::accept_exactly(std::string_view spelling) {
  if (!token().is(spelling)) return false;
  advance();
  return true;
}

void Parser::expect_exactly(std::string_view spelling) {
  if (accept_exactly(spelling)) return;
  const std::string wanted[] = {std::string(spelling)};
  report_expected("'" + wanted[0] + "'").suggest(token().text, wanted);
  throw Abandoned{};
}

// In the wrong case, a word is the keyword only if what follows it could not follow a name.
bool Parser::at_instead_of_name(std::string_view keyword) const {
  if (!at(keyword)) return false;
  if (token().is(keyword)) return true;
  const Token next = peek();
  return next.kind == TokenKind::kVariable || next.is_literal() || (next.is_name() && !next.is_one_of("as is from"));
}

bool Parser::accept_instead_of_name(std::string_view keyword) { return at_instead_of_name(keyword) && accept(keyword); }

bool Parser::accept_pair(std::string_view first, std::string_view second) {
  return at(first) && peek().is_any_case(second) && accept(first) && accept(second);
}

Diagnostic& Parser::report_expected(std::string_view what) {
  const Token& found = token();
  if (found.kind == TokenKind::kUnterminated) {
    fail(span_of(found), kUnterminated, found.text.starts_with("/*") ? "comment" : "string");
  }
  if (found.kind == TokenKind::kStray) check_encoding(found.begin, found.end);
  const Span place = found.kind == TokenKind::kEnd ? span_from(cursor_.previous_end) : span_of(found);
  return diagnostics_.report(place, kExpected, what, describe(found));
}

void Parser::fail_expected(std::string_view what) {
  report_expected(what);
  throw Abandoned{};
}

void Parser::check_encoding(uint32_t begin, uint32_t end) {
  const size_t offset = find_invalid_utf8(text_.substr(begin, end - begin));
  if (offset == std::string_view::npos) return;
  const auto place = static_cast<uint32_t>(begin + offset);
  fail({file_, place, place + 1}, kInvalidUtf8);
}

std::optional<uint32_t> Parser::quoted_name_end(uint32_t begin) const {
  const std::string_view rest = text_.substr(begin, kMaxQuotedNameBytes);
  for (uint32_t i = 1; i < rest.size() && rest[i] != '\n'; ++i) {
    if (rest[i] != ']') continue;
    // In `a[[b]]`, the second bracket closes an indexer.
    const size_t brackets = std::min(rest.find_first_not_of(']', i), rest.size()) - i;
    const bool is_in_indexer = begin > 0 && text_[begin - 1] == '[';
    if (brackets == 1 || is_in_indexer) return i > 1 ? std::optional(begin + i + 1) : std::nullopt;
    ++i;
  }
  return std::nullopt;
}

Token Parser::after_name(const Token& token) const {
  return scan_token(text_, token.is("[") ? quoted_name_end(token.begin).value_or(token.end) : token.end);
}

ast::Name Parser::word_or_name() {
  if (token().kind == TokenKind::kWord) return {std::string(token().text), span_of(advance())};
  const uint32_t begin = token().begin;
  const std::optional<uint32_t> end = at("[") ? quoted_name_end(begin) : std::nullopt;
  if (!end) fail_expected("a name");
  check_encoding(begin, *end);
  std::string text;
  for (uint32_t i = begin + 1; i + 1 < *end; i += 1 + (text_[i] == ']')) text += text_[i];
  move_to(*end);
  return {std::move(text), span_from(begin)};
}

ast::Name Parser::name() {
  if (!token().is_reserved()) return word_or_name();
  report_expected("a name").note("to use a keyword as a name, write [" + std::string(token().text) + "]");
  throw Abandoned{};
}

ast::Name Parser::variable() {
  if (token().kind != TokenKind::kVariable) fail_expected("a variable, such as @name");
  return {std::string(token().text), span_of(advance())};
}

ast::Name Parser::name_or_variable() { return token().kind == TokenKind::kVariable ? variable() : name(); }

std::optional<ast::Name> Parser::optional_alias() { return accept("AS") ? std::optional(name()) : std::nullopt; }

ast::Name Parser::alias() {
  expect("AS");
  return name();
}

std::vector<ast::Name> Parser::names() { return comma_list(&Parser::name); }

std::vector<ast::Name> Parser::parenthesized_names() { return parenthesized_list(&Parser::name); }

ast::ObjectName Parser::object_name() {
  const uint32_t begin = token().begin;
  std::vector<ast::Name> parts{name_or_variable()};
  while (at(".") && !peek().is("*")) {
    advance();
    if (at(".")) {
      parts.push_back({"", span_from(token().begin)});
    } else {
      parts.push_back(token().kind == TokenKind::kVariable ? variable() : word_or_name());
    }
  }
  return {std::move(parts), span_from(begin)};
}

bool Parser::at_qualified_star() const {
  for (Token part = token(); part.kind == TokenKind::kWord || part.kind == TokenKind::kVariable || part.is("[");) {
    part = after_name(part);
    if (!part.is(".")) return false;
    while (part.is(".")) part = after(part);
    if (part.is("*")) return true;
  }
  return false;
}

ast::Type Parser::type() {
  type_is_too_deep_ = false;
  if (std::optional<ast::Type> result = try_type()) return std::move(*result);
  if (type_is_too_deep_) fail(span_of(token()), kTooDeep, "this type is nested", kMaxTypeDepth);
  fail_expected("a type");
}

std::optional<ast::Type> Parser::try_type(uint32_t depth) {
  const Cursor start = cursor_;
  const auto at_part = [&] { return token().kind == TokenKind::kWord || (at("[") && quoted_name_end(token().begin)); };
  if (token().is("global") && peek().is("::")) move_to(peek().end);
  ast::Type result;
  bool is_type = at_part() && !token().is_reserved() && !token().is_one_of("new out");
  while (is_type) {
    result.name += word_or_name().text;
    if (!accept(".")) break;
    result.name += '.';
    is_type = at_part();
  }
  if (is_type && at("<")) result.arguments = try_type_arguments(depth + 1).value_or(std::vector<ast::Type>());
  result.span = span_from(start.token.begin);

  while (is_type) {
    const bool is_array = at("[") && peek().is("]");
    if (!is_array && !(at("?") && result.kind != ast::Type::Kind::kNullable)) return result;
    move_to(is_array ? peek().end : token().end);
    ast::Type outer{is_array ? ast::Type::Kind::kArray : ast::Type::Kind::kNullable};
    outer.span = span_from(start.token.begin);
    outer.arguments.push_back(std::move(result));
    result = std::move(outer);
    is_type = ++depth <= kMaxTypeDepth;
    type_is_too_deep_ |= !is_type;
  }
  cursor_ = start;
  return std::nullopt;
}

std::optional<std::vector<ast::Type>> Parser::try_type_arguments(uint32_t depth) {
  // No generic type takes more; the bound keeps trials on a long list of comparisons short.
  constexpr size_t kMaxTypeArguments = 17;
  const Cursor start = cursor_;
  type_is_too_deep_ |= depth > kMaxTypeDepth;
  if (depth > kMaxTypeDepth || !accept("<")) return std::nullopt;
  std::vector<ast::Type> result;
  while (std::optional<ast::Type> argument = try_type(depth)) {
    result.push_back(std::move(*argument));
    if (accept(">")) return result;
    if (result.size() == kMaxTypeArguments || !accept(",")) break;
  }
  cursor_ = start;
  return std::nullopt;
}

// A type that is followed by the name it declares.
std::optional<ast::Type> Parser::try_declared_type() {
  const Cursor start = cursor_;
  std::optional<ast::Type> result = try_type();
  const bool declares = result && token().is_name() && peek().is_one_of("= ; , ) in");
  if (declares) return result;
  cursor_ = start;
  return std::nullopt;
}

ast::ColumnDefinition Parser::column_definition() {
  ast::ColumnDefinition column{name()};
  if (at_name() && !at("USING") && !at("READONLY")) column.type = type();
  return column;
}

ast::ColumnDefinition Parser::typed_column() { return {name(), type()}; }

ast::ExpressionPtr Parser::make_expression(uint32_t begin, decltype(ast::Expression::node) node) const {
  return std::make_unique<ast::Expression>(span_from(begin), std::move(node));
}

ast::QueryPtr Parser::make_query(uint32_t begin, decltype(ast::Query::node) node) const {
  return std::make_unique<ast::Query>(span_from(begin), std::move(node));
}

ast::BlockStatementPtr Parser::make_block_statement(uint32_t begin, decltype(ast::BlockStatement::node) node) const {
  return std::make_unique<ast::BlockStatement>(span_from(begin), std::move(node));
}

}  // namespace syntax

ast::Script parse_script(const Sources& sources, uint32_t file, Diagnostics& diagnostics) {
  return syntax::Parser(sources, file, diagnostics).script();
}

}  // namespace usql
