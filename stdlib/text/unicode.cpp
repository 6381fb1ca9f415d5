// Unicode facts from the tables that ICU compiles in, and an en-US collation built on them.
//
// The collation follows Windows' word sort. Strings are compared by their letters, then by their accents, then by
// case, lower first, and last by their hyphens and apostrophes. Other scripts sort by code point, after Latin.
#include "stdlib/text/unicode.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include <algorithm>
#include <array>

#include "stdlib/core/hash.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

// Each is in its order of weight.
constexpr std::u16string_view kSymbols =
    u" \u00A0\t\n\v\f\r!\"#$%&()*,./:;?@[\\]^_`{|}~¡¦¨¯´¸¿‘’‚“”„‹›¢£¤¥€+<=>±«»×÷§©¬®°µ¶·†‡•…‰";
constexpr std::u16string_view kAccents =
    u"\u0301\u0300\u0307\u0302\u0308\u030C\u0306\u0304\u0303\u030A\u0328\u0327\u030B\u0338";
constexpr std::u16string_view kJoiners = u"'-\u00AD‐‑‒–—";

struct Spelling {
  char16_t letter;
  std::u16string_view as;
};
constexpr Spelling kSpellings[] = {{u'ß', u"ss"},      {u'æ', u"ae"},      {u'œ', u"oe"},      {u'þ', u"th"},
                                   {u'ĳ', u"ij"},      {u'ø', u"o\u0338"}, {u'đ', u"d\u0338"}, {u'ð', u"d\u0335"},
                                   {u'ł', u"l\u0338"}, {u'ħ', u"h\u0338"}, {u'ı', u"i\u0338"}, {u'ς', u"σ"}};

enum class Level : uint8_t { kLetters, kAccents, kCase, kJoiners };

// The weights of a string at one level.
class WeightReader {
 public:
  WeightReader(String text, Level level) : units_(text), level_(level) {}

  // Zero at the end.
  uint64_t next() {
    while (!pending_.empty() || read_character()) {
      const char16_t unit = pending_.front();
      pending_.remove_prefix(1);
      if (const uint64_t weight = weigh(unit)) return weight;
    }
    return 0;
  }

 private:
  bool read_character() {
    if (units_.at_end()) return false;
    const char16_t unit = units_.next();
    buffer_[0] = unit;
    int32_t count = 1;
    if (unit >= 0x80) {
      UErrorCode status = U_ZERO_ERROR;
      count = std::max(1, unorm2_getDecomposition(unorm2_getNFCInstance(&status), unit, buffer_, 8, &status));
    }
    const char16_t base = buffer_[0];
    buffer_[0] = change_case(base, Case::kLower, true);
    is_upper_ = buffer_[0] != base;
    pending_ = {buffer_, static_cast<size_t>(count)};
    if (unit >= 0x80 && count == 1) {
      for (const Spelling& spelling : kSpellings) {
        if (spelling.letter == buffer_[0]) pending_ = spelling.as;
      }
    }
    return true;
  }

  // Zero where the unit does not count. A mark or joiner weighs more the earlier it comes.
  uint64_t weigh(char16_t unit) {
    uint64_t letter = 0x20000 + uint64_t{unit};
    if (!ascii::is_alphanumeric(unit)) {
      const uint64_t place = (uint64_t{1} << 32) - position_;
      const UnicodeCategory category = category_of(unit);
      if (const size_t joiner = kJoiners.find(unit); joiner != kNotFound) {
        return level_ == Level::kJoiners ? (position_ << 8) + joiner + 1 : 0;
      }
      if (category == UnicodeCategory::NonSpacingMark) {
        return level_ == Level::kAccents ? place << 16 | std::min<size_t>(kAccents.find(unit), unit) : 0;
      }
      if (const size_t symbol = kSymbols.find(unit); symbol != kNotFound) {
        letter = symbol + 1;
      } else if (category == UnicodeCategory::Control || category == UnicodeCategory::Format) {
        return level_ == Level::kJoiners && unit != 0 && unit < 0xA0 ? (position_ << 8) + 32 + unit : 0;
      } else if (category >= UnicodeCategory::SpaceSeparator && category != UnicodeCategory::Surrogate) {
        letter = 0x100 + uint64_t{unit};
      }
    }
    ++position_;
    return level_ == Level::kLetters ? letter : level_ == Level::kCase ? 1 + uint64_t{is_upper_} : 0;
  }

  UnitReader units_;
  Level level_;
  char16_t buffer_[8] = {};
  std::u16string_view pending_;
  bool is_upper_ = false;
  uint64_t position_ = 0;
};

int32_t collate(String left, String right, bool ignore_case) {
  const size_t size = std::min(left.size, right.size);
  const size_t limit = common_prefix(left.data, right.data, size);
  if (limit < size) {
    const char first = ascii::to_lower(left.data[limit]);
    const char second = ascii::to_lower(right.data[limit]);
    if (first != second && ascii::is_alphanumeric(first) && ascii::is_alphanumeric(second))
      return first < second ? -1 : 1;
  }
  // Equal characters weigh the same in both.
  size_t shared = limit;
  while (shared != 0 && shared < size && (left.data[shared] & 0xC0) == 0x80) --shared;
  for (const Level level : {Level::kLetters, Level::kAccents, Level::kCase, Level::kJoiners}) {
    if (level == Level::kCase && ignore_case) continue;
    WeightReader first(slice(left, shared), level);
    WeightReader second(slice(right, shared), level);
    for (uint64_t weight = 1; weight != 0;) {
      weight = first.next();
      const uint64_t other = second.next();
      if (weight != other) return weight < other ? -1 : 1;
    }
  }
  return 0;
}

char16_t fold(char16_t unit, StringComparison comparison) {
  return ignores_case(comparison) ? change_case(unit, Case::kUpper, true) : unit;
}

// For each character of two bytes, its two bytes in one case; zero where it has another size there.
class PairCases {
 public:
  PairCases(Case to, bool invariant) {
    for (char16_t unit = 0x80; unit < pairs_.size(); ++unit) {
      char bytes[4];
      if (write_code(bytes, change_case(unit, to, invariant)) == bytes + 2) pairs_[unit] = load<uint16_t>(bytes);
    }
  }

  uint16_t of(const char* bytes) const {
    return pairs_[static_cast<size_t>((bytes[0] & 0x1F) << 6 | (bytes[1] & 0x3F))];
  }

 private:
  std::array<uint16_t, 0x800> pairs_{};
};

// Changes the characters beyond ASCII where they stand. Returns false if one of them has another size in that case.
bool change_in_place(String text, char* changed, Case to, bool invariant) {
  static const PairCases kCases[2][2] = {{{Case::kLower, false}, {Case::kLower, true}},
                                         {{Case::kUpper, false}, {Case::kUpper, true}}};
  const PairCases& cases = kCases[static_cast<size_t>(to)][invariant ? 1 : 0];
  bool fits = true;
  for (size_t offset = 0; offset < text.size; offset += block::kSize) {
    const char* data = text.data + offset;
    const uint32_t within = block::first(text.size - offset);
    for (uint32_t leads = block::below(data, -32) & ~block::below(data, -64) & within; leads != 0; leads &= leads - 1) {
      const auto at = static_cast<size_t>(std::countr_zero(leads));
      const uint16_t pair = cases.of(data + at);
      fits &= pair != 0;
      store(changed + offset + at, pair);
    }
    // No other character of three bytes has a case.
    uint32_t leads = block::equal(data, '\xE1') | block::equal(data, '\xE2') | block::equal(data, '\xEA') |
                     block::equal(data, '\xEF');
    for (leads &= within; leads != 0; leads &= leads - 1) {
      const size_t at = offset + static_cast<size_t>(std::countr_zero(leads));
      size_t end = at;
      const char16_t unit = change_case(static_cast<char16_t>(next_code(text.data, end)), to, invariant);
      fits &= write_code(changed + at, unit) == changed + end;
    }
  }
  return fits;
}

}  // namespace

UnicodeCategory category_of(char32_t code) noexcept {
  // For each of ICU's categories, .NET's number.
  static constexpr uint8_t kFromIcu[U_CHAR_CATEGORY_COUNT] = {
      29, 0, 1, 2, 3, 4, 5, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15, 17, 16, 19, 20, 21, 18, 24, 25, 26, 27, 28, 22, 23};
  return static_cast<UnicodeCategory>(kFromIcu[static_cast<uint8_t>(u_charType(static_cast<UChar32>(code)))]);
}

double numeric_value(char32_t code) noexcept {
  const bool is_number = in_categories(code, UnicodeCategory::DecimalDigitNumber, UnicodeCategory::OtherNumber);
  return is_number ? u_getNumericValue(static_cast<UChar32>(code)) : -1;
}

char16_t change_case(char16_t unit, Case to, bool invariant) noexcept {
  const bool upper = to == Case::kUpper;
  if (unit < 0x80) return (upper ? ascii::is_lower(unit) : ascii::is_upper(unit)) ? unit ^ 0x20 : unit;
  const UChar32 mapped = upper ? u_toupper(unit) : u_tolower(unit);
  // Georgian gained its capitals, and sharp s its own, after .NET Framework's tables were fixed.
  if (mapped > 0xFFFF || (mapped >= 0x1C90 && mapped <= 0x1CBF) || unit == u'ẞ') return unit;
  if (invariant && unit != u'ς' && (upper ? u_tolower(mapped) : u_toupper(mapped)) != unit) return unit;
  return static_cast<char16_t>(mapped);
}

String change_wide_case(Arena& arena, String text, char* changed, Case to, bool invariant) noexcept {
  if (change_in_place(text, changed, to, invariant)) return {changed, text.size};
  return write_string(arena, 2 * text.size, [=](char* out) {
    for (size_t offset = 0; offset < text.size;) {
      const char32_t code = next_code(text.data, offset);
      out = write_code(out, code < 0x10000 ? char32_t{change_case(static_cast<char16_t>(code), to, invariant)} : code);
    }
    return out;
  });
}

int32_t compare_strings(String left, String right, StringComparison comparison) noexcept {
  if (left.is_null() || right.is_null()) return compare_ordinal(left, right);
  if (equals(left, right)) return 0;
  if (comparison < StringComparison::Ordinal) return collate(left, right, ignores_case(comparison));
  UnitReader first(left);
  UnitReader second(right);
  while (!first.at_end() && !second.at_end()) {
    const int32_t difference = fold(first.next(), comparison) - fold(second.next(), comparison);
    if (difference != 0) return difference;
  }
  return utf16_length(left) - utf16_length(right);
}

uint64_t hash_string(String text, StringComparison comparison) noexcept {
  uint64_t hash = 0;
  if (comparison == StringComparison::Ordinal) {
    for (size_t offset = 0; offset < text.size; offset += 8) {
      const size_t unused = 8 - std::min<size_t>(text.size - offset, 8);
      hash = combine_hashes(hash + unused, load<uint64_t>(text.data + offset) << 8 * unused);
    }
  } else if (comparison == StringComparison::OrdinalIgnoreCase) {
    for (UnitReader units(text); !units.at_end();) hash = combine_hashes(hash, fold(units.next(), comparison));
  } else {
    WeightReader weights(text, Level::kLetters);
    while (const uint64_t weight = weights.next()) hash = combine_hashes(hash, weight);
  }
  return hash;
}

String normalize(Arena& arena, String text, NormalizationForm form) {
  if (form != NormalizationForm::FormC && form != NormalizationForm::FormD)
    throw_not_supported("only FormC and FormD are supported");
  if (is_ascii(text)) return text;
  UErrorCode status = U_ZERO_ERROR;
  const UNormalizer2* normalizer =
      form == NormalizationForm::FormC ? unorm2_getNFCInstance(&status) : unorm2_getNFDInstance(&status);
  const Array<char16_t> units = to_units(arena, text);
  // No canonical decomposition is longer than four units.
  const size_t capacity = std::min<size_t>(4 * units.size, INT32_MAX);
  auto* out = arena.allocate<char16_t>(capacity);
  const int32_t size = unorm2_normalize(normalizer, units.data, static_cast<int32_t>(units.size), out,
                                        static_cast<int32_t>(capacity), &status);
  if (U_FAILURE(status)) throw_argument(in_quotes(text.view()) + " cannot be normalized");
  return from_units(arena, {out, static_cast<size_t>(size)});
}

}  // namespace usql
