// PROCESS, REDUCE and COMBINE: their PRODUCE, READONLY and REQUIRED clauses, and their keys.
#include <algorithm>

#include "frontend/check/user_operators.h"
#include "frontend/plan/optimize.h"

namespace usql::check {
namespace {

using Kind = UserOperator::Kind;

constexpr Message kUnknownColumn{"unknown-column", "there is no {} column '{}'"};
constexpr Message kReadonlyKey{"readonly-column", "only a key can be READONLY here, since a group has one value of it"};
constexpr Message kCombineCondition{"combine-condition",
                                    "COMBINE needs equalities between its two sides, joined by AND"};

// COMBINE's clauses may say which side they mean, as in `l.id`.
bool is_named(const NamedColumn& column, const std::string& written) {
  return written == column.name || written == column.qualifier + "." + column.name;
}

}  // namespace

// The clauses of one operator. READONLY columns pass the operator by, and it produces the others.
class OperatorClauses {
 public:
  OperatorClauses(QueryChecker& queries, const ast::Operator& node, const Rowset& input)
      : queries_(queries), context_(queries.context_), node_(node), input_(input) {
    const size_t reported = context_.diagnostics.count();
    for (const ast::ColumnDefinition& column : node.produce) {
      const NamedColumn* source = readonly_source(column.name.text);
      const NamedColumn* namesake = source ? source : column.type ? nullptr : find(column.name);
      TypeRef type = column.type ? ExpressionChecker(context_).type_of(*column.type)
                     : namesake  ? context_.plan.type_of(namesake->id)
                                 : Type::of(Type::kError);
      queries.require_column_type(type, column.name.span);
      schema_.columns.push_back(
          {"", column.name.text, context_.plan.add_column(column.name.text, type), column.name.span});
      sources_.push_back(source);
      if (source == nullptr) produced.push_back(schema_.columns.back());
    }
    for (const std::optional<ast::ColumnUse>* use : {&node.readonly, &node.required}) {
      for (const auto& [name, targets] : *use ? (*use)->columns : decltype(ast::ColumnUse::columns){}) {
        const NamedColumn* source = find(name);
        if (source == nullptr || use != &node.readonly) continue;
        const ast::Name target = targets.empty() ? ast::Name{source->name, name.span} : targets[0];
        if (!schema_.find(target.text)) context_.report(target.span, kUnknownColumn, "produced", target.text);
      }
    }
    for (const ast::SortKey& key : node.sorted_by) ExpressionChecker(context_, schema_.columns).check(*key.value);
    is_valid = queries.require_unique_names(schema_) && !context_.diagnostics.has_errors(reported);
  }

  // What the operator sees of an input.
  Rowset visible(Rowset rows) const {
    if (!node_.required || node_.required->all) return rows;
    std::erase_if(rows.columns, [&](const NamedColumn& column) {
      return std::ranges::none_of(node_.required->columns,
                                  [&](const auto& entry) { return is_named(column, entry.first.text); });
    });
    return rows;
  }

  // Puts the columns in PRODUCE's order. `ran` has the produced ones last; `pass` finds a READONLY one in it.
  Rowset arrange(const Rowset& ran, const std::function<ExprPtr(const NamedColumn& source, Span)>& pass,
                 bool outer = false) const {
    if (!ran) return ran;
    ExprList values;
    auto next = ran.columns.end() - std::ssize(produced);
    for (size_t i = 0; i < sources_.size(); ++i) {
      const NamedColumn& column = schema_.columns[i];
      const ExprPtr value = sources_[i] ? pass(*sources_[i], column.span) : context_.plan.read(next++->id, column.span);
      TypeRef declared = context_.plan.type_of(column.id);
      const bool keeps_type = sources_[i] ? !node_.produce[i].type : value->type == declared->or_null() && outer;
      values.push_back(keeps_type ? value : Conversions(context_).implicit(value, declared));
    }
    return std::ranges::any_of(values, failed) ? Rowset{} : queries_.replaced({ran.node, schema_.columns}, 0, values);
  }

  const NamedColumn* find(const ast::Name& name) const {
    const NamedColumn* column = lookup(name.text);
    if (!column)
      context_.report(name.span, kUnknownColumn, "input", name.text).suggest(name.text, names_of(input_.columns));
    return column;
  }

  std::vector<NamedColumn> produced;
  bool is_valid = false;

 private:
  const NamedColumn* lookup(const std::string& written) const {
    const auto found =
        std::ranges::find_if(input_.columns, [&](const NamedColumn& column) { return is_named(column, written); });
    return found == input_.columns.end() ? nullptr : &*found;
  }

  const NamedColumn* readonly_source(const std::string& output) const {
    if (!node_.readonly) return nullptr;
    if (node_.readonly->all) return input_.find(output);
    for (const auto& [name, targets] : node_.readonly->columns) {
      const NamedColumn* source = lookup(name.text);
      if (source && (targets.empty() ? source->name : targets[0].text) == output) return source;
    }
    return nullptr;
  }

  QueryChecker& queries_;
  Context& context_;
  const ast::Operator& node_;
  const Rowset& input_;
  Rowset schema_;
  std::vector<const NamedColumn*> sources_;
};

Rowset QueryChecker::check_node(const ast::Process& node, Span) {
  const Rowset input = check(*node.input);
  if (!input) return input;
  const OperatorClauses clauses(*this, node.processor, input);
  UserOperator processor(*this, Kind::kProcess, *node.processor.object);
  if (!clauses.is_valid || !processor.resolve({clauses.visible(input)}, clauses.produced)) return {};
  return clauses.arrange(processor.on_rows(clauses.visible(input), input.columns, clauses.produced, false),
                         [&](const NamedColumn& source, Span span) { return plan_.read(source.id, span); });
}

Rowset QueryChecker::apply_user(const Rowset& input, const ast::Applier& node, bool outer) {
  const OperatorClauses clauses(*this, node.applier, input);
  UserOperator applier(*this, Kind::kApply, *node.applier.object);
  if (!clauses.is_valid || !applier.resolve({clauses.visible(input)}, clauses.produced)) return {};
  const Rowset ran = applier.on_rows(clauses.visible(input), input.columns, clauses.produced, outer);
  const auto pass = [&](const NamedColumn& source, Span span) {
    return outer ? context_.fail(span, kNotSupported, "a READONLY column among those of an OUTER APPLY")
                 : plan_.read(source.id, span);
  };
  Rowset result = clauses.arrange(ran, pass, outer);
  result.qualify(node.alias.text);
  result.columns.insert(result.columns.begin(), input.columns.begin(), input.columns.end());
  return result;
}

Rowset QueryChecker::grouped(const ast::Operator& node, std::vector<Rowset> inputs, const std::vector<ExprList>& keys,
                             const std::vector<const std::vector<ast::SortKey>*>& presorts) {
  Rowset both;
  for (const Rowset& input : inputs) both.columns.append_range(input.columns);
  const OperatorClauses clauses(*this, node, both);
  std::vector<UserOperator::Side> sides;
  bool is_valid = clauses.is_valid;
  for (size_t side = 0; side < inputs.size(); ++side) {
    UserOperator::Side& own = sides.emplace_back(UserOperator::Side{clauses.visible(inputs[side]), keys[side]});
    for (const ast::SortKey& key : *presorts[side]) {
      own.order.push_back(ExpressionChecker(context_, inputs[side].columns).check(*key.value));
      own.descending.push_back(key.descending);
      is_valid &= require_comparable(own.order.back()->type, key.value->span, "PRESORT");
    }
    for (const ExprPtr& key : own.keys) is_valid &= require_comparable(key->type, key->span, "ON");
    inputs[side] = own.rows;
  }
  UserOperator op(*this, inputs.size() == 1 ? Kind::kReduce : Kind::kCombine, *node.object);
  if (!is_valid || !op.resolve(inputs, clauses.produced)) return {};
  const Rowset ran = op.on_groups(sides, clauses.produced);
  return clauses.arrange(ran, [&](const NamedColumn& source, Span span) {
    for (const ExprList& list : keys) {
      const auto key = std::ranges::find_if(list, [&](const ExprPtr& value) {
        const ExprPtr widened = Conversions(context_).try_implicit(plan_.read(source.id, span), value->type);
        return widened && equivalent(*widened, *value);
      });
      if (key != list.end()) return plan_.read(ran.columns[static_cast<size_t>(key - list.begin())].id, span);
    }
    return context_.fail(span, kReadonlyKey);
  });
}

Rowset QueryChecker::check_node(const ast::Reduce& node, Span) {
  const Rowset input = check(*node.input);
  if (!input) return input;
  ExprList keys;
  for (const ast::Name& name : node.keys) {
    const NamedColumn* column = input.find(name.text);
    if (!column)
      return context_.report(name.span, kUnknownColumn, "input", name.text).suggest(name.text, names_of(input.columns)),
             Rowset{};
    keys.push_back(plan_.read(column->id, name.span));
  }
  return grouped(node.reducer, {input}, {keys}, {&node.presort});
}

Rowset QueryChecker::check_node(const ast::Combine& node, Span) {
  const Rowset left = check(*node.left);
  Rowset right = check(*node.right);
  if (!left || !right) return {};
  right = with_fresh_ids(right);
  std::vector<NamedColumn> both = left.columns;
  both.append_range(right.columns);
  const ExprPtr condition = ExpressionChecker(context_, both).check(*node.condition, Type::of(Type::kBool));
  if (failed(condition)) return {};
  ExprList terms;
  split_conjuncts(condition, terms);
  std::vector<ExprList> keys(2);
  for (const ExprPtr& term : terms) {
    plan::Join join;
    plan::add_join_key(join, term, left.ids(), right.ids());
    if (join.left_keys.empty()) return context_.report(term->span, kCombineCondition), Rowset{};
    keys[0].push_back(join.left_keys[0]);
    keys[1].push_back(join.right_keys[0]);
  }
  return grouped(node.combiner, {left, right}, keys, {&node.left_presort, &node.right_presort});
}

}  // namespace usql::check
