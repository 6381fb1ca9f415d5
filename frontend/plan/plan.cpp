#include "frontend/plan/plan.h"

#include <unordered_set>

namespace usql::plan {
namespace {

void add_live(Node* node, std::unordered_set<const Node*>& seen, std::vector<Node*>& order) {
  if (!seen.insert(node).second) return;
  for (Node* input : node->inputs) add_live(input, seen, order);
  order.push_back(node);
}

struct ExpressionVisitor {
  const std::function<void(ExprPtr&)>& visit;

  void each(ExprPtr& expression) const {
    if (expression) visit(expression);
  }
  void each(ExprList& list) const {
    for (ExprPtr& expression : list) each(expression);
  }
  void each(TextFormat& f) const {
    all(f.delimiter, f.row_delimiter, f.escape_character, f.null_escape, f.date_time_format, f.skip_first_rows,
        f.output_header);
  }
  void all(auto&... parts) const { (each(parts), ...); }

  void operator()(Scan& scan) const {
    all(scan.paths, scan.tests, scan.format, scan.extractor, scan.file_filters, scan.enabled);
    for (Scan::Comparison& comparison : scan.comparisons) all(comparison.value);
  }
  void operator()(Filter& filter) const { all(filter.predicates); }
  void operator()(Project& project) const { all(project.values); }
  void operator()(Explode& explode) const { all(explode.arrays, explode.repeats); }
  void operator()(Join& join) const {
    all(join.left_keys, join.right_keys, join.conditions);
    for (Join::Bounds& bounds : join.bounds) all(bounds.may_match, bounds.low, bounds.high);
  }
  void operator()(Sort& sort) const { all(sort.offset, sort.limit); }
  void operator()(Output& output) const { all(output.path, output.format, output.outputter, output.enabled); }
  void operator()(Window& window) const {
    all(window.limit);
    for (WindowCall& call : window.calls) {
      if (auto* lookup = std::get_if<WindowCall::Lookup>(&call.function)) all(lookup->row_number);
    }
  }
  void operator()(UserOperator& op) const { all(op.object); }
  void operator()(SingleRow&) const {}
  void operator()(Aggregate&) const {}
  void operator()(Union&) const {}
};

}  // namespace

Columns FoldCall::inputs() const {
  Columns all = arguments;
  for (const std::optional<ColumnId>& column : {argument, condition}) {
    if (column) all.push_back(*column);
  }
  return all;
}

bool Join::drops_unmatched(size_t side) const {
  using enum ast::Join::Kind;
  return kind != kFullOuter && kind != (side == 0 ? kLeftOuter : kRightOuter) &&
         kind != (side == 0 ? kLeftAnti : kRightAnti);
}

ColumnId Plan::add_column(std::string name, TypeRef type) {
  columns.push_back({std::move(name), type});
  return static_cast<ColumnId>(columns.size() - 1);
}

Node* Plan::add(Node::Operator op, std::vector<Node*> inputs, Columns node_columns, Span span) {
  return &nodes.emplace_back(Node{std::move(op), std::move(inputs), std::move(node_columns), span});
}

Node* Plan::filter(Node* input, ExprList predicates) {
  if (predicates.empty()) return input;
  const Span span = predicates[0]->span;
  return add(Filter{std::move(predicates)}, {input}, input->columns, span);
}

Node* Plan::extend(Node* input, const ExprList& values, Columns& ids) {
  Project project;
  Columns all = input->columns;
  for (ColumnId column : all) project.values.push_back(read(column));
  for (const ExprPtr& value : values) {
    if (value->op == Op::kColumn) {
      ids.push_back(value->id);
      continue;
    }
    ids.push_back(add_column("", value->type));
    all.push_back(ids.back());
    project.values.push_back(value);
  }
  if (all.size() == input->columns.size()) return input;
  const Span span = project.values.back()->span;
  return add(std::move(project), {input}, std::move(all), span);
}

Node* Plan::narrow(Node* input, const Columns& kept) {
  Columns distinct = unique(kept);
  if (distinct.size() == input->columns.size()) return input;
  Project project;
  for (ColumnId column : distinct) project.values.push_back(read(column));
  return add(std::move(project), {input}, std::move(distinct), input->span);
}

std::vector<Node*> with_inputs(const std::vector<Node*>& nodes) {
  std::unordered_set<const Node*> seen;
  std::vector<Node*> order;
  for (Node* node : nodes) add_live(node, seen, order);
  return order;
}

std::vector<Node*> Plan::live_nodes() const { return with_inputs(outputs); }

ExprList Plan::roots() const {
  ExprList all;
  for (Node* node : live_nodes())
    for_each_expression(*node, [&](const ExprPtr& expression) { all.push_back(expression); });
  for (const auto& [step, variable] : steps) {
    if (step.action <= catalog::Action::kFindPartition)
      all.push_back(make(Op::kVariable, Type::of(Type::kLong), {}, {}, variable));
  }
  for (const Raise& raise : raises) {
    all.push_back(raise.message);
    if (raise.guard) all.push_back(raise.guard);
  }
  return all;
}

Columns unique(const Columns& columns) {
  std::unordered_set<ColumnId> seen;
  Columns distinct;
  for (ColumnId column : columns) {
    if (seen.insert(column).second) distinct.push_back(column);
  }
  return distinct;
}

Columns concat(Columns left, const Columns& right) {
  left.append_range(right);
  return left;
}

void for_each_expression(Node& node, const std::function<void(ExprPtr&)>& visit) {
  std::visit(ExpressionVisitor{visit}, node.op);
}

}  // namespace usql::plan
