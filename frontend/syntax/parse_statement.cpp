// The statement loop with its error recovery, and the statements that do not touch the catalog.
#include "frontend/syntax/parser.h"

namespace usql::syntax {
namespace {

constexpr Message kMissingSemicolon{"missing-semicolon", "this statement needs a ';' at its end"};
constexpr Message kBareQuery{"bare-query",
                             "a query must be given a name, as in @rows = {} ..., or be written by OUTPUT"};
constexpr Message kSetVariable{"set-variable", "a variable cannot change: DECLARE a new one. SET is for @@ settings"};
constexpr Message kScalarAssignment{"scalar-assignment",
                                    "'{0} =' names a rowset; for a single value, write DECLARE {0} = ..."};
constexpr Message kExpiration{"expiration", "EXPIRATION is ignored: the file stays until it is deleted",
                              Severity::kWarning};

constexpr uint32_t kMaxAbandonedStatements = 100;
constexpr std::string_view kStatementKeywords[] = {
    "ALTER", "CREATE", "DECLARE", "DELETE",    "DEPLOY", "DROP",   "EXPORT",   "IF",     "IMPORT", "INSERT",
    "MERGE", "OUTPUT", "RAISE",   "REFERENCE", "RENAME", "RETURN", "TRUNCATE", "UPDATE", "USE"};

}  // namespace

ast::Script Parser::script() { return {statements(false)}; }

std::vector<ast::Statement> Parser::statements(bool is_nested) {
  const Override nested = nest();
  std::vector<ast::Statement> result;
  while (token().kind != TokenKind::kEnd && !(is_nested && at_block_end())) {
    if (accept(";")) continue;
    // After an error, this may close a block whose opening was skipped.
    if (abandoned_statements_ > 0 && at_block_end()) {
      if (advance().is_any_case("ELSEIF")) skip_statement(cursor_.previous_end);
      continue;
    }
    const uint32_t begin = token().begin;
    try {
      const Chain chain(*this);
      StatementNode node = statement();
      end_statement(node);
      result.push_back({span_from(begin), std::move(node)});
    } catch (const Abandoned&) {
      skip_statement(begin);
      if (++abandoned_statements_ >= kMaxAbandonedStatements) move_to(text_.size());
    }
  }
  return result;
}

bool Parser::at_block_end() const {
  return token().is_one_of("END ELSE ELSEIF") || ((at("END") || at("ELSE") || at("ELSEIF")) && !peek().is("("));
}

bool Parser::at_statement_start() const {
  if (token().kind == TokenKind::kVariable) return peek().is("=");
  if (token().is("SET")) return peek().kind == TokenKind::kVariable;
  return std::ranges::any_of(kStatementKeywords, [&](std::string_view word) { return at_instead_of_name(word); });
}

void Parser::end_statement(const StatementNode& node) {
  if (accept(";")) return;
  const auto* catalog = std::get_if<ast::Catalog>(&node);
  const bool ends_in_end = std::holds_alternative<ast::If>(node) ||
                           (catalog && std::holds_alternative<ast::CreateRoutine>(catalog->statement->node));
  if (ends_in_end) return;
  if (token().kind != TokenKind::kEnd && !at_statement_start() && !at_block_end()) fail_expected("';'");
  diagnostics_.report(span_from(cursor_.previous_end), kMissingSemicolon).fix_it(";");
}

// Goes past the next semicolon outside braces, or to a line that starts another statement.
void Parser::skip_statement(uint32_t begin) {
  while (token().kind != TokenKind::kEnd) {
    if (token().begin > begin && token().starts_line && at_statement_start() &&
        (cursor_.open_braces == 0 || token().is_reserved() || token().kind == TokenKind::kVariable)) {
      break;
    }
    if (advance().is(";") && cursor_.open_braces == 0) break;
  }
  cursor_.open_braces = 0;
}

Parser::StatementNode Parser::statement() {
  if (at("(") || (token().kind == TokenKind::kVariable && !peek().is_one_of("( ."))) {
    ast::AssignRowset result{at("(") ? parenthesized_list(&Parser::variable) : std::vector{variable()}};
    expect("=");
    if (token().is_literal()) fail(span_of(token()), kScalarAssignment, result.names[0].text);
    result.query = query();
    return result;
  }
  if (!at_script_bound_object() && accept_instead_of_name("DECLARE")) {
    using Kind = ast::Declare::Kind;
    return declaration(accept("CONST") ? Kind::kConst : accept("EXTERNAL") ? Kind::kExternal : Kind::kPlain);
  }
  if (accept_instead_of_name("SET")) {
    ast::Set result{variable()};
    if (!result.name.text.starts_with("@@")) fail(result.name.span, kSetVariable);
    expect("=");
    result.value = expression();
    return result;
  }
  if (accept_instead_of_name("OUTPUT")) return output();
  if (at("IF")) return if_statement();
  if (accept_instead_of_name("RAISE")) {
    const bool is_error = accept("ERROR");
    if (!is_error && !accept("WARNING")) fail_expected("ERROR or WARNING");
    return ast::Raise{is_error, expression()};
  }
  if (accept_instead_of_name("USING")) {
    ast::Using result;
    if (after_name(token()).is("=")) {
      result.alias = name();
      advance();
    }
    result.target = type();
    return result;
  }
  if (accept_instead_of_name("REFERENCE")) return assembly_reference();
  if (at_query_keyword()) fail(span_of(token()), kBareQuery, token().text);
  if (std::optional<ast::Catalog> catalog = catalog_statement()) return std::move(*catalog);

  const std::vector<std::string> keywords(std::begin(kStatementKeywords), std::end(kStatementKeywords));
  Diagnostic& error = report_expected("a statement").suggest(token().text, keywords);
  if (token().is_name() && peek().is("="))
    error.fix_it("@" + std::string(token().text)).note("a rowset's name starts with @");
  throw Abandoned{};
}

ast::Declare Parser::declaration(ast::Declare::Kind kind) {
  ast::Declare result{kind, variable()};
  if (at_name()) result.type = type();
  if (!accept("=")) fail_expected("'=' and the variable's value");
  result.value = initial_value(result.type);
  return result;
}

ast::Output Parser::output() {
  const auto skip_expiration = [&] {
    const Span place = span_of(token());
    if (!accept("EXPIRATION") && !accept_pair("WITH", "EXPIRATION")) return;
    diagnostics_.report(place, kExpiration);
    expression();
  };
  ast::Output result{set_operations(primary_query(), false)};
  expect("TO");
  result.path = expression();
  skip_expiration();
  result.order = order();
  skip_expiration();
  expect("USING");
  result.outputter = expression();
  return result;
}

ast::If Parser::if_statement() {
  ast::If result;
  expect("IF");
  do {
    ExpressionPtr condition = expression();
    expect("THEN");
    result.branches.push_back({std::move(condition), statements(true)});
  } while (accept("ELSEIF"));
  if (accept("ELSE")) {
    accept("THEN");
    result.branches.push_back({nullptr, statements(true)});
  }
  expect("END");
  return result;
}

ast::ReferenceAssembly Parser::assembly_reference() {
  const bool is_system = accept("SYSTEM");
  expect("ASSEMBLY");
  return {is_system, object_name()};
}

}  // namespace usql::syntax
