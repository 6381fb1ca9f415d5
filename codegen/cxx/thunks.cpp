#include "codegen/cxx/thunks.h"

#include <fmt/format.h>

namespace usql {
namespace {

using Texts = std::vector<std::string>;

std::string read_value(const std::string& type, const std::string& place, const std::string& function,
                       const std::string& name) {
  return fmt::format(R"(::usql::marshal::read<{}>({}, {{"{}", "{}"}}))", type, place, function, name);
}

// Strings that the user's code sees as views, and may therefore return parts of.
void add_lender(Texts& lenders, const std::string& script_type, const std::string& cxx_type, const std::string& place) {
  if (script_type == "System.String" && cxx_type.contains("basic_string_view")) {
    lenders.push_back("::usql::load<::usql::String>(" + place + ")");
  }
}

std::string lender_array(const Texts& lenders) {
  return fmt::format("::std::array<::usql::String, {}>{{{}}}", lenders.size(), fmt::join(lenders, ", "));
}

std::string define(const std::string& symbol, const std::string& parameters, const std::string& body) {
  return fmt::format("extern \"C\" [[gnu::always_inline]] void {}({}) {{\n{}\n}}\n", symbol, parameters, body);
}

// The arguments live until the end of the statement, so a result may point into them.
std::string write_result(const std::string& function, const std::string& arena, const Texts& lenders,
                         const std::string& call) {
  return fmt::format(R"(::usql::marshal::Result{{"{}", static_cast<::usql::Arena*>({}), {}}}.write(usql_result, {});)",
                     function, arena, lender_array(lenders), call);
}

std::string function_thunk(const std::string& symbol, const cxx::Member& member, const cxx::Callee& callee,
                           size_t parameter_count) {
  const size_t hidden = member.parameters.size() - callee.parameters.size();
  const std::string name = member.name.substr(callee.is_constant ? std::string_view("get_").size() : 0);
  const std::string function = member.owner.empty() ? name : member.owner + "." + name;
  std::string parameters = hidden != 0 ? "void* usql_result, void* usql_hidden" : "void* usql_result";
  Texts arguments;
  Texts lenders;
  for (size_t i = hidden; i < parameter_count; ++i) {
    const std::string place = fmt::format("usql_argument{}", i);
    parameters += ", void* " + place;
    arguments.push_back(read_value(callee.parameters[i - hidden], place, function, member.parameters[i].name));
    add_lender(lenders, member.parameters[i].type, callee.parameters[i - hidden], place);
  }
  if (member.result == cxx::kOperatorHandle) {
    return define(symbol, parameters,
                  fmt::format("::usql::Memoized** usql_kept = static_cast<::usql::Memo*>(usql_hidden)->kept;\n"
                              "*usql_kept = new ::usql::marshal::Instance<{}>({});\n"
                              "::usql::store(usql_result, usql_kept);",
                              callee.name, fmt::join(arguments, ", ")));
  }
  std::string target = callee.name;
  if (!arguments.empty() && member.parameters[hidden].passing == cxx::Passing::kSelf) {
    target = arguments.front() + "." + name;
    arguments.erase(arguments.begin());
  }
  if (!callee.is_constant) target += fmt::format("({})", fmt::join(arguments, ", "));
  return define(symbol, parameters, write_result(function, hidden != 0 ? "usql_hidden" : "nullptr", lenders, target));
}

std::string aggregator_thunks(const std::string& symbol, const cxx::Member& member, const cxx::Callee& callee) {
  const cxx::Operator& op = *member.op;
  const std::string type =
      fmt::format("::usql::marshal::AggregatorState<{}, {}>", op.cxx_name, op.state_size > sizeof(void*));
  const std::string state = "static_cast<" + type + "*>(usql_state)";
  Texts arguments;
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    arguments.push_back(read_value(callee.parameters[i], fmt::format("usql_row + {}", i), member.owner + ".Accumulate",
                                   member.parameters[i].name));
  }
  std::string source = define(symbol + "_add", "void* usql_state, const ::usql::Slot* usql_row",
                              fmt::format("{}->object().Accumulate({});", state, fmt::join(arguments, ", ")));
  source += define(symbol + "_result", "void* usql_state, void* usql_result, void* usql_arena",
                   write_result(member.owner + ".Terminate", "usql_arena", {}, state + "->object().Terminate()") +
                       state + "->destroy();");
  if (!op.is_mergeable) return source;
  return source + define(symbol + "_merge", "void* usql_state, void* usql_other",
                         fmt::format("auto* usql_from = static_cast<{}*>(usql_other);\nif (usql_from->made) "
                                     "{}->object().Merge(usql_from->object());",
                                     type, state));
}

std::string operator_thunk(const std::string& symbol, const cxx::Member& member) {
  using enum cxx::Operator::Kind;
  const cxx::Operator& op = *member.op;
  const std::string parameters = "void* usql_handle, const ::usql::OperatorCall* usql_call";
  if (op.kind == kOutput) {
    return define(symbol, parameters,
                  fmt::format("::usql::marshal::write_file<{}, {}>(usql_handle, *usql_call);", op.cxx_name,
                              op.inputs[0].cxx_name));
  }
  std::string body = "::usql::KeptError usql_error;\n";
  Texts arguments;
  Texts lenders;
  if (op.kind == kExtract) arguments.emplace_back("*::usql::load<::usql::Input*>(usql_call->rows[0])");
  for (size_t side = 0; side < op.inputs.size(); ++side) {
    const cxx::Struct& in = op.inputs[side];
    if (op.kind == kReduce || op.kind == kCombine) {
      body += fmt::format("::usql::marshal::Group<{}> usql_group{}(*usql_call, {}, usql_error);\n", in.cxx_name, side,
                          side);
      body += fmt::format("auto usql_rows{0} = usql_group{0}.rows();\n", side);
      arguments.push_back(fmt::format("usql_rows{}", side));
      continue;
    }
    arguments.push_back(fmt::format("::usql::marshal::read_input<{}>(*usql_call, 0)", in.cxx_name));
    for (size_t i = 0; i < in.fields.size(); ++i)
      add_lender(lenders, in.fields[i].type, in.fields[i].cxx_type, fmt::format("usql_call->rows[0] + {}", i));
  }
  const std::string_view method = cxx::method_name(op.kind);
  return define(symbol, parameters,
                fmt::format("{}const auto usql_lenders = {};\n::usql::marshal::Emitter<{}> usql_out(*usql_call, "
                            "\"{}.{}\", usql_lenders, usql_error);\nauto usql_emit = usql_out.emit();\n"
                            "::usql::marshal::Instance<{}>::of(usql_handle).{}({}, usql_emit);\nusql_error.rethrow();",
                            body, lender_array(lenders), op.output.cxx_name, member.owner, method, op.cxx_name, method,
                            fmt::join(arguments, ", ")));
}

}  // namespace

std::string thunk_source(const std::string& symbol, const cxx::Member& member, const cxx::Callee& callee,
                         size_t parameter_count) {
  if (!member.op) return function_thunk(symbol, member, callee, parameter_count);
  return member.op->kind == cxx::Operator::Kind::kAggregate ? aggregator_thunks(symbol, member, callee)
                                                            : operator_thunk(symbol, member);
}

std::string struct_source(const cxx::Struct& declared) {
  Texts reads;
  std::string writes;
  for (size_t i = 0; i < declared.fields.size(); ++i) {
    const cxx::Field& field = declared.fields[i];
    reads.push_back(read_value(field.cxx_type, fmt::format("usql_slots + {}", i), declared.name, field.name));
    writes += fmt::format("usql_result.write(usql_slots + {}, usql_value.{}); ", i, field.name);
  }
  return fmt::format(
      "template <> struct usql::marshal::Fields<{0}> {{\n  static constexpr ::std::size_t kCount = {1};\n"
      "  [[gnu::always_inline]] static auto read(const ::usql::Slot* usql_slots) {{ return {0}{{{2}}}; }}\n"
      "  [[gnu::always_inline]] static void write(::usql::Slot* usql_slots, const {0}& usql_value, const Result& "
      "usql_result) {{ {3}}}\n}};\n"
      "template <> struct usql::marshal::Marshal<{0}> : ::usql::marshal::MarshalStruct<{0}> {{}};\n",
      declared.cxx_name, declared.fields.size(), fmt::join(reads, ", "), writes);
}

}  // namespace usql
