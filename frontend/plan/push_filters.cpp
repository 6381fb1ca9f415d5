// Filter pushdown.
//
// Nodes are visited from the outputs down. Each takes the predicates that its consumer handed it, hands on those
// that may pass, and leaves the rest in a Filter above itself. A safe predicate passes wherever the result stays the
// same. Any other passes only a node that removes no row, and only behind all the predicates before it.
//
// The filters of joins' keys take the same way in a second round, in which all other predicates stay where they are.
// Such a filter may let some rows of a key through and not others. Where it passes a node that needs all of them, it
// therefore also stays above that node, so that no expression sees what was made of the rest.
#include <algorithm>
#include <map>
#include <ranges>

#include "frontend/plan/comparisons.h"
#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

// Substitution and disjunction copy expressions; past this many nodes a predicate stays where it is.
constexpr size_t kLargestCopy = 64;
// A row meets the filters of only so many of the nearest joins' keys.
constexpr ptrdiff_t kMostKeyFilters = 6;

bool is_small(const Expr& expression) {
  size_t nodes = 0;
  return !any_node(expression, [&](const Expr&) { return ++nodes > kLargestCopy; });
}

bool is_trivial(const ExprPtr& value) {
  return value->op == Op::kWrap ? is_trivial(value->operands[0])
                                : value->operands.empty() && value->op <= Op::kVariable;
}

// Undoes the wrapping that substitution brings together with its unwrapping.
ExprPtr simplify(const ExprPtr& expression) {
  Expr node = *expression;
  for (ExprPtr& operand : node.operands) operand = simplify(operand);
  const bool all_wrapped =
      std::ranges::all_of(node.operands, [](const ExprPtr& operand) { return operand->op == Op::kWrap; });
  if (node.op == Op::kUnwrap && all_wrapped) return node.operands[0]->operands[0];
  if (node.op == Op::kEqual && all_wrapped) {
    for (ExprPtr& operand : node.operands) operand = make_core(operand);
  }
  return node.operands == expression->operands ? expression : make(std::move(node));
}

ExprPtr substitute(const ExprPtr& predicate, const Columns& columns, const std::function<ExprPtr(size_t)>& value_at) {
  return simplify(rewrite(predicate, [&](const ExprPtr& part) -> ExprPtr {
    if (part->op != Op::kColumn) return nullptr;
    return value_at(position_of(part->id, columns));
  }));
}

// A file is kept if asking about it throws: its rows then meet the predicate itself.
ExprPtr true_if_it_throws(const ExprPtr& predicate) {
  TypeRef nothing = Type::of(Type::kVoid);
  const Span span = predicate->span;
  const ExprPtr result = make(Op::kLocal, predicate->type, span);
  const ExprPtr attempt = make({.op = Op::kTry,
                                .type = nothing,
                                .span = span,
                                .operands = {make(Op::kAssign, nothing, span, {result, predicate}),
                                             make(Op::kAssign, nothing, span, {result, make_bool(true, span)})},
                                .caught = {"Exception"}});
  return make({.op = Op::kBlock,
               .type = result->type,
               .span = span,
               .operands = {attempt, result},
               .locals = {{0, result->type}}});
}

void add_conjuncts(const ExprPtr& predicate, ExprList& conjuncts) {
  ExprList parts;
  split_conjuncts(simplify(predicate), parts);
  for (const ExprPtr& part : parts) split_conjuncts(factored(part), conjuncts);
}

class Pushdown {
 public:
  Pushdown(Plan& plan, bool moves_key_filters) : plan_(plan), moves_key_filters_(moves_key_filters) {}

  void run() {
    const std::vector<Node*> live = plan_.live_nodes();
    Consumers consumers = consumers_of(live);
    for (Node* node : std::views::reverse(live)) {
      const std::vector<Edge>& edges = consumers[node];
      node_ = node;
      pending_ = edges.size() == 1 ? handed_[{edges[0].consumer, edges[0].input}] : common_part(edges);
      std::visit([&](auto& op) { push(op); }, node->op);
      for (const Edge& edge : edges) {
        edge.consumer->inputs[edge.input] =
            plan_.filter(node, edges.size() == 1 ? pending_ : handed_[{edge.consumer, edge.input}]);
      }
    }
    for (Node* node : plan_.live_nodes()) {
      if (Join* join = node->as<Join>()) {
        for (Join::FilteredKey& key : join->filtered_keys) key.is_relied_on = relied_on_.contains(key.id);
      }
      for (Node*& input : node->inputs) {
        if (input->as<Filter>() && input->as<Filter>()->predicates.empty()) input = input->inputs[0];
      }
    }
  }

 private:
  // A shared node need not give the rows that no consumer wants.
  ExprList common_part(const std::vector<Edge>& edges) {
    if (moves_key_filters_) return {};
    ExprList alternatives;
    for (const Edge& edge : edges) {
      ExprList safe;
      std::ranges::copy_if(handed_[{edge.consumer, edge.input}], std::back_inserter(safe), is_safe);
      if (safe.empty()) return {};
      alternatives.push_back(make_chain(Op::kAnd, safe));
    }
    const ExprPtr wanted = make_chain(Op::kOr, alternatives);
    return !edges.empty() && is_small(*wanted) ? ExprList{wanted} : ExprList{};
  }

  ExprList& input(size_t index) { return handed_[{node_, index}]; }

  // Takes from the pending predicates those for which `hand_on` succeeds.
  void pass(bool removes_rows, const std::function<bool(const ExprPtr&)>& hand_on) {
    ExprList kept;
    for (const ExprPtr& predicate : pending_) {
      const bool may_pass = is_safe(predicate) || (!removes_rows && kept.empty());
      if (!may_pass || !hand_on(predicate)) kept.push_back(predicate);
    }
    pending_ = std::move(kept);
  }

  void pass_over(const Columns& columns, bool removes_rows, size_t index = 0) {
    pass(removes_rows, [&](const ExprPtr& predicate) {
      if (!reads_only(*predicate, columns) || !is_pure(*predicate)) return false;
      input(index).push_back(predicate);
      return true;
    });
  }

  // Of equal keys, a predicate must see only the one that stands for them. Only a member shows a date's form.
  void pass_over_keys(const Columns& keys) {
    const auto calls_member = [](const Expr& part) {
      return part.op == Op::kCall && !part.callee.member->name.starts_with("op_");
    };
    pass(true, [&](const ExprPtr& predicate) {
      Columns alike = keys;
      std::erase_if(alike, [&](ColumnId key) {
        TypeRef type = plan_.type_of(key)->core();
        return has_forms(type) && (type->kind != Type::kDateTime || any_node(*predicate, calls_member));
      });
      if (!reads_only(*predicate, alike) || !is_pure(*predicate)) return false;
      input(0).push_back(predicate);
      return true;
    });
  }

  // `before` was pending until the node took its share.
  void keep_key_filters(const ExprList& before) {
    if (!moves_key_filters_) return;
    for (const ExprPtr& filter : before) {
      if (!std::ranges::contains(pending_, filter)) relied_on_.insert(filter->id);
    }
    pending_ = before;
  }

  void push(SingleRow&) {}
  void push(Output&) {}

  void push(Scan& scan) {
    Columns known;
    for (const Scan::FileColumn& column : scan.file_columns) known.push_back(column.id);
    std::erase_if(pending_, [&](const ExprPtr& predicate) {
      if (moves_key_filters_ || !reads_only(*predicate, known) || !is_pure(*predicate)) return false;
      scan.file_filters.push_back(is_safe(predicate) ? predicate : true_if_it_throws(predicate));
      return is_safe(predicate);
    });
    if (scan.extractor) find_comparisons(scan, pending_);
    std::erase_if(pending_, [&](const ExprPtr& predicate) {
      const bool is_test =
          scan.takes_tests && is_safe(predicate) && reads_only(*predicate, scan.fields) && !reads_only(*predicate, {});
      if (is_test) scan.tests.push_back(predicate);
      return is_test;
    });
  }

  void push(Filter& filter) {
    if (moves_key_filters_) {
      // A text scan converts a key only for the rows that the script's own filter passes.
      const Scan* scan = node_->inputs[0]->as<Scan>();
      if (!scan || scan->takes_tests) pass_over(node_->columns, true);
      return;
    }
    for (const ExprPtr& predicate : std::exchange(filter.predicates, {})) add_conjuncts(predicate, input(0));
    std::ranges::move(std::exchange(pending_, {}), std::back_inserter(input(0)));
  }

  void push(Project& project) {
    pass(false, [&](const ExprPtr& predicate) {
      bool is_renaming = true;
      bool is_cheap = true;
      const ExprPtr moved = substitute(predicate, node_->columns, [&](size_t index) {
        const ExprPtr& value = project.values[index];
        is_renaming &= is_trivial(value);
        is_cheap &= is_safe(value);
        return value;
      });
      if (!is_renaming && !(is_cheap && is_small(*moved))) return false;
      input(0).push_back(moved);
      return true;
    });
  }

  void push(Union& node) {
    pass(false, [&](const ExprPtr& predicate) {
      // The guards of nested IFs stay, or each input would test those of all the IFs around it.
      if (!is_pure(*predicate) || !is_small(*predicate) || predicate->op == Op::kVariable) return false;
      for (size_t i = 0; i < node.sources.size(); ++i) {
        input(i).push_back(substitute(predicate, node_->columns, [&](size_t index) {
          return plan_.read(node.sources[i][index], predicate->span);
        }));
      }
      return true;
    });
  }

  void push(Explode&) { pass_over(node_->inputs[0]->columns, true); }

  void push(UserOperator& op) {
    if (!op.is_grouped()) return pass_over(node_->inputs[0]->columns, true);
    if (!moves_key_filters_) pass_over_keys(op.partition);
  }

  void push(Aggregate& aggregate) {
    const ExprList before = pending_;
    if (!aggregate.keys.empty()) pass_over_keys(aggregate.keys);
    if (!aggregate.calls.empty()) keep_key_filters(before);
  }

  void push(Sort& sort) {
    if (!sort.limit && !sort.offset) pass_over(node_->columns, false);
  }

  void push(Window& window) {
    const ExprList before = pending_;
    pass_over_keys(window.partition);
    keep_key_filters(before);
    const auto looks_ahead = [](const WindowCall& call) {
      return !std::holds_alternative<Place>(call.function) || std::get<Place>(call.function) > Place::kDenseRank;
    };
    if (std::ranges::any_of(window.calls, looks_ahead)) return;
    for (const WindowCall& call : window.calls) {
      for (const ExprPtr& predicate : pending_) {
        const ExprPtr bound = upper_bound(*predicate, call.result);
        if (!bound) continue;
        window.limit = bound;
        window.limited = std::get<Place>(call.function);
      }
    }
  }

  // A start-up value that `column` does not exceed where the predicate holds, or null.
  ExprPtr upper_bound(const Expr& predicate, ColumnId column) const {
    using enum ast::BinaryOperator;
    if (predicate.op != Op::kEqual && predicate.op != Op::kBinary) return nullptr;
    for (const size_t side : {0, 1}) {
      const ExprPtr& subject = predicate.operands[side];
      const ExprPtr& bound = predicate.operands[1 - side];
      const bool limits = predicate.op == Op::kEqual || predicate.binary == (side == 0 ? kLess : kGreater) ||
                          predicate.binary == (side == 0 ? kLessEqual : kGreaterEqual);
      if (limits && subject->op == Op::kColumn && subject->id == column && reads_only(*bound, {}) && is_safe(bound))
        return bound;
    }
    return nullptr;
  }

  void push(Join& join) {
    using enum ast::Join::Kind;
    const ExprList before = pending_;
    ExprList conditions;
    for (const ExprPtr& condition : moves_key_filters_ ? ExprList{} : std::exchange(join.conditions, {}))
      add_conjuncts(condition, conditions);
    if (join.kind == kInner && !moves_key_filters_) {
      std::ranges::move(std::exchange(pending_, {}), std::back_inserter(conditions));
    } else if (join.kind != kFullOuter) {
      const size_t kept = join.kind == kLeftOuter || join.kind == kLeftSemi || join.kind == kLeftAnti ? 0 : 1;
      pass_over(node_->inputs[kept]->columns, join.kind != kLeftOuter && join.kind != kRightOuter, kept);
      if (join.kind == kInner) pass_over(node_->inputs[0]->columns, true, 0);
      if (!join.drops_unmatched(kept)) keep_key_filters(before);
    }
    for (const ExprPtr& condition : conditions) {
      if (!hand_to_sides(join, condition) &&
          !add_join_key(join, condition, node_->inputs[0]->columns, node_->inputs[1]->columns))
        join.conditions.push_back(condition);
    }
    for (const auto handed = std::array{input(0), input(1)}; const size_t side : {0, 1}) {
      for (const ExprPtr& predicate : handed[side]) {
        if (const ExprPtr moved = is_small(*predicate) ? across_join(join, side, predicate) : nullptr)
          add_new(moved, input(1 - side));
      }
    }
    if (moves_key_filters_) add_key_filters(join);
  }

  // Returns whether the join itself need not test the condition any more.
  bool hand_to_sides(const Join& join, const ExprPtr& condition) {
    bool is_placed = false;
    for (const size_t side : {0, 1}) {
      const Columns& columns = node_->inputs[side]->columns;
      if (!join.drops_unmatched(side) || !is_safe(condition)) continue;
      if (reads_only(*condition, columns)) {
        input(side).push_back(condition);
        is_placed = true;
      } else if (const ExprPtr implied = implied_over(condition, columns)) {
        add_new(implied, input(side));
      }
    }
    return is_placed;
  }

  static void add_new(const ExprPtr& predicate, ExprList& predicates) {
    if (std::ranges::none_of(predicates, [&](const ExprPtr& other) { return equivalent(*other, *predicate); }))
      predicates.push_back(predicate);
  }

  // The runtime finds a key in a record only after others of fixed size.
  void add_key_filters(Join& join) {
    for (const size_t side : {0, 1}) {
      ExprList& filters = input(side);
      for (size_t key = 0; key < join.left_keys.size() && join.drops_unmatched(side); ++key) {
        const ExprPtr& value = join.keys(side)[key];
        if (!value->type->core()->is_integer() && value->type->core()->kind != Type::kDateTime) break;
        if (!is_safe(value) || !is_small(*value)) continue;
        join.filtered_keys.push_back({++key_filter_count_, side, key});
        filters.push_back(make(Op::kMayMatch, Type::of(Type::kBool), value->span, {value}, key_filter_count_));
      }
      if (std::ssize(filters) > kMostKeyFilters) filters.erase(filters.begin(), filters.end() - kMostKeyFilters);
    }
  }

  Plan& plan_;
  const bool moves_key_filters_;
  uint32_t key_filter_count_ = 0;
  std::set<uint32_t> relied_on_;
  std::map<std::pair<const Node*, size_t>, ExprList> handed_;
  Node* node_ = nullptr;
  ExprList pending_;
};

}  // namespace

bool add_join_key(Join& join, const ExprPtr& condition, const Columns& left_columns, const Columns& right_columns) {
  if (condition->op != Op::kEqual || !condition->operands[0]->type->is_scalar()) return false;
  // A key is computed for every row, so one that can throw must have no guard before it.
  if (!is_safe(condition) && !(join.left_keys.empty() && join.conditions.empty())) return false;
  for (const size_t side : {0, 1}) {
    const ExprPtr& left = condition->operands[side];
    const ExprPtr& right = condition->operands[1 - side];
    if (reads_only(*left, {}) || reads_only(*right, {}) || !reads_only(*left, left_columns) ||
        !reads_only(*right, right_columns)) {
      continue;
    }
    join.left_keys.push_back(left);
    join.right_keys.push_back(right);
    // As keys, two NaNs are equal.
    return !left->type->core()->is_real();
  }
  return false;
}

void push_filters(Plan& plan) { Pushdown(plan, false).run(); }
void push_key_filters(Plan& plan) { Pushdown(plan, true).run(); }

}  // namespace usql::plan
