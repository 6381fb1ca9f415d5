// Typed expressions as text.
#include <fmt/core.h>

#include <bit>
#include <map>

#include "frontend/plan/explain.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/time/calendar.h"

namespace usql::plan {
namespace {

std::string describe_constant(TypeRef type, const Constant& constant) {
  if (constant.text) return "\"" + *constant.text + "\"";
  if (type->accepts_null() && constant == Constant{}) return "null";
  const uint64_t word = constant.words[0];
  char text[128];
  switch (type->core()->kind) {
    case Type::kBool: return (word & 1) != 0 ? "true" : "false";
    case Type::kChar:
      return word >= ' ' && word <= '~' ? fmt::format("'{}'", static_cast<char>(word))
                                        : fmt::format("'\\u{:04X}'", word & 0xFFFF);
    case Type::kFloat: return fmt::format("{}f", std::bit_cast<float>(static_cast<uint32_t>(word)));
    case Type::kDouble: return fmt::format("{}", std::bit_cast<double>(word));
    case Type::kDecimal:
      return std::string(text, write_decimal(text, {static_cast<int64_t>(word), constant.words[1]})) + "m";
    case Type::kDateTime: {
      std::string time(text, write_round_trip(text, {word}));
      for (const std::string_view zeros : {".0000000", "T00:00:00"}) {
        if (time.ends_with(zeros)) time.resize(time.size() - zeros.size());
      }
      return time;
    }
    default: break;
  }
  const std::optional<int64_t> number =
      integer_value({.op = Op::kConstant, .type = type->core(), .constant = constant});
  return number ? std::to_string(*number) : type->spelling();
}

class Describer {
 public:
  explicit Describer(const Plan& plan) : plan_(plan) {}

  std::string text(const Expr& node) {
    const auto operand = [&](size_t index) { return nested(*node.operands[index]); };
    const auto infix = [&](std::string_view op) { return fmt::format("{} {} {}", operand(0), op, operand(1)); };
    switch (node.op) {
      case Op::kConstant: return describe_constant(node.type, node.constant);
      case Op::kColumn:
        return plan_.columns[node.id].name.empty() ? fmt::format("#{}", node.id) : plan_.columns[node.id].name;
      case Op::kVariable:
        return plan_.variables[node.id].name == "IF" ? "its branch is taken" : plan_.variables[node.id].name;
      case Op::kLocal: return fmt::format("_{}", node.id);
      case Op::kNegate: return "-" + operand(0);
      case Op::kNot: return negation(*node.operands[0]);
      case Op::kComplement: return "~" + operand(0);
      case Op::kBinary: return infix(spelling(node.binary));
      case Op::kEqual: return infix("==");
      case Op::kAnd: return infix("&&");
      case Op::kOr: return infix("||");
      case Op::kIsNull: return operand(0) + " == null";
      case Op::kConditional: return infix("?") + " : " + operand(2);
      case Op::kConcat: return list(node, 0, " + ");
      case Op::kNewArray:
      case Op::kNewRecord: return "{" + list(node, 0, ", ") + "}";
      case Op::kElement: return operand(0) + "[" + operand(1) + "]";
      case Op::kField: return operand(0) + "." + node.operands[0]->type->fields[node.id];
      case Op::kMayMatch: return operand(0) + " may join";
      case Op::kAssign: return infix("=");
      case Op::kBlock: return "{ " + list(node, 0, "; ") + " }";
      case Op::kLambda:
        return (node.locals.empty() ? "()" : fmt::format("_{}", node.locals[0].id)) + " => " + operand(0);
      case Op::kCall: return symbol_of(node).empty() ? call(node) : infix(symbol_of(node));
      default: return node.operands.empty() ? "..." : text(*node.operands[0]);
    }
  }

 private:
  std::string negation(const Expr& test) {
    if (test.op == Op::kIsNull) return nested(*test.operands[0]) + " != null";
    if (test.op == Op::kEqual) return nested(*test.operands[0]) + " != " + nested(*test.operands[1]);
    return "!" + nested(test);
  }

  // The symbol of a library's binary operator, or nothing.
  static std::string_view symbol_of(const Expr& node) {
    static const std::map<std::string_view, std::string_view> kSymbols = {
        {"op_Addition", "+"},         {"op_Subtraction", "-"}, {"op_Multiply", "*"},
        {"op_Division", "/"},         {"op_Modulus", "%"},     {"op_LessThan", "<"},
        {"op_LessThanOrEqual", "<="}, {"op_GreaterThan", ">"}, {"op_GreaterThanOrEqual", ">="},
        {"op_Equality", "=="},        {"op_Inequality", "!="}};
    const auto found = node.op == Op::kCall ? kSymbols.find(node.callee.member->name) : kSymbols.end();
    return found == kSymbols.end() ? "" : found->second;
  }

  std::string nested(const Expr& node) {
    const bool is_loose = (node.op >= Op::kBinary && node.op <= Op::kConditional) || node.op == Op::kIsNull ||
                          node.op == Op::kConcat || !symbol_of(node).empty();
    return is_loose ? "(" + text(node) + ")" : text(node);
  }

  std::string list(const Expr& node, size_t first, std::string_view separator) {
    constexpr size_t kLongestList = 8;
    std::string all;
    for (size_t i = first; i < node.operands.size() && i <= kLongestList; ++i) {
      all += fmt::format("{}{}", i == first ? "" : separator, i == kLongestList ? "..." : text(*node.operands[i]));
    }
    return all;
  }

  std::string call(const Expr& node) {
    const cxx::Member& member = *node.callee.member;
    const bool has_receiver = node.callee.has(cxx::Passing::kSelf) || member.is_extension;
    const std::string receiver =
        has_receiver ? nested(*node.operands[0]) : member.owner.substr(member.owner.rfind('.') + 1);
    const std::string arguments = list(node, has_receiver ? 1 : 0, ", ");
    if (member.name == "New") return "new " + node.type->spelling() + "(" + arguments + ")";
    if (member.name.starts_with("get_") && arguments.empty()) return receiver + "." + member.name.substr(4);
    if (member.name.starts_with("op_")) return member.name.substr(3) + "(" + arguments + ")";
    return receiver + "." + member.name + "(" + arguments + ")";
  }

  const Plan& plan_;
};

}  // namespace

std::string describe(const Plan& plan, const Expr& expression) { return Describer(plan).text(expression); }

}  // namespace usql::plan
