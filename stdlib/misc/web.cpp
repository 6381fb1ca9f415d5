// Percent escapes, HTML entities and query strings.
#include "stdlib/misc/web.h"

#include <algorithm>

#include "stdlib/collections/dictionary.h"
#include "stdlib/misc/html_entities.h"
#include "stdlib/text/encoding.h"

namespace usql {
namespace {

// What is between `&` and `;`.
int32_t entity_code(std::string_view name) {
  ascii::Cursor in{name};
  if (in.take('#')) {
    const int base = in.take_ignoring_case("x") ? 16 : 10;
    const int32_t code = ascii::read_code(in.rest, base);
    return is_surrogate(static_cast<char32_t>(code)) ? -1 : code;
  }
  const auto* found = std::partition_point(std::begin(kHtmlEntities), std::end(kHtmlEntities),
                                           [name](const HtmlEntity& entity) { return entity.name < name; });
  return found != std::end(kHtmlEntities) && found->name == name ? found->code : -1;
}

}  // namespace

String percent_encode(Arena& arena, String text, std::string_view kept, bool upper) {
  if (text.is_null()) return text;
  text = without_loose_halves(arena, text);
  TextBuilder out(arena, 2 * text.size);
  for (char c : text.view()) {
    if (ascii::is_alphanumeric(c) || ascii::is_one_of(c, kept)) {
      out.append(c == ' ' ? '+' : c);
    } else {
      append_percent(out, c, upper);
    }
  }
  return out.finish();
}

String form_decode(Arena& arena, String text, bool with_units) {
  if (text.is_null() || (find(text, '%') == kNotFound && find(text, '+') == kNotFound)) return text;
  const std::string_view view = text.view();
  TextBuilder out(arena, text.size);
  for (size_t i = 0; i < view.size(); ++i) {
    const bool is_unit = with_units && i + 6 <= view.size() && view.substr(i, 2) == "%u";
    if (const int32_t unit = is_unit ? ascii::read_code(view.substr(i + 2, 4), 16) : -1; unit >= 0) {
      out.append_code(static_cast<char32_t>(unit));
      i += 5;
    } else if (const int byte = percent_at(view, i); byte >= 0) {
      out.append(static_cast<char>(byte));
      i += 2;
    } else {
      out.append(view[i] == '+' ? ' ' : view[i]);
    }
  }
  return repair_utf8(arena, out.finish());
}

String HtmlEscaping::HtmlEncode(Arena& arena, String value) noexcept {
  if (value.is_null()) return value;
  TextBuilder out(arena, value.size);
  for (size_t offset = 0; offset < value.size;) {
    switch (const char32_t code = next_code(value.data, offset)) {
      case '<': out.append("&lt;"); break;
      case '>': out.append("&gt;"); break;
      case '&': out.append("&amp;"); break;
      case '"': out.append("&quot;"); break;
      default:
        if (code == '\'' || (code >= 0xA0 && code <= 0xFF) || code > 0xFFFF) {
          out.append("&#" + std::to_string(uint32_t{code}) + ";");
        } else {
          out.append_code(is_surrogate(code) ? kReplacementCharacter : code);
        }
    }
  }
  return out.finish();
}

String HtmlEscaping::HtmlDecode(Arena& arena, String value) noexcept {
  if (value.is_null()) return value;
  TextBuilder out(arena, value.size);
  for (size_t at = find(value, '&'); at != kNotFound; at = find(value, '&')) {
    out.append(slice(value, 0, at));
    const size_t end = value.view().find_first_of("&;", at + 1);
    const int32_t code =
        end != kNotFound && value.data[end] == ';' ? entity_code(slice(value, at + 1, end).view()) : -1;
    out.append_code(code < 0 ? U'&' : static_cast<char32_t>(code));
    value = slice(value, (code < 0 ? at : end) + 1);
  }
  out.append(value);
  return out.finish();
}

String HttpUtilityMembers::UrlPathEncode(Arena& arena, String str) noexcept {
  if (str.is_null()) return str;
  const size_t query = std::min(find(str, '?'), str.size);
  TextBuilder out(arena, str.size);
  for (char c : without_loose_halves(arena, slice(str, 0, query)).view()) {
    if (c > ' ') {
      out.append(c);
    } else {
      append_percent(out, c, false);
    }
  }
  out.append(slice(str, query));
  return out.finish();
}

NameValueCollection* HttpUtilityMembers::ParseQueryString(Arena& arena, String query) {
  check_not_null("query", query);
  if (query.view().starts_with('?')) query = slice(query, 1);
  SlotTable table(string_comparer(StringComparison::OrdinalIgnoreCase));
  for (size_t begin = 0; begin <= query.size && query.size != 0;) {
    const String pair = slice(query, begin, std::min(find(query, '&', begin), query.size));
    begin += pair.size + 1;
    const size_t sign = find(pair, '=');
    const String name = sign == kNotFound ? String{} : form_decode(arena, slice(pair, 0, sign), true);
    bool is_new = false;
    Slot& slot = table.insert(arena, slot_cast<Slot>(name), is_new).value;
    if (is_new) slot = slot_cast<Slot>(arena.make<TextBuilder>(arena, pair.size));
    auto* joined = slot_cast<TextBuilder*>(slot);
    if (!is_new) joined->append(',');
    joined->append(form_decode(arena, slice(pair, sign + 1), true));
  }
  Growing<String> names;
  Growing<String> values;
  table.for_each([&](const MapEntry& entry) {
    names.push(arena, slot_cast<String>(entry.key));
    values.push(arena, slot_cast<TextBuilder*>(entry.value)->view());
    return true;
  });
  return arena.make<NameValueCollection>(names.finish(arena), values.finish(arena));
}

String NameValueCollectionMembers::Get(NameValueCollection* self, String name) noexcept {
  for (size_t i = 0; i < self->names.size; ++i) {
    if (compare_strings(self->names.data[i], name, StringComparison::OrdinalIgnoreCase) == 0)
      return self->values.data[i];
  }
  return {};
}

}  // namespace usql
