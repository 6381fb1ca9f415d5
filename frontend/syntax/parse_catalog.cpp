// Statements that define or change catalog objects, in their current and their withdrawn spellings.
#include "frontend/syntax/parser.h"

namespace usql::syntax {
namespace {

using Kind = ast::ObjectKind;

constexpr std::pair<Kind, std::string_view> kObjectKinds[] = {
    {Kind::kDatabase, "DATABASE"},
    {Kind::kSchema, "SCHEMA"},
    {Kind::kTable, "TABLE"},
    {Kind::kView, "VIEW"},
    {Kind::kType, "TYPE"},
    {Kind::kFunction, "FUNCTION"},
    {Kind::kProcedure, "PROCEDURE"},
    {Kind::kPackage, "PACKAGE"},
    {Kind::kAssembly, "ASSEMBLY"},
    {Kind::kCredential, "CREDENTIAL"},
    {Kind::kStatistics, "STATISTICS"},
};

ast::Catalog make_catalog(std::string what, decltype(ast::CatalogStatement::node) node) {
  return {std::move(what), std::make_shared<const ast::CatalogStatement>(std::move(node))};
}

}  // namespace

std::optional<ast::Catalog> Parser::catalog_statement() {
  const auto leads = [&](std::string_view keyword) {
    return at(keyword) && (token().is(keyword) || !peek().is_one_of("( .")) && accept(keyword);
  };
  if (at_script_bound_object() && accept("DECLARE")) return create(true);
  if (leads("CREATE")) return create(false);
  if (leads("ALTER")) return alter();
  if (leads("INSERT")) return make_catalog("INSERT", insert());
  if (leads("MERGE")) return make_catalog("MERGE", merge());
  if (leads("RETURN")) return make_catalog("RETURN", ast::Return{});
  if (leads("USE")) {
    const bool has_keyword = !peek().is(";");
    const bool is_schema = has_keyword && accept("SCHEMA");
    if (has_keyword && !is_schema) accept("DATABASE");
    return make_catalog("USE", ast::Use{is_schema ? Kind::kSchema : Kind::kDatabase, object_name()});
  }
  if (leads("DROP")) {
    const auto [kind, spelling] = object_kind();
    ast::Drop drop{kind, if_exists(), object_name()};
    if (kind == Kind::kStatistics) {
      expect("ON");
      drop.table = object_name();
    }
    return make_catalog("DROP " + std::string(spelling), std::move(drop));
  }
  if (leads("TRUNCATE")) {
    expect("TABLE");
    ast::TruncateTable truncate{object_name()};
    if (at("PARTITION")) truncate.partitions = comma_list(&Parser::partition_label);
    return make_catalog("TRUNCATE TABLE", std::move(truncate));
  }
  if (accept_pair("RENAME", "TABLE")) {
    ast::RenameTable rename{if_exists(), object_name()};
    expect("TO");
    rename.renamed = new_object();
    return make_catalog("RENAME TABLE", std::move(rename));
  }
  if (leads("UPDATE")) {
    if (accept_exactly("STATISTICS")) return make_catalog("UPDATE STATISTICS", statistics(false));
    return make_catalog("UPDATE", ast::Update{target_table(), column_assignments(),
                                              accept("FROM") ? joined_sources(aliased_source()) : nullptr,
                                              accept("WHERE") ? expression() : nullptr});
  }
  if (leads("DELETE")) {
    accept_instead_of_name("FROM");
    return make_catalog("DELETE", ast::Delete{target_table(), accept("WHERE") ? expression() : nullptr});
  }
  if (accept_pair("DEPLOY", "RESOURCE")) {
    return make_catalog("DEPLOY RESOURCE", ast::DeployResource{comma_list(&Parser::expression)});
  }
  if (accept_pair("IMPORT", "PACKAGE")) {
    ast::FunctionCall call{object_name(), at("(") ? arguments() : std::vector<ast::Argument>()};
    return make_catalog("IMPORT PACKAGE", ast::ImportPackage{std::move(call), optional_alias()});
  }
  if (leads("EXPORT")) {
    if (at("ASSEMBLY") || at("SYSTEM")) return make_catalog("EXPORT ASSEMBLY", ast::Export{assembly_reference()});
    const auto kind = accept("CONST") ? ast::Declare::Kind::kConst : ast::Declare::Kind::kPlain;
    return make_catalog("EXPORT", ast::Export{declaration(kind)});
  }
  if ((!at_name() && token().kind != TokenKind::kVariable) || !after_name(token()).is_one_of("( .")) {
    return std::nullopt;
  }
  return make_catalog("a procedure call", ast::CallProcedure{{object_name(), arguments()}});
}

bool Parser::at_script_bound_object() const {
  if (!at("DECLARE")) return false;
  const Token next = peek();
  return next.is_any_case("FUNCTION") || next.is_any_case("PROCEDURE") || next.is_any_case("VIEW") ||
         next.is_any_case("TYPE");
}

std::pair<Kind, std::string_view> Parser::object_kind() {
  if (accept_pair("DATA", "SOURCE")) return {Kind::kDataSource, "DATA SOURCE"};
  if (accept_pair("EXTERNAL", "TABLE")) return {Kind::kTable, "EXTERNAL TABLE"};
  std::vector<std::string> spellings;
  for (const auto& kind : kObjectKinds) {
    if (accept(kind.second)) return kind;
    spellings.emplace_back(kind.second);
  }
  report_expected("a kind of object, such as TABLE or VIEW").suggest(token().text, spellings);
  throw Abandoned{};
}

bool Parser::if_exists() { return accept_pair("IF", "EXISTS"); }

bool Parser::if_not_exists() {
  if (!accept_pair("IF", "NOT")) return false;
  expect("EXISTS");
  return true;
}

ast::NewObject Parser::new_object() {
  const bool is_conditional = if_not_exists();
  return {object_name(), is_conditional};
}

ast::Catalog Parser::create(bool is_script_bound) {
  if (accept_pair("CLUSTERED", "INDEX")) {
    ast::Name index = name();
    expect("ON");
    ast::CreateIndex result{object_name()};
    result.layout.index = {std::move(index), parenthesized_list(&Parser::sort_column)};
    table_layout(result.layout);
    return make_catalog("CREATE CLUSTERED INDEX", std::move(result));
  }
  const auto [kind, spelling] = object_kind();
  std::string what = (is_script_bound ? "DECLARE " : "CREATE ") + std::string(spelling);
  if (kind == Kind::kStatistics) return make_catalog(std::move(what), statistics(true));
  if (is_script_bound) {
    const ast::Name bound = variable();
    return make_catalog(std::move(what), definition(kind, {{{bound}, bound.span}, false, true}));
  }
  if (spelling != "EXTERNAL TABLE") return make_catalog(std::move(what), definition(kind, new_object()));

  ast::CreateExternalTable table{new_object(), parenthesized_list(&Parser::typed_column)};
  expect("FROM");
  table.source = object_name();
  expect("LOCATION");
  table.location = expression();
  return make_catalog(std::move(what), std::move(table));
}

Parser::CatalogNode Parser::definition(Kind kind, ast::NewObject object) {
  switch (kind) {
    case Kind::kTable: return create_table(std::move(object));
    case Kind::kView: expect("AS"); return ast::CreateView{std::move(object), query()};
    case Kind::kType:
      expect("AS");
      expect("TABLE");
      return ast::CreateType{std::move(object), parenthesized_list(&Parser::typed_column)};
    case Kind::kFunction:
    case Kind::kProcedure:
    case Kind::kPackage: return routine(kind, std::move(object));
    case Kind::kDataSource:
    case Kind::kCredential: return connection(kind, std::move(object), false);
    case Kind::kAssembly: {
      expect("FROM");
      ast::CreateAssembly result{std::move(object), assembly_file()};
      if (accept("WITH")) {
        if (!accept("ADDITIONAL_FILES") && !accept_pair("ADDITIONAL", "FILES")) fail_expected("ADDITIONAL FILES");
        expect("=");
        result.additional_files = parenthesized_list(&Parser::assembly_file);
      }
      return result;
    }
    default: return ast::CreateContainer{kind, std::move(object)};
  }
}

ast::Catalog Parser::alter() {
  if (accept("TABLE")) return make_catalog("ALTER TABLE", alter_table());
  if (!at("DATA") && !at("CREDENTIAL")) fail_expected("TABLE or DATA SOURCE");
  const auto [kind, spelling] = object_kind();
  return make_catalog("ALTER " + std::string(spelling), connection(kind, {object_name()}, true));
}

Parser::CatalogNode Parser::alter_table() {
  ast::ObjectName table = object_name();
  if (accept("REBUILD")) return ast::RebuildTable{std::move(table)};
  if (accept_pair("ADD", "COLUMN")) return ast::AddColumns{std::move(table), comma_list(&Parser::typed_column)};
  if (accept_pair("DROP", "COLUMN")) return ast::DropColumns{std::move(table), names()};
  const bool is_add = accept("ADD");
  if (!is_add && !accept("DROP")) fail_expected("ADD, DROP or REBUILD");
  return ast::AlterPartitions{std::move(table), is_add, is_add ? if_not_exists() : if_exists(),
                              comma_list(&Parser::partition_label)};
}

ast::CreateTable Parser::create_table(ast::NewObject object) {
  ast::CreateTable result{std::move(object)};
  if (accept("(")) {
    do {
      const bool is_index = token().is("INDEX") || (at("INDEX") && after_name(peek()).is_any_case("CLUSTERED"));
      if (!is_index || result.layout.index) {
        result.columns.push_back(typed_column());
        continue;
      }
      expect("INDEX");
      ast::Name index = name();
      expect("CLUSTERED");
      result.layout.index = {std::move(index), parenthesized_list(&Parser::sort_column)};
      table_layout(result.layout);
    } while (accept(",") && !at(")"));
    expect(")");
  }
  table_layout(result.layout);
  if (result.columns.empty()) {
    if (!accept("AS")) fail_expected("columns, or AS and a query");
    result.query = query();
  }
  return result;
}

ast::SortColumn Parser::sort_column() { return {name(), sort_direction()}; }

// Whatever word introduces them, a list of columns gives the partitions, and a scheme the distribution.
void Parser::table_layout(ast::TableLayout& layout) {
  for (;;) {
    const bool is_partitioned = accept("PARTITIONED") || accept("PARTITION");
    if (!is_partitioned && !accept("DISTRIBUTED") && !accept("DISTRIBUTE") && !accept("CLUSTERED") &&
        !accept("CLUSTER")) {
      return;
    }
    accept("BY");
    const bool has_partitions =
        is_partitioned && layout.partition_columns.empty() && (accept("BUCKETS") || accept("BUCKET") || at("("));
    if (has_partitions) layout.partition_columns = parenthesized_names();
    if (layout.distribution && !has_partitions) fail_expected("only one distribution");
    if (layout.distribution) continue;
    layout.distribution = distribution();
    if (!layout.distribution && !has_partitions) fail_expected("HASH, RANGE, DIRECT HASH or ROUND ROBIN");
  }
}

std::optional<ast::Distribution> Parser::distribution() {
  using Scheme = ast::Distribution::Kind;
  ast::Distribution result{Scheme::kRoundRobin};
  if (!accept_pair("ROUND", "ROBIN")) {
    result.kind = at("HASH") ? Scheme::kHash : at("RANGE") ? Scheme::kRange : Scheme::kDirectHash;
    if (!accept("HASH") && !accept("RANGE") && !accept_pair("DIRECT", "HASH")) return std::nullopt;
    result.columns = parenthesized_list(&Parser::sort_column);
  }
  if (accept("INTO")) result.buckets = expression();
  return result;
}

ast::PartitionLabel Parser::partition_label() {
  const uint32_t begin = token().begin;
  if (!accept("BUCKET")) expect("PARTITION");
  return {expression_row(), span_from(begin)};
}

ast::Statistics Parser::statistics(bool is_create) {
  ast::Statistics result{is_create ? if_not_exists() : if_exists(), name()};
  expect("ON");
  result.table = object_name();
  if (is_create) result.columns = parenthesized_names();
  if (!accept("WITH") || accept("FULLSCAN")) return result;
  expect("INCREMENTAL");
  expect("=");
  if (!accept("ON")) expect("OFF");
  return result;
}

ast::CreateRoutine Parser::routine(Kind kind, ast::NewObject object) {
  ast::CreateRoutine result{kind, std::move(object)};
  if (kind == Kind::kFunction || at("(")) result.parameters = parenthesized_list(&Parser::routine_variable, true);
  if (kind == Kind::kFunction) {
    expect("RETURNS");
    if (at("(")) {
      result.results = parenthesized_list(&Parser::routine_variable);
    } else {
      result.results.push_back(routine_variable());
    }
  }
  accept("AS");
  expect("BEGIN");
  result.body = statements(true);
  expect("END");
  return result;
}

ast::RoutineVariable Parser::routine_variable() {
  ast::RoutineVariable result{variable()};
  if (at("TABLE") && peek().is("(")) {
    expect("TABLE");
    result.columns = parenthesized_list(&Parser::typed_column);
    return result;
  }
  if ((!at_name() && token().kind != TokenKind::kVariable) || at("AS") || at("BEGIN")) return result;

  const Cursor start = cursor_;
  result.type = try_type();
  const bool may_be_table_type = !result.type || result.type->arguments.empty();
  if (may_be_table_type) {
    cursor_ = start;
    result.table_type = object_name();
  }
  if (accept("=")) result.default_value = initial_value(result.type);
  return result;
}

ast::AssemblyFile Parser::assembly_file() {
  ast::AssemblyFile result;
  if (token().text.starts_with("0x") || token().text.starts_with("0X")) {
    result.hex_digits = advance().text.substr(2);
  } else {
    result.path = expression();
  }
  if (accept("AS")) result.name = expression();
  return result;
}

ast::DefineConnection Parser::connection(Kind kind, ast::NewObject object, bool is_alter) {
  ast::DefineConnection result{kind, is_alter, std::move(object)};
  if (kind == Kind::kDataSource && !is_alter) {
    expect("FROM");
    result.provider = name();
  }
  if (!is_alter || !accept("SET")) expect("WITH");
  result.options = at("(") ? parenthesized_list(&Parser::data_source_option) : comma_list(&Parser::data_source_option);
  return result;
}

ast::DataSourceOption Parser::data_source_option() {
  ast::DataSourceOption result{name()};
  expect("=");
  if (result.name.text == "CREDENTIAL") {
    result.value = object_name();
  } else if (result.name.text == "REMOTABLE_TYPES") {
    result.value = parenthesized_list(&Parser::type, true);
  } else {
    result.value = expression();
  }
  return result;
}

ast::Insert Parser::insert() {
  using Routing = ast::Insert::Routing;
  accept_instead_of_name("INTO");
  ast::Insert result{object_name()};
  if (at("(") && (peek().is_name() || peek().is("[")) && after_name(peek()).is_one_of(", )")) {
    result.columns = parenthesized_names();
  }
  if (at("PARTITION") || at("BUCKET")) {
    result.routing = Routing::kPartition;
    result.label = partition_label();
  } else if (accept("ON")) {
    expect("INTEGRITY");
    expect("VIOLATION");
    result.routing = accept("IGNORE") ? Routing::kIgnoreViolations : Routing::kMoveViolations;
    if (result.routing == Routing::kMoveViolations) {
      if (!accept_pair("MOVE", "TO")) fail_expected("IGNORE or MOVE TO");
      result.label = partition_label();
    }
  }
  if (accept("VALUES")) {
    result.rows = comma_list(&Parser::expression_row);
  } else {
    result.query = query();
  }
  return result;
}

ast::TargetTable Parser::target_table() { return {object_name(), optional_alias()}; }

std::vector<ast::ColumnAssignment> Parser::column_assignments() {
  expect("SET");
  return comma_list([](Parser* parser) {
    ast::Name column = parser->object_name().parts.back();
    parser->expect("=");
    return ast::ColumnAssignment{std::move(column), parser->expression()};
  });
}

ast::Merge Parser::merge() {
  accept_instead_of_name("INTO");
  ast::Merge result{target_table()};
  expect("USING");
  result.source = aliased_source();
  expect("ON");
  result.condition = expression();
  do {
    result.clauses.push_back(merge_clause());
  } while (at("WHEN"));
  return result;
}

ast::Merge::Clause Parser::merge_clause() {
  using Clause = ast::Merge::Clause;
  expect("WHEN");
  Clause clause{accept("NOT") ? Clause::When::kNotMatched : Clause::When::kMatched};
  expect("MATCHED");
  if (clause.when == Clause::When::kNotMatched && !accept_pair("BY", "TARGET") && accept_pair("BY", "SOURCE")) {
    clause.when = Clause::When::kNotMatchedBySource;
  }
  if (accept("AND")) clause.condition = expression();
  expect("THEN");
  if (clause.when == Clause::When::kNotMatched) {
    expect("INSERT");
    clause.action = Clause::Action::kInsert;
    if (at("(")) clause.columns = parenthesized_names();
    expect("VALUES");
    clause.values = expression_row();
  } else if (accept("DELETE")) {
    clause.action = Clause::Action::kDelete;
  } else {
    if (!accept("UPDATE")) fail_expected("UPDATE or DELETE");
    clause.assignments = column_assignments();
  }
  return clause;
}

}  // namespace usql::syntax
