// ASCII character classes and a cursor, for the parsers of numbers, dates and other small grammars.
#pragma once

#include <cstdint>
#include <string_view>

namespace usql::ascii {

constexpr bool is_digit(char32_t c) { return c - U'0' < 10; }
constexpr bool is_upper(char32_t c) { return c - U'A' < 26; }
constexpr bool is_lower(char32_t c) { return c - U'a' < 26; }
constexpr bool is_letter(char32_t c) { return is_lower(c | 0x20); }
constexpr bool is_alphanumeric(char32_t c) { return is_letter(c) || is_digit(c); }
constexpr bool is_space(char32_t c) { return c == U' ' || c - U'\t' < 5; }
constexpr bool is_one_of(char c, std::string_view set) { return set.contains(c); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c | 0x20) : c; }
constexpr char to_upper(char c) { return is_lower(c) ? static_cast<char>(c ^ 0x20) : c; }

// 0 to 15, or -1.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

// The number in `digits`, or -1 if it is none or is above any character.
constexpr int32_t read_code(std::string_view digits, int base) {
  int32_t code = digits.empty() ? -1 : 0;
  for (char c : digits) {
    const int digit = hex_value(c);
    code = code * base + digit;
    if (digit < 0 || digit >= base || code > 0x10FFFF) return -1;
  }
  return code;
}

// The digit for the low four bits.
constexpr char hex_digit(uint64_t value, bool upper) {
  return (upper ? "0123456789ABCDEF" : "0123456789abcdef")[value & 15];
}

constexpr bool equal_ignoring_case(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  for (size_t i = 0; i < left.size(); ++i) {
    if (to_lower(left[i]) != to_lower(right[i])) return false;
  }
  return true;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// The text that is still to be read. Each `take` consumes what it names only if that comes next.
struct Cursor {
  std::string_view rest;

  bool at_end() const { return rest.empty(); }
  char peek(size_t ahead = 0) const { return ahead < rest.size() ? rest[ahead] : '\0'; }

  std::string_view next(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }
  char next() { return at_end() ? '\0' : next(1)[0]; }

  bool take(char c) { return rest.starts_with(c) && !next(1).empty(); }
  bool take(std::string_view word) { return rest.starts_with(word) && !next(word.size()).empty(); }
  bool take_ignoring_case(std::string_view word) {
    return equal_ignoring_case(rest.substr(0, word.size()), word) && !next(word.size()).empty();
  }

  template <class Predicate>
  std::string_view take_while(Predicate accepts, size_t most = std::string_view::npos) {
    size_t count = 0;
    while (count < rest.size() && count < most && accepts(rest[count])) ++count;
    return next(count);
  }

  void skip_spaces() { take_while(is_space); }

  // Reads up to `most` digits, at most 9, and fails on fewer than `least`.
  bool take_number(size_t least, size_t most, int32_t& value) {
    const std::string_view digits = take_while(is_digit, most);
    value = 0;
    for (char digit : digits) value = value * 10 + (digit - '0');
    return digits.size() >= least;
  }
};

}  // namespace usql::ascii
