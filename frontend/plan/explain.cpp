#include "frontend/plan/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

template <class Items, class Text>
std::string joined(const Items& items, Text text, std::string_view separator = ", ") {
  std::string all;
  for (const auto& item : items) {
    const std::string part = text(item);
    all += fmt::format("{}{}", all.empty() || part.empty() ? "" : separator, part);
  }
  return all;
}

std::string labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}{}", label, text);
}

class Explainer {
 public:
  Explainer(const Plan& plan, const Sources& sources)
      : plan_{.columns = plan.columns, .variables = plan.variables, .steps = plan.steps},
        sources_(sources),
        live_(plan.live_nodes()),
        consumers_(consumers_of(live_)) {
    for (const Node* node : live_) {
      if (starts_pipeline(*node)) numbers_.emplace(node, numbers_.size() + 1);
      name_columns(*node);
    }
  }

  std::string run() {
    for (const auto& [step, variable] : plan_.steps) {
      if (!step.changes_anything()) continue;
      if (text_.empty()) text_ = "catalog\n";
      add_line({.span = plan_.variables[variable].value->span}, 1, step.describe());
    }
    for (const Node* node : live_) {
      if (!starts_pipeline(*node)) continue;
      text_ += fmt::format("{}pipeline {}\n", text_.empty() ? "" : "\n", numbers_.at(node));
      add_fused(*node, 1);
    }
    return text_.empty() ? "the script has no OUTPUT\n" : text_;
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    for (const Node* node : live_) {
      all.push_back(line_of(*node));
      if (!all.back().empty() || !node->as<Project>()) continue;
      all.back() = labelled("compute ", joined(node->as<Project>()->values, [&](const ExprPtr& value) {
                              return value->op == Op::kColumn ? "" : text(value);
                            }));
    }
    return all;
  }

 private:
  std::string line_of(const Node& node) const {
    return std::visit([&](const auto& op) { return line(node, op); }, node.op);
  }

  // A column that the script did not name goes by what it holds, where that is short.
  bool name_by(ColumnId column, const std::string& description) {
    constexpr size_t kLongestName = 60;
    if (!plan_.columns[column].name.empty() || description.size() > kLongestName) return false;
    plan_.columns[column].name = description;
    return true;
  }

  void name_columns(const Node& node) {
    if (const auto* project = node.as<Project>()) {
      for (size_t i = 0; i < node.columns.size(); ++i) {
        if (name_by(node.columns[i], enclosed(project->values[i])))
          computed_[node.columns[i]] = text(project->values[i]);
      }
    } else if (const auto* aggregate = node.as<Aggregate>()) {
      for (const FoldCall& call : aggregate->calls) name_by(call.result, fold(call));
    } else if (const auto* window = node.as<Window>()) {
      for (const WindowCall& call : window->calls) name_by(call.result, function(call));
    }
  }

  std::string enclosed(const ExprPtr& value) const {
    const std::string plain = text(value);
    return value->op == Op::kColumn || !plain.contains(' ') ? plain : "(" + plain + ")";
  }

  std::string bare(ColumnId column) const { return computed_.contains(column) ? computed_.at(column) : name(column); }

  std::string defined(ColumnId column, const std::string& description) const {
    return name(column) == description ? description : name(column) + " = " + description;
  }

  std::string function(const WindowCall& call) const {
    constexpr std::string_view kPlaces[] = {"row_number", "rank", "dense_rank", "last_tie", "row_count"};
    if (const auto* place = std::get_if<Place>(&call.function))
      return std::string(kPlaces[static_cast<size_t>(*place)]);
    if (const auto* lookup = std::get_if<WindowCall::Lookup>(&call.function))
      return name(lookup->column) + "[" + text(lookup->row_number) + "]";
    const auto& [folded, frame] = std::get<WindowCall::Framed>(call.function);
    return fmt::format("{}[{}..{}]", fold(folded), frame.first ? std::to_string(*frame.first) : "first",
                       frame.last ? std::to_string(*frame.last) : "last");
  }

  void add_line(const Node& node, size_t depth, const std::string& line) {
    if (!line.empty())
      text_ +=
          fmt::format("{:>6}{:{}}{}\n", fmt::format(":{}", sources_.position(node.span).line), "", 2 * depth, line);
  }

  void add_fused(const Node& node, size_t depth) {
    add_line(node, depth, line_of(node));
    const std::vector<Edge>& edges = consumers_[&node];
    size_t branch = 0;
    for (const Edge& edge : edges) {
      if (edges.size() > 1) add_line(*edge.consumer, depth, fmt::format("reader {} of {}:", ++branch, edges.size()));
      const size_t inner = depth + (edges.size() > 1 ? 1 : 0);
      if (!starts_pipeline(*edge.consumer)) {
        add_fused(*edge.consumer, inner);
        continue;
      }
      const char* side = !edge.consumer->as<Join>() ? "" : edge.input == 0 ? ", left side" : ", right side";
      add_line(*edge.consumer, inner, fmt::format("into pipeline {}{}", numbers_.at(edge.consumer), side));
    }
  }

  std::string name(ColumnId column) const { return describe(plan_, *plan_.read(column)); }
  std::string names(const Columns& columns) const {
    return joined(columns, [&](ColumnId column) { return name(column); });
  }
  std::string text(const ExprPtr& value) const { return value ? describe(plan_, *value) : ""; }
  std::string texts(const ExprList& values, std::string_view separator = ", ") const {
    return joined(values, [&](const ExprPtr& value) { return text(value); }, separator);
  }
  std::string order(const std::vector<SortKey>& keys) const {
    return joined(keys, [&](const SortKey& key) { return name(key.column) + (key.descending ? " DESC" : ""); });
  }
  std::string fold(const FoldCall& call) const {
    constexpr std::string_view kNames[] = {"count", "sum", "min", "max", "squares", "any", "collect"};
    if (call.aggregator) return call.aggregator->owner + "(" + names(call.arguments) + ")";
    return fmt::format("{}({}{})", kNames[static_cast<size_t>(call.fold)], call.argument ? bare(*call.argument) : "*",
                       call.condition ? " where " + name(*call.condition) : "");
  }

  std::string line(const Node& node, const Scan& scan) const {
    Columns converted = scan.fields;
    std::erase_if(converted, [&](ColumnId field) { return !std::ranges::contains(node.columns, field); });
    const std::string comparisons = joined(scan.comparisons, [&](const Scan::Comparison& comparison) {
      constexpr const char* kRelations[] = {" < ", " > ", " <= ", " >= ", " == "};
      return name(scan.fields[comparison.field]) + kRelations[static_cast<size_t>(comparison.relation)] +
             text(comparison.value);
    });
    return fmt::format("scan {}, converting {} of {} fields{}{}{}", texts(scan.paths), converted.size(),
                       scan.fields.size(), labelled(": ", names(converted)),
                       labelled("; only files where ", texts(scan.file_filters, " && ")),
                       labelled("; only parts that may have ", comparisons) +
                           labelled("; only rows where ", texts(scan.tests, ", and ")));
  }
  static std::string line(const Node&, const SingleRow&) { return "one row"; }
  std::string line(const Node&, const Filter& filter) const {
    return labelled("filter ", texts(filter.predicates, ", then "));
  }
  std::string line(const Node& node, const Project& project) const {
    size_t next = 0;
    return labelled("compute ", joined(project.values, [&](const ExprPtr& value) {
                      const std::string column = name(node.columns[next++]);
                      return column == text(value) || column == enclosed(value) ? "" : column + " = " + text(value);
                    }));
  }
  std::string line(const Node&, const Explode& explode) const {
    if (explode.repeats) return "repeat " + text(explode.repeats) + " times";
    return fmt::format("{}explode {} into {}", explode.outer ? "outer " : "", texts(explode.arrays),
                       names(explode.elements));
  }
  std::string line(const Node&, const Aggregate& aggregate) const {
    return "aggregate" + labelled(" by ", names(aggregate.keys)) +
           labelled(": ",
                    joined(aggregate.calls, [&](const FoldCall& call) { return defined(call.result, fold(call)); }));
  }
  std::string line(const Node&, const Join& join) const {
    constexpr std::string_view kKinds[] = {"inner",     "left outer", "right outer", "full outer",
                                           "left semi", "left anti",  "right semi",  "right anti"};
    size_t next = 0;
    const std::string keys =
        joined(join.left_keys, [&](const ExprPtr& key) { return text(key) + " == " + text(join.right_keys[next++]); });
    const char* method = keys.empty() ? "nested-loop" : "hash";
    if (!join.bounds.empty()) method = keys.empty() ? "range" : "hash and range";
    const auto range = [&](const Join::Bounds& bounds) {
      const bool is_for_all = bounds.may_match->op == Op::kConstant;
      return fmt::format("[{}, {}]{}", text(bounds.low), text(bounds.high),
                         is_for_all ? "" : " if " + text(bounds.may_match));
    };
    return fmt::format("{} {} join{}{}{}; the build side is chosen by size when the job starts",
                       kKinds[static_cast<size_t>(join.kind)], method, labelled(" on ", keys),
                       labelled(" over ", joined(join.bounds, range, " and ")),
                       labelled(", where ", texts(join.conditions, " && ")));
  }
  std::string line(const Node&, const Sort& sort) const {
    return (sort.limit ? "top " + text(sort.limit) : "sort") + labelled(" by ", order(sort.keys)) +
           labelled(", after skipping ", text(sort.offset));
  }
  std::string line(const Node&, const Window& window) const {
    return fmt::format(
        "window{}{}{}{}{}: {}", labelled(" over ", names(window.partition)),
        labelled(" ordered by ", order(window.order)),
        labelled(", keeping of each partition the top ", text(window.limit)),
        window.limited != Place::kRowNumber ? " with ties" : "",
        window.gives_one_row ? ", giving one row of each partition" : "",
        joined(window.calls, [&](const WindowCall& call) { return defined(call.result, function(call)); }));
  }
  std::string line(const Node&, const UserOperator& op) const {
    return fmt::format("{}.{}{}{}{}", op.method->owner, cxx::method_name(op.method->op->kind),
                       labelled(" by ", names(op.partition)), labelled(" ordered by ", order(op.order)),
                       labelled(": ", names(op.outputs)));
  }
  static std::string line(const Node& node, const Union&) {
    return fmt::format("union of {} inputs", node.inputs.size());
  }
  std::string line(const Node&, const Output& output) const {
    if (output.is_to_catalog) {
      const std::string& sink = output.outputter->callee.member->name;
      return sink == "Remarks"
                 ? "report it"
                 : (sink == "Append" ? "append to table " : "retire these files of table ") + text(output.path);
    }
    return "write " + text(output.path) + ": " + names(output.fields);
  }

  Plan plan_;  // Names only.
  const Sources& sources_;
  std::vector<Node*> live_;
  Consumers consumers_;
  std::unordered_map<const Node*, size_t> numbers_;
  std::unordered_map<ColumnId, std::string> computed_;  // Their names without parentheses.
  std::string text_;
};

}  // namespace

std::string explain(const Plan& plan, const Sources& sources) { return Explainer(plan, sources).run(); }

std::vector<std::string> describe_nodes(const Plan& plan, const Sources& sources) {
  return Explainer(plan, sources).lines();
}

const char* kind_of(const Node& node) {
  constexpr const char* kKinds[] = {"scan", "row",  "filter", "compute",  "explode", "aggregate",
                                    "join", "sort", "window", "operator", "union",   "output"};
  static_assert(std::size(kKinds) == std::variant_size_v<Node::Operator>);
  return kKinds[node.op.index()];
}

}  // namespace usql::plan
