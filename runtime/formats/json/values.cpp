#include "runtime/formats/json/values.h"

#include <algorithm>
#include <cmath>

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/numbers/convert.h"
#include "stdlib/time/calendar.h"

namespace usql::rt::json {
namespace {

using namespace std::string_view_literals;

constexpr size_t kScalarRoom = 96;

// Returns the size of the character with which `text` starts.
size_t append_special(TextBuilder& out, std::string_view text) {
  const auto [code, size] = first_character(text);
  if (size == 0) fail("a string to be written holds half of a surrogate pair");
  if (const size_t known = U"\"\\\n\r\t\b\f"sv.find(code); known != std::u32string_view::npos) {
    out.append('\\');
    out.append("\"\\nrtbf"[known]);
  } else if (code < ' ' || code == 0x85 || code == 0x2028 || code == 0x2029) {
    out.append("\\u"sv);
    for (int shift = 12; shift >= 0; shift -= 4) out.append("0123456789abcdef"[code >> shift & 15]);
  } else {
    out.append(text.substr(0, size));
  }
  return size;
}

void append_string(TextBuilder& out, String text) {
  out.append('"');
  for (;; text = slice(text, append_special(out, text.view()))) {
    const size_t plain = block::scan(text.size, [data = text.data](size_t at) {
      return block::below(data + at, ' ') | block::equal(data + at, '"') | block::equal(data + at, '\\');
    });
    out.advance(copy_padded(out.room(plain), text.data, plain));
    if (plain == text.size) break;
    text = slice(text, plain);
  }
  out.append('"');
}

// The digits lie in the builder's room. A whole number gets ".0", to stay a real.
void end_real(TextBuilder& out, std::string_view digits) {
  if (digits == "NaN" || digits.ends_with("Infinity")) return out.append(std::string_view(concat('"', digits, '"')));
  const bool is_whole = std::ranges::none_of(digits, [](char c) { return c == '.' || c == 'E'; });
  out.advance(digits.end());
  if (is_whole) out.append(".0"sv);
}

// As the round-trip form, without the zeros that end its fraction.
char* write_date(char* out, DateTime value) {
  constexpr size_t kSecondsEnd = 19;
  constexpr size_t kFractionEnd = 27;
  const std::string_view text(out, write_round_trip(out, value));
  const size_t last = text.find_last_not_of('0', kFractionEnd - 1);
  char* const end = out + (last == kSecondsEnd ? last : last + 1);
  const std::string_view zone = text.substr(kFractionEnd);
  return static_cast<char*>(std::memmove(end, zone.data(), zone.size())) + zone.size();
}

// Json.NET takes a string of either form for a date, and so prints it anew.
bool read_date(std::string_view text, DateTime& value) {
  if (text.starts_with("/Date(") && text.ends_with(")/")) {
    constexpr int64_t kEpoch = 621'355'968'000'000'000;
    char* end = nullptr;
    const std::string digits(text.substr(6));
    const double ticks = static_cast<double>(std::strtoll(digits.c_str(), &end, 10)) * 1e4;
    if (end == digits.c_str() || ticks < -6.2e17 || ticks > 2.5e18) return false;
    value = make_date_time(kEpoch + std::strtoll(digits.c_str(), nullptr, 10) * 10'000,
                           *end == ')' ? DateTimeKind::Utc : DateTimeKind::Local);
    return true;
  }
  if (text.size() < 19 || text.size() > 33 || text[10] != 'T' || text[4] != '-' || text[16] != ':') return false;
  const size_t zone = std::min(text.find_first_not_of("0123456789", 20), text.size());
  if ((text.size() > 19 && text[19] == '.' && zone > 27) || !try_parse_date_time(text, value)) return false;
  if (text.ends_with('Z')) value = make_date_time(value.ticks(), DateTimeKind::Utc);
  return true;
}

bool to_double(const Node& node, Arena& arena, double& value) {
  return convert_text(ScalarType::kDouble, node.text, false, arena, &value);
}

// Whether a real would be printed just as it is written. Up to 15 digits always survive being a double.
bool is_shortest(std::string_view real) {
  return real.size() <= 16 && !real.ends_with('0') && !real.substr(real.starts_with('-')).starts_with("0.0000") &&
         std::ranges::all_of(real, [](char c) { return c <= '9'; });
}

void append_node(TextBuilder& out, const Node& node, size_t depth, Arena& arena) {
  double real = 0;
  DateTime date;
  if (node.kind <= Node::kTrue) {
    out.append(node.kind == Node::kNull ? "null"sv : node.kind == Node::kTrue ? "true"sv : "false"sv);
  } else if (node.kind == Node::kReal && !is_shortest(node.text.view()) && to_double(node, arena, real)) {
    append_value(out, ScalarType::kDouble, &real);
  } else if (node.kind == Node::kString) {
    read_date(node.text.view(), date) ? append_value(out, ScalarType::kDateTime, &date) : append_string(out, node.text);
  } else if (!node.is_container()) {
    out.append(node.text.view());
  } else {
    const auto new_line = [&](size_t indent) {
      out.append("\r\n"sv);
      out.repeat(' ', static_cast<int64_t>(2 * indent));
    };
    out.append(node.kind == Node::kArray ? '[' : '{');
    for (const Node& child : node) {
      if (&child != &node + 1) out.append(',');
      new_line(depth + 1);
      if (node.kind == Node::kObject) append_string(out, child.name()), out.append(": "sv);
      append_node(out, child, depth + 1, arena);
    }
    if (node.size > 1) new_line(depth);
    out.append(node.kind == Node::kArray ? ']' : '}');
  }
}

String to_text(const Node& node, Arena& arena) {
  DateTime date;
  if (node.kind == Node::kInteger || (node.kind == Node::kString && !read_date(node.text.view(), date)))
    return node.text;
  TextBuilder text(arena);
  node.kind == Node::kString ? text.advance(write_date(text.room(kScalarRoom), date))
                             : append_node(text, node, 0, arena);
  return text.finish();
}

bool to_bytes(const Node& node, Arena& arena, void* value) try {
  if (node.kind == Node::kString) return store(value, ConvertMembers::FromBase64String(arena, node.text)), true;
  Array<uint8_t> bytes{arena.allocate<uint8_t>(node.size), 0};
  for (const Node& element : node) {
    if (element.kind != Node::kInteger || !convert(element, ScalarType::kByte, arena, &bytes.data[bytes.size++]))
      return false;
  }
  store(value, bytes);
  return node.kind == Node::kArray;
} catch (const DotNetException&) {
  return false;
}

// A real becomes an integer by rounding half to even, and a decimal with all its digits.
bool from_real(const Node& node, ScalarType type, Arena& arena, void* value) {
  double real = 0;
  if (convert_text(type, node.text, false, arena, value)) return true;
  if (!to_double(node, arena, real) || std::abs(real) > 7.9e28) return false;
  char digits[kScalarRoom + kPadding];
  const Decimal number =
      type == ScalarType::kDecimal ? to_decimal(real) : pack_decimal(static_cast<Int128>(std::nearbyint(real)), 0);
  return convert_text(type, {digits, static_cast<size_t>(write_decimal(digits, number) - digits)}, false, arena, value);
}

}  // namespace

bool convert(const Node& node, ScalarType type, Arena& arena, void* value) {
  if (type == ScalarType::kString) return store(value, to_text(node, arena)), true;
  if (type == ScalarType::kBytes) return to_bytes(node, arena, value);
  if (node.kind == Node::kString) {
    return (type == ScalarType::kDateTime && read_date(node.text.view(), *static_cast<DateTime*>(value))) ||
           convert_text(type, node.text, true, arena, value);
  }
  if (node.is_container() || type >= ScalarType::kDateTime) return false;
  if (node.kind <= Node::kTrue && type != ScalarType::kBool)
    return convert_text(type, node.kind == Node::kTrue ? "1"_s : "0"_s, false, arena, value);
  if (type != ScalarType::kBool) return from_real(node, type, arena, value);
  double real = 0;
  store(value, node.kind == Node::kTrue || (node.kind != Node::kFalse && (!to_double(node, arena, real) || real != 0)));
  return true;
}

std::string describe(const Node& node) {
  if (node.is_container()) return node.kind == Node::kArray ? "an array" : "an object";
  if (node.kind <= Node::kTrue) return node.kind == Node::kNull ? "null" : node.kind == Node::kTrue ? "true" : "false";
  return node.kind == Node::kString ? concat("the string \"", printable(node.text.view()), '"')
                                    : concat("the number ", printable(node.text.view()));
}

std::string quoted(std::string_view text) {
  Arena arena;
  TextBuilder out(arena);
  append_string(out, copy(arena, text));
  return std::string(out.view().view());
}

void append_value(TextBuilder& out, ScalarType type, const void* value) {
  if (type == ScalarType::kString) return append_string(out, load<String>(value));
  char* const room = out.room(kScalarRoom);
  switch (type) {
    case ScalarType::kBool: return out.append(load<bool>(value) ? "true"sv : "false"sv);
    case ScalarType::kFloat: return end_real(out, {room, write_shortest(room, load<float>(value))});
    case ScalarType::kDouble: return end_real(out, {room, write_shortest(room, load<double>(value))});
    case ScalarType::kDecimal: return end_real(out, {room, write_decimal(room, load<Decimal>(value))});
    case ScalarType::kULong: return out.advance(write_integer(room, load<uint64_t>(value)));
    case ScalarType::kGuid:
    case ScalarType::kDateTime:
      *room = '"';
      out.advance(type == ScalarType::kGuid ? write_guid(room + 1, load<Guid>(value))
                                            : write_date(room + 1, load<DateTime>(value)));
      return out.append('"');
    case ScalarType::kChar: {
      char text[kPadding + sizeof(char32_t)];
      return append_string(out, {text, static_cast<size_t>(write_code(text, load<char16_t>(value)) - text)});
    }
    case ScalarType::kBytes: {
      Arena arena;
      return append_string(out, ConvertMembers::ToBase64String(arena, load<Array<uint8_t>>(value)));
    }
    default: out.advance(write_integer(room, load_integer(type, value)));
  }
}

}  // namespace usql::rt::json
