// Column pruning: each node gives only the columns that some consumer reads, and computes nothing else.
#include <ranges>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

// Trims one node to what is wanted of it, and adds what it then reads to `used`.
struct Pruning {
  const Node& node;
  std::set<ColumnId>& used;

  void use(const Columns& columns) const { used.insert(columns.begin(), columns.end()); }
  void use(const std::vector<SortKey>& keys) const {
    for (const SortKey& key : keys) used.insert(key.column);
  }
  void use(const FoldCall& call) const { use(call.inputs()); }

  // Of a list with one item for each of the node's columns.
  template <class Item>
  void keep_wanted(std::vector<Item>& items) const {
    std::vector<Item> kept;
    for (size_t i = 0; i < items.size(); ++i) {
      if (used.contains(node.columns[i])) kept.push_back(items[i]);
    }
    items = std::move(kept);
  }

  void operator()(Project& project) const {
    keep_wanted(project.values);
    used.clear();
  }
  void operator()(Union& merged) const {
    for (Columns& source : merged.sources) keep_wanted(source);
  }
  void operator()(Aggregate& aggregate) const {
    std::erase_if(aggregate.calls, [&](const FoldCall& call) { return !used.contains(call.result); });
    use(aggregate.keys);
    for (const FoldCall& call : aggregate.calls) use(call);
  }
  void operator()(Window& window) const {
    for (const WindowCall& call : std::views::reverse(window.calls)) {
      if (!used.contains(call.result)) continue;
      if (const auto* framed = std::get_if<WindowCall::Framed>(&call.function)) use(framed->call);
      if (const auto* lookup = std::get_if<WindowCall::Lookup>(&call.function)) {
        used.insert(lookup->column);
        collect_columns(*lookup->row_number, used);
      }
    }
    std::erase_if(window.calls, [&](const WindowCall& call) { return !used.contains(call.result); });
    if (window.calls.empty()) return;
    use(window.partition);
    use(window.order);
  }
  void operator()(UserOperator& op) const {
    use(concat(concat(op.inputs[0], op.inputs[1]), op.partition));
    use(op.order);
  }
  void operator()(Sort& sort) const { use(sort.keys); }
  void operator()(Output& output) const { use(concat(output.fields, output.path_columns)); }
  void operator()(auto&) const {}
};

}  // namespace

void prune_columns(Plan& plan) {
  std::unordered_map<const Node*, std::set<ColumnId>> wanted;
  for (const std::vector<Node*> live = plan.live_nodes(); Node* node : std::views::reverse(live)) {
    const std::set<ColumnId> own = std::move(wanted[node]);
    std::set<ColumnId> used = own;
    std::visit(Pruning{*node, used}, node->op);
    std::erase_if(node->columns, [&](ColumnId column) { return !own.contains(column); });
    if (const Window* window = node->as<Window>(); window && window->calls.empty()) node->op = Filter{};
    for_each_expression(*node, [&](const ExprPtr& expression) { collect_columns(*expression, used); });
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const Node* input = node->inputs[i];
      if (const Union* merged = node->as<Union>()) used = {merged->sources[i].begin(), merged->sources[i].end()};
      for (ColumnId column : input->columns) {
        if (used.contains(column)) wanted[input].insert(column);
      }
    }
  }
}

}  // namespace usql::plan
