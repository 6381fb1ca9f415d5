// The statements that declare variables and rowsets, and those that set or say something.
#include "frontend/check/statements.h"

#include <algorithm>

#include "frontend/check/routines.h"

namespace usql::check {
namespace {

constexpr Message kNotACall{"result-count", "only a call of a function can be assigned to several rowsets"};
constexpr Message kUntypedVariable{"untyped-variable", "the type of '{}' cannot be inferred from null"};
constexpr Message kUnknownUsing{"unknown-name", "there is no namespace or type '{}'"};
constexpr Message kUnusedUsing{"unknown-namespace", "nothing is declared in '{}'", Severity::kWarning};
constexpr Message kUnknownSetting{"unknown-setting", "'{}' has no effect", Severity::kWarning};
constexpr Message kUnusedRowset{"unused-rowset", "rowset '{}' reaches no output, so it is not computed",
                                Severity::kWarning};
constexpr Message kRaisedError{"raised", "RAISE ERROR: {}"};
constexpr Message kRaisedWarning{"raised", "RAISE WARNING: {}", Severity::kWarning};
constexpr Message kNullRaise{"raised", "the message of a RAISE cannot be null"};

std::string lower_case(std::string text) {
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

}  // namespace

void StatementChecker::check_all(const std::vector<ast::Statement>& statements) {
  for (const ast::Statement& statement : statements) {
    if (has_returned_) return;
    std::visit(
        [&]<class Node>(const Node& node) {
          if constexpr (std::is_same_v<Node, ast::Catalog>) {
            check_catalog(node, statement);
          } else {
            check_node(node, statement.span);
          }
        },
        statement.node);
  }
}

void StatementChecker::warn_of_unused_rowsets() {
  std::vector<plan::Node*> roots = context_.plan.outputs;
  roots.append_range(maybe_read_);
  const std::vector<plan::Node*> live = plan::with_inputs(roots);
  const std::set<const plan::Node*> used(live.begin(), live.end());
  for (const auto& [name, node] : assigned_) {
    if (!used.contains(node)) context_.report(name->span, kUnusedRowset, name->text);
  }
}

void StatementChecker::apply(const ast::Set& node) {
  static const std::set<std::string> kHarmless = {
      "filesetv2dot5", "asynccompilerstoreaccess", "inputfilegrouping", "enableparquetudos",
      "gzipoutput",    "datapartitionedoutput",    "diagnostics"};
  const std::string name = lower_case(node.name.text);
  if (name == "@@diagnostics") return;
  if (name != "@@featurepreviews" && name != "@@internaldebug")
    return (void)context_.report(node.name.span, kUnknownSetting, node.name.text);
  const ExprPtr value =
      context_.evaluate_constant(expressions().check(*node.value, Type::of(Type::kString)), "a setting");
  const std::string list = value ? lower_case(value->constant.text.value_or("")) : "";
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find(',', begin), list.size());
    const std::string item = list.substr(begin, end - begin);
    const std::string flag = item.substr(0, item.find(':'));
    if (flag == "emptystringasnullwhenquoting") {
      context_.empty_string_is_null = item.ends_with(":on");
    } else if (!kHarmless.contains(flag) && !flag.empty()) {
      context_.report(node.value->span, kUnknownSetting, flag);
    }
    begin = end + 1;
  }
}

// Settings govern the whole script, so those outside any IF were applied first.
void StatementChecker::check_node(const ast::Set& node, Span) {
  if (depth_ > 0 || context_.call_depth > 0) apply(node);
  context_.clash_if(context_.guard != nullptr);
}

void StatementChecker::check_node(const ast::Declare& node, Span) {
  const std::string& name = node.name.text;
  Scope& scope = context_.scope;
  context_.clash_if(unmerged_.contains(name));
  if (scope.scalars.contains(name) && node.kind == ast::Declare::Kind::kExternal) return;
  if (!context_.claim(node.name)) return;
  ExprPtr value = expressions().check(*node.value, node.type ? expressions().type_of(*node.type) : nullptr);
  if (value->type->kind == Type::kNull) value = context_.fail(node.name.span, kUntypedVariable, name);
  if (node.kind == ast::Declare::Kind::kConst) context_.require_start_up_value(value, "a CONST");
  if (node.kind == ast::Declare::Kind::kExternal && value->type->is_scalar() && context_.call_depth == 0) {
    value = context_.add_parameter(name, value, std::string(context_.diagnostics.sources().text(node.value->span)));
  } else if (value->op != Op::kConstant && value->type->kind != Type::kFunc) {
    value = context_.add_variable(name, value);
  }
  scope.scalars[name] = value;
}

void StatementChecker::check_node(const ast::AssignRowset& node, Span) {
  std::vector<Rowset> rowsets(node.names.size());
  if (node.names.size() == 1) {
    rowsets[0] = QueryChecker(context_).check(*node.query);
  } else if (const auto* call = std::get_if<ast::FunctionCall>(&node.query->node)) {
    rowsets = Routines(context_).call_function(*call, node.names.size());
  } else {
    context_.report(node.query->span, kNotACall);
  }
  for (size_t i = 0; i < rowsets.size(); ++i) {
    const ast::Name& name = node.names[i];
    if (!context_.scope.rowsets.contains(name.text)) context_.claim(name);
    context_.scope.rowsets[name.text] = rowsets[i];
    assigned_.emplace_back(&name, rowsets[i].node);
  }
}

void StatementChecker::check_node(const ast::Output& node, Span span) { QueryChecker(context_).output(node, span); }

void StatementChecker::check_node(const ast::Raise& node, Span span) {
  const ExprPtr message = expressions().check(*node.message, Type::of(Type::kString));
  if (!context_.require_start_up_value(message, "the message of a RAISE")) return;
  if (context_.guard || plan::binding_of(context_.plan, *message) != plan::Binding::kCompile) {
    context_.plan.raises.push_back({message, context_.guard, node.is_error, context_.plan.variables.size()});
  } else if (const ExprPtr text = context_.evaluate(message, "the message of a RAISE")) {
    context_.report(span,
                    !text->constant.text ? kNullRaise
                    : node.is_error      ? kRaisedError
                                         : kRaisedWarning,
                    text->constant.text.value_or(""));
  }
}

void StatementChecker::check_node(const ast::Using& node, Span) {
  const Meaning target = expressions().resolve_dotted(node.target);
  const bool is_known = target.kind == Meaning::kType || target.kind == Meaning::kNamespace;
  if (!node.alias) {
    context_.scope.usings.push_back(is_known ? target.name : node.target.name);
    const bool is_framework = node.target.name.starts_with("System") || node.target.name.starts_with("Microsoft");
    if (!is_known && !is_framework) context_.report(node.target.span, kUnusedUsing, node.target.name);
  } else if (is_known) {
    context_.scope.aliases[node.alias->text] = target;
  } else {
    context_.report(node.target.span, kUnknownUsing, node.target.name);
  }
}

}  // namespace usql::check
