// Number formats. As in .NET Framework, a double is first cut to 15 digits (a float to 7), and the format then
// rounds those digits half away from zero.
#include "stdlib/numbers/number_format.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "stdlib/core/memo_cache.h"
#include "stdlib/numbers/number_parse.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

// 0.digits * 10^point. Zero has no digits and no sign.
struct Digits {
  char text[80];
  int count = 0;
  int point = 0;
  bool negative = false;

  char at(int index) const { return index >= 0 && index < count ? text[index] : '0'; }

  static Digits of(Int128 value, int scale) {
    Digits digits;
    if (value == 0) return digits;
    digits.count = static_cast<int>(write_wide_integer(digits.text, wide_magnitude(value)) - digits.text);
    digits.point = digits.count - scale;
    digits.negative = value < 0;
    return digits;
  }

  static Digits of_real(double value, int precision) {
    if (value == 0) return of(0, 0);
    const auto [mantissa, exponent] = shortest_digits(value);
    Digits digits = of(mantissa, -exponent);
    // The shortest digits round as the exact ones do, unless they end on a half or more digits are wanted.
    if (precision > 15 || !std::isnormal(value) || (digits.count == precision + 1 && mantissa % 10 == 5)) {
      *std::to_chars(digits.text, std::end(digits.text), std::abs(value), std::chars_format::scientific, 40).ptr = '\0';
      digits.point = std::atoi(digits.text + 43) + 1;
      digits.count = 41;
      std::memmove(digits.text + 1, digits.text + 2, 40);
    }
    digits.negative = value < 0;
    digits.round(precision);
    return digits;
  }

  // Keeps `kept` digits, and drops trailing zeros.
  void round(int kept) {
    const bool up = at(kept) >= '5';
    count = std::clamp(kept, 0, count);
    while (count > 0 && text[count - 1] == (up ? '9' : '0')) --count;
    if (up && count == 0) {
      text[count++] = '0';
      ++point;
    }
    if (up) ++text[count - 1];
    if (count == 0) *this = of(0, 0);
  }
};

struct StandardFormat {
  char letter = 'G';  // In upper case; zero for a custom format.
  bool upper = true;
  int32_t precision = -1;

  explicit StandardFormat(String format) {
    if (format.size == 0) return;
    ascii::Cursor in{format.view()};
    const char first = in.next();
    const bool standard = ascii::is_letter(first) && (in.at_end() || (in.take_number(1, 2, precision) && in.at_end()));
    letter = standard ? ascii::to_upper(first) : '\0';
    upper = ascii::is_upper(first);
  }
};

class Writer {
 public:
  Writer(Arena& arena, const FormatProvider* provider) : out(arena), symbols(symbols_of(provider)) {}

  void sign(const Digits& digits) {
    if (digits.negative) out.append(symbols.minus);
  }

  void run(const Digits& digits, int begin, int end) {
    char* to = out.room(static_cast<size_t>(std::max(end - begin, 0)));
    for (int i = begin; i < end; ++i) *to++ = digits.at(i);
    out.advance(to);
  }

  void fixed(const Digits& digits, int decimals, String point, String group = {}) {
    if (digits.point <= 0) out.append('0');
    for (int begin = 0; begin < digits.point;) {
      const int end = group.size == 0 ? digits.point : begin + (digits.point - begin - 1) % 3 + 1;
      if (begin != 0) out.append(group);
      run(digits, std::exchange(begin, end), end);
    }
    if (decimals <= 0) return;
    out.append(point);
    run(digits, digits.point, digits.point + decimals);
  }

  void exponent(char letter, int value, int least_digits, bool always_signed = true) {
    out.append(letter);
    if (value < 0 || always_signed) out.append(value < 0 ? symbols.minus : symbols.plus);
    padded(Digits::of(value, 0), least_digits);
  }

  void padded(const Digits& digits, int least) {
    run(digits, std::min(0, digits.point - std::max(least, 1)), digits.point);
  }

  void scientific(Digits digits, int decimals, bool upper, int least_exponent_digits) {
    const int power = digits.count == 0 ? 0 : digits.point - 1;
    digits.point = 1;
    fixed(digits, decimals, symbols.number.point);
    exponent(upper ? 'E' : 'e', power, least_exponent_digits);
  }

  TextBuilder out;
  const NumberSymbols& symbols;
};

// One of the up to three parts of a custom format.
class Section {
 public:
  // Reads up to the next `;`.
  explicit Section(ascii::Cursor& in) {
    int commas_at = -1;
    int commas = 0;
    is_empty_ = in.at_end() || in.peek() == ';';
    while (!in.at_end() && in.peek() != ';') {
      if (!in.take(',')) {
        read_piece(in);
      } else if (places_ > 0 && whole_places_ < 0) {
        grouped_ |= commas_at >= 0 && commas_at != places_;
        commas = commas_at == places_ ? commas + 1 : 1;
        commas_at = places_;
      }
    }
    if (whole_places_ < 0) whole_places_ = places_;
    // Commas just before the point divide by a thousand; any other turns on grouping.
    if (commas_at == whole_places_) shift_ -= 3 * commas;
    grouped_ |= commas_at >= 0 && commas_at != whole_places_;
  }

  bool is_empty() const { return is_empty_; }

  void round(Digits& digits) const {
    if (digits.count == 0) return;
    digits.point += shift_;
    digits.round(scientific_ ? places_ : digits.point + places_ - whole_places_);
  }

  void write(Writer& writer, Digits digits) const {
    const int power = digits.count == 0 ? 0 : digits.point - whole_places_;
    if (scientific_) digits.point = whole_places_;
    // Places are counted from the point: `place` 1 is the units, and 0 the tenths.
    const int highest = std::max(digits.point, whole_places_ - std::min(first_zero_, whole_places_));
    const int decimals = std::max(digits.count - digits.point, zeros_end_ - whole_places_);
    int place = std::max(highest, whole_places_);
    const auto write_down_to = [&](int last) {
      for (; place >= last; --place) {
        if ((place > highest && place > 0) || (place <= 0 && -place >= decimals)) continue;
        writer.out.append(digits.at(digits.point - place));
        if (grouped_ && place > 1 && place % 3 == 1) writer.out.append(writer.symbols.number.group);
      }
    };
    for (const Piece& piece : pieces_) {
      switch (piece.kind) {
        case Kind::kDigit: write_down_to(whole_places_ - piece.number); break;
        case Kind::kPoint:
          write_down_to(1);
          if (decimals > 0) writer.out.append(writer.symbols.number.point);
          break;
        case Kind::kPercent: writer.out.append(writer.symbols.percent_symbol); break;
        case Kind::kExponent: writer.exponent(piece.text[0], power, piece.number, piece.text[1] == '+'); break;
        case Kind::kText: writer.out.append(piece.text); break;
      }
    }
  }

 private:
  enum class Kind : uint8_t { kDigit, kPoint, kPercent, kExponent, kText };

  struct Piece {
    Kind kind;
    int number = 0;  // Which digit this is, or the least digits of an exponent.
    std::string text;
  };

  void add_text(std::string_view text) { pieces_.push_back({Kind::kText, 0, std::string(text)}); }

  void read_piece(ascii::Cursor& in) {
    if (in.take("‰")) {
      shift_ += 3;
      return add_text("‰");
    }
    const std::string_view start = in.rest;
    const char c = in.next();
    if (c == '0' || c == '#') {
      pieces_.push_back({Kind::kDigit, places_++});
      if (c == '#') return;
      first_zero_ = std::min(first_zero_, places_ - 1);
      zeros_end_ = places_;
    } else if (c == '.') {
      if (whole_places_ >= 0) return;
      whole_places_ = places_;
      pieces_.push_back({Kind::kPoint});
    } else if (c == '%') {
      shift_ += 2;
      pieces_.push_back({Kind::kPercent});
    } else if (c == '\'' || c == '"') {
      add_text(in.take_while([c](char inside) { return inside != c; }));
      in.take(c);
    } else if (c == '\\') {
      add_text(in.next(1));
    } else if (ascii::to_lower(c) == 'e' && in.peek(ascii::is_one_of(in.peek(), "+-") ? 1 : 0) == '0') {
      if (in.peek() != '0') in.next();
      const size_t zeros = in.take_while([](char digit) { return digit == '0'; }).size();
      const std::string_view text = start.substr(0, start.size() - in.rest.size());
      pieces_.push_back({std::exchange(scientific_, true) ? Kind::kText : Kind::kExponent,
                         static_cast<int>(std::min<size_t>(zeros, 10)), std::string(text)});
    } else {
      add_text({&c, 1});
    }
  }

  std::vector<Piece> pieces_;
  int places_ = 0;
  int whole_places_ = -1;
  int first_zero_ = INT32_MAX;
  int zeros_end_ = 0;
  int shift_ = 0;
  bool grouped_ = false;
  bool scientific_ = false;
  bool is_empty_ = false;
};

class CustomFormat {
 public:
  CustomFormat(std::string_view format, int) {
    ascii::Cursor in{format};
    do {
      sections_.emplace_back(in);
    } while (sections_.size() < 3 && in.take(';'));
  }

  void write(Writer& writer, Digits digits) const {
    const Section* section = &section_for(digits.negative ? 1 : 0);
    section->round(digits);
    if (digits.count == 0) section = &section_for(2);
    if (section == sections_.data()) writer.sign(digits);
    section->write(writer, digits);
  }

 private:
  const Section& section_for(size_t index) const {
    return sections_[index < sections_.size() && !sections_[index].is_empty() ? index : 0];
  }

  std::vector<Section> sections_;
};

// C, F, N and P.
void write_fixed(Writer& writer, Digits digits, StandardFormat format) {
  const NumberSymbols& symbols = writer.symbols;
  const bool currency = format.letter == 'C';
  const bool percent = format.letter == 'P';
  const NumberPunctuation& marks = currency ? symbols.currency : percent ? symbols.percent : symbols.number;
  const int decimals = format.precision < 0 ? marks.decimals : format.precision;
  if (percent) digits.point += 2;
  digits.round(digits.point + decimals);
  if (!currency) writer.sign(digits);
  if (currency && digits.negative) writer.out.append('(');
  if (currency) writer.out.append(symbols.currency_symbol);
  writer.fixed(digits, decimals, marks.point, format.letter == 'F' ? String{} : marks.group);
  if (currency && digits.negative) writer.out.append(')');
  if (!percent) return;
  writer.out.append(' ');
  writer.out.append(symbols.percent_symbol);
}

String format_digits(Writer& writer, Memo memo, Digits digits, String format, StandardFormat standard,
                     int general_precision) {
  switch (standard.letter) {
    case '\0': MemoCache<CustomFormat>::get(memo, format.view(), 0).write(writer, digits); break;
    case 'C':
    case 'F':
    case 'N':
    case 'P': write_fixed(writer, digits, standard); break;
    case 'E': {
      const int decimals = standard.precision < 0 ? 6 : standard.precision;
      digits.round(decimals + 1);
      writer.sign(digits);
      writer.scientific(digits, decimals, standard.upper, 3);
      break;
    }
    case 'G': {
      const int precision = standard.precision > 0 ? standard.precision : general_precision;
      digits.round(precision);
      writer.sign(digits);
      if (digits.point > precision || digits.point < -3) {
        writer.scientific(digits, digits.count - 1, standard.upper, 2);
      } else {
        writer.fixed(digits, digits.count - digits.point, writer.symbols.number.point);
      }
      break;
    }
    default: throw_format(format.view(), "a format for this type of number");
  }
  return writer.out.finish();
}

template <class Real>
String format_real(Arena& arena, Memo memo, Real value, String format, const FormatProvider* provider) {
  constexpr int kUsual = std::is_same_v<Real, float> ? 7 : 15;
  if (std::isnan(value)) return "NaN"_s;
  if (std::isinf(value)) return value < 0 ? "-Infinity"_s : "Infinity"_s;
  StandardFormat standard(format);
  int precision = kUsual;
  if (standard.letter == 'R') {
    Real back = 0;
    const String text = format_real(arena, memo, value, {}, nullptr);
    if (parse_number(text, NumberStyles::Float, nullptr, back) != Parsed::kOk || back != value) precision += 2;
    standard = StandardFormat({});
  } else if ((standard.letter == 'E' && standard.precision >= kUsual) ||
             (standard.letter == 'G' && standard.precision > kUsual)) {
    precision += 2;
  }
  Writer writer(arena, provider);
  return format_digits(writer, memo, Digits::of_real(value, precision), format, standard, precision);
}

}  // namespace

String format_integer(Arena& arena, Memo memo, Int128 value, uint64_t bits, String format,
                      const FormatProvider* provider) {
  const StandardFormat standard(format);
  const Digits digits = Digits::of(value, 0);
  Writer writer(arena, provider);
  if (standard.letter == 'X') {
    const int count = std::max(1, (static_cast<int>(std::bit_width(bits)) + 3) / 4);
    writer.out.repeat('0', standard.precision - count);
    for (int i = count - 1; i >= 0; --i) writer.out.append(ascii::hex_digit(bits >> 4 * i, standard.upper));
  } else if (standard.letter == 'D') {
    writer.sign(digits);
    writer.padded(digits, standard.precision);
  } else {
    return format_digits(writer, memo, digits, format, standard, 20);
  }
  return writer.out.finish();
}

String format_value(Arena& arena, Memo memo, double value, String format, const FormatProvider* provider) {
  return format_real(arena, memo, value, format, provider);
}

String format_value(Arena& arena, Memo memo, float value, String format, const FormatProvider* provider) {
  return format_real(arena, memo, value, format, provider);
}

String format_value(Arena& arena, Memo memo, Decimal value, String format, const FormatProvider* provider) {
  const StandardFormat standard(format);
  const bool keeps_scale = standard.letter == 'G' && standard.precision < 0;
  if (keeps_scale && has_plain_numbers(provider)) {
    return write_string(arena, kMaxNumberSize, [value](char* out) { return write_decimal(out, value); });
  }
  const auto scale = static_cast<int>(scale_of(value));
  const Digits digits = Digits::of(mantissa_of(value), scale);
  Writer writer(arena, provider);
  if (!keeps_scale) return format_digits(writer, memo, digits, format, standard, 29);
  writer.sign(digits);
  writer.fixed(digits, scale, writer.symbols.number.point);
  return writer.out.finish();
}

}  // namespace usql
