// The general parsers, behind a second try at the word-at-a-time ones.
#include "runtime/formats/text/convert.h"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

#include "runtime/formats/text/scalars.h"
#include "runtime/formats/text/words.h"
#include "runtime/io/utf8.h"
#include "stdlib/core/scalar_names.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

bool convert_integer(ScalarType type, std::string_view text, void* value) {
  ascii::Cursor cursor{text};
  const bool has_minus = cursor.take('-');
  if (!has_minus) cursor.take('+');
  uint64_t size = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(cursor.rest.data(), end, size);
  if (error != std::errc{} || stop != end) return false;
  if (type != ScalarType::kULong && size > uint64_t{INT64_MAX} + has_minus) return false;
  return store_integer(type, static_cast<int64_t>(has_minus ? 0 - size : size), has_minus, value);
}

template <class Real>
bool convert_binary(std::string_view text, void* value) {
  using Limits = std::numeric_limits<Real>;
  ascii::Cursor cursor{text};
  const bool has_minus = cursor.take('-');
  if (!has_minus) cursor.take('+');
  Real number = text == "NaN" ? Limits::quiet_NaN() : Limits::infinity();
  if (text != "NaN" && cursor.rest != "Infinity") {
    if (!ascii::is_digit(cursor.peek()) && cursor.peek() != '.') return false;
    const auto read = [&number](std::string_view digits) {
      const char* end = digits.data() + digits.size();
      return fast_float::from_chars(digits.data(), end, number).ptr == end;
    };
    if (!read(cursor.rest)) {
      std::string respelled(cursor.rest);
      const size_t exponent = respelled.find_first_of("dD");
      if (exponent == std::string::npos || !read(respelled.replace(exponent, 1, "e"))) return false;
    }
    if (std::isinf(number)) return false;
  }
  store(value, has_minus && number != 0 ? -number : number);
  return true;
}

bool convert_bool(std::string_view text, void* value) {
  const bool is_true = ascii::equal_ignoring_case(text, "true");
  store(value, is_true);
  return is_true || ascii::equal_ignoring_case(text, "false");
}

bool convert_character(std::string_view text, void* value) {
  if (text.empty()) return false;
  const auto [code, size] = first_character(text);
  store(value, static_cast<char16_t>(code));
  return size == text.size() && code <= 0xFFFF;
}

bool convert_hex(std::string_view text, Arena& arena, void* value) {
  const Array<char> bytes{arena.allocate(text.size() / 2), text.size() / 2};
  for (size_t index = 0; index < bytes.size; ++index) {
    const int high = ascii::hex_value(text[2 * index]);
    const int low = ascii::hex_value(text[2 * index + 1]);
    if (high < 0 || low < 0) return false;
    bytes.data[index] = static_cast<char>(high * 16 + low);
  }
  store(value, bytes);
  return text.size() % 2 == 0;
}

}  // namespace

template <class Real>
Real nearest_real(int64_t mantissa, int64_t exponent) {
  using Format = fast_float::binary_format<Real>;
  const auto found = fast_float::compute_float<Format>(exponent, magnitude(mantissa));
  Real value = NAN;
  if (found.power2 >= 0 && found.power2 != Format::infinite_power()) fast_float::to_float(mantissa < 0, found, value);
  // The sum drops the sign of zero.
  return value + 0;
}

template float nearest_real(int64_t, int64_t);
template double nearest_real(int64_t, int64_t);

bool convert_date_time(String text, DateTime& value) {
  // The outputters' own format is a plain timestamp and seven more digits. As in .NET, a Z after it gives local time.
  constexpr uint32_t kSeconds = 19;
  const String whole = text;
  const bool has_zone = text.size > kSeconds && text.data[text.size - 1] == 'Z';
  text.size -= has_zone;
  int64_t ticks = 0;
  int64_t fraction = 0;
  const bool has_fraction = text.size > kSeconds + 1 && text.size <= kSeconds + 8 && text.data[kSeconds] == '.' &&
                            text.data[kSeconds + 1] != '-' &&
                            words::read_integer(text.data + kSeconds + 1, text.size - kSeconds - 1, fraction);
  if (text.size > kSeconds + 8 || !words::read_date_time(text.data, has_fraction ? kSeconds : text.size, ticks)) {
    return try_parse_date_time(whole.view(), value);
  }
  value = make_date_time(has_fraction ? ticks + fraction * kPowersOfTen[kSeconds + 8 - text.size] : ticks,
                         has_zone ? DateTimeKind::Local : DateTimeKind::Unspecified);
  return true;
}

bool convert_text(ScalarType type, String text, bool char_as_string, Arena& arena, void* value) {
  if ((is_integer(type) || is_real(type)) && text.size - 1 < words::kLongestNumber &&
      read_plain_number(type, text.data, static_cast<uint32_t>(text.size), value))
    return true;
  const std::string_view trimmed = ascii::trim(text.view());
  switch (type) {
    case ScalarType::kString: store(value, text); return true;
    case ScalarType::kBool: return convert_bool(trimmed, value);
    case ScalarType::kFloat: return convert_binary<float>(trimmed, value);
    case ScalarType::kDouble: return convert_binary<double>(trimmed, value);
    case ScalarType::kDecimal: return parse_decimal(trimmed, *static_cast<Decimal*>(value));
    case ScalarType::kDateTime: return convert_date_time(text, *static_cast<DateTime*>(value));
    case ScalarType::kGuid: return try_parse_guid(trimmed, *static_cast<Guid*>(value));
    case ScalarType::kBytes: return convert_hex(text.view(), arena, value);
    case ScalarType::kChar:
      return char_as_string ? convert_character(text.view(), value) : convert_integer(type, trimmed, value);
    default: return convert_integer(type, trimmed, value);
  }
}

bool convert_to_slot(const Column& column, std::string_view text, Arena& arena, Slot& slot) {
  slot = {};
  if (text.empty() && column.type != ScalarType::kString) return column.nullable != 0 || is_reference(column.type);
  if (valid_utf8_prefix(text) != text.size()) return false;
  const bool char_as_string = !text.empty() && !ascii::is_digit(text.front());
  if (!convert_text(column.type, copy(arena, text), char_as_string, arena, &slot)) return false;
  if (column.nullable != 0 && !is_reference(column.type))
    store(reinterpret_cast<char*>(&slot) + size_of(column.type), true);
  return true;
}

bool is_null(const Column& column, const Slot& value) {
  if (is_reference(column.type)) return value.words[0] == 0;
  return column.nullable != 0 && reinterpret_cast<const char*>(&value)[size_of(column.type)] == 0;
}

std::string type_name(const Column& column) {
  const std::string name(kScalarNames[static_cast<size_t>(column.type)].written);
  return column.nullable != 0 && !is_reference(column.type) ? name + '?' : name;
}

}  // namespace usql::rt
