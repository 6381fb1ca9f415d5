// The two cultures that jobs have, en-US and the invariant one, and number formats made by hand.
#pragma once

#include "stdlib/text/unicode.h"

namespace usql {

// How one kind of number is punctuated.
struct NumberPunctuation {
  String point = "."_s;
  String group = ","_s;
  int32_t decimals = 2;
};

struct NumberSymbols {
  String currency_symbol = "$"_s;
  String percent_symbol = "%"_s;
  String minus = "-"_s;
  String plus = "+"_s;
  NumberPunctuation number;
  NumberPunctuation currency;
  NumberPunctuation percent;
};

inline constexpr NumberSymbols kEnglishSymbols;
inline constexpr NumberSymbols kInvariantSymbols{.currency_symbol = "¤"_s};

// A null provider is en-US.
struct USQL_TYPE("System.IFormatProvider") FormatProvider {
  const NumberSymbols* symbols = &kEnglishSymbols;
  NumberSymbols* own_symbols = nullptr;  // The same, unless the object is read-only.
  bool invariant_dates = false;
};

inline const NumberSymbols& symbols_of(const FormatProvider* provider) {
  return provider == nullptr ? kEnglishSymbols : *provider->symbols;
}
inline bool has_invariant_dates(const FormatProvider* provider) {
  return provider != nullptr && provider->invariant_dates;
}

// Whether numbers without a currency look as they do in en-US.
inline bool has_plain_numbers(const FormatProvider* provider) {
  return provider == nullptr || provider->symbols == &kEnglishSymbols || provider->symbols == &kInvariantSymbols;
}

struct USQL_TYPE("System.Globalization.CultureInfo") USQL_BASE("System.IFormatProvider") CultureInfo : FormatProvider {
  String text(Arena&) const { return invariant_dates ? ""_s : "en-US"_s; }
};
struct USQL_TYPE("System.Globalization.NumberFormatInfo") USQL_BASE("System.IFormatProvider") NumberFormatInfo
    : FormatProvider {};
struct USQL_TYPE("System.Globalization.DateTimeFormatInfo") USQL_BASE("System.IFormatProvider") DateTimeFormatInfo
    : FormatProvider {};
struct USQL_TYPE("System.Globalization.TextInfo") TextInfo {
  bool invariant = false;
};

inline bool is_invariant(CultureInfo* culture) {
  check_not_null("culture", culture);
  return culture->invariant_dates;
}

// Objects are never changed through these pointers, since they have no symbols of their own.
template <class Provider>
Provider* shared_provider(bool invariant) {
  static constexpr Provider kProviders[] = {{{&kEnglishSymbols, nullptr, false}},
                                            {{&kInvariantSymbols, nullptr, true}}};
  return const_cast<Provider*>(&kProviders[invariant ? 1 : 0]);
}

struct USQL_MEMBERS("System.Globalization.CultureInfo") CultureInfoMembers {
  static CultureInfo* get_InvariantCulture() noexcept { return shared_provider<CultureInfo>(true); }
  static CultureInfo* get_CurrentCulture() noexcept { return shared_provider<CultureInfo>(false); }
  static CultureInfo* get_CurrentUICulture() noexcept { return get_CurrentCulture(); }
  static CultureInfo* GetCultureInfo(String name);
  static CultureInfo* GetCultureInfo(int32_t culture);
  static CultureInfo* CreateSpecificCulture(String name) { return GetCultureInfo(name); }
  static CultureInfo* New(String name) { return GetCultureInfo(name); }
  static CultureInfo* New(String name, [[maybe_unused]] bool useUserOverride) { return GetCultureInfo(name); }
  static CultureInfo* New(int32_t culture) { return GetCultureInfo(culture); }
  static String get_Name(Arena& arena, CultureInfo* self) noexcept { return self->text(arena); }
  static NumberFormatInfo* get_NumberFormat(CultureInfo* self) noexcept {
    return shared_provider<NumberFormatInfo>(self->invariant_dates);
  }
  static DateTimeFormatInfo* get_DateTimeFormat(CultureInfo* self) noexcept {
    return shared_provider<DateTimeFormatInfo>(self->invariant_dates);
  }
  static TextInfo* get_TextInfo(Arena& arena, CultureInfo* self) noexcept {
    return arena.make<TextInfo>(self->invariant_dates);
  }
};

struct USQL_MEMBERS("System.Globalization.TextInfo") TextInfoMembers {
  static String ToTitleCase(Arena& arena, TextInfo* self, String str);
  static String ToUpper(Arena& arena, TextInfo* self, String str) {
    check_not_null("str", str);
    return change_case(arena, str, Case::kUpper, self->invariant);
  }
  static String ToLower(Arena& arena, TextInfo* self, String str) {
    check_not_null("str", str);
    return change_case(arena, str, Case::kLower, self->invariant);
  }
  static char16_t ToUpper(TextInfo* self, char16_t c) noexcept { return change_case(c, Case::kUpper, self->invariant); }
  static char16_t ToLower(TextInfo* self, char16_t c) noexcept { return change_case(c, Case::kLower, self->invariant); }
  static String get_ListSeparator([[maybe_unused]] TextInfo* self) noexcept { return ","_s; }
};

// Throws if the object is read-only or the value is not allowed.
NumberSymbols& symbols_to_set(NumberFormatInfo* format, String value);
NumberSymbols& symbols_to_set(NumberFormatInfo* format, int32_t value);

#define USQL_NUMBER_SYMBOL(Type, Name, field)                                              \
  static Type get_##Name(NumberFormatInfo* self) noexcept { return self->symbols->field; } \
  USQL_IMPURE static void set_##Name(NumberFormatInfo* self, Type value) { symbols_to_set(self, value).field = value; }

struct USQL_MEMBERS("System.Globalization.NumberFormatInfo") NumberFormatInfoMembers {
  static NumberFormatInfo* New(Arena& arena) noexcept {
    auto* symbols = arena.make<NumberSymbols>(kInvariantSymbols);
    return arena.make<NumberFormatInfo>(FormatProvider{symbols, symbols});
  }
  static NumberFormatInfo* get_InvariantInfo() noexcept { return shared_provider<NumberFormatInfo>(true); }
  static NumberFormatInfo* get_CurrentInfo() noexcept { return shared_provider<NumberFormatInfo>(false); }

  USQL_NUMBER_SYMBOL(String, NumberDecimalSeparator, number.point)
  USQL_NUMBER_SYMBOL(String, NumberGroupSeparator, number.group)
  USQL_NUMBER_SYMBOL(int32_t, NumberDecimalDigits, number.decimals)
  USQL_NUMBER_SYMBOL(String, CurrencyDecimalSeparator, currency.point)
  USQL_NUMBER_SYMBOL(String, CurrencyGroupSeparator, currency.group)
  USQL_NUMBER_SYMBOL(int32_t, CurrencyDecimalDigits, currency.decimals)
  USQL_NUMBER_SYMBOL(String, CurrencySymbol, currency_symbol)
  USQL_NUMBER_SYMBOL(String, PercentDecimalSeparator, percent.point)
  USQL_NUMBER_SYMBOL(String, PercentGroupSeparator, percent.group)
  USQL_NUMBER_SYMBOL(int32_t, PercentDecimalDigits, percent.decimals)
  USQL_NUMBER_SYMBOL(String, PercentSymbol, percent_symbol)
  USQL_NUMBER_SYMBOL(String, NegativeSign, minus)
  USQL_NUMBER_SYMBOL(String, PositiveSign, plus)
};

#undef USQL_NUMBER_SYMBOL

}  // namespace usql
