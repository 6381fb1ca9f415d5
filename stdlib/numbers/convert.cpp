// Conversions from objects, other bases and Base64, and the cold paths of the number types.
#include "stdlib/numbers/convert.h"

#include <algorithm>

#include "stdlib/text/builder.h"

namespace usql {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr auto kBase64Values = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (size_t i = 0; i < kBase64Digits.size(); ++i)
    values[static_cast<uint8_t>(kBase64Digits[i])] = static_cast<int8_t>(i);
  return values;
}();

void check_base(int32_t base) {
  if (base != 2 && base != 8 && base != 10 && base != 16)
    throw_argument("the base is " + std::to_string(base) + ", not 2, 8, 10 or 16");
}

}  // namespace

void throw_number_overflow(Decimal value, std::string_view target) {
  char text[3 * kMaxNumberSize];
  throw_overflow({text, write_decimal(text, value)}, target);
}

void throw_number_overflow(double value, std::string_view target) {
  char text[3 * kMaxNumberSize];
  throw_overflow({text, write_shortest(text, value)}, target);
}

char16_t parse_char(String text) {
  check_not_null("value", text);
  if (utf16_length(text) != 1) throw_format(text.view(), "a single Char");
  return unit_at(text, 0);
}

template <class To>
To convert_object(Object value, const FormatProvider* provider) {
  if (value.type == nullptr) return {};
  switch (value.type->ops->code) {
#define USQL_CASE(Name, Type) \
  case TypeCode::k##Name: return convert<To>(load<Type>(value.value));
    USQL_CONVERT_TARGETS(USQL_CASE)
#undef USQL_CASE
    case TypeCode::kString: return convert_text<To>(load<String>(value.value), provider);
    default:
      if (value.type->shape != TypeShape::kEnum) throw_invalid_cast(value.type->name, "a number or a date");
      return convert<To>(load<int32_t>(value.value));
  }
}

#define USQL_INSTANTIATE(Name, Type) template Type convert_object<Type>(Object, const FormatProvider*);
USQL_CONVERT_TARGETS(USQL_INSTANTIATE)
#undef USQL_INSTANTIATE

Int128 parse_in_base(String text, int32_t base, size_t size, bool is_signed, std::string_view target) {
  check_base(base);
  if (text.is_null()) return 0;
  if (text.size == 0) throw_exception("System.ArgumentOutOfRangeException", "an empty string has no digits");
  ascii::Cursor in{text.view()};
  const bool negative = !in.take('+') && in.take('-');
  if (negative && base != 10) throw_argument(in_quotes(text.view()) + " has a sign, which only base 10 allows");
  if (base == 16) in.take_ignoring_case("0x");
  const std::string_view digits =
      in.take_while([base](char c) { return ascii::hex_value(c) >= 0 && ascii::hex_value(c) < base; });
  if (digits.empty() || !in.at_end())
    throw_format(text.view(), std::string(target) + " in base " + std::to_string(base));
  const bool has_sign_bit = is_signed && base == 10;
  const Int128 most = (Int128{1} << (8 * size - size_t{has_sign_bit})) - int{!negative};
  Int128 value = 0;
  for (char digit : digits) {
    value = value * base + ascii::hex_value(digit);
    if (value > most || (negative && !is_signed)) throw_overflow(in_quotes(text.view()), target);
  }
  return negative ? -value : value;
}

String format_in_base(Arena& arena, int64_t value, uint64_t bits, int32_t base) {
  check_base(base);
  if (base == 10) return format_value(arena, {}, value, {}, nullptr);
  return write_string(arena, 64, [=](char* out) {
    const int step = std::countr_zero(static_cast<uint32_t>(base));
    for (int shift = (static_cast<int>(std::bit_width(bits | 1)) - 1) / step * step; shift >= 0; shift -= step) {
      *out++ = ascii::hex_digit(bits >> shift & static_cast<uint64_t>(base - 1), false);
    }
    return out;
  });
}

String ConvertMembers::ToBase64String(Arena& arena, Array<uint8_t> inArray) {
  check_not_null("inArray", inArray);
  return write_string(arena, inArray.size / 3 * 4 + 4, [=](char* out) {
    const auto write_group = [&](size_t at, size_t count) USQL_INLINE_LAMBDA {
      uint32_t group = 0;
      for (size_t i = 0; i < count; ++i) group |= uint32_t{inArray.data[at + i]} << (16 - 8 * i);
      for (size_t i = 0; i < 4; ++i) *out++ = i <= count ? kBase64Digits[group >> (18 - 6 * i) & 63] : '=';
    };
    size_t at = 0;
    for (; at + 3 <= inArray.size; at += 3) write_group(at, 3);
    if (at != inArray.size) write_group(at, inArray.size - at);
    return out;
  });
}

String ConvertMembers::ToBase64String(Arena& arena, Array<uint8_t> inArray, int32_t offset, int32_t length) {
  check_not_null("inArray", inArray);
  check_span(offset, length, inArray.size);
  return ToBase64String(arena, {inArray.data + offset, static_cast<size_t>(length)});
}

String ConvertMembers::ToBase64String(Arena& arena, Array<uint8_t> inArray, Base64FormattingOptions options) {
  const String text = ToBase64String(arena, inArray);
  if (options == Base64FormattingOptions::None) return text;
  constexpr size_t kLine = 76;
  TextBuilder out(arena);
  for (size_t begin = 0; begin < text.size; begin += kLine) {
    if (begin != 0) out.append("\r\n");
    out.append(text.view().substr(begin, kLine));
  }
  return out.finish();
}

Array<uint8_t> ConvertMembers::FromBase64String(Arena& arena, String s) {
  check_not_null("s", s);
  Array<uint8_t> bytes{arena.allocate<uint8_t>(s.size / 4 * 3 + 3)};
  uint32_t group = 0;
  size_t digits = 0;
  size_t padding = 0;
  for (char c : s.view()) {
    const int8_t value = kBase64Values[static_cast<uint8_t>(c)];
    if (value >= 0 && padding == 0) {
      group = group << 6 | static_cast<uint8_t>(value);
      if (digits++ % 4 != 0) bytes.data[bytes.size++] = static_cast<uint8_t>(group >> (2 * (-digits % 4)));
    } else if (c == '=') {
      ++padding;
    } else if (!ascii::is_one_of(c, " \t\r\n")) {
      throw_format(s.view(), "Base64");
    }
  }
  if (padding > 2 || (digits + padding) % 4 != 0) throw_format(s.view(), "Base64");
  return bytes;
}

Decimal DecimalConversions::New(int32_t lo, int32_t mid, int32_t hi, bool isNegative, uint8_t scale) {
  check_range("scale", scale, 0, kMaxDecimalScale);
  Int128 size = 0;
  for (int32_t word : {hi, mid, lo}) size = size << 32 | static_cast<uint32_t>(word);
  return pack_decimal(isNegative ? -size : size, scale);
}

Array<int32_t> DecimalConversions::GetBits(Arena& arena, Decimal d) noexcept {
  const uint32_t flags = scale_of(d) << 16 | uint32_t{mantissa_of(d) < 0} << 31;
  char* words = arena.allocate(16);
  store(words, wide_magnitude(mantissa_of(d)) | UInt128{flags} << 96);
  return {reinterpret_cast<int32_t*>(words), 4};
}

}  // namespace usql
