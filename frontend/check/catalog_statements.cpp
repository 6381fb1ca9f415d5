// The statements that define, drop and call the catalog's objects. Those of tables and data sources are handed on.
#include <algorithm>

#include "frontend/check/federated.h"
#include "frontend/check/routines.h"
#include "frontend/check/statements.h"
#include "frontend/check/table_changes.h"

namespace usql::check {
namespace {

using Kind = ast::ObjectKind;

constexpr Message kNotInBody{"not-in-body", "{} cannot be in a {}"};
constexpr Message kOnlyInBody{"not-in-body", "{} can only be in {}"};
constexpr Message kSameParameter{"redeclared", "two parameters or results are named '{}'"};

template <class... Nodes>
bool is_one_of(const ast::CatalogStatement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

// What the statement is called, if a body of this kind cannot have it.
std::string misfit(const ast::Statement& statement, Kind kind) {
  if (kind != Kind::kProcedure && std::holds_alternative<ast::Output>(statement.node)) return "OUTPUT";
  if (kind == Kind::kPackage && std::holds_alternative<ast::AssignRowset>(statement.node)) return "a query";
  const auto* node = std::get_if<ast::Catalog>(&statement.node);
  if (node == nullptr) return "";
  const bool fits =
      is_one_of<ast::Export>(*node->statement)
          ? kind == Kind::kPackage
          : kind == Kind::kProcedure || node->what.starts_with("DECLARE") ||
                is_one_of<ast::Use, ast::Return, ast::ImportPackage, ast::DeployResource>(*node->statement);
  return fits ? "" : node->what;
}

void check_body(Context& context, const std::vector<ast::Statement>& body, Kind kind) {
  for (const ast::Statement& statement : body) {
    if (const std::string what = misfit(statement, kind); !what.empty())
      context.report(statement.span, kNotInBody, what, kind_name(kind));
    const auto* choice = std::get_if<ast::If>(&statement.node);
    for (size_t i = 0; choice && i < choice->branches.size(); ++i)
      check_body(context, choice->branches[i].statements, kind);
  }
}

}  // namespace

void StatementChecker::check_catalog(const ast::Catalog& node, const ast::Statement& statement) {
  std::visit(
      [&](const auto& own) {
        if constexpr (requires(Tables& tables) { tables.run(own); }) {
          context_.tables->run(own);
        } else if constexpr (requires(TableChange change) { change.run(own); }) {
          TableChange(context_, statement.span).run(own);
        } else if constexpr (requires(Federation federation) { federation.run(own, statement); }) {
          Federation(context_).run(own, statement);
        } else {
          this->run(own, statement);
        }
      },
      node.statement->node);
}

void StatementChecker::run(const ast::CreateContainer& node, const ast::Statement& statement) {
  definitions().create(node.object, kind_name(node.kind), statement);
}

void StatementChecker::run(const ast::Use& node, const ast::Statement&) {
  const std::string kind = kind_name(node.kind);
  const std::optional<catalog::Name> name = definitions().resolve(node.name, kind);
  if (!name) return;
  context_.scope.database = name->database;
  context_.scope.schema = node.kind == Kind::kSchema ? name->schema : catalog::kDefaultSchema;
  // These always exist, so a script that names no others needs no catalog.
  const bool is_default =
      name->database == catalog::kDefaultDatabase && context_.scope.schema == catalog::kDefaultSchema;
  if (!is_default && name->schema != catalog::kSystemSchema) definitions().require(*name, {kind}, node.name.span);
}

void StatementChecker::run(const ast::Drop& node, const ast::Statement&) {
  if (node.table) return context_.tables->drop_statistics(node);
  if (node.kind == Kind::kAssembly && is_built_in_assembly(node.name)) return;
  std::string kind = kind_name(node.kind);
  const std::optional<catalog::Name> name = definitions().resolve(node.name, kind, true);
  if (!name) return;
  const std::optional<catalog::Object> found = definitions().find(*name);
  if (node.kind == Kind::kTable && found && found->kind == kExternalTable) kind = kExternalTable;
  context_.tables->forget(*name);
  definitions().take({catalog::Action::kDrop, kind, *name, "", node.if_exists}, node.name.span);
}

void StatementChecker::run(const ast::CreateView& node, const ast::Statement& statement) {
  definitions().create(node.object, kind_name(Kind::kView), statement);
}

void StatementChecker::run(const ast::CreateType& node, const ast::Statement& statement) {
  const std::optional<TypedColumns> columns = check_columns(context_, node.columns);
  if (!columns) return;
  definitions().create(node.object, kind_name(Kind::kType), statement, parts_of(*columns),
                       fmt::format("CREATE TYPE {} AS TABLE (\n{}\n);", bracketed(node.object.name.parts.back().text),
                                   text_of(*columns)));
}

void StatementChecker::run(const ast::CreateRoutine& node, const ast::Statement& statement) {
  check_body(context_, node.body, node.kind);
  std::set<std::string> names;
  for (const auto* list : {&node.parameters, &node.results}) {
    for (const ast::RoutineVariable& variable : *list) {
      if (!names.insert(variable.name.text).second)
        context_.report(variable.name.span, kSameParameter, variable.name.text);
    }
  }
  definitions().create(node.object, kind_name(node.kind), statement);
}

void StatementChecker::run(const ast::CallProcedure& node, const ast::Statement&) {
  Routines(context_).call_procedure(node.call);
}

void StatementChecker::run(const ast::Return&, const ast::Statement& statement) {
  if (context_.call_depth == 0)
    return (void)context_.report(statement.span, kOnlyInBody, "RETURN", "a function or a procedure");
  context_.clash_if(context_.guard != entry_guard_);
  has_returned_ = true;
}

void StatementChecker::run(const ast::ImportPackage& node, const ast::Statement&) {
  for (const auto& [name, value] : Routines(context_).import_package(node.call)) {
    if (!node.alias) break;
    const ast::Name qualified{node.alias->text + "." + name, node.alias->span};
    if (context_.claim(qualified)) context_.scope.scalars[qualified.text] = value;
  }
}

void StatementChecker::run(const ast::Export& node, const ast::Statement& statement) {
  if (context_.call_depth == 0) return (void)context_.report(statement.span, kOnlyInBody, "EXPORT", "a package");
  std::visit([&](const auto& exported) { check_node(exported, statement.span); }, node.exported);
  if (const auto* declared = std::get_if<ast::Declare>(&node.exported)) exports_.insert(declared->name.text);
}

}  // namespace usql::check
