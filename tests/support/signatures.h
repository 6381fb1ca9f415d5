// Declarations as text, for comparing in tests.
#pragma once

#include "frontend/cxx/declarations.h"

namespace usql::test {

// One line for each member called `name`, as in "Int32 A.F(self String self, Int32 n=1) noexcept".
inline std::string signatures(const cxx::Declarations& declarations, const std::string& name) {
  constexpr const char* kPassing[] = {"",       "self ", "out ",    "params ", "each ",
                                      "arena ", "memo ", "typeof ", "yield ",  "yield[] "};
  struct Shown {
    std::string operator()(std::monostate) const { return "null"; }
    std::string operator()(const std::string& text) const { return "'" + text + "'"; }
    std::string operator()(int64_t number) const { return std::to_string(number); }
    std::string operator()(double number) const { return std::to_string(number); }
  };
  std::string text;
  for (const cxx::Member& member : declarations.members) {
    if (member.name != name) continue;
    text += (text.empty() ? "" : "\n") + member.result + " " + member.owner + "." + name + "(";
    for (const cxx::Parameter& each : member.parameters) {
      text +=
          (text.ends_with('(') ? "" : ", ") + (kPassing[static_cast<int>(each.passing)] + each.type) + " " + each.name;
      if (each.is_key) text += " key";
      if (each.default_value) text += "=" + std::visit(Shown(), *each.default_value);
      if (each.has_computed_default) text += "=?";
    }
    text += std::string(")") + (member.can_throw ? "" : " noexcept") + (member.is_impure ? " impure" : "") +
            (member.is_extension ? " extension" : "") + (member.unusable_because.empty() ? "" : " unusable");
  }
  for (const std::string_view space : {"System.Collections.Generic.", "System.", "Microsoft.Analytics.Types.Sql."}) {
    for (size_t at = 0; (at = text.find(space, at)) != std::string::npos;) text.erase(at, space.size());
  }
  return text;
}

}  // namespace usql::test
