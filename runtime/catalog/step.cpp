// An encoded step is a list of strings, each after its length.
#include "runtime/catalog/step.h"

#include <algorithm>

#include "stdlib/text/ascii.h"
#include "stdlib/text/bytes.h"

namespace usql::catalog {

Name Name::container() const {
  if (!object.empty()) return {database, schema};
  return schema.empty() ? Name{} : Name{database};
}

bool Name::covers(const Name& other) const {
  return *this == other || (object.empty() && database == other.database && (schema.empty() || schema == other.schema));
}

std::string Name::text() const {
  std::string text = quoted_name(database);
  for (const std::string& part : {schema, object}) text += part.empty() ? "" : "." + quoted_name(part);
  return text;
}

std::string quoted_name(std::string_view name) {
  const auto is_plain = [](char c) { return ascii::is_letter(c) || ascii::is_digit(c) || c == '_'; };
  if (!name.empty() && !ascii::is_digit(name[0]) && std::ranges::all_of(name, is_plain)) return std::string(name);
  std::string text = "[";
  for (const char c : name) text.append(c == ']' ? 2 : 1, c);
  return text + "]";
}

std::string Step::describe() const {
  // In the order of Action.
  constexpr const char* kVerbs[] = {"create",
                                    "create",
                                    "drop",
                                    "alter",
                                    "rename",
                                    "drop a column of",
                                    "add a partition to",
                                    "drop a partition of",
                                    "truncate",
                                    "create statistics on",
                                    "update statistics on",
                                    "drop statistics on"};
  const char* condition =
      !is_conditional ? ""
      : action <= Action::kCreateToFill || action == Action::kAddPartition || action == Action::kCreateStatistics
          ? ", if missing"
          : ", if present";
  return std::string(kVerbs[static_cast<size_t>(action)]) + " " + (kind.empty() ? std::string(kTable) : kind) + " " +
         name.text() + condition;
}

std::string Step::encode() const {
  std::string bytes{static_cast<char>(action), static_cast<char>(is_conditional)};
  const auto add = [&](std::initializer_list<std::string_view> strings) {
    for (const std::string_view string : strings) {
      const uint64_t size = string.size();
      bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(string);
    }
  };
  add({kind, name.database, name.schema, name.object, text});
  for (const Part& part : parts) add({part.role, part.name, part.value});
  return bytes;
}

Step Step::decode(std::string_view bytes) {
  const auto action = static_cast<Action>(bytes[0]);
  const bool is_conditional = bytes[1] != 0;
  bytes.remove_prefix(2);
  const auto next = [&] {
    std::string string(bytes.substr(sizeof(uint64_t), load<uint64_t>(bytes.data())));
    bytes.remove_prefix(sizeof(uint64_t) + string.size());
    return string;
  };
  Step step{action, next(), {next(), next(), next()}, next(), is_conditional};
  while (!bytes.empty()) step.parts.push_back({next(), next(), next()});
  return step;
}

}  // namespace usql::catalog
