// A report to JSON and back. Both follow from one list of each struct's members.
#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/mp11/algorithm.hpp>
#include <charconv>

#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "runtime/profile/report.h"

namespace usql::rt {

BOOST_DESCRIBE_STRUCT(FileTally::Named, (), (path, bytes, pruned))
BOOST_DESCRIBE_STRUCT(FileTally::Parts, (), (noun, read, pruned))
BOOST_DESCRIBE_STRUCT(FileTally, (), (files_read, files_pruned, bytes_read, bytes_pruned, named, parts))
BOOST_DESCRIBE_STRUCT(Report::Line, (), (line, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report::Source, (), (name, is_code_behind, text, lines))
BOOST_DESCRIBE_STRUCT(Report::Key, (), (key, rows))
BOOST_DESCRIBE_STRUCT(Report::Input, (), (from, bytes, heaviest_keys))
BOOST_DESCRIBE_STRUCT(Report::Operator, (), (id, pipeline, kind, label, source, line, cpu_seconds, rows, inputs, files))
BOOST_DESCRIBE_STRUCT(Report::Pipeline, (), (id, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report::Spot, (),
                      (operator_id, source, line, function, function_source, function_line, symbol, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report::Function, (), (name, source, line, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report::Span, (), (pipeline, start, end, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report::Lane, (), (name, spans))
BOOST_DESCRIBE_STRUCT(Report::Cost, (), (text, source, line, cpu_seconds))
BOOST_DESCRIBE_STRUCT(Report, (),
                      (version, runs, started_at, wall_seconds, cpu_seconds, sampled_seconds, samples,
                       peak_memory_bytes, memory_budget_bytes, spilled_bytes, dropped_rows, nulled_cells, costs, lines,
                       functions, pipelines, operators, sources, spots, workers))

namespace {

namespace json = boost::json;

template <class Struct>
void for_each_member(Struct& object, const auto& visit) {
  using Members = boost::describe::describe_members<std::remove_const_t<Struct>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto member) { visit(member.name, object.*member.pointer); });
}

// A page can hold the result in a script element as it is.
void write_string(std::string& out, std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t size = valid_utf8_prefix(text);
    valid += size == 0 ? "\uFFFD" : text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  for (const char c : json::serialize(json::string_view(valid))) c == '<' ? out += "\\u003c" : out += c;
}

template <class X>
void write(std::string& out, const X& value, int depth) {
  if constexpr (std::is_same_v<X, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<X>) {
    out += std::to_string(value);
  } else if constexpr (std::is_floating_point_v<X>) {
    char text[400];
    out.append(text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, 6).ptr);
  } else if constexpr (std::is_same_v<X, std::string>) {
    write_string(out, value);
  } else if constexpr (requires { value.begin(); }) {
    out += '[';
    for (const auto& item : value) {
      out += concat(&item == value.data() ? "" : ",", depth == 1 ? "\n  " : "");
      write(out, item, depth + 1);
    }
    out += ']';
  } else {
    const char* separator = "{";
    for_each_member(value, [&](const char* name, const auto& member) {
      out += concat(std::exchange(separator, depth == 0 ? ",\n " : ", "), '"', name, "\": ");
      write(out, member, depth + 1);
    });
    out += '}';
  }
}

template <class X>
void read(const json::value& from, X& value) {
  if constexpr (std::is_same_v<X, bool>) {
    value = from.as_bool();
  } else if constexpr (std::is_arithmetic_v<X>) {
    value = from.to_number<X>();
  } else if constexpr (std::is_same_v<X, std::string>) {
    value = std::string_view(from.as_string());
  } else if constexpr (requires { value.begin(); }) {
    for (const json::value& item : from.as_array()) read(item, value.emplace_back());
  } else {
    for_each_member(value, [&](const char* name, auto& member) { read(from.as_object().at(name), member); });
  }
}

// Whether every number that is used as an index is in range.
bool is_sound(const Report& report) {
  const size_t sources = report.sources.size();
  bool sound = report.version == Report::kVersion && sources != 0;
  uint32_t id = 0;
  for (const Report::Operator& op : report.operators) {
    sound &= op.id == ++id && op.pipeline >= 1 && op.pipeline <= id && op.source < sources;
    for (const Report::Input& input : op.inputs) sound &= input.from >= 1 && input.from < id;
  }
  for (const Report::Spot& spot : report.spots)
    sound &= spot.operator_id <= id && spot.source < sources && spot.function_source < sources;
  return sound;
}

}  // namespace

std::string to_json(const Report& report) {
  std::string text;
  write(text, report, 0);
  return text + '\n';
}

Report parse_report(std::string_view text) {
  Report report;
  try {
    read(json::parse(text), report);
  } catch (const std::exception&) {
    report = {};
  }
  if (!is_sound(report)) fail("this is not the JSON that --profile writes");
  summarize(report);
  return report;
}

}  // namespace usql::rt
