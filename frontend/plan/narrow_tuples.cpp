// JsonTuple with no paths prints every member of a document anew. Where a script only looks up constant names in the
// result, those become its paths.
#include <algorithm>
#include <ranges>

#include "frontend/plan/optimize.h"
#include "stdlib/text/ascii.h"

namespace usql::plan {
namespace {

struct Uses {
  std::set<std::string> names;
  bool needs_all = false;
};

bool calls(const Expr& node, std::string_view owner, std::string_view name) {
  return node.op == Op::kCall && node.callee.member->owner.starts_with(owner) && node.callee.member->name == name;
}

// Such a name is a path to its member, and is the key of that path's match.
bool is_plain_name(const std::string& name) {
  const auto is_plain = [](char c) { return ascii::is_alphanumeric(c) || c == '_'; };
  return !name.empty() && !ascii::is_digit(name[0]) && std::ranges::all_of(name, is_plain);
}

// The plain name that this looks up in the map that is its first operand; or nothing.
std::string name_looked_up(const Expr& node) {
  constexpr std::string_view kMap = "Microsoft.Analytics.Types.Sql.SqlMap<";
  if (!calls(node, kMap, "get_Item") && !calls(node, kMap, "ContainsKey")) return "";
  const std::string name = node.operands[1]->op == Op::kConstant ? node.operands[1]->constant.text.value_or("") : "";
  return is_plain_name(name) ? name : "";
}

void note_uses(const Expr& node, std::map<ColumnId, Uses>& uses) {
  if (const std::string name = name_looked_up(node); !name.empty() && node.operands[0]->op == Op::kColumn)
    return (void)uses[node.operands[0]->id].names.insert(name);
  if (node.op == Op::kColumn) uses[node.id].needs_all = true;
  for (const ExprPtr& operand : node.operands) note_uses(*operand, uses);
}

ExprPtr narrowed(const ExprPtr& value, const Uses& uses) {
  if (uses.needs_all || !calls(*value, "Microsoft.Analytics.Samples.Formats.Json.JsonFunctions", "JsonTuple"))
    return value;
  // To any other type, the conversion of a member can fail.
  if (value->type->arguments.back()->kind != Type::kString) return value;
  Expr paths = *value->operands.back();
  if (paths.op != Op::kNewArray || !paths.operands.empty()) return value;
  for (const std::string& name : uses.names) paths.operands.push_back(make_string(name, value->span));
  Expr call = *value;
  call.operands.back() = make(std::move(paths));
  return make(std::move(call));
}

// As in JsonTuple(text)["name"].
ExprPtr narrow_lookups(const ExprPtr& expression) {
  return rewrite(expression, [](const ExprPtr& node) -> ExprPtr {
    const std::string name = name_looked_up(*node);
    if (name.empty()) return nullptr;
    Expr lookup = *node;
    lookup.operands[0] = narrowed(narrow_lookups(node->operands[0]), {{name}});
    return make(std::move(lookup));
  });
}

}  // namespace

void narrow_json_tuples(Plan& plan) {
  std::map<ColumnId, Uses> uses;
  for (const std::vector<Node*> live = plan.live_nodes(); Node* node : std::views::reverse(live)) {
    for_each_expression(*node, [](ExprPtr& expression) { expression = narrow_lookups(expression); });
    if (Project* project = node->as<Project>()) {
      for (size_t i = 0; i < project->values.size(); ++i) {
        ExprPtr& value = project->values[i];
        const Uses own = uses[node->columns[i]];
        if (value->op == Op::kColumn) {
          uses[value->id].names.insert(own.names.begin(), own.names.end());
          uses[value->id].needs_all |= own.needs_all;
        } else {
          note_uses(*(value = narrowed(value, own)), uses);
        }
      }
      continue;
    }
    for_each_expression(*node, [&](const ExprPtr& expression) { note_uses(*expression, uses); });
    // These read columns only in their expressions, and pass on the others under the same ids.
    if (node->as<Filter>() || node->as<Explode>() || node->as<Join>()) continue;
    for (const Node* input : node->inputs) {
      for (const ColumnId column : input->columns) uses[column].needs_all = true;
    }
  }
}

}  // namespace usql::plan
