// The recursive-descent parser, whose rules are spread over the parse_*.cpp files by construct.
//
// A mistake whose meaning is plain (a lower-case keyword, `=` for `==`) is reported and parsed as it was meant. Any
// other throws Abandoned, which the statement loop catches. Only types are ever parsed on trial, and their depth is
// small, so time is linear in the script.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "frontend/syntax/ast_catalog.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/parse.h"

namespace usql::syntax {

inline constexpr Message kTooDeep{"too-deep", "{} past the limit of {}; split it into several statements"};
inline constexpr Message kLowerCaseKeyword{"lower-case-keyword", "U-SQL keywords are in capitals: write {}, not '{}'"};

class Parser {
 public:
  Parser(const Sources& sources, uint32_t file, Diagnostics& diagnostics);

  ast::Script script();

 private:
  using ExpressionPtr = ast::ExpressionPtr;
  using QueryPtr = ast::QueryPtr;

  struct Abandoned {};

  struct Cursor {
    Token token;
    uint32_t previous_end = 0;
    uint32_t open_braces = 0;
  };

  // Gives a member another value until the end of the scope.
  class Override {
   public:
    Override(uint32_t& member, uint32_t value) : member_(member), saved_(std::exchange(member, value)) {}
    Override(const Override&) = delete;
    ~Override() { member_ = saved_; }

   private:
    uint32_t& member_;
    uint32_t saved_;
  };

  // The scope in which a loop builds one left-leaning tree, calling add_link(). Its operands' chains add to its height.
  class Chain {
   public:
    explicit Chain(Parser& parser) : parser_(parser), outer_(std::exchange(parser.chain_height_, 0)) {}
    Chain(const Chain&) = delete;
    ~Chain() { parser_.chain_height_ = std::max(parser_.chain_height_, outer_); }

   private:
    Parser& parser_;
    uint32_t outer_;
  };

  // parser.cpp: tokens, errors, names and types.
  const Token& token() const { return cursor_.token; }
  Token after(const Token& token) const { return scan_token(text_, token.end); }
  Token peek() const { return after(token()); }
  Token after_name(const Token& token) const;
  void move_to(uint32_t offset);
  Token advance();
  Span span_of(const Token& token) const { return {file_, token.begin, token.end}; }
  Span span_from(uint32_t begin) const { return {file_, begin, std::max(begin, cursor_.previous_end)}; }
  // `at`, `accept` and `expect` also take a keyword in the wrong case, so they suit places where no name can stand.
  bool at(std::string_view spelling) const { return token().is_any_case(spelling); }
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  bool accept_exactly(std::string_view spelling);
  void expect_exactly(std::string_view spelling);
  bool at_instead_of_name(std::string_view keyword) const;
  bool accept_instead_of_name(std::string_view keyword);
  bool accept_pair(std::string_view first, std::string_view second);
  Diagnostic& report_expected(std::string_view what);
  [[noreturn]] void fail_expected(std::string_view what);
  void check_encoding(uint32_t begin, uint32_t end);
  [[nodiscard]] Override nest();
  void add_link();
  std::optional<uint32_t> quoted_name_end(uint32_t begin) const;
  bool at_name() const { return token().is_name() || token().is("["); }
  ast::Name name();
  ast::Name word_or_name();
  ast::Name variable();
  ast::Name name_or_variable();
  std::optional<ast::Name> optional_alias();
  ast::Name alias();
  std::vector<ast::Name> names();
  std::vector<ast::Name> parenthesized_names();
  ast::ObjectName object_name();
  bool at_qualified_star() const;
  ast::Type type();
  std::optional<ast::Type> try_type(uint32_t depth = 0);
  std::optional<std::vector<ast::Type>> try_type_arguments(uint32_t depth = 0);
  std::optional<ast::Type> try_declared_type();
  ast::ColumnDefinition column_definition();
  ast::ColumnDefinition typed_column();

  template <class... Arguments>
  [[noreturn]] void fail(Span span, const Message& message, const Arguments&... arguments) {
    diagnostics_.report(span, message, arguments...);
    throw Abandoned{};
  }

  // `rule` is a member, or a function of this parser.
  template <class Rule>
  auto comma_list(Rule rule) {
    std::vector<std::invoke_result_t<Rule, Parser*>> items;
    do {
      items.push_back(std::invoke(rule, this));
    } while (accept(","));
    return items;
  }

  template <class Rule>
  auto parenthesized_list(Rule rule, bool may_be_empty = false) {
    expect("(");
    auto items = may_be_empty && at(")") ? decltype(comma_list(rule))() : comma_list(rule);
    expect(")");
    return items;
  }

  // Each spans from `begin` to the last token read.
  ExpressionPtr make_expression(uint32_t begin, decltype(ast::Expression::node) node) const;
  QueryPtr make_query(uint32_t begin, decltype(ast::Query::node) node) const;
  ast::BlockStatementPtr make_block_statement(uint32_t begin, decltype(ast::BlockStatement::node) node) const;

  // parse_expression.cpp: operators.
  ExpressionPtr expression();
  ExpressionPtr parenthesized_expression();
  std::vector<ExpressionPtr> expression_row();
  ExpressionPtr conditional();
  ExpressionPtr assignment(uint32_t begin, ExpressionPtr target);
  Token operator_token() const;
  ExpressionPtr binary(int least_precedence);
  bool at_predicate() const;
  ExpressionPtr predicate(uint32_t begin, ExpressionPtr value);
  ExpressionPtr type_test(uint32_t begin, ExpressionPtr value);
  ExpressionPtr unary();
  ExpressionPtr increment(uint32_t begin, const Token& op, ExpressionPtr target);
  std::optional<ast::Type> try_cast();
  bool starts_operand(const Token& token) const;
  ExpressionPtr postfix(uint32_t begin, ExpressionPtr object);
  bool at_null_conditional() const;
  std::vector<ast::Type> member_type_arguments();
  ast::Argument argument();
  std::vector<ast::Argument> arguments();

  // parse_primary.cpp: operands.
  ExpressionPtr primary();
  ExpressionPtr word_operand();
  ExpressionPtr identifier();
  ExpressionPtr literal();
  void string_character(size_t& offset, bool verbatim, std::string& value);
  ExpressionPtr interpolated_string();
  size_t interpolation_hole(size_t offset, bool verbatim, ast::InterpolatedString::Part& part);
  ExpressionPtr creation();
  ExpressionPtr array_creation(uint32_t begin, ast::Type element);
  ExpressionPtr initial_value(const std::optional<ast::Type>& type);
  std::vector<ExpressionPtr> braced_expressions();
  std::vector<ast::Initializer> initializers(bool is_anonymous);
  ExpressionPtr case_expression();
  bool at_aggregate() const;
  ExpressionPtr aggregate();
  ast::Over over();
  ast::FrameBound frame_bound();
  ast::SortKey sort_key();
  bool sort_direction();

  // parse_lambda.cpp: lambdas, their blocks, and LINQ query syntax.
  struct LinqQuery;
  std::optional<std::vector<ast::Lambda::Parameter>> try_lambda_parameters();
  ExpressionPtr try_lambda();
  ast::BlockStatementPtr block();
  void add_block_statement(std::vector<ast::BlockStatementPtr>& statements);
  bool add_local_declarations(std::vector<ast::BlockStatementPtr>& statements);
  ast::BlockStatementPtr block_statement();
  ast::BlockStatementPtr loop_statement();
  ast::BlockStatementPtr for_statement();
  ast::BlockStatementPtr switch_statement();
  ast::BlockStatementPtr try_statement();
  bool at_linq_query();
  ExpressionPtr linq_query();
  std::pair<ast::Name, ExpressionPtr> linq_range();
  bool linq_clause(LinqQuery& query);
  bool linq_combine(LinqQuery& query, std::string_view method, ast::Name added, std::vector<ExpressionPtr> arguments);
  void linq_select_or_group(LinqQuery& query);

  // parse_query.cpp
  QueryPtr query();
  QueryPtr finish_query(QueryPtr first);
  QueryPtr set_operations(QueryPtr left, bool only_intersect);
  std::optional<ast::SetOperation> set_operator(bool only_intersect);
  std::optional<ast::Order> order();
  bool at_query_keyword() const;
  QueryPtr primary_query();
  ast::Select select();
  ast::Select::Item select_item();
  ast::Sampling sampling();
  ast::Extract extract();
  ast::Extract::Column extract_column();
  ast::Reduce reduce();
  ast::Combine combine();
  std::vector<ast::SortKey> presort();
  ast::Operator producing_operator();
  void operator_clauses(ast::Operator& result);
  ast::ColumnUse column_use();
  QueryPtr unaliased_source();
  QueryPtr parenthesized_source();
  ast::Values values(bool is_parenthesized);
  QueryPtr aliased_source();
  QueryPtr joined_sources(QueryPtr left);
  bool at_join() const;
  ast::Join join(QueryPtr left);
  ast::Apply apply(QueryPtr input);
  ast::Pivot pivot(QueryPtr input);
  ast::Unpivot unpivot(QueryPtr input);

  // parse_statement.cpp
  using StatementNode = decltype(ast::Statement::node);
  std::vector<ast::Statement> statements(bool is_nested);
  bool at_block_end() const;
  bool at_statement_start() const;
  void end_statement(const StatementNode& node);
  void skip_statement(uint32_t begin);
  StatementNode statement();
  ast::Declare declaration(ast::Declare::Kind kind);
  ast::Output output();
  ast::If if_statement();
  ast::ReferenceAssembly assembly_reference();

  // parse_catalog.cpp
  using CatalogNode = decltype(ast::CatalogStatement::node);
  std::optional<ast::Catalog> catalog_statement();
  bool at_script_bound_object() const;
  std::pair<ast::ObjectKind, std::string_view> object_kind();
  bool if_exists();
  bool if_not_exists();
  ast::NewObject new_object();
  ast::Catalog create(bool is_script_bound);
  CatalogNode definition(ast::ObjectKind kind, ast::NewObject object);
  ast::Catalog alter();
  CatalogNode alter_table();
  ast::CreateTable create_table(ast::NewObject object);
  ast::SortColumn sort_column();
  void table_layout(ast::TableLayout& layout);
  std::optional<ast::Distribution> distribution();
  ast::PartitionLabel partition_label();
  ast::Statistics statistics(bool is_create);
  ast::CreateRoutine routine(ast::ObjectKind kind, ast::NewObject object);
  ast::RoutineVariable routine_variable();
  ast::AssemblyFile assembly_file();
  ast::DefineConnection connection(ast::ObjectKind kind, ast::NewObject object, bool is_alter);
  ast::DataSourceOption data_source_option();
  ast::Insert insert();
  ast::TargetTable target_table();
  std::vector<ast::ColumnAssignment> column_assignments();
  ast::Merge merge();
  ast::Merge::Clause merge_clause();

  std::string_view text_;
  uint32_t file_;
  Diagnostics& diagnostics_;
  Cursor cursor_;
  uint32_t nesting_ = 0;
  uint32_t chain_height_ = 0;
  uint32_t block_depth_ = 0;
  uint32_t linq_depth_ = 0;
  uint32_t awaited_colons_ = 0;  // Of the `?:` operators that are open inside the innermost brackets.
  uint32_t abandoned_statements_ = 0;
  bool type_is_too_deep_ = false;
  Span last_as_;  // From the newest C# `as` to the end of its type.
};

}  // namespace usql::syntax
