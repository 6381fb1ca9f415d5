// What holds for a whole script: its parameters and settings, the database that it starts in, and the writes at its
// end.
#include <algorithm>

#include "frontend/check/statements.h"
#include "frontend/check/tables.h"

namespace usql::check {
namespace {

// After so many, every open IF is decided at once.
constexpr int kMostChoosyAttempts = 4;

bool declares(const std::vector<ast::Statement>& statements, const std::string& name) {
  return std::ranges::any_of(statements, [&](const ast::Statement& statement) {
    if (const auto* declare = std::get_if<ast::Declare>(&statement.node)) return declare->name.text == name;
    const auto* choice = std::get_if<ast::If>(&statement.node);
    return choice &&
           std::ranges::any_of(choice->branches, [&](const auto& branch) { return declares(branch.statements, name); });
  });
}

// As schedulers did, --param declares a string that the script uses and does not declare.
void declare_undeclared_parameters(Context& context, const ast::Script& script) {
  for (const auto& [name, text] : context.host.parameters) {
    const std::string variable = "@" + name;
    if (declares(script.statements, variable) || !context.diagnostics.sources().text(0).contains(variable)) continue;
    context.scope.scalars[variable] = context.add_parameter(variable, make_string(text, {}), text);
  }
}

}  // namespace

std::unique_ptr<plan::Plan> check_script(const ast::Script& script, const Library& library, const Host& host,
                                         plan::Environment& environment, Diagnostics& diagnostics) {
  const size_t reported = diagnostics.count();
  Definitions::Parsed parsed;
  std::set<const ast::If*> decided;
  for (int attempt = 1;; ++attempt) {
    diagnostics.truncate(reported);
    auto plan = std::make_unique<plan::Plan>();
    Context context{diagnostics, library, environment, *plan, host, {decided}};
    Definitions definitions(context, parsed);
    Tables tables(context);
    context.definitions = &definitions;
    context.tables = &tables;
    context.scope = Scope::starting_in(host.database, std::string(catalog::kDefaultSchema));
    declare_undeclared_parameters(context, script);

    StatementChecker checker(context);
    for (const ast::Statement& statement : script.statements) {
      if (const auto* setting = std::get_if<ast::Set>(&statement.node)) checker.apply(*setting);
    }
    checker.check_all(script.statements);
    const bool has_errors = diagnostics.has_errors(reported);
    if (Branching& found = context.branching; !found.open.empty() && (has_errors || found.clashes != 0)) {
      const bool is_choosy = attempt <= kMostChoosyAttempts;
      decided.merge(is_choosy && !found.troubled.empty() ? found.troubled
                    : is_choosy && !found.lossy.empty()  ? found.lossy
                                                         : found.open);
      continue;
    }
    if (has_errors) return plan;
    tables.write_all();
    checker.warn_of_unused_rowsets();
    return plan;
  }
}

}  // namespace usql::check
