// The members of String and Char that are too long to inline.
#include "stdlib/text/string.h"

#include <algorithm>

#include "stdlib/core/memo_cache.h"
#include "stdlib/text/char.h"
#include "stdlib/text/composite_format.h"
#include "stdlib/text/search.h"
#include "stdlib/text/split.h"

namespace usql {
namespace {

bool contains(Array<char16_t> units, char32_t code) {
  return std::find(units.begin(), units.end(), code) != units.end();
}

}  // namespace

void append_format(Arena& arena, Memo memo, TextBuilder& out, const FormatProvider* provider, String format,
                   Array<Object> args) {
  check_not_null("format", format);
  check_not_null("args", args);
  for (const CompositeFormat::Item& item : MemoCache<CompositeFormat>::get(memo, format.view(), 0).items) {
    out.append(item.before.view());
    if (item.index < 0) break;
    if (static_cast<size_t>(item.index) >= args.size)
      throw_format(format.view(), "a format for " + std::to_string(args.size) + " arguments");
    const auto [type, value] = args.data[item.index];
    const String text = type == nullptr ? ""_s : type->ops->format(arena, *type, value, item.format.view(), provider);
    if (item.width > 0) out.repeat(' ', item.width - utf16_length(text));
    out.append(text);
    if (item.width < 0) out.repeat(' ', -item.width - utf16_length(text));
  }
}

String StringMembers::Insert(Arena& arena, String self, int32_t startIndex, String value) {
  check_not_null("value", value);
  return concatenate(arena, substring(arena, self, 0, startIndex), value, substring(arena, self, startIndex));
}

String StringMembers::Remove(Arena& arena, String self, int32_t startIndex) {
  check_range("startIndex", startIndex, 0, utf16_length(self) - 1);
  return substring(arena, self, 0, startIndex);
}

String StringMembers::Remove(Arena& arena, String self, int32_t startIndex, int32_t count) {
  check_span(startIndex, count, static_cast<size_t>(utf16_length(self)));
  return concatenate(arena, substring(arena, self, 0, startIndex), substring(arena, self, startIndex + count));
}

String StringMembers::replace_all(Arena& arena, String self, String oldValue, String newValue) {
  String text = self;
  prepare_search(arena, text, oldValue, StringComparison::Ordinal);
  size_t at = find(text, oldValue);
  if (at == kNotFound) return self;
  TextBuilder out(arena, text.size + newValue.size);
  size_t begin = 0;
  for (; at != kNotFound; at = find(text, oldValue, begin)) {
    out.append(slice(text, begin, at));
    out.append(newValue);
    begin = at + oldValue.size;
  }
  out.append(slice(text, begin));
  return text.data == self.data ? out.finish() : join_pairs(arena, out.finish());
}

String StringMembers::PadLeft(Arena& arena, String self, int32_t totalWidth, char16_t paddingChar) {
  check_range("totalWidth", totalWidth, 0, INT32_MAX);
  const int32_t missing = totalWidth - utf16_length(self);
  if (missing <= 0) return self;
  TextBuilder out(arena, self.size + static_cast<size_t>(missing));
  out.repeat(paddingChar, missing);
  out.append(self);
  return out.finish();
}

String StringMembers::PadRight(Arena& arena, String self, int32_t totalWidth, char16_t paddingChar) {
  check_range("totalWidth", totalWidth, 0, INT32_MAX);
  const int32_t missing = totalWidth - utf16_length(self);
  return missing <= 0 ? self : concatenate(arena, self, New(arena, paddingChar, missing));
}

String StringJoining::Join(Arena& arena, String separator, Array<String> value, int32_t startIndex, int32_t count) {
  check_not_null("value", value);
  check_span(startIndex, count, value.size);
  TextBuilder out(arena);
  for (int32_t i = 0; i < count; ++i) {
    if (i != 0) out.append(separator);
    out.append(value.data[startIndex + i]);
  }
  return out.finish();
}

String StringJoining::Join(Arena& arena, String separator, Params<Object> values) {
  check_not_null("values", values);
  TextBuilder out(arena);
  for (const Object& value : values) {
    if (&value != values.data) out.append(separator);
    out.append(text_of(arena, value.type, value.value));
  }
  return out.finish();
}

// Even and odd units feed two hashes, up to the first NUL.
int32_t hash_code(String text) {
  uint32_t hashes[2] = {5381, 5381};
  size_t index = 0;
  for (UnitReader units(text); !units.at_end(); index ^= 1) {
    const char16_t unit = units.next();
    if (unit == 0) break;
    hashes[index] = hashes[index] * 33 ^ unit;
  }
  return static_cast<int32_t>(hashes[0] + hashes[1] * 1566083941);
}

size_t find_last(String text, String needle) {
  if (needle.size == 0) return text.size;
  if (needle.size > text.size) return kNotFound;
  for (size_t at = text.size - needle.size + 1;;) {
    at = find_last(slice(text, 0, at), needle.data[0]);
    if (at == kNotFound || equal_bytes(text.data + at, needle.data, needle.size)) return at;
  }
}

int32_t StringComparisons::Compare(Arena& arena, String strA, int32_t indexA, String strB, int32_t indexB,
                                   int32_t length, StringComparison comparisonType) {
  const auto part = [&](String text, int32_t index) {
    if (text.is_null()) return text;
    const String rest = substring(arena, text, index);
    return substring(arena, rest, 0, std::min(length, utf16_length(rest)));
  };
  return compare_strings(part(strA, indexA), part(strB, indexB), comparisonType);
}

int32_t StringSearches::find_unit(String text, Array<char16_t> anyOf, bool last) {
  check_not_null("anyOf", anyOf);
  int32_t found = -1;
  int32_t index = 0;
  for (UnitReader units(text); !units.at_end() && (last || found < 0); ++index) {
    if (contains(anyOf, units.next())) found = index;
  }
  return found;
}

int32_t StringSearches::LastIndexOfAny(Arena& arena, String self, Array<char16_t> anyOf, int32_t startIndex,
                                       int32_t count) {
  if (self.size == 0) return -1;
  check_range("startIndex", startIndex, 0, utf16_length(self) - 1);
  check_range("count", count, 0, startIndex + 1);
  const int32_t first = startIndex + 1 - count;
  return shifted(first, LastIndexOfAny(substring(arena, self, first, count), anyOf));
}

// Unlike the search for a character, this may start just past the end.
int32_t StringSearches::LastIndexOf(Arena& arena, String self, String value, int32_t startIndex, int32_t count,
                                    StringComparison comparisonType) {
  check_not_null("value", value);
  const int32_t length = utf16_length(self);
  check_range("startIndex", startIndex, length == 0 ? -1 : 0, length);
  if (length == 0) return value.size == 0 ? 0 : -1;
  if (startIndex == length) {
    --startIndex;
    if (count > 0) --count;
  }
  check_range("count", count, 0, startIndex + 1);
  if (value.size == 0) return startIndex;
  const int32_t first = startIndex + 1 - count;
  return shifted(first, LastIndexOf(arena, substring(arena, self, first, count), value, comparisonType));
}

split_detail::Cut split_detail::find_cut(String text, size_t from, Array<char16_t> separators) noexcept {
  while (from < text.size) {
    const size_t begin = from;
    const char32_t code = next_code(text.data, from);
    if (separators.size == 0 ? is_white_space(code) : contains(separators, code))
      return {begin, std::min(from, text.size)};
  }
  return {text.size, text.size};
}

split_detail::Cut split_detail::find_cut(String text, size_t from, Array<String> separators) noexcept {
  if (separators.size == 0) return find_cut(text, from, Array<char16_t>{});
  // Searching a window at a time keeps a separator that never occurs from being sought to the end for every piece.
  constexpr size_t kWindow = 256;
  for (; from < text.size; from += kWindow) {
    Cut first{from + kWindow, 0};
    for (const String separator : separators) {
      if (separator.size == 0) continue;
      const size_t at = find(slice(text, 0, std::min(text.size, first.begin + separator.size)), separator, from);
      if (at < first.begin) first = {at, at + separator.size};
    }
    if (first.end != 0) return first;
  }
  return {text.size, text.size};
}

char16_t CharMembers::checked_unit(String text, int32_t index) {
  check_not_null("s", text);
  check_index(index, static_cast<size_t>(utf16_length(text)));
  return StringMembers::get_Item(text, index);
}

char32_t CharMembers::code_at(String text, int32_t index) {
  const char16_t unit = checked_unit(text, index);
  if (!is_high_surrogate(unit) || index + 1 == utf16_length(text)) return unit;
  const char16_t next = unit_at(text, index + 1);
  return is_low_surrogate(next) ? join_surrogates(unit, next) : char32_t{unit};
}

// Char keeps an old table for Latin-1.
UnicodeCategory CharMembers::category(char32_t code) {
  if (code == U'§' || code == U'¶') return OtherSymbol;
  if (code == U'ª' || code == U'º') return LowercaseLetter;
  return code == 0xAD ? DashPunctuation : category_of(code);
}

}  // namespace usql
