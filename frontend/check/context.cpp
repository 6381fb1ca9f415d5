#include "frontend/check/context.h"

#include <algorithm>

namespace usql::check {
namespace {

constexpr Message kNotStartUpValue{"not-constant", "{} must be known when the job starts, so it cannot use {}"};
constexpr Message kNotConstant{"not-constant",
                               "{} must be known when compiling, so it cannot use a parameter, the clock or FILE"};
constexpr Message kRedeclared{"redeclared", "'{}' is already declared{}"};
constexpr Message kConstantThrows{"constant-throws", "{} cannot be evaluated: {}"};

constexpr size_t kMostNameParts = 4;

}  // namespace

bool NamedColumn::is_qualified_by(std::span<const ast::Name> written) const {
  const size_t count = written.size();
  if (written.back().text != qualifier) return false;
  if (count == 1) return true;
  if (!source || count > kMostNameParts) return false;
  const std::string_view schema = written[count - 2].text;
  return (schema.empty() ? catalog::kDefaultSchema : schema) == source->schema &&
         (count == 2 || written[count - 3].text == source->database);
}

void Rowset::qualify(const std::string& qualifier, const std::optional<catalog::Name>& source) {
  const auto shared = source ? std::make_shared<const catalog::Name>(*source) : nullptr;
  for (NamedColumn& column : columns) {
    column.qualifier = qualifier;
    column.source = shared;
  }
}

plan::Columns Rowset::ids() const {
  plan::Columns ids;
  for (const NamedColumn& column : columns) ids.push_back(column.id);
  return ids;
}

const NamedColumn* Rowset::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &NamedColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> names_of(std::span<const NamedColumn> columns) {
  std::vector<std::string> names;
  for (const NamedColumn& column : columns) names.push_back(column.name);
  return names;
}

std::vector<ast::Name> object_name_in(const ast::Expression& expression) {
  std::vector<ast::Name> parts;
  for (const ast::Expression* rest = &expression; parts.size() < kMostNameParts;) {
    if (const auto* identifier = std::get_if<ast::Identifier>(&rest->node)) {
      parts.insert(parts.begin(), identifier->name);
      return identifier->is_global ? std::vector<ast::Name>{} : parts;
    }
    const auto* access = std::get_if<ast::MemberAccess>(&rest->node);
    if (access == nullptr) break;
    parts.insert(parts.begin(), access->name);
    rest = access->object.get();
  }
  return {};
}

Scope Scope::starting_in(std::string database, std::string schema) {
  return {std::move(database),
          std::move(schema),
          {"", "System", "System.Linq", "System.Globalization", "System.Text", "System.Text.RegularExpressions",
           "System.Collections.Generic", "Microsoft.Analytics.Defaults", "Microsoft.Analytics.Interfaces",
           "Microsoft.Analytics.Types.Sql"}};
}

bool Context::claim(const ast::Name& name) {
  if (scope.inherited.erase(name.text) != 0) {
    scope.scalars.erase(name.text);
    scope.rowsets.erase(name.text);
    scope.bound.erase(name.text);
  }
  const bool is_rowset = scope.rowsets.contains(name.text);
  if (!is_rowset && !scope.scalars.contains(name.text) && !scope.bound.contains(name.text)) return true;
  report(name.span, kRedeclared, name.text,
         is_rowset                         ? " as a rowset"
         : scope.bound.contains(name.text) ? ""
                                           : " as a single value");
  return false;
}

ExprPtr Context::add_variable(std::string name, const ExprPtr& value) {
  plan.variables.push_back({std::move(name), value, guard});
  return make(Op::kVariable, value->type, value->span, {}, static_cast<uint32_t>(plan.variables.size() - 1));
}

ExprPtr Context::add_parameter(const std::string& name, const ExprPtr& value, std::string default_text) {
  ExprPtr read = add_variable(name, value);
  plan::Variable& variable = plan.variables.back();
  variable.is_external = true;
  variable.default_text = std::move(default_text);
  if (const auto given = host.parameters.find(name.substr(1)); given != host.parameters.end())
    variable.built_value = given->second;
  return read;
}

bool Context::require_start_up_value(const ExprPtr& value, std::string_view what) {
  if (failed(value)) return false;
  const plan::Binding binding = plan::binding_of(plan, *value);
  if (binding <= plan::Binding::kJobStart) return true;
  report(value->span, kNotStartUpValue, what, binding == plan::Binding::kRow ? "a column" : "code-behind");
  return false;
}

ExprPtr Context::evaluate(const ExprPtr& value, std::string_view what) {
  if (!require_start_up_value(value, what)) return nullptr;
  const plan::Evaluation result = plan::evaluate(environment, plan, value);
  if (!result.exception.empty()) report(value->span, kConstantThrows, what, result.exception);
  return result.value;
}

ExprPtr Context::evaluate_constant(const ExprPtr& value, std::string_view what) {
  if (plan::binding_of(plan, *value) != plan::Binding::kJobStart) return evaluate(value, what);
  report(value->span, kNotConstant, what);
  return nullptr;
}

}  // namespace usql::check
