#include "frontend/check/user_operators.h"

#include <algorithm>

#include "frontend/check/porting.h"

namespace usql::check {
namespace {

constexpr Message kUnknownOperator{"unknown-operator", "no C++ class '{}' has a method {}"};
constexpr Message kUnusableOperator{"unusable-operator", "'{}' cannot be used as an operator: {}"};
constexpr Message kOperatorForm{"operator-form",
                                "an operator is made here with 'new', as in new Name.Space.Class(arguments)"};
constexpr Message kFieldWithoutColumn{"field-mismatch", "field '{}' of {} matches no {} column"};
constexpr Message kColumnWithoutField{"field-mismatch", "{} has no field for the produced column '{}'"};
constexpr Message kFieldType{"field-mismatch", "column '{}' is '{}', and its field in {} is '{}'"};
constexpr Message kRowColumn{"field-mismatch", "column '{}' is '{}', which a usql::Row cannot hold"};
constexpr Message kAggregatorArguments{"argument-count", "{}.Accumulate takes {} argument(s)"};

// The class's method of this kind. An empty signature means that there is none.
std::optional<Signature> find_method(Context& context, const ast::Type& type, cxx::Operator::Kind kind) {
  const Meaning found = ExpressionChecker(context).resolve_dotted(type);
  const std::vector<Signature> methods =
      found.kind == Meaning::kType ? context.library.members(found.type, "op_" + std::string(cxx::method_name(kind)))
                                   : std::vector<Signature>{};
  if (methods.empty()) return Signature{};
  const cxx::Member& member = *methods[0].member;
  if (member.unusable_because.empty() && methods.size() == 1) return methods[0];
  context
      .report(type.span, kUnusableOperator, type.name,
              methods.size() > 1 ? "its method is overloaded" : member.unusable_because)
      .note("it is declared at " + member.place);
  return std::nullopt;
}

}  // namespace

bool UserOperator::is_user_object(Context& context, const ast::Expression& written) {
  const auto* made = std::get_if<ast::New>(&written.node);
  if (!made || !made->type) return false;
  const Meaning found = ExpressionChecker(context).resolve_dotted(*made->type);
  if (found.kind != Meaning::kType) return true;
  const std::vector<Signature> constructors = context.library.members(found.type, "New");
  return constructors.empty() || constructors[0].member->is_user_code;
}

void UserOperator::report_missing(const std::string& name, const std::vector<Rowset>& inputs,
                                  const std::vector<NamedColumn>& produced) {
  const auto fields = [&](const std::vector<NamedColumn>& columns) {
    Declared all;
    for (const NamedColumn& column : columns) all.emplace_back(column.name, context_.plan.type_of(column.id));
    return all;
  };
  std::vector<Declared> rows;
  for (const Rowset& input : inputs) rows.push_back(fields(input.columns));
  Declared arguments;
  for (const ast::Argument& argument : std::get<ast::New>(written_.node).arguments) {
    if (argument.value)
      arguments.emplace_back(argument.name ? argument.name->text : "",
                             ExpressionChecker(context_).check(*argument.value)->type);
  }
  context_.report(written_.span, kUnknownOperator, name, cxx::method_name(kind_))
      .note(porting_note(context_, operator_declaration(name, kind_, arguments, rows, fields(produced))));
}

bool UserOperator::resolve(const std::vector<Rowset>& inputs, const std::vector<NamedColumn>& produced) {
  const auto* made = std::get_if<ast::New>(&written_.node);
  if (!made || !made->type || !made->initializers.empty()) return context_.report(written_.span, kOperatorForm), false;
  const std::optional<Signature> method = find_method(context_, *made->type, kind_);
  if (method && !method->member) report_missing(made->type->name, inputs, produced);
  if (!method || !method->member) return false;
  node_.method = method->member;
  node_.object = ExpressionChecker(context_).check(written_);
  return !failed(node_.object);
}

std::optional<ExprList> UserOperator::bind_input(size_t side, const Rowset& rows) {
  const cxx::Struct& in = node_.method->op->inputs[side];
  const size_t reported = context_.diagnostics.count();
  ExpressionChecker checker(context_, rows.columns);
  ExprList values;
  for (const NamedColumn& column : in.is_dynamic ? rows.columns : std::vector<NamedColumn>{}) {
    values.push_back(checker.read_column(column, written_.span));
    node_.names[side].push_back(column.name);
    if (!values.back()->type->is_scalar())
      context_.report(written_.span, kRowColumn, column.name, values.back()->type->spelling());
  }
  for (const cxx::Field& field : in.fields) {
    const NamedColumn* column = rows.find(field.name);
    TypeRef type = context_.library.type_from(field.type);
    const ExprPtr value =
        column ? checker.conversions().try_implicit(checker.read_column(*column, written_.span), type) : nullptr;
    values.push_back(value);
    if (value) continue;
    Diagnostic& error = column
                            ? context_.report(written_.span, kFieldType, field.name,
                                              context_.plan.type_of(column->id)->spelling(), in.name, type->spelling())
                            : context_.report(written_.span, kFieldWithoutColumn, field.name, in.name, "input")
                                  .suggest(field.name, names_of(rows.columns));
    error.note("the field is declared at " + field.place).replacement.clear();
  }
  return context_.diagnostics.has_errors(reported) ? std::nullopt : std::optional(values);
}

// Adds the node over `input`. `result` has the columns that pass it by.
Rowset UserOperator::finish(plan::Node* input, Rowset result, const std::vector<NamedColumn>& produced, bool outer) {
  plan::Plan& plan = context_.plan;
  const cxx::Struct& out = node_.method->op->output;
  const size_t reported = context_.diagnostics.count();
  const bool follows_script = out.is_dynamic || kind_ == Kind::kOutput;
  for (const cxx::Field& field : out.fields) {
    if (std::ranges::contains(produced, field.name, &NamedColumn::name)) continue;
    context_.report(written_.span, kFieldWithoutColumn, field.name, out.name, "produced")
        .note("the field is declared at " + field.place);
  }
  const auto add_output = [&](const std::string& name, TypeRef type) {
    node_.names[2].push_back(name);
    node_.output_types.push_back(type);
    node_.outputs.push_back(plan.add_column(name, outer ? type->or_null() : type));
  };
  for (const cxx::Field& field : out.fields) add_output(field.name, context_.library.type_from(field.type));
  ExprList values;
  for (const NamedColumn& column : produced) {
    TypeRef declared = plan.type_of(column.id);
    if (follows_script) add_output(column.name, declared);
    if (out.is_dynamic && !declared->is_scalar())
      context_.report(column.span, kRowColumn, column.name, declared->spelling());
    const auto place = static_cast<size_t>(std::ranges::find(node_.names[2], column.name) - node_.names[2].begin());
    if (place == node_.outputs.size()) {
      context_.report(column.span, kColumnWithoutField, out.name, column.name)
          .note("the struct is declared at " + out.place);
    } else if (!Conversions(context_).converts(node_.output_types[place], declared)) {
      context_
          .report(column.span, kFieldType, column.name, declared->spelling(), out.name,
                  node_.output_types[place]->spelling())
          .note("the field is declared at " + out.fields[place].place);
    } else {
      values.push_back(Conversions(context_).implicit(plan.read(node_.outputs[place], column.span),
                                                      outer ? declared->or_null() : declared));
    }
  }
  if (context_.diagnostics.has_errors(reported)) return {};
  node_.outer = outer;
  const size_t first = result.columns.size();
  plan::Columns columns = plan::concat(plan::unique(result.ids()), node_.outputs);
  result.node = plan.add(std::move(node_), {input}, std::move(columns), written_.span);
  result.columns.append_range(produced);
  return queries_.replaced(result, first, values);
}

Rowset UserOperator::on_rows(const Rowset& input, std::vector<NamedColumn> carried,
                             const std::vector<NamedColumn>& produced, bool outer) {
  // An extractor's one input is the handle of its file, which the scan gives last.
  const std::optional<ExprList> values =
      kind_ == Kind::kExtract ? ExprList{context_.plan.read(input.columns.back().id)} : bind_input(0, input);
  if (!values) return {};
  plan::Node* extended = context_.plan.extend(input.node, *values, node_.inputs[0]);
  return finish(extended, {nullptr, std::move(carried)}, produced, outer);
}

// Two sides are sorted as one: each row has the keys, then its side, then room for the values of either side.
Rowset UserOperator::on_groups(std::vector<Side> sides, const std::vector<NamedColumn>& produced) {
  const Span span = written_.span;
  std::vector<ExprList> own(sides.size());
  for (size_t side = 0; side < sides.size(); ++side) {
    const std::optional<ExprList> values =
        side < node_.method->op->inputs.size() ? bind_input(side, sides[side].rows) : ExprList{};
    if (!values) return {};
    own[side] = sides[side].order;
    own[side].insert(own[side].end(), values->begin(), values->end());
  }
  std::vector<Rowset> inputs;
  for (size_t side = 0; side < sides.size(); ++side) {
    ExprList values = sides[side].keys;
    values.push_back(make_bool(side == 1, span));
    for (size_t other = 0; other < sides.size(); ++other) {
      for (const ExprPtr& value : own[other]) values.push_back(other == side ? value : make_default(value->type, span));
    }
    inputs.push_back(queries_.replaced({sides[side].rows.node, {}}, 0, values));
  }
  const Rowset all = inputs.size() == 1 ? inputs[0] : queries_.union_all(inputs, span);
  const plan::Columns ids = all.ids();
  auto next = ids.begin() + std::ssize(sides[0].keys);
  node_.partition.assign(ids.begin(), next);
  if (sides.size() == 2) node_.order.push_back({*(node_.side = *next)});
  ++next;
  for (size_t side = 0; side < sides.size(); ++side) {
    for (const bool descending : sides[side].descending) node_.order.push_back({*next++, descending});
    for (size_t i = sides[side].order.size(); i < own[side].size(); ++i) node_.inputs[side].push_back(*next++);
  }
  return finish(all.node, {nullptr, {all.columns.begin(), all.columns.begin() + std::ssize(sides[0].keys)}}, produced,
                false);
}

std::optional<Signature> resolve_aggregator(Context& context, const ast::Aggregate& node, ExprList& arguments) {
  if (node.type_arguments.size() != 1)
    return context.report(node.function.span, kUnknownOperator, "", "Accumulate"), std::nullopt;
  const ast::Type& type = node.type_arguments[0];
  const std::optional<Signature> method = find_method(context, type, cxx::Operator::Kind::kAggregate);
  if (!method) return std::nullopt;
  if (!method->member) {
    Declared parameters;
    for (const ExprPtr& argument : arguments)
      parameters.emplace_back(argument->op == Op::kColumn ? context.plan.columns[argument->id].name : "",
                              argument->type);
    context.report(type.span, kUnknownOperator, type.name, "Accumulate and a method Terminate")
        .note(porting_note(context,
                           operator_declaration(type.name, cxx::Operator::Kind::kAggregate, parameters, {}, {})));
    return std::nullopt;
  }
  if (arguments.size() != method->parameters.size())
    return context.report(type.span, kAggregatorArguments, type.name, method->parameters.size()), std::nullopt;
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = Conversions(context).implicit(arguments[i], method->parameters[i]);
  return std::ranges::any_of(arguments, failed) ? std::nullopt : method;
}

}  // namespace usql::check
