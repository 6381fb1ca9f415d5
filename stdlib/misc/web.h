// Escaping for URLs and HTML: WebUtility and HttpUtility. Null gives null.
#pragma once

#include "stdlib/text/ascii.h"
#include "stdlib/text/builder.h"

namespace usql {

inline void append_percent(TextBuilder& out, char byte, bool upper = true) {
  const char escape[] = {'%', ascii::hex_digit(static_cast<uint8_t>(byte) >> 4, upper),
                         ascii::hex_digit(static_cast<uint8_t>(byte), upper)};
  out.append(std::string_view(escape, 3));
}

// The byte that `%XX` at the offset stands for, or -1.
inline int percent_at(std::string_view text, size_t offset) {
  if (offset + 2 >= text.size() || text[offset] != '%') return -1;
  const int high = ascii::hex_value(text[offset + 1]);
  const int low = ascii::hex_value(text[offset + 2]);
  return high < 0 || low < 0 ? -1 : high * 16 + low;
}

// Escapes all but letters, digits and `kept`. A space that is kept becomes '+'.
String percent_encode(Arena& arena, String text, std::string_view kept, bool upper);

// As a form is decoded: '+' is a space, and bytes that are not UTF-8 become U+FFFD. `with_units` reads %uXXXX too.
String form_decode(Arena& arena, String text, bool with_units);

struct HtmlEscaping {
  static String HtmlEncode(Arena& arena, String value) noexcept;
  static String HtmlDecode(Arena& arena, String value) noexcept;
};

struct USQL_MEMBERS("System.Net.WebUtility") WebUtilityMembers : HtmlEscaping {
  static String UrlEncode(Arena& arena, String value) noexcept {
    return percent_encode(arena, value, "-_.!*() ", true);
  }
  static String UrlDecode(Arena& arena, String encodedValue) noexcept {
    return form_decode(arena, encodedValue, false);
  }
};

// A parsed query. Names ignore case, and the values of a repeated name are joined by commas.
struct USQL_TYPE("System.Collections.Specialized.NameValueCollection") NameValueCollection {
  Array<String> names;
  Array<String> values;
};

struct USQL_MEMBERS("System.Collections.Specialized.NameValueCollection") NameValueCollectionMembers {
  static int32_t get_Count(NameValueCollection* self) noexcept { return static_cast<int32_t>(self->names.size); }
  static Array<String> get_AllKeys(NameValueCollection* self) noexcept { return self->names; }
  static String GetKey(NameValueCollection* self, int32_t index) {
    check_index(index, self->names.size);
    return self->names.data[index];
  }
  static String Get(NameValueCollection* self, String name) noexcept;
  static String get_Item(NameValueCollection* self, String name) noexcept { return Get(self, name); }
  static String get_Item(NameValueCollection* self, int32_t index) {
    check_index(index, self->values.size);
    return self->values.data[index];
  }
};

struct USQL_MEMBERS("System.Web.HttpUtility") HttpUtilityMembers : HtmlEscaping {
  static String UrlEncode(Arena& arena, String str) noexcept { return percent_encode(arena, str, "-_.!*() ", false); }
  static String UrlDecode(Arena& arena, String str) noexcept { return form_decode(arena, str, true); }
  static String UrlPathEncode(Arena& arena, String str) noexcept;
  static NameValueCollection* ParseQueryString(Arena& arena, String query);
};

}  // namespace usql
