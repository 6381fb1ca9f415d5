// The members of String that make, cut and join strings. Positions count UTF-16 units, as in .NET.
#pragma once

#include "stdlib/core/generics.h"
#include "stdlib/core/memo.h"
#include "stdlib/text/builder.h"
#include "stdlib/text/culture.h"

namespace usql {

// ToString(), but empty for null.
inline String text_of(Arena& arena, const TypeInfo* type, const void* value) {
  return type == nullptr ? ""_s : type->ops->to_string(arena, *type, value, {});
}

// Appends a composite format, such as "{0,-8:N2}".
void append_format(Arena& arena, Memo memo, TextBuilder& out, const FormatProvider* provider, String format,
                   Array<Object> args);

struct USQL_MEMBERS("System.String") StringMembers {
  static String get_Empty() noexcept { return ""_s; }
  static String New(Arena& arena, Array<char16_t> value) noexcept { return from_units(arena, value); }
  static String New(Arena& arena, Array<char16_t> value, int32_t startIndex, int32_t length) {
    check_not_null("value", value);
    check_span(startIndex, length, value.size);
    return from_units(arena, {value.data + startIndex, static_cast<size_t>(length)});
  }
  static String New(Arena& arena, char16_t c, int32_t count) { return PadLeft(arena, ""_s, count, c); }
  static String Copy(String str) {
    check_not_null("str", str);
    return str;
  }
  static String Clone(String self) noexcept { return self; }
  static String Intern(String str) { return Copy(str); }
  static String ToString(String self) noexcept { return self; }
  static String ToString(String self, FormatProvider*) noexcept { return self; }

  static bool IsNullOrEmpty(String value) noexcept { return value.size == 0; }
  static bool IsNullOrWhiteSpace(String value) noexcept { return trim_start(value, {}).size == 0; }
  static int32_t get_Length(String self) noexcept { return utf16_length(self); }
  static char16_t get_Item(String self, int32_t index) {
    if (index >= 0 && starts_with_ascii(self, static_cast<size_t>(index) + 1)) [[likely]]
      return static_cast<char16_t>(self.data[index]);
    return unit_at(self, index);
  }

  USQL_INLINE static bool GetEnumerator(Yield<char16_t> yield, String self) {
    for (UnitReader units(self); !units.at_end();) {
      if (!yield(units.next())) return false;
    }
    return true;
  }
  static Array<char16_t> ToCharArray(Arena& arena, String self) noexcept { return to_units(arena, self); }
  static Array<char16_t> ToCharArray(Arena& arena, String self, int32_t startIndex, int32_t length) {
    return to_units(arena, substring(arena, self, startIndex, length));
  }

  static String Substring(Arena& arena, String self, int32_t startIndex) { return substring(arena, self, startIndex); }
  static String Substring(Arena& arena, String self, int32_t startIndex, int32_t length) {
    return substring(arena, self, startIndex, length);
  }
  static String Insert(Arena& arena, String self, int32_t startIndex, String value);
  static String Remove(Arena& arena, String self, int32_t startIndex);
  static String Remove(Arena& arena, String self, int32_t startIndex, int32_t count);
  static String Replace(Arena& arena, String self, char16_t oldChar, char16_t newChar) noexcept {
    if ((oldChar | newChar) >= 0x80)
      return replace_all(arena, self, code_text(arena, oldChar), code_text(arena, newChar));
    char* out = arena.allocate(self.size);
    for (size_t offset = 0; offset < self.size; offset += block::kSize) {
      const block::Bytes bytes = *block::at(self.data + offset);
      *reinterpret_cast<block::Bytes*>(out + offset) =
          bytes ^ ((bytes == static_cast<signed char>(oldChar)) & static_cast<signed char>(oldChar ^ newChar));
    }
    return {out, self.size};
  }
  USQL_INLINE static String Replace(Arena& arena, String self, String oldValue, String newValue) {
    check_not_null("oldValue", oldValue);
    if (oldValue.size == 0) throw_argument("the text to replace is empty");
    if (oldValue.size == 1 && newValue.size == 1)
      return Replace(arena, self, static_cast<char16_t>(oldValue.data[0]), static_cast<char16_t>(newValue.data[0]));
    return replace_all(arena, self, oldValue, newValue);
  }

  static String PadLeft(Arena& arena, String self, int32_t totalWidth) { return PadLeft(arena, self, totalWidth, ' '); }
  static String PadRight(Arena& arena, String self, int32_t totalWidth) {
    return PadRight(arena, self, totalWidth, ' ');
  }
  static String PadLeft(Arena& arena, String self, int32_t totalWidth, char16_t paddingChar);
  static String PadRight(Arena& arena, String self, int32_t totalWidth, char16_t paddingChar);

  static String Trim(String self) noexcept { return trim_end(trim_start(self, {}), {}); }
  static String Trim(Arena& arena, String self, Params<char16_t> trimChars) noexcept {
    return TrimEnd(arena, TrimStart(arena, self, trimChars), trimChars);
  }
  static String TrimStart(Arena& arena, String self, Params<char16_t> trimChars) noexcept {
    return has_surrogate(trimChars) ? join_pairs(arena, trim_start(split_pairs(arena, self), trimChars))
                                    : trim_start(self, trimChars);
  }
  static String TrimEnd(Arena& arena, String self, Params<char16_t> trimChars) noexcept {
    return has_surrogate(trimChars) ? join_pairs(arena, trim_end(split_pairs(arena, self), trimChars))
                                    : trim_end(self, trimChars);
  }

  static String ToUpper(Arena& arena, String self) noexcept { return change_case(arena, self, Case::kUpper, false); }
  static String ToLower(Arena& arena, String self) noexcept { return change_case(arena, self, Case::kLower, false); }
  static String ToUpperInvariant(Arena& arena, String self) noexcept {
    return change_case(arena, self, Case::kUpper, true);
  }
  static String ToLowerInvariant(Arena& arena, String self) noexcept {
    return change_case(arena, self, Case::kLower, true);
  }
  static String ToUpper(Arena& arena, String self, CultureInfo* culture) {
    return change_case(arena, self, Case::kUpper, is_invariant(culture));
  }
  static String ToLower(Arena& arena, String self, CultureInfo* culture) {
    return change_case(arena, self, Case::kLower, is_invariant(culture));
  }
  static String Normalize(Arena& arena, String self, NormalizationForm normalizationForm = NormalizationForm::FormC) {
    return normalize(arena, self, normalizationForm);
  }
  static bool IsNormalized(Arena& arena, String self, NormalizationForm normalizationForm = NormalizationForm::FormC) {
    return equals(self, normalize(arena, self, normalizationForm));
  }

 private:
  static String replace_all(Arena& arena, String self, String oldValue, String newValue);

  // No characters means white space.
  static bool is_trimmed(char32_t code, Array<char16_t> characters) {
    if (characters.size == 0) return is_white_space(code);
    bool found = false;
    for (const char32_t unit : characters) found |= unit == code;
    return found;
  }

  static String trim_start(String text, Array<char16_t> characters) {
    size_t begin = 0;
    for (size_t ahead = 0;
         begin < text.size && is_trimmed(next_code(text.data, ahead), characters) && ahead <= text.size;)
      begin = ahead;
    return slice(text, begin);
  }

  static String trim_end(String text, Array<char16_t> characters) {
    for (size_t end = text.size; end != 0 && is_trimmed(previous_code(text.data, end), characters);) text.size = end;
    return text;
  }
};

struct USQL_MEMBERS("System.String") StringJoining {
  USQL_INLINE static String Concat(Arena& arena, Params<String> values) {
    check_not_null("values", values);
    return concatenate(arena, values.data, values.size);
  }
  static String Concat(Arena& arena, Params<Object> args) { return Join(arena, {}, args); }
  USQL_INLINE static String Concat(Arena& arena, Each<String> values) { return Join(arena, {}, values); }
  USQL_INLINE static String Concat(Arena& arena, TypeOf<T0> type, Each<T0> values) {
    return Join(arena, type, {}, values);
  }

  static String Join(Arena& arena, String separator, Params<String> value) {
    return Join(arena, separator, value, 0, static_cast<int32_t>(value.size));
  }
  static String Join(Arena& arena, String separator, Array<String> value, int32_t startIndex, int32_t count);
  static String Join(Arena& arena, String separator, Params<Object> values);
  USQL_INLINE static String Join(Arena& arena, String separator, Each<String> values) {
    return join(arena, separator, values, [](String value) { return value; });
  }
  USQL_INLINE static String Join(Arena& arena, TypeOf<T0> type, String separator, Each<T0> values) {
    return join(arena, separator, values, [&](const T0& value) { return text_of(arena, type.info, &value); });
  }

  static String Format(Arena& arena, Memo memo, USQL_KEY String format, Params<Object> args) {
    return Format(arena, memo, nullptr, format, args);
  }
  static String Format(Arena& arena, Memo memo, FormatProvider* provider, USQL_KEY String format, Params<Object> args) {
    TextBuilder out(arena);
    append_format(arena, memo, out, provider, format, args);
    return out.finish();
  }

 private:
  template <class X, class Text>
  USQL_INLINE static String join(Arena& arena, String separator, Each<X> values, Text text) {
    TextBuilder out(arena);
    String before;
    values([&](const X& value) USQL_INLINE_LAMBDA {
      out.append(std::exchange(before, separator));
      out.append(text(value));
      return true;
    });
    return out.finish();
  }
};

struct USQL_MEMBERS("System.Environment") EnvironmentMembers {
  static String get_NewLine() noexcept { return "\r\n"_s; }
};

}  // namespace usql
