#include "frontend/check/porting.h"

namespace usql::check {
namespace {

std::string with_colons(std::string_view dotted) {
  std::string text;
  for (const char c : dotted) text += c == '.' ? "::" : std::string(1, c);
  return text;
}

std::string cxx_spelling(TypeRef type) {
  constexpr std::string_view kScalars[] = {"bool",          "std::uint8_t",   "std::int8_t",   "std::int16_t",
                                           "std::uint16_t", "std::int32_t",   "std::uint32_t", "std::int64_t",
                                           "std::uint64_t", "float",          "double",        "usql::Decimal",
                                           "char16_t",      "usql::DateTime", "usql::Guid",    "std::string_view"};
  if (type->kind <= Type::kString) return std::string(kScalars[type->kind]);
  if (type->is_user_struct()) return with_colons(type->name);
  if (type->is_bytes()) return "std::vector<std::byte>";
  if (type->kind == Type::kNullable) return "std::optional<" + cxx_spelling(type->core()) + ">";
  if (type->has_array_layout()) return "std::vector<" + cxx_spelling(type->arguments[0]) + ">";
  if (type->kind != Type::kSqlMap) return "std::optional<std::string_view>";
  return "std::map<" + cxx_spelling(type->arguments[0]) + ", " + cxx_spelling(type->arguments[1]) + ">";
}

std::string list(const Declared& items, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    const auto& [name, type] = items[i];
    text += fmt::format("{}{} {}", i == 0 ? "" : separator, type ? cxx_spelling(type) : "auto",
                        name.empty() ? "argument" + std::to_string(i + 1) : name);
  }
  return text;
}

std::string struct_of(std::string_view name, const Declared& fields) {
  return fmt::format("  struct {} {{ {}{}}};\n", name, list(fields, "; "), fields.empty() ? "" : "; ");
}

std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::string in_namespace(const std::string& name, const std::string& body) {
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? body
                                  : fmt::format("namespace {} {{\n{}}}\n", with_colons(name.substr(0, dot)), body);
}

}  // namespace

std::string function_declaration(const std::string& name, const Declared& parameters) {
  return in_namespace(name, fmt::format("auto {}({}) {{ ... }}\n", last_part(name), list(parameters, ", ")));
}

std::string operator_declaration(const std::string& name, cxx::Operator::Kind kind, const Declared& parameters,
                                 const std::vector<Declared>& inputs, const Declared& produced) {
  using enum cxx::Operator::Kind;
  const std::string own = last_part(name);
  if (kind == kAggregate) {
    return in_namespace(
        name, fmt::format("struct {} {{\n  void Accumulate({}) {{ ... }}\n  auto Terminate() {{ ... }}\n}};\n", own,
                          list(parameters, ", ")));
  }
  std::string structs;
  std::string signature = kind == kExtract ? "usql::Input& input, " : "";
  for (size_t i = 0; i < inputs.size(); ++i) {
    const char* type = inputs.size() == 1 ? "In" : i == 0 ? "Left" : "Right";
    structs += struct_of(type, inputs[i]);
    signature += kind == kReduce || kind == kCombine ? fmt::format("usql::Rows<{}>& {}, ", type,
                                                                   inputs.size() == 1 ? "rows"
                                                                   : i == 0           ? "left"
                                                                                      : "right")
                                                     : "const In& row, ";
  }
  if (kind != kOutput) structs += struct_of("Out", produced);
  if (!parameters.empty()) structs += fmt::format("  {}({}) {{ ... }}\n", own, list(parameters, ", "));
  return "#include <usql/usql.h>\n" +
         in_namespace(
             name, fmt::format("struct {} {{\n{}  void {}({}{}) {{ ... }}\n}};\n", own, structs, cxx::method_name(kind),
                               signature, kind == kOutput ? "usql::Sink& sink" : "usql::Emit<Out>& emit"));
}

std::string porting_note(const Context& context, const std::string& declaration) {
  std::string note =
      "to define it as C++ code-behind, write in " + context.diagnostics.sources().name(0) + ".cpp:\n    ";
  for (const char c : declaration.substr(0, declaration.size() - 1)) note += c == '\n' ? "\n    " : std::string(1, c);
  return note;
}

}  // namespace usql::check
