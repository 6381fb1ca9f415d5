// Writes a section for each type, with a row for each member name.
#include "tools/declare/page.h"

#include <algorithm>
#include <map>
#include <set>

#include "stdlib/core/scalar_names.h"

namespace usql {
namespace {

using cxx::Passing;

constexpr std::string_view kIntroduction = R"(# The .NET library

These are the types and members that a script can use. For anything else, write a function in
C++ code-behind. `T0`, `T1` and so on are type parameters. Operators and conversions are not listed.

The build generates this page from the declarations under `stdlib/`; `ninja -C build update_library_page` refreshes it.
)";

// "System.Nullable<System.Int32>" becomes "int?".
std::string short_type(std::string_view& text) {
  std::string name(text.substr(0, text.find_first_of("<>,[")));
  text.remove_prefix(name.size());
  const auto* scalar = std::ranges::find(kScalarNames, name, &ScalarName::full);
  if (scalar != std::end(kScalarNames)) name = scalar->written;
  name.erase(0, name.rfind('.') + 1);
  if (name == "Object" || name == "Void") name[0] = static_cast<char>(std::tolower(name[0]));
  if (text.starts_with('<')) {
    std::string arguments;
    while (!text.starts_with('>')) {
      text.remove_prefix(1);
      arguments += (arguments.empty() ? "" : ", ") + short_type(text);
    }
    text.remove_prefix(1);
    name = name == "Nullable" ? arguments + "?" : name + "<" + arguments + ">";
  }
  for (; text.starts_with("[]"); text.remove_prefix(2)) name += "[]";
  return name;
}

std::string spelling(std::string_view type) { return short_type(type); }

std::string parameter_list(const cxx::Member& member) {
  std::string list;
  for (const cxx::Parameter& parameter : member.parameters) {
    if (parameter.passing == Passing::kSelf || parameter.passing > Passing::kEach) continue;
    std::string text = spelling(parameter.type);
    if (parameter.passing == Passing::kOut) text.insert(0, "out ");
    if (parameter.passing == Passing::kParams) text.insert(0, "params ");
    if (list.empty() && member.is_extension) text.insert(0, "this ");
    list += (list.empty() ? "" : ", ") + (parameter.default_value ? "[" + text + "]" : text);
  }
  return list;
}

struct Section {
  std::string values;
  std::map<std::string, std::vector<std::string>> forms;
};

void add_member(Section& section, const cxx::Member& member) {
  const bool is_static = !member.is_extension && member.name != "New" &&
                         !std::ranges::contains(member.parameters, Passing::kSelf, &cxx::Parameter::passing);
  std::string name = member.name;
  std::string form = (is_static ? "static " : "") + spelling(member.result);
  if (name == "get_Item") {
    name = "this[]";
    form += " [" + parameter_list(member) + "]";
  } else if (name.starts_with("get_")) {
    name.erase(0, 4);
  } else if (name == "New") {
    name = "new";
    form = "(" + parameter_list(member) + ")";
  } else {
    form += " (" + parameter_list(member) + ")";
  }
  section.forms[name].push_back(form);
}

}  // namespace

std::string library_page(const cxx::Declarations& library) {
  std::map<std::string, Section> sections;
  for (const cxx::TypeDeclaration& type : library.types) {
    for (const cxx::Enumerator& each : type.enumerators) {
      std::string& values = sections[type.name].values;
      values += (values.empty() ? "`" : ", `") + each.name + "`";
    }
  }
  for (const cxx::Member& member : library.members) {
    if (!member.name.starts_with("op_") && !member.name.starts_with("set_")) add_member(sections[member.owner], member);
  }

  std::string page(kIntroduction);
  for (const auto& [owner, section] : sections) {
    if (owner.starts_with("Internal.")) continue;
    page += "\n## `" + owner + "`\n\n";
    if (!section.values.empty()) page += section.values + (section.forms.empty() ? "\n" : "\n\n");
    if (!section.forms.empty()) page += "| Member | Forms |\n|---|---|\n";
    for (const auto& [name, forms] : section.forms) {
      page += "| `" + name + "` |";
      for (const std::string& form : forms) page += " `" + form + (&form == &forms.back() ? "` |\n" : "`,");
    }
  }
  return page;
}

}  // namespace usql
