// Connection strings, and matching a script's columns to a server's.
#include <algorithm>

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/job/errors.h"
#include "runtime/remote/sql/rowset.h"
#include "stdlib/text/ascii.h"

namespace usql::rt::sql {
namespace {

// Whether `to` holds every value of `from`.
bool widens(ScalarType from, ScalarType to) {
  using enum ScalarType;
  if (from == to || (from == kFloat && to == kDouble)) return true;
  if (from != kByte && from != kShort && from != kInt && from != kLong) return false;
  return to == kDecimal || ((to == kShort || to == kInt || to == kLong) && size_of(to) > size_of(from));
}

}  // namespace

std::vector<Setting> parse_settings(std::string_view text, std::string_view quotes) {
  std::vector<Setting> settings;
  for (ascii::Cursor cursor{text}; !cursor.at_end(); cursor.take(';')) {
    Setting setting{std::string(ascii::trim(cursor.take_while([](char c) { return c != '=' && c != ';'; })))};
    std::ranges::transform(setting.key, setting.key.begin(), ascii::to_lower);
    if (!cursor.take('=')) {
      if (setting.key.empty()) continue;
      fail("it is not of the form key=value;key=value");
    }
    cursor.skip_spaces();
    if (ascii::is_one_of(cursor.peek(), quotes)) {
      const char opening = cursor.next();
      const char closing = opening == '{' ? '}' : opening;
      // A closing mark that is doubled stands for itself.
      while (!cursor.take(closing) || cursor.peek() == closing) {
        if (cursor.at_end()) fail("a quoted value in it has no end");
        setting.value += cursor.next();
      }
      cursor.skip_spaces();
      if (!cursor.at_end() && cursor.peek() != ';') fail("a quoted value in it is not followed by a semicolon");
    } else {
      setting.value = ascii::trim(cursor.take_while([](char c) { return c != ';'; }));
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

std::string write_settings(std::span<const Setting> settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    if (value.contains('\0')) fail("a value in it holds a NUL character");
    // Some drivers take braces off only a few of their settings.
    const bool is_braced = value.find_first_of(";{}") != std::string::npos || ascii::trim(value) != value ||
                           key == "driver" || key == "pwd" || key == "password";
    text += concat(key, is_braced ? "={" : "=");
    for (const char c : value) text.append(c == '}' ? 2 : 1, c);
    text += is_braced ? "};" : ";";
  }
  return text;
}

std::string credential_variable(std::string_view credential) {
  std::string name = "USQL_CREDENTIAL_";
  for (const char c : credential) name += ascii::is_alphanumeric(c) ? ascii::to_upper(c) : '_';
  return name;
}

size_t find_column(std::span<const RemoteColumn> columns, const std::string& name, ScalarType type) {
  const auto is_alike = [&](const RemoteColumn& column) { return ascii::equal_ignoring_case(column.name, name); };
  auto found = std::ranges::find(columns, name, &RemoteColumn::name);
  if (found == columns.end() && std::ranges::count_if(columns, is_alike) == 1)
    found = std::ranges::find_if(columns, is_alike);
  if (found == columns.end()) fail("the server has no column '", name, "' there");
  if (!widens(found->type, type)) {
    fail("the server's column '", found->name, "' is ", found->type_name, ", which is read as ",
         type_name({"", found->type}), ", not as ", type_name({"", type}));
  }
  return static_cast<size_t>(found - columns.begin());
}

}  // namespace usql::rt::sql
