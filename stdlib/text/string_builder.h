// System.Text.StringBuilder.
#pragma once

#include "stdlib/text/string.h"

namespace usql {

struct USQL_TYPE("System.Text.StringBuilder") StringBuilder {
  TextBuilder content;

  String text(Arena& arena) const { return copy(arena, content.view()); }
};

// The overloads for Object serve every value that is not text.
struct USQL_MEMBERS("System.Text.StringBuilder") StringBuilderMembers {
  static StringBuilder* New(Arena& arena) noexcept { return arena.make<StringBuilder>(TextBuilder(arena)); }
  static StringBuilder* New(Arena& arena, String value) { return Append(arena, New(arena), value); }
  static StringBuilder* New(Arena& arena, int32_t capacity) { return New(arena, {}, capacity); }
  static StringBuilder* New(Arena& arena, String value, int32_t capacity) {
    check_range("capacity", capacity, 0, INT32_MAX);
    return New(arena, value);
  }

  static String ToString(Arena& arena, StringBuilder* self) noexcept { return self->text(arena); }
  static String ToString(Arena& arena, StringBuilder* self, int32_t startIndex, int32_t length) {
    return copy(arena, substring(arena, self->content.view(), startIndex, length));
  }
  static bool Equals(StringBuilder* self, StringBuilder* sb) noexcept {
    return sb != nullptr && self->content.view().view() == sb->content.view().view();
  }
  static int32_t get_Length(StringBuilder* self) noexcept { return utf16_length(self->content.view()); }
  static char16_t get_Item(StringBuilder* self, int32_t index) {
    return StringMembers::get_Item(self->content.view(), index);
  }
  USQL_IMPURE static void set_Length(Arena& arena, StringBuilder* self, int32_t value) {
    assign(arena, self, substring(arena, StringMembers::PadRight(arena, self->content.view(), value, 0), 0, value));
  }
  USQL_IMPURE static void set_Item(Arena& arena, StringBuilder* self, int32_t index, char16_t value) {
    Insert(arena, Remove(arena, self, index, 1), index, code_text(arena, value));
  }

  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, String value) {
    out(arena, self).append(value);
    return self;
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, char16_t value) {
    out(arena, self).append_code(value);
    return self;
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, Object value) {
    return Append(arena, self, text_of(arena, value.type, value.value));
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, Array<char16_t> value) {
    return Append(arena, self, from_units(arena, value));
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, char16_t value, int32_t repeatCount) {
    return Append(arena, self, StringMembers::New(arena, value, repeatCount));
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, String value, int32_t startIndex,
                                           int32_t count) {
    return Append(arena, self, substring(arena, StringMembers::Copy(value), startIndex, count));
  }
  USQL_IMPURE static StringBuilder* Append(Arena& arena, StringBuilder* self, Array<char16_t> value, int32_t startIndex,
                                           int32_t charCount) {
    return Append(arena, self, StringMembers::New(arena, value, startIndex, charCount));
  }
  USQL_IMPURE static StringBuilder* AppendLine(Arena& arena, StringBuilder* self, String value = {}) {
    return Append(arena, Append(arena, self, value), EnvironmentMembers::get_NewLine());
  }
  USQL_IMPURE static StringBuilder* AppendFormat(Arena& arena, Memo memo, StringBuilder* self, USQL_KEY String format,
                                                 Params<Object> args) {
    return AppendFormat(arena, memo, self, nullptr, format, args);
  }
  USQL_IMPURE static StringBuilder* AppendFormat(Arena& arena, Memo memo, StringBuilder* self, FormatProvider* provider,
                                                 USQL_KEY String format, Params<Object> args) {
    append_format(arena, memo, out(arena, self), provider, format, args);
    return self;
  }

  USQL_IMPURE static StringBuilder* Insert(Arena& arena, StringBuilder* self, int32_t index, String value) {
    return assign(arena, self,
                  StringMembers::Insert(arena, self->content.view(), index, value.is_null() ? ""_s : value));
  }
  USQL_IMPURE static StringBuilder* Insert(Arena& arena, StringBuilder* self, int32_t index, Object value) {
    return Insert(arena, self, index, text_of(arena, value.type, value.value));
  }
  USQL_IMPURE static StringBuilder* Insert(Arena& arena, StringBuilder* self, int32_t index, Array<char16_t> value) {
    return Insert(arena, self, index, from_units(arena, value));
  }
  USQL_IMPURE static StringBuilder* Insert(Arena& arena, StringBuilder* self, int32_t index, String value,
                                           int32_t count) {
    check_range("count", count, 0, INT32_MAX);
    TextBuilder repeated(arena);
    while (count-- > 0) repeated.append(value);
    return Insert(arena, self, index, repeated.finish());
  }
  USQL_IMPURE static StringBuilder* Remove(Arena& arena, StringBuilder* self, int32_t startIndex, int32_t length) {
    return assign(arena, self, StringMembers::Remove(arena, self->content.view(), startIndex, length));
  }
  USQL_IMPURE static StringBuilder* Replace(Arena& arena, StringBuilder* self, String oldValue, String newValue) {
    return assign(arena, self, StringMembers::Replace(arena, self->content.view(), oldValue, newValue));
  }
  USQL_IMPURE static StringBuilder* Replace(Arena& arena, StringBuilder* self, char16_t oldChar, char16_t newChar) {
    return assign(arena, self, StringMembers::Replace(arena, self->content.view(), oldChar, newChar));
  }
  USQL_IMPURE static StringBuilder* Replace(Arena& arena, StringBuilder* self, String oldValue, String newValue,
                                            int32_t startIndex, int32_t count) {
    const String part = StringMembers::Replace(arena, ToString(arena, self, startIndex, count), oldValue, newValue);
    return Insert(arena, Remove(arena, self, startIndex, count), startIndex, part);
  }
  USQL_IMPURE static StringBuilder* Replace(Arena& arena, StringBuilder* self, char16_t oldChar, char16_t newChar,
                                            int32_t startIndex, int32_t count) {
    return Replace(arena, self, code_text(arena, oldChar), code_text(arena, newChar), startIndex, count);
  }
  USQL_IMPURE static StringBuilder* Clear(StringBuilder* self) noexcept {
    self->content.truncate(0);
    return self;
  }

 private:
  static TextBuilder& out(Arena& arena, StringBuilder* builder) {
    builder->content.use_arena(arena);
    return builder->content;
  }

  // `text` may be a view of the content.
  static StringBuilder* assign(Arena& arena, StringBuilder* builder, String text) {
    char* to = out(arena, Clear(builder)).room(text.size);
    std::memmove(to, text.data, text.size);
    builder->content.advance(to + text.size);
    return builder;
  }
};

}  // namespace usql
