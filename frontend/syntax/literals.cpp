// Reads numbers and string escapes by C#'s rules.
#include "frontend/syntax/literals.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "frontend/diagnostics/unicode.h"

namespace usql::syntax {
namespace {

using Kind = ast::Literal::Kind;
constexpr std::string_view kMalformed = "this is not a number as C# writes them";

std::optional<std::string_view> read_integer(std::string_view digits, int base, ast::Literal& literal) {
  const char* const end = digits.data() + digits.size();
  const auto [rest, error] = std::from_chars(digits.data(), end, literal.integer, base);
  if (error == std::errc::result_out_of_range) return "this integer is too large for ulong; a decimal ends in 'm'";
  const std::string_view suffix(rest, end);
  const bool is_both = suffix == "ul" || suffix == "lu";
  const bool is_unsigned = is_both || suffix == "u", is_long = is_both || suffix == "l";
  if (error != std::errc() || !(suffix.empty() || is_unsigned || is_long)) return kMalformed;

  if (!is_long && literal.integer <= UINT32_MAX) {
    literal.kind = !is_unsigned && literal.integer <= INT32_MAX ? Kind::kInt : Kind::kUInt;
  } else {
    literal.kind = !is_unsigned && literal.integer <= INT64_MAX ? Kind::kLong : Kind::kULong;
  }
  return std::nullopt;
}

std::optional<std::string_view> read_real(std::string digits, ast::Literal& literal) {
  const char suffix = digits.back();
  if (suffix == 'f' || suffix == 'd' || suffix == 'm') digits.pop_back();
  char* end = nullptr;
  literal.kind = suffix == 'f' ? Kind::kFloat : suffix == 'm' ? Kind::kDecimal : Kind::kDouble;
  literal.real = suffix == 'f' ? std::strtof(digits.c_str(), &end) : std::strtod(digits.c_str(), &end);
  if (*end != '\0') return kMalformed;
  if (std::isinf(literal.real)) return "this number is too large for its type";
  if (suffix == 'm') literal.text = std::move(digits);
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> read_number(std::string_view spelling, ast::Literal& literal) {
  std::string digits;
  for (const unsigned char c : spelling) {
    if (c != '_') digits += static_cast<char>(std::tolower(c));
  }
  if (digits.starts_with("0x")) return read_integer(digits.substr(2), 16, literal);
  if (digits.starts_with("0b")) return read_integer(digits.substr(2), 2, literal);
  if (digits.find_first_of(".efdm") == std::string::npos) return read_integer(digits, 10, literal);
  return read_real(std::move(digits), literal);
}

bool read_string_character(std::string_view text, size_t& offset, bool verbatim, std::string& value) {
  const char first = text[offset++];
  if (verbatim || first != '\\') {
    offset += verbatim && first == '"';
    value += first;
    return true;
  }
  if (offset == text.size()) return false;

  using namespace std::string_view_literals;
  constexpr std::string_view kLetters = "'\"\\0abfnrtv", kMeanings = "'\"\\\0\a\b\f\n\r\t\v"sv;
  const char letter = text[offset++];
  if (const size_t index = kLetters.find(letter); index != std::string_view::npos) {
    value += kMeanings[index];
    return true;
  }
  if (letter != 'x' && letter != 'u' && letter != 'U') return false;
  const size_t width = letter == 'U' ? 8 : 4;
  const std::string_view digits = text.substr(offset, width);
  uint32_t code_point = 0;
  const size_t read = std::from_chars(digits.data(), digits.data() + digits.size(), code_point, 16).ptr - digits.data();
  offset += read;
  if (read < (letter == 'x' ? 1 : width) || code_point > 0x10FFFF) return false;
  append_code_point(value, code_point);
  return true;
}

std::optional<char16_t> single_unit(std::string_view value) {
  if (value.empty() || value.size() > 3 || value.size() != 1U + U8_COUNT_TRAIL_BYTES_UNSAFE(value[0])) {
    return std::nullopt;
  }
  size_t offset = 0;
  UChar32 unit = 0;
  U8_NEXT_UNSAFE(value.data(), offset, unit);
  return static_cast<char16_t>(unit);
}

}  // namespace usql::syntax
