// IF.
//
// An IF on a value that only the job will know compiles every branch, each under a guard: a variable that says
// whether the branch is taken. A rowset that the branches assign becomes the union of theirs. Where that does not
// type-check, the script is checked again, with the IF that is likeliest to be at fault decided by the values as built.
#include <algorithm>

#include "frontend/check/statements.h"

namespace usql::check {
namespace {

// A guard is computed whichever branches are taken.
ExprPtr add_guard(Context& context, const ExprPtr& value) {
  ExprPtr guard = context.add_variable("IF", value);
  context.plan.variables.back().guard = nullptr;
  return guard;
}

}  // namespace

// A condition as a constant, where it is one or must be taken for one.
ExprPtr StatementChecker::check_condition(const ast::If::Branch& branch, bool is_decided) {
  if (!branch.condition) return make_bool(true, {});
  const ExprPtr condition = expressions().check(*branch.condition, Type::of(Type::kBool));
  if (!context_.require_start_up_value(condition, "the condition of an IF")) return make_bool(false, {});
  const bool is_constant = plan::binding_of(context_.plan, *condition) == plan::Binding::kCompile;
  if (!is_constant && !is_decided) return condition;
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
void StatementChecker::skip(const ast::If::Branch& branch) {
  for (const ast::Statement& statement : branch.statements) {
    const std::string_view text = context_.diagnostics.sources().text(statement.span);
    for (const auto& [name, rowset] : context_.scope.rowsets) {
      if (rowset && text.contains(name)) maybe_read_.push_back(rowset.node);
    }
  }
}

void StatementChecker::check_node(const ast::If& node, Span span) {
  const ExprPtr outer = context_.guard;
  const Scope before = context_.scope;
  Branching& branching = context_.branching;
  const size_t reported = context_.diagnostics.count();
  const size_t clashes = branching.clashes;
  const size_t troubled = branching.troubled.size();
  const size_t changes_before = definitions().change_count();
  std::vector<Outcome> outcomes;
  // While it runs, `context_.guard` says that no earlier branch is taken.
  const auto narrowed = [&](const ExprPtr& condition) {
    return add_guard(context_, context_.guard ? make_test(Op::kAnd, {context_.guard, condition}) : condition);
  };
  ++depth_;
  const ast::If::Branch* certain = nullptr;
  for (const ast::If::Branch& branch : node.branches) {
    const ExprPtr condition =
        certain ? make_bool(false, {}) : check_condition(branch, branching.decided.contains(&node));
    if (condition->op == Op::kConstant) {
      if (integer_value(*condition) == 0) {
        skip(branch);
      } else {
        certain = &branch;
      }
      continue;
    }
    branching.open.insert(&node);
    const ExprPtr taken = narrowed(condition);
    const ExprPtr rest = narrowed(make_test(Op::kNot, {taken}));
    context_.guard = taken;
    check_all(branch.statements);
    outcomes.push_back({taken, std::exchange(context_.scope, before), definitions().undo_since(changes_before)});
    context_.guard = rest;
  }
  if (certain) check_all(certain->statements);
  --depth_;
  outcomes.push_back({std::exchange(context_.guard, outer), context_.scope});
  if (outcomes.size() == 1) return;
  outcomes.back().changed_definitions = definitions().undo_since(changes_before);
  merge_definitions(outcomes);
  merge_scalars(outcomes);
  merge_rowsets(outcomes, before, span);
  for (const Outcome& outcome : outcomes) {
    const auto place = [](const Scope& scope) { return std::tie(scope.database, scope.schema, scope.bound); };
    context_.clash_if(place(outcome.scope) != place(context_.scope));
    for (const auto& [name, value] : outcome.scope.scalars) {
      if (!context_.scope.scalars.contains(name)) unmerged_.insert(name);
    }
    if (outcome.scope.scalars.size() + outcome.scope.rowsets.size() >
        context_.scope.scalars.size() + context_.scope.rowsets.size())
      branching.lossy.insert(&node);
  }
  // An IF inside this one is tried first.
  const bool has_trouble = branching.clashes != clashes || context_.diagnostics.has_errors(reported);
  if (has_trouble && branching.troubled.size() == troubled) branching.troubled.insert(&node);
}

// A name stays visible after END only if every outcome gives it the same type.
void StatementChecker::merge_scalars(const std::vector<Outcome>& outcomes) {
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

// However deeply IFs nest, the rows from before them are read once, and no filter parts their unions, which the
// planner therefore makes one.
Rowset StatementChecker::merge_rowset(const std::vector<Outcome>& outcomes, std::vector<Rowset> inputs, Rowset before,
                                      Span span) {
  std::vector<Rowset> assigned;
  ExprList keeping;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto inner = merged_.find(inputs[i].node);
    const bool is_gated = inner != merged_.end() && inner->second.guard == outcomes[i].guard;
    if (inputs[i].node == before.node) {
      keeping.push_back(outcomes[i].guard);
    } else if (is_gated && inner->second.is_kept && inner->second.before == before.node) {
      keeping.push_back(inner->second.is_kept);
      assigned.push_back(inner->second.assigned);
    } else {
      if (!is_gated) inputs[i].node = context_.plan.filter(inputs[i].node, {outcomes[i].guard});
      assigned.push_back(std::move(inputs[i]));
    }
  }
  QueryChecker queries(context_);
  Merged merged{context_.guard, assigned.size() == 1 ? assigned[0] : queries.union_all(assigned, span), before.node};
  Rowset result = merged.assigned;
  if (!keeping.empty()) {
    merged.is_kept = keeping.size() == 1 ? keeping[0] : add_guard(context_, make_chain(Op::kOr, keeping));
    before.node = context_.plan.filter(before.node, {merged.is_kept});
    result = queries.union_all({merged.assigned, before}, span);
  }
  merged_.emplace(result.node, std::move(merged));
  return result;
}

void StatementChecker::merge_rowsets(const std::vector<Outcome>& outcomes, const Scope& before, Span span) {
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
      const auto earlier = before.rowsets.find(name);
      context_.scope.rowsets[name] =
          merge_rowset(outcomes, std::move(inputs), earlier == before.rowsets.end() ? Rowset{} : earlier->second, span);
    }
  }
}

// What follows is compiled against the definitions that the branch taken as built leaves. The job checks those that
// it uses, so it may take another branch too.
void StatementChecker::merge_definitions(const std::vector<Outcome>& outcomes) {
  if (std::ranges::all_of(outcomes, [](const Outcome& outcome) { return outcome.changed_definitions.empty(); })) return;
  context_.plan.depends_on_files = true;
  const auto taken = std::find_if(outcomes.begin(), outcomes.end() - 1, [&](const Outcome& outcome) {
    const ExprPtr holds = plan::evaluate(context_.environment, context_.plan, outcome.guard).value;
    return holds && integer_value(*holds) == 1;
  });
  definitions().redo(taken->changed_definitions);
}

}  // namespace usql::check
