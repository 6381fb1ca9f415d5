// The members of String that compare and search.
//
// A search with a culture matches as an ordinal one does: "ss" does not find "ß". Sorting is by culture.
#pragma once

#include "stdlib/core/value_members.h"

namespace usql {

inline int32_t compare_values(String left, String right) {
  return compare_strings(left, right, StringComparison::CurrentCulture);
}

// The value that 64-bit .NET Framework gives.
int32_t hash_code(String text);

size_t find_last(String text, String needle);

// Makes a search by bytes find what a search by units would. Positions in units do not change.
USQL_INLINE inline void prepare_search(Arena& arena, String& text, String& value, StringComparison comparison) {
  check_not_null("value", value);
  if (ignores_case(comparison)) {
    text = change_case(arena, text, Case::kUpper, true);
    value = change_case(arena, value, Case::kUpper, true);
  }
  if (has_loose_half(value)) [[unlikely]] {
    text = split_pairs(arena, text);
    value = split_pairs(arena, value);
  }
}

inline int32_t units_before(String text, size_t offset) {
  return offset == kNotFound ? -1 : utf16_length(slice(text, 0, offset));
}

inline StringComparison culture_comparison(bool ignore_case) {
  return ignore_case ? StringComparison::CurrentCultureIgnoreCase : StringComparison::CurrentCulture;
}

struct USQL_MEMBERS("System.String") StringComparisons {
  static bool op_Equality(String a, String b) noexcept { return equals(a, b); }
  static bool op_Inequality(String a, String b) noexcept { return !equals(a, b); }
  static bool Equals(String self, String value) noexcept { return equals(self, value); }
  static bool Equals(String self, Object obj) noexcept {
    return obj.type != nullptr && obj.type->shape == TypeShape::kString && equals(self, load<String>(obj.value));
  }
  static bool Equals(String self, String value, StringComparison comparisonType) noexcept {
    return comparisonType == StringComparison::Ordinal ? equals(self, value)
                                                       : compare_strings(self, value, comparisonType) == 0;
  }
  static bool Equals__Static(String a, String b) noexcept { return equals(a, b); }
  static bool Equals__Static(String a, String b, StringComparison comparisonType) noexcept {
    return Equals(a, b, comparisonType);
  }
  static int32_t GetHashCode(String self) noexcept { return hash_code(self); }

  static int32_t CompareTo(String self, String strB) noexcept { return compare_values(self, strB); }
  static int32_t CompareOrdinal(String strA, String strB) noexcept {
    return Compare(strA, strB, StringComparison::Ordinal);
  }
  static int32_t Compare(String strA, String strB) noexcept { return compare_values(strA, strB); }
  static int32_t Compare(String strA, String strB, bool ignoreCase) noexcept {
    return Compare(strA, strB, culture_comparison(ignoreCase));
  }
  static int32_t Compare(String strA, String strB, bool ignoreCase, CultureInfo*) noexcept {
    return Compare(strA, strB, ignoreCase);
  }
  static int32_t Compare(String strA, String strB, StringComparison comparisonType) noexcept {
    return compare_strings(strA, strB, comparisonType);
  }
  static int32_t Compare(Arena& arena, String strA, int32_t indexA, String strB, int32_t indexB, int32_t length,
                         StringComparison comparisonType);
  static int32_t Compare(Arena& arena, String strA, int32_t indexA, String strB, int32_t indexB, int32_t length,
                         bool ignoreCase = false) {
    return Compare(arena, strA, indexA, strB, indexB, length, culture_comparison(ignoreCase));
  }
  static int32_t Compare(Arena& arena, String strA, int32_t indexA, String strB, int32_t indexB, int32_t length,
                         bool ignoreCase, CultureInfo*) {
    return Compare(arena, strA, indexA, strB, indexB, length, ignoreCase);
  }
  static int32_t CompareOrdinal(Arena& arena, String strA, int32_t indexA, String strB, int32_t indexB,
                                int32_t length) {
    return Compare(arena, strA, indexA, strB, indexB, length, StringComparison::Ordinal);
  }
};

struct USQL_MEMBERS("System.String") StringSearches {
  USQL_THROWS_FOR_NULL USQL_INLINE static bool Contains(Arena& arena, String self, String value) {
    prepare_search(arena, self, value, {});
    return find(self, value) != kNotFound;
  }

  USQL_THROWS_FOR_NULL static bool StartsWith(Arena& arena, String self, String value) {
    return StartsWith(arena, self, value, {});
  }
  static bool StartsWith(Arena& arena, String self, String value, bool ignoreCase, CultureInfo*) {
    return StartsWith(arena, self, value, culture_comparison(ignoreCase));
  }
  USQL_THROWS_FOR_NULL USQL_INLINE static bool StartsWith(Arena& arena, String self, String value,
                                                          StringComparison comparisonType) {
    prepare_search(arena, self, value, comparisonType);
    return starts_with(self, value);
  }

  USQL_THROWS_FOR_NULL static bool EndsWith(Arena& arena, String self, String value) {
    return EndsWith(arena, self, value, {});
  }
  static bool EndsWith(Arena& arena, String self, String value, bool ignoreCase, CultureInfo*) {
    return EndsWith(arena, self, value, culture_comparison(ignoreCase));
  }
  USQL_THROWS_FOR_NULL USQL_INLINE static bool EndsWith(Arena& arena, String self, String value,
                                                        StringComparison comparisonType) {
    prepare_search(arena, self, value, comparisonType);
    return ends_with(self, value);
  }

  static int32_t IndexOf(String self, char16_t value) noexcept {
    return value < 0x80 ? units_before(self, find(self, static_cast<char>(value)))
                        : find_unit(self, {&value, 1}, false);
  }
  static int32_t IndexOf(Arena& arena, String self, char16_t value, int32_t startIndex) {
    return shifted(startIndex, IndexOf(substring(arena, self, startIndex), value));
  }
  static int32_t IndexOf(Arena& arena, String self, char16_t value, int32_t startIndex, int32_t count) {
    return shifted(startIndex, IndexOf(substring(arena, self, startIndex, count), value));
  }
  USQL_THROWS_FOR_NULL static int32_t IndexOf(Arena& arena, String self, String value) {
    return IndexOf(arena, self, value, StringComparison{});
  }
  USQL_THROWS_FOR_NULL USQL_INLINE static int32_t IndexOf(Arena& arena, String self, String value,
                                                          StringComparison comparisonType) {
    prepare_search(arena, self, value, comparisonType);
    return units_before(self, find(self, value));
  }
  static int32_t IndexOf(Arena& arena, String self, String value, int32_t startIndex) {
    return IndexOf(arena, self, value, startIndex, StringComparison{});
  }
  static int32_t IndexOf(Arena& arena, String self, String value, int32_t startIndex, StringComparison comparisonType) {
    return shifted(startIndex, IndexOf(arena, substring(arena, self, startIndex), value, comparisonType));
  }
  static int32_t IndexOf(Arena& arena, String self, String value, int32_t startIndex, int32_t count,
                         StringComparison comparisonType = StringComparison::CurrentCulture) {
    return shifted(startIndex, IndexOf(arena, substring(arena, self, startIndex, count), value, comparisonType));
  }

  static int32_t IndexOfAny(String self, Array<char16_t> anyOf) { return find_unit(self, anyOf, false); }
  static int32_t IndexOfAny(Arena& arena, String self, Array<char16_t> anyOf, int32_t startIndex) {
    return shifted(startIndex, IndexOfAny(substring(arena, self, startIndex), anyOf));
  }
  static int32_t IndexOfAny(Arena& arena, String self, Array<char16_t> anyOf, int32_t startIndex, int32_t count) {
    return shifted(startIndex, IndexOfAny(substring(arena, self, startIndex, count), anyOf));
  }

  // A backward search covers `count` units that end with the one at `startIndex`.
  static int32_t LastIndexOf(String self, char16_t value) noexcept {
    return value < 0x80 ? units_before(self, find_last(self, static_cast<char>(value)))
                        : find_unit(self, {&value, 1}, true);
  }
  static int32_t LastIndexOf(Arena& arena, String self, char16_t value, int32_t startIndex) {
    return LastIndexOfAny(arena, self, {&value, 1}, startIndex);
  }
  static int32_t LastIndexOf(Arena& arena, String self, char16_t value, int32_t startIndex, int32_t count) {
    return LastIndexOfAny(arena, self, {&value, 1}, startIndex, count);
  }
  USQL_THROWS_FOR_NULL static int32_t LastIndexOf(Arena& arena, String self, String value) {
    return LastIndexOf(arena, self, value, StringComparison{});
  }
  USQL_THROWS_FOR_NULL static int32_t LastIndexOf(Arena& arena, String self, String value,
                                                  StringComparison comparisonType) {
    prepare_search(arena, self, value, comparisonType);
    return value.size == 0 && self.size != 0 ? utf16_length(self) - 1 : units_before(self, find_last(self, value));
  }
  static int32_t LastIndexOf(Arena& arena, String self, String value, int32_t startIndex) {
    return LastIndexOf(arena, self, value, startIndex, StringComparison{});
  }
  static int32_t LastIndexOf(Arena& arena, String self, String value, int32_t startIndex,
                             StringComparison comparisonType) {
    return LastIndexOf(arena, self, value, startIndex, through(startIndex), comparisonType);
  }
  static int32_t LastIndexOf(Arena& arena, String self, String value, int32_t startIndex, int32_t count,
                             StringComparison comparisonType = StringComparison::CurrentCulture);

  static int32_t LastIndexOfAny(String self, Array<char16_t> anyOf) { return find_unit(self, anyOf, true); }
  static int32_t LastIndexOfAny(Arena& arena, String self, Array<char16_t> anyOf, int32_t startIndex) {
    return LastIndexOfAny(arena, self, anyOf, startIndex, through(startIndex));
  }
  static int32_t LastIndexOfAny(Arena& arena, String self, Array<char16_t> anyOf, int32_t startIndex, int32_t count);

 private:
  static int32_t shifted(int32_t start, int32_t index) { return index < 0 ? index : start + index; }
  static int32_t through(int32_t index) { return index == INT32_MAX ? index : index + 1; }
  static int32_t find_unit(String text, Array<char16_t> anyOf, bool last);
};

}  // namespace usql
