// The statements of a script.
//
// An IF on a value that only the job will know compiles every branch, each under a guard: a variable that says
// whether the branch is taken. A rowset that the branches assign becomes the union of theirs. Where that does not
// type-check, the script is checked again with each IF decided by the values as built.
#include <algorithm>

#include "frontend/check/check.h"
#include "frontend/check/queries.h"
#include "frontend/syntax/ast_catalog.h"

namespace usql::check {
namespace {

constexpr Message kRedeclared{"redeclared", "'{}' is already declared{}"};
constexpr Message kUntypedVariable{"untyped-variable", "the type of '{}' cannot be inferred from null"};
constexpr Message kUnknownUsing{"unknown-name", "there is no namespace or type '{}'"};
constexpr Message kUnusedUsing{"unknown-namespace", "nothing is declared in '{}'", Severity::kWarning};
constexpr Message kUnknownSetting{"unknown-setting", "'{}' has no effect", Severity::kWarning};
constexpr Message kUnusedRowset{"unused-rowset", "rowset '{}' reaches no output, so it is not computed",
                                Severity::kWarning};
constexpr Message kRaisedError{"raised", "RAISE ERROR: {}"};
constexpr Message kRaisedWarning{"raised", "RAISE WARNING: {}", Severity::kWarning};
constexpr Message kBadResource{"bad-resource", "cannot deploy \"{}\": {}"};
constexpr Message kNullRaise{"raised", "the message of a RAISE cannot be null"};

std::string lower_case(std::string text) {
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

ExprPtr make_record(std::vector<std::string> names, const ExprList& values) {
  std::vector<TypeRef> types;
  for (const ExprPtr& value : values) types.push_back(value->type);
  return make(Op::kNewRecord, Type::anonymous(std::move(names), std::move(types)), {}, values);
}

class ScriptChecker {
 public:
  ScriptChecker(Context context, bool decides_branches)
      : context_(std::move(context)), decides_branches_(decides_branches) {}

  void check(const ast::Script& script) {
    context_.scope.usings = {"",
                             "System",
                             "System.Linq",
                             "System.Globalization",
                             "System.Text",
                             "System.Text.RegularExpressions",
                             "System.Collections.Generic",
                             "Microsoft.Analytics.Defaults",
                             "Microsoft.Analytics.Interfaces",
                             "Microsoft.Analytics.Types.Sql"};
    declare_job_info();
    declare_undeclared_parameters(script);
    for (const ast::Statement& statement : script.statements) {
      if (const auto* setting = std::get_if<ast::Set>(&statement.node)) apply(*setting);
    }
    check_all(script.statements);
  }

  // Whether the script must be checked again with each IF decided.
  bool needs_decisions(bool has_errors) const { return has_open_branches_ && (has_errors || branches_clash_); }

  void warn_of_unused_rowsets() {
    std::vector<plan::Node*> roots = context_.plan.outputs;
    roots.insert(roots.end(), maybe_read_.begin(), maybe_read_.end());
    const std::vector<plan::Node*> live = plan::with_inputs(roots);
    const std::set<const plan::Node*> used(live.begin(), live.end());
    for (const auto& [name, node] : assigned_) {
      if (!used.contains(node)) context_.report(name->span, kUnusedRowset, name->text);
    }
  }

 private:
  ExpressionChecker expressions() { return ExpressionChecker(context_); }

  void check_all(const std::vector<ast::Statement>& statements) {
    for (const ast::Statement& statement : statements) {
      std::visit([&](const auto& node) { check_node(node, statement.span); }, statement.node);
    }
  }

  void declare_job_info() {
    const std::string_view text = context_.diagnostics.sources().text(0);
    if (text.find("@@JobInfo") == std::string::npos && text.find("@@JOBINFO") == std::string::npos) return;
    const ExprPtr no_text = make_default(Type::of(Type::kString), {});
    const ExprPtr no_number = make_default(Type::of(Type::kInt)->or_null(), {});
    const ExprPtr id = make_nullable(expressions().call_static("System.Guid", "NewGuid", {}, {}));
    const ExprPtr now = make_nullable(expressions().call_static("System.DateTime", "get_UtcNow", {}, {}));
    const ExprPtr info =
        make_record({"Id", "Name", "Priority", "Allocation", "Account", "Submit"},
                    {id, make_string(context_.diagnostics.sources().name(0), {}), no_number, no_number,
                     make_record({"Name"}, {no_text}), make_record({"Alias", "Date"}, {no_text, now})});
    context_.scope.scalars["@@JobInfo"] = context_.scope.scalars["@@JOBINFO"] =
        context_.add_variable("@@JobInfo", info);
  }

  static bool declares(const std::vector<ast::Statement>& statements, const std::string& name) {
    return std::ranges::any_of(statements, [&](const ast::Statement& statement) {
      if (const auto* declare = std::get_if<ast::Declare>(&statement.node)) return declare->name.text == name;
      const auto* choice = std::get_if<ast::If>(&statement.node);
      return choice && std::ranges::any_of(choice->branches,
                                           [&](const auto& branch) { return declares(branch.statements, name); });
    });
  }

  // As schedulers did, --param declares a string that the script uses and does not declare.
  void declare_undeclared_parameters(const ast::Script& script) {
    for (const auto& [name, text] : context_.parameters) {
      const std::string variable = "@" + name;
      if (declares(script.statements, variable) ||
          context_.diagnostics.sources().text(0).find(variable) == std::string::npos)
        continue;
      context_.scope.scalars[variable] = context_.add_parameter(variable, make_string(text, {}), text);
    }
  }

  void apply(const ast::Set& node) {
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
  void check_node(const ast::Set& node, Span) {
    if (depth_ > 0) apply(node);
    branches_clash_ |= context_.guard != nullptr;
  }

  void check_node(const ast::Declare& node, Span) {
    const std::string& name = node.name.text;
    Scope& scope = context_.scope;
    branches_clash_ |= unmerged_.contains(name);
    if (scope.scalars.contains(name) && node.kind == ast::Declare::Kind::kExternal) return;
    if (scope.scalars.contains(name) || scope.rowsets.contains(name)) {
      return (void)context_.report(node.name.span, kRedeclared, name,
                                   scope.rowsets.contains(name) ? " as a rowset" : "");
    }
    ExprPtr value = expressions().check(*node.value, node.type ? expressions().type_of(*node.type) : nullptr);
    if (value->type->kind == Type::kNull) value = context_.fail(node.name.span, kUntypedVariable, name);
    if (node.kind == ast::Declare::Kind::kConst) context_.require_start_up_value(value, "a CONST");
    if (node.kind == ast::Declare::Kind::kExternal && value->type->is_scalar()) {
      value = context_.add_parameter(name, value, std::string(context_.diagnostics.sources().text(node.value->span)));
    } else if (value->op != Op::kConstant && value->type->kind != Type::kFunc) {
      value = context_.add_variable(name, value);
    }
    scope.scalars[name] = value;
  }

  void check_node(const ast::AssignRowset& node, Span) {
    const Rowset rowset = QueryChecker(context_).check(*node.query);
    for (const ast::Name& name : node.names) {
      if (context_.scope.scalars.contains(name.text))
        context_.report(name.span, kRedeclared, name.text, " as a single value");
      context_.scope.rowsets[name.text] = rowset;
      assigned_.emplace_back(&name, rowset.node);
    }
  }

  void check_node(const ast::Output& node, Span span) { QueryChecker(context_).output(node, span); }

  void check_node(const ast::Raise& node, Span span) {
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

  void check_node(const ast::Using& node, Span) {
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

  void check_node(const ast::ReferenceAssembly& node, Span span) {
    static const std::set<std::string> kBuiltIn = {"Newtonsoft.Json", "Microsoft.Analytics.Samples.Formats", "Avro",
                                                   "log4net", "Microsoft.Hadoop.Avro"};
    if (!node.is_system && !kBuiltIn.contains(node.name.parts.back().text))
      context_.report(span, kNotSupported, "REFERENCE ASSEMBLY");
  }

  void check_node(const ast::Catalog& node, Span span) {
    const auto* deployment = std::get_if<ast::DeployResource>(&node.statement->node);
    if (deployment == nullptr) return static_cast<void>(context_.report(span, kNotSupported, node.what));
    for (const ast::ExpressionPtr& path : deployment->paths) deploy(*path);
  }

  void deploy(const ast::Expression& written) {
    const ExprPtr value =
        context_.evaluate_constant(expressions().check(written, Type::of(Type::kString)), "a resource's path");
    if (!value) return;
    const std::string path = value->constant.text.value_or("");
    std::vector<plan::Resource>& resources = context_.plan.resources;
    try {
      plan::Resource resource = context_.environment.read_resource(path);
      const auto namesake = std::ranges::find(resources, resource.name, &plan::Resource::name);
      if (namesake == resources.end()) return resources.push_back(std::move(resource));
      if (namesake->path != resource.path)
        context_.report(written.span, kBadResource, path, "another resource has the same file name");
    } catch (const std::runtime_error& error) {
      context_.report(written.span, kBadResource, path, error.what());
    }
  }

  // A condition as a constant, where it is one or must be taken for one.
  ExprPtr check_condition(const ast::If::Branch& branch) {
    if (!branch.condition) return make_bool(true, {});
    const ExprPtr condition = expressions().check(*branch.condition, Type::of(Type::kBool));
    if (!context_.require_start_up_value(condition, "the condition of an IF")) return make_bool(false, {});
    const bool is_constant = plan::binding_of(context_.plan, *condition) == plan::Binding::kCompile;
    if (!is_constant && !decides_branches_) return condition;
    const ExprPtr value = context_.evaluate(condition, "the condition of an IF");
    if (value && !is_constant) {
      const std::string text(context_.diagnostics.sources().text(branch.condition->span));
      const ExprPtr message = make_string(
          fmt::format(
              "the branches of this IF cannot share one job, and this job was built where `{}` was {}; build it again, "
              "with any --param that the condition needs",
              text, integer_value(*value) == 1),
          condition->span);
      context_.plan.raises.push_back({message, make_test(Op::kNot, {make_test(Op::kEqual, {condition, value})}), true,
                                      context_.plan.variables.size()});
      context_.plan.depends_on_files = true;
    }
    return value ? value : make_bool(false, {});
  }

  // A branch that is not taken is not checked, so any rowset whose name it holds counts as read.
  void skip(const ast::If::Branch& branch) {
    for (const ast::Statement& statement : branch.statements) {
      const std::string_view text = context_.diagnostics.sources().text(statement.span);
      for (const auto& [name, rowset] : context_.scope.rowsets) {
        if (rowset && text.find(name) != std::string::npos) maybe_read_.push_back(rowset.node);
      }
    }
  }

  struct Outcome {
    ExprPtr guard;
    Scope scope;
  };

  void check_node(const ast::If& node, Span span) {
    const ExprPtr outer = context_.guard;
    const Scope before = context_.scope;
    std::vector<Outcome> outcomes;
    // While it runs, `context_.guard` says that no earlier branch is taken.
    const auto narrowed = [&](const ExprPtr& condition) {
      const ExprPtr reached = std::exchange(context_.guard, nullptr);
      const ExprPtr guard =
          context_.add_variable("IF", reached ? make_test(Op::kAnd, {reached, condition}) : condition);
      context_.guard = reached;
      return guard;
    };
    ++depth_;
    const ast::If::Branch* certain = nullptr;
    for (const ast::If::Branch& branch : node.branches) {
      const ExprPtr condition = certain ? make_bool(false, {}) : check_condition(branch);
      if (condition->op == Op::kConstant) {
        if (integer_value(*condition) == 0) {
          skip(branch);
        } else {
          certain = &branch;
        }
        continue;
      }
      has_open_branches_ = true;
      const ExprPtr taken = narrowed(condition);
      const ExprPtr rest = narrowed(make_test(Op::kNot, {taken}));
      context_.guard = taken;
      check_all(branch.statements);
      outcomes.push_back({taken, std::exchange(context_.scope, before)});
      context_.guard = rest;
    }
    if (certain) check_all(certain->statements);
    --depth_;
    outcomes.push_back({std::exchange(context_.guard, outer), context_.scope});
    if (outcomes.size() == 1) return;
    merge_scalars(outcomes);
    merge_rowsets(outcomes, span);
    for (const Outcome& outcome : outcomes) {
      for (const auto& [name, value] : outcome.scope.scalars) {
        if (!context_.scope.scalars.contains(name)) unmerged_.insert(name);
      }
    }
  }

  // A name stays visible after END only if every outcome gives it the same type.
  void merge_scalars(const std::vector<Outcome>& outcomes) {
    for (const auto& [name, last] : outcomes.back().scope.scalars) {
      ExprPtr merged = last;
      for (size_t i = outcomes.size() - 1; merged && i-- > 0;) {
        const auto own = outcomes[i].scope.scalars.find(name);
        if (own == outcomes[i].scope.scalars.end() || own->second->type != last->type) {
          merged = nullptr;
        } else if (own->second != last) {
          merged = make_conditional(outcomes[i].guard, own->second, merged);
        }
      }
      if (!merged) {
        context_.scope.scalars.erase(name);
      } else if (merged != last) {
        context_.scope.scalars[name] = last->type->kind == Type::kFunc ? merged : context_.add_variable(name, merged);
      }
    }
  }

  void merge_rowsets(const std::vector<Outcome>& outcomes, Span span) {
    const auto same_column = [&](const NamedColumn& a, const NamedColumn& b) {
      return a.name == b.name && context_.plan.type_of(a.id) == context_.plan.type_of(b.id);
    };
    for (const auto& [name, last] : outcomes.back().scope.rowsets) {
      std::vector<Rowset> inputs;
      for (const Outcome& outcome : outcomes) {
        const auto own = outcome.scope.rowsets.find(name);
        if (own != outcome.scope.rowsets.end() && std::ranges::equal(own->second.columns, last.columns, same_column))
          inputs.push_back(own->second);
      }
      if (inputs.size() < outcomes.size()) {
        context_.scope.rowsets.erase(name);
      } else if (last && std::ranges::any_of(inputs, [&](const Rowset& input) { return input.node != last.node; })) {
        for (size_t i = 0; i < inputs.size(); ++i)
          inputs[i].node = context_.plan.filter(inputs[i].node, {outcomes[i].guard});
        context_.scope.rowsets[name] = QueryChecker(context_).union_all(inputs, span);
      }
    }
  }

  Context context_;
  bool decides_branches_;
  bool has_open_branches_ = false;
  bool branches_clash_ = false;
  std::set<std::string> unmerged_;  // Variables that only some branches of an IF declared.
  std::vector<std::pair<const ast::Name*, const plan::Node*>> assigned_;
  std::vector<plan::Node*> maybe_read_;
  int depth_ = 0;
};

}  // namespace

std::unique_ptr<plan::Plan> check_script(const ast::Script& script, const Library& library,
                                         const std::map<std::string, std::string>& parameters,
                                         plan::Environment& environment, Diagnostics& diagnostics) {
  const size_t reported = diagnostics.count();
  for (bool decides_branches = false;; decides_branches = true) {
    diagnostics.truncate(reported);
    auto plan = std::make_unique<plan::Plan>();
    ScriptChecker checker({diagnostics, library, environment, *plan, parameters}, decides_branches);
    checker.check(script);
    if (checker.needs_decisions(diagnostics.has_errors(reported))) continue;
    if (!diagnostics.has_errors(reported)) checker.warn_of_unused_rowsets();
    return plan;
  }
}

}  // namespace usql::check
