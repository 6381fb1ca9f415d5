// One scanner takes signs, separators and symbols off a number; each type then converts the bare digits.
#include "stdlib/numbers/number_parse.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

namespace usql {
namespace {

// digits * 10^exponent.
struct Scanned {
  std::string digits;
  int64_t exponent = 0;
  bool negative = false;
};

class Scanner {
 public:
  Scanner(String text, NumberStyles styles, const FormatProvider* provider)
      : in_{text.view()},
        styles_(styles),
        symbols_(symbols_of(provider)),
        may_have_currency_(allows(NumberStyles::AllowCurrencySymbol)) {
    if (allows(NumberStyles::AllowHexSpecifier)) throw_argument("this type cannot be parsed with these NumberStyles");
  }

  bool scan(Scanned& number) {
    read_prefix(number);
    if (!read_digits(number)) return false;
    read_exponent(number);
    read_suffix(number);
    while (in_.take('\0')) {
    }
    return in_.at_end() && !in_parentheses_;
  }

 private:
  bool allows(NumberStyles style) const { return has_flag(styles_, style); }
  bool take(String symbol) { return in_.take(symbol.view()); }
  bool take_space() { return !in_.take_while(ascii::is_space).empty(); }

  bool take_sign(Scanned& number) {
    if (has_sign_) return false;
    number.negative = take(symbols_.minus);
    has_sign_ = number.negative || take(symbols_.plus);
    return has_sign_;
  }

  bool take_currency() {
    if (!may_have_currency_ || has_currency_) return false;
    has_currency_ = take(symbols_.currency_symbol);
    return has_currency_;
  }

  void read_prefix(Scanned& number) {
    for (;;) {
      if (allows(NumberStyles::AllowLeadingWhite) && (!has_sign_ || has_currency_) && take_space()) continue;
      if (allows(NumberStyles::AllowLeadingSign) && take_sign(number)) continue;
      if (allows(NumberStyles::AllowParentheses) && !has_sign_ && in_.take('(')) {
        has_sign_ = in_parentheses_ = number.negative = true;
      } else if (!take_currency()) {
        return;
      }
    }
  }

  bool take_mark(String NumberPunctuation::* mark) {
    return (may_have_currency_ && take(symbols_.currency.*mark)) || (!has_currency_ && take(symbols_.number.*mark));
  }

  bool read_digits(Scanned& number) {
    for (;;) {
      number.digits += in_.take_while(ascii::is_digit);
      if (allows(NumberStyles::AllowDecimalPoint) && take_mark(&NumberPunctuation::point)) {
        const std::string_view fraction = in_.take_while(ascii::is_digit);
        number.digits += fraction;
        number.exponent = -static_cast<int64_t>(fraction.size());
        break;
      }
      if (number.digits.empty() || !allows(NumberStyles::AllowThousands) || !take_mark(&NumberPunctuation::group))
        break;
    }
    return !number.digits.empty();
  }

  void read_exponent(Scanned& number) {
    const ascii::Cursor before = in_;
    if (!allows(NumberStyles::AllowExponent) || !in_.take_ignoring_case("e")) return;
    const bool negative = !take(symbols_.plus) && take(symbols_.minus);
    const std::string_view digits = in_.take_while(ascii::is_digit);
    if (digits.empty()) in_ = before;
    int64_t power = 0;
    for (char digit : digits) power = std::min<int64_t>(power * 10 + (digit - '0'), 99'999);
    number.exponent += negative ? -power : power;
  }

  void read_suffix(Scanned& number) {
    for (;;) {
      if (allows(NumberStyles::AllowTrailingWhite) && take_space()) continue;
      if (allows(NumberStyles::AllowTrailingSign) && take_sign(number)) continue;
      if (in_parentheses_ && in_.take(')')) {
        in_parentheses_ = false;
      } else if (!take_currency()) {
        return;
      }
    }
  }

  ascii::Cursor in_;
  NumberStyles styles_;
  const NumberSymbols& symbols_;
  bool may_have_currency_;
  bool has_currency_ = false;
  bool has_sign_ = false;
  bool in_parentheses_ = false;
};

// Above every integer type's range, so that digits can be gathered without overflow.
constexpr Int128 kTooLarge = Int128{1} << 70;

Parsed parse_hex(String text, NumberStyles styles, Int128& result) {
  ascii::Cursor in{text.view()};
  if (has_flag(styles, NumberStyles::AllowLeadingWhite)) in.skip_spaces();
  const std::string_view digits = in.take_while([](char c) { return ascii::hex_value(c) >= 0; });
  if (has_flag(styles, NumberStyles::AllowTrailingWhite)) in.skip_spaces();
  if (digits.empty() || !in.at_end()) return Parsed::kMalformed;
  for (char digit : digits) result = std::min(result * 16 + ascii::hex_value(digit), kTooLarge);
  return Parsed::kOk;
}

// Whether text of the form -1.5 means what it seems to.
bool reads_plainly(NumberStyles styles, const FormatProvider* provider) {
  return has_plain_numbers(provider) && has_flag(styles, NumberStyles::AllowLeadingSign) &&
         has_flag(styles, NumberStyles::AllowDecimalPoint) && !has_flag(styles, NumberStyles::AllowHexSpecifier);
}

bool read_real(std::string_view text, bool with_exponent, double& value) {
  const char* end = text.data() + text.size();
  const auto format = with_exponent ? fast_float::chars_format::general : fast_float::chars_format::fixed;
  return !text.empty() && fast_float::from_chars(text.data(), end, value, format).ptr == end && std::isfinite(value);
}

}  // namespace

Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, Int128& result) {
  result = 0;
  if (has_flag(styles, NumberStyles::AllowHexSpecifier)) return parse_hex(text, styles, result);
  Scanned number;
  if (!Scanner(text, styles, provider).scan(number)) return Parsed::kMalformed;
  for (; number.exponent < 0 && !number.digits.empty(); ++number.exponent) {
    if (number.digits.back() != '0') return Parsed::kOverflow;
    number.digits.pop_back();
  }
  if (number.exponent > 0) number.digits.append(static_cast<size_t>(std::min<int64_t>(number.exponent, 30)), '0');
  for (char digit : number.digits) result = std::min(result * 10 + (digit - '0'), kTooLarge);
  if (number.negative) result = -result;
  return Parsed::kOk;
}

Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, double& result) {
  double value = 0;
  result = 0;
  if (!reads_plainly(styles, provider) ||
      !read_real(text.view(), has_flag(styles, NumberStyles::AllowExponent), value)) {
    Scanned number;
    if (!Scanner(text, styles, provider).scan(number)) {
      const std::string_view word = ascii::trim(text.view());
      if (word != "NaN" && word != "Infinity" && word != "-Infinity") return Parsed::kMalformed;
      result = word == "NaN" ? NAN : word == "Infinity" ? INFINITY : -INFINITY;
      return Parsed::kOk;
    }
    if (!read_real(number.digits + "e" + std::to_string(number.exponent), true, value)) return Parsed::kOverflow;
    if (number.negative) value = -value;
  }
  // The sum drops the sign of zero.
  result = value + 0.0;
  return Parsed::kOk;
}

Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, float& result) {
  double value = 0;
  const Parsed parsed = parse_number(text, styles, provider, value);
  const bool overflows = std::isinf(static_cast<float>(value)) && !std::isinf(value);
  result = overflows ? 0 : static_cast<float>(value);
  return overflows ? Parsed::kOverflow : parsed;
}

Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, Decimal& result) {
  result = {};
  if (reads_plainly(styles, provider) && parse_decimal(text.view(), result)) return Parsed::kOk;
  Scanned number;
  if (!Scanner(text, styles, provider).scan(number)) return Parsed::kMalformed;
  return parse_decimal(number.negative, number.digits, static_cast<int32_t>(-number.exponent), result)
             ? Parsed::kOk
             : Parsed::kOverflow;
}

void throw_unparsed(Parsed parsed, String text, std::string_view target) {
  check_not_null("s", text);
  if (parsed == Parsed::kOverflow) throw_overflow(in_quotes(text.view()), target);
  throw_format(text.view(), target);
}

bool try_parse_boolean(String text, bool& result) noexcept {
  const std::string_view word = ascii::trim(text.view());
  result = ascii::equal_ignoring_case(word, "true");
  return result || ascii::equal_ignoring_case(word, "false");
}

}  // namespace usql
