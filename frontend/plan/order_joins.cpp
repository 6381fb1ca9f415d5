// The order of a run of inner joins.
//
// File sizes say nothing of how many rows share a key, and a join path that the script did not take can multiply
// rows without bound. So each input joins on all the keys that it has with the inputs before it in the script.
// Among the inputs that can, the smallest goes first; one with no key waits for as long as another can go.
#include <algorithm>
#include <ranges>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

class JoinOrder {
 public:
  JoinOrder(Plan& plan, Environment& environment) : plan_(plan), environment_(environment) {}

  void run() {
    const std::vector<Node*> live = plan_.live_nodes();
    consumers_ = consumers_of(live);
    for (Node* node : std::views::reverse(live)) {
      if (is_movable(*node) && !absorbed_.contains(node)) reorder(*node);
    }
  }

 private:
  struct Link {
    ExprPtr predicate;
    std::set<size_t> inputs;
  };

  static bool is_movable(const Node& node) {
    const Join* join = node.as<Join>();
    const auto is_plain = [](const ExprPtr& key) { return is_safe(key) && !key->type->core()->is_real(); };
    return join && join->kind == JoinKind::kInner && std::ranges::all_of(join->conditions, is_safe) &&
           std::ranges::all_of(join->left_keys, is_plain) && std::ranges::all_of(join->right_keys, is_plain);
  }

  // In bytes, very roughly. Inputs of unknown size count as equal, which keeps the script's order.
  double size_of(const Node& node) {
    constexpr double kUnknown = 1e9;
    if (const auto known = sizes_.find(&node); known != sizes_.end()) return known->second;
    double size = node.as<SingleRow>() ? 1 : 0;
    for (const Node* input : node.inputs)
      size = node.as<Union>() ? size + size_of(*input) : std::max(size, size_of(*input));
    if (const Scan* scan = node.as<Scan>(); scan && scan->table) {
      for (const catalog::TableFile& file : scan->table->files) size += static_cast<double>(file.size);
    } else if (scan) {
      for (const ExprPtr& path : scan->paths) {
        const ExprPtr text = evaluate(environment_, plan_, path).value;
        const std::optional<uint64_t> bytes =
            text ? environment_.input_size(text->constant.text.value_or("")) : std::nullopt;
        size += bytes ? static_cast<double>(*bytes) : kUnknown;
      }
    }
    if (node.as<Filter>()) size /= 4;
    if (const Aggregate* aggregate = node.as<Aggregate>()) size = aggregate->keys.empty() ? 1 : size / 8;
    return sizes_[&node] = size;
  }

  void flatten(Node& node, std::vector<Node*>& inputs, std::vector<Link>& links) {
    for (Node* input : node.inputs) {
      if (!is_movable(*input) || consumers_[input].size() > 1) {
        inputs.push_back(input);
        continue;
      }
      absorbed_.insert(input);
      flatten(*input, inputs, links);
    }
    const Join& join = *node.as<Join>();
    for (size_t i = 0; i < join.left_keys.size(); ++i)
      links.push_back({make_test(Op::kEqual, {join.left_keys[i], join.right_keys[i]})});
    for (const ExprPtr& condition : join.conditions) links.push_back({condition});
  }

  // 0 if `next` has a key, and all of its keys to earlier inputs; 1 if it has some key; else 2.
  static int readiness(size_t next, const std::set<size_t>& joined, const std::vector<Link>& links) {
    bool has_key = false;
    bool lacks_key = false;
    for (const Link& link : links) {
      if (link.predicate->op != Op::kEqual || !link.inputs.contains(next)) continue;
      const bool is_ready =
          std::ranges::all_of(link.inputs, [&](size_t input) { return input == next || joined.contains(input); });
      has_key |= is_ready;
      lacks_key |= !is_ready && *link.inputs.rbegin() == next;
    }
    return !has_key ? 2 : lacks_key ? 1 : 0;
  }

  void reorder(Node& root) {
    constexpr size_t kMostInputs = 64;
    std::vector<Node*> inputs;
    std::vector<Link> links;
    flatten(root, inputs, links);
    if (inputs.size() < 3 || inputs.size() > kMostInputs) return;
    std::unordered_map<ColumnId, size_t> owners;
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (ColumnId column : inputs[i]->columns) {
        if (!owners.emplace(column, i).second) return;
      }
    }
    for (Link& link : links) {
      std::set<ColumnId> columns;
      collect_columns(*link.predicate, columns);
      for (ColumnId column : columns) link.inputs.insert(owners.at(column));
    }

    std::set<size_t> joined = {0};
    Node* tree = inputs[0];
    while (joined.size() < inputs.size()) {
      std::tuple<int, double, size_t> best{3, 0, 0};
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (!joined.contains(i)) best = std::min(best, {readiness(i, joined, links), size_of(*inputs[i]), i});
      }
      Node* next = inputs[std::get<2>(best)];
      joined.insert(std::get<2>(best));
      Join join;
      std::erase_if(links, [&](const Link& link) {
        if (!std::ranges::includes(joined, link.inputs)) return false;
        if (!add_join_key(join, link.predicate, tree->columns, next->columns))
          join.conditions.push_back(link.predicate);
        return true;
      });
      tree = plan_.add(std::move(join), {tree, next}, concat(tree->columns, next->columns), root.span);
    }
    root.op = tree->op;
    root.inputs = tree->inputs;
  }

  Plan& plan_;
  Environment& environment_;
  Consumers consumers_;
  std::set<const Node*> absorbed_;
  std::unordered_map<const Node*, double> sizes_;
};

}  // namespace

void order_joins(Plan& plan, Environment& environment) { JoinOrder(plan, environment).run(); }

}  // namespace usql::plan
