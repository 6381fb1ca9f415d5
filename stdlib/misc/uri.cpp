// Parsing URIs as .NET does: the scheme and host go to lower case, a default port and dot segments go, needless
// escapes are undone and missing ones are added.
#include "stdlib/misc/uri.h"

#include <algorithm>
#include <array>

#include "stdlib/collections/slots.h"
#include "stdlib/misc/ip_address.h"
#include "stdlib/misc/web.h"
#include "stdlib/text/string.h"

namespace usql {
namespace {

constexpr std::string_view kUnreserved = "-._~";
constexpr std::string_view kAllowed = "-._~!#$&'()*+,/:;=?@[]";
constexpr auto kIsAllowed = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c)
    table[static_cast<uint8_t>(c)] = ascii::is_alphanumeric(c) || ascii::is_one_of(c, kAllowed);
  return table;
}();
constexpr size_t kLongestUri = 65519;

constexpr std::pair<std::string_view, int32_t> kKnownSchemes[] = {
    {"http", 80},  {"https", 443}, {"ftp", 21},    {"ws", 80},    {"wss", 443},    {"mailto", 25},
    {"ldap", 389}, {"telnet", 23}, {"gopher", 70}, {"nntp", 119}, {"net.tcp", 808}};

int32_t default_port(std::string_view scheme) {
  for (const auto& [name, port] : kKnownSchemes) {
    if (name == scheme) return port;
  }
  return -1;
}

// Takes the text before the first of `stops` off `text`.
USQL_INLINE inline String take_until(String& text, std::string_view stops) {
  const String taken = slice(text, 0, block::scan(text.size, [=](size_t at) USQL_INLINE_LAMBDA {
                               uint32_t found = 0;
                               for (const char stop : stops) found |= block::equal(text.data + at, stop);
                               return found;
                             }));
  text = slice(text, taken.size);
  return taken;
}

// Zero if the text does not start with a scheme and a colon.
size_t scheme_size(String text) {
  ascii::Cursor in{text.view()};
  const std::string_view name =
      in.take_while([](char c) { return ascii::is_alphanumeric(c) || ascii::is_one_of(c, "+-."); });
  return in.peek() == ':' && !name.empty() && ascii::is_letter(name[0]) ? name.size() : 0;
}

void append_escaped(TextBuilder& out, String text) {
  for (size_t i = 0; i < text.size; ++i) {
    const size_t start = i;
    while (i < text.size && kIsAllowed[static_cast<uint8_t>(text.data[i])]) ++i;
    out.append(slice(text, start, i));
    if (i == text.size) break;
    const int byte = percent_at(text.view(), i);
    const char c = text.data[i];
    if (byte >= 0x80 ||
        (byte >= 0 && (ascii::is_alphanumeric(byte) || ascii::is_one_of(static_cast<char>(byte), kUnreserved)))) {
      byte >= 0x80 ? append_percent(out, static_cast<char>(byte)) : out.append(static_cast<char>(byte));
      i += 2;
    } else if (byte >= 0) {
      out.append(c);
    } else {
      append_percent(out, c);
    }
  }
}

// Escapes of `kept` characters, and those that are not UTF-8, stay.
String unescape(Arena& arena, String text, std::string_view kept) {
  TextBuilder out(arena, text.size);
  for (size_t i = 0; i < text.size;) {
    const size_t escape = std::min(find(text, '%', i), text.size);
    out.advance(copy_padded(out.room(escape - i), text.data + i, escape - i));
    if ((i = escape) == text.size) break;
    char bytes[4];
    size_t count = 0;
    for (int byte = 0; count < 4 && (byte = percent_at(text.view(), i + 3 * count)) >= 0;)
      bytes[count++] = static_cast<char>(byte);
    const Utf8Sequence sequence =
        count == 0 || ascii::is_one_of(bytes[0], kept) ? Utf8Sequence{} : read_utf8({bytes, count});
    out.append(sequence.is_valid ? std::string_view(bytes, sequence.size) : text.view().substr(i, 1));
    i += sequence.is_valid ? 3 * sequence.size : 1;
  }
  return out.finish();
}

// `path` is empty or starts with a slash.
void append_path(Arena& arena, TextBuilder& out, String path) {
  const size_t root = out.view().size;
  path = StringMembers::Replace(arena, path.size == 0 ? "/"_s : path, u'\\', u'/');
  while (path.size != 0) {
    path = slice(path, 1);
    const size_t start = out.view().size;
    out.append('/');
    append_escaped(out, take_until(path, "/"));
    const std::string_view segment = out.view().view().substr(start);
    if (segment != "/." && segment != "/..") continue;
    out.truncate(segment == "/." || start == root ? start : find_last(slice(out.view(), 0, start), '/'));
    if (path.size == 0) out.append('/');
  }
}

// Makes the host canonical. Unknown means that it is no host.
UriHostNameType read_host(Arena& arena, String& host) {
  const std::string_view name = host.view();
  IpAddress* address = nullptr;
  if (IpAddressMembers::TryParse(arena, host, address)) {
    host = address->size == 4 ? address->text(arena) : concatenate(arena, "["_s, address->text(arena), "]"_s);
    return address->size == 4 ? UriHostNameType::IPv4 : UriHostNameType::IPv6;
  }
  const auto is_valid = [](char c) { return c < 0 || ascii::is_alphanumeric(c) || ascii::is_one_of(c, "-._"); };
  if (name.empty() || name[0] == '.' || name.find("..") != kNotFound ||
      !std::all_of(name.begin(), name.end(), is_valid)) {
    return UriHostNameType::Unknown;
  }
  host = change_case(arena, host, Case::kLower, true);
  return UriHostNameType::Dns;
}

// Builds the canonical form, and then points the parts into it.
class UriReader {
 public:
  UriReader(Arena& arena, Uri& uri) : arena_(arena), uri_(uri), out_(arena, uri.original.size) {}

  bool read(String text) {
    const size_t colon = scheme_size(text);
    if (colon == 1 || text.view().starts_with("\\\\")) return read_windows_path(text, colon == 1);
    if (colon == 0) return false;
    const String scheme = change_case(arena_, slice(text, 0, colon), Case::kLower, true);
    text = slice(text, colon + 1);
    part(&Uri::scheme, [&] { out_.append(scheme); });
    out_.append(':');
    uri_.port = default_port(scheme.view());
    const bool is_mail = scheme.view() == "mailto";
    const bool has_slashes =
        !is_mail && text.size >= 2 && ascii::is_one_of(text.data[0], "/\\") && ascii::is_one_of(text.data[1], "/\\");
    if (has_slashes) {
      out_.append("//");
      text = slice(text, 2);
    }
    if (has_slashes || is_mail ? !read_authority(take_until(text, "/\\?#")) : uri_.port >= 0) return false;
    const String path = take_until(text, "?#");
    part(&Uri::path, [&] { has_slashes ? append_path(arena_, out_, path) : append_escaped(out_, path); });
    part(&Uri::query, [&] { append_escaped(out_, take_until(text, "#")); });
    part(&Uri::fragment, [&] { append_escaped(out_, text); });
    finish();
    return true;
  }

 private:
  struct Place {
    String Uri::* member;
    size_t begin;
    size_t end;
  };

  template <class Write>
  void part(String Uri::* member, Write write) {
    const size_t begin = out_.view().size;
    write();
    places_[count_++] = {member, begin, out_.view().size};
  }

  void finish() {
    uri_.canonical = out_.finish();
    uri_.user = uri_.host = uri_.authority = ""_s;
    for (size_t i = 0; i < count_; ++i)
      uri_.*places_[i].member = slice(uri_.canonical, places_[i].begin, places_[i].end);
  }

  bool read_windows_path(String text, bool has_drive) {
    if (has_drive && (text.size < 3 || !ascii::is_one_of(text.data[2], "/\\"))) return false;
    return read(concatenate(arena_, has_drive ? "file:///"_s : "file:"_s, text));
  }

  bool read_authority(String text) {
    if (const size_t at = find_last(text, '@'); at != kNotFound) {
      part(&Uri::user, [&] { append_escaped(out_, slice(text, 0, at)); });
      out_.append('@');
      text = slice(text, at + 1);
    }
    const size_t host_end = text.view().starts_with('[') ? find(text, ']') + 1 : std::min(find(text, ':'), text.size);
    String host = slice(text, 0, host_end);
    uri_.host_type = text.size == 0 && uri_.port < 0 ? UriHostNameType::Basic : read_host(arena_, host);
    ascii::Cursor in{text.view().substr(host_end)};
    const int32_t usual_port = uri_.port;
    if (in.take(':') && !in.at_end()) in.take_number(1, 9, uri_.port);
    part(&Uri::authority, [&] {
      part(&Uri::host, [&] { out_.append(host); });
      if (uri_.port != usual_port) out_.append(":" + std::to_string(uri_.port));
    });
    return in.at_end() && uri_.port <= 65535 && uri_.host_type != UriHostNameType::Unknown;
  }

  Arena& arena_;
  Uri& uri_;
  TextBuilder out_;
  Place places_[7] = {};
  size_t count_ = 0;
};

String trimmed(String text) {
  const std::string_view inner = ascii::trim(text.view());
  return {inner.data(), inner.size()};
}

[[noreturn]] void throw_bad_uri(String text) {
  check_not_null("uriString", text);
  throw_exception("System.UriFormatException", in_quotes(text.view()) + " is not a URI of the kind that is needed");
}

String escape(Arena& arena, String text, std::string_view kept) {
  check_not_null("stringToEscape", text);
  return percent_encode(arena, text, kept, true);
}

}  // namespace

String Uri::text(Arena& arena) const {
  return canonical.is_null() ? original : unescape(arena, canonical, ";/?:@&=+$,#%\\");
}

const Uri& UriMembers::parts(const Uri* uri) {
  if (uri->canonical.is_null())
    throw_invalid_operation("the URI " + in_quotes(uri->original.view()) + " is relative, and has no parts");
  return *uri;
}

bool UriMembers::TryCreate(Arena& arena, String uriString, UriKind uriKind, Uri*& result) noexcept {
  result = nullptr;
  if (uriString.is_null() || uriString.size > kLongestUri) return false;
  auto* uri = arena.make<Uri>(uriString);
  const String text = without_loose_halves(arena, trimmed(uriString));
  const bool is_absolute = UriReader(arena, *uri).read(text);
  if (is_absolute ? uriKind != UriKind::Relative : uriKind != UriKind::Absolute && scheme_size(text) < 2) result = uri;
  return result != nullptr;
}

bool UriMembers::TryCreate(Arena& arena, Uri* baseUri, String relativeUri, Uri*& result) noexcept {
  result = nullptr;
  if (baseUri == nullptr || baseUri->canonical.is_null()) return false;
  const Uri& base = *baseUri;
  const String text = trimmed(relativeUri);
  const ascii::Cursor in{text.view()};
  String start;
  if (in.peek() == '/' || in.peek() == '\\') {
    start = in.peek(1) == in.peek() ? slice(base.canonical, 0, base.scheme.size + 1) : base.before(base.path);
  } else if (in.at_end() || in.peek() == '#') {
    start = in.at_end() ? base.canonical : base.before(base.fragment);
  } else if (in.peek() == '?') {
    start = base.before(base.query);
  } else if (scheme_size(text) == 0) {
    start = base.before(slice(base.path, find_last(base.path, '/') + 1));
  }
  if (!TryCreate(arena, concatenate(arena, start, text), UriKind::Absolute, result)) return false;
  result->original = result->canonical;
  return true;
}

Uri* UriMembers::New(Arena& arena, String uriString, UriKind uriKind) {
  Uri* uri = nullptr;
  if (!TryCreate(arena, uriString, uriKind, uri)) throw_bad_uri(uriString);
  return uri;
}

Uri* UriMembers::New(Arena& arena, Uri* baseUri, String relativeUri) {
  check_not_null("baseUri", baseUri);
  if (!get_IsAbsoluteUri(baseUri)) throw_exception("System.ArgumentOutOfRangeException", "the base URI is relative");
  Uri* uri = nullptr;
  if (!TryCreate(arena, baseUri, relativeUri, uri)) throw_bad_uri(relativeUri);
  return uri;
}

Uri* UriMembers::New(Arena& arena, Uri* baseUri, Uri* relativeUri) {
  check_not_null("relativeUri", relativeUri);
  return New(arena, baseUri, relativeUri->original);
}

bool UriMembers::IsWellFormedUriString(Arena& arena, String uriString, UriKind uriKind) noexcept {
  Uri* uri = nullptr;
  if (!TryCreate(arena, uriString, uriKind, uri)) return false;
  const std::string_view text = ascii::trim(uriString.view());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= 0 && !kIsAllowed[static_cast<uint8_t>(text[i])] && percent_at(text, i) < 0) return false;
  }
  return get_IsAbsoluteUri(uri) ? scheme_size(trimmed(uriString)) > 1 : text.find('#') == kNotFound;
}

UriHostNameType UriMembers::CheckHostName(Arena& arena, String name) noexcept { return read_host(arena, name); }

String UriMembers::EscapeDataString(Arena& arena, String stringToEscape) {
  return escape(arena, stringToEscape, kUnreserved);
}
String UriMembers::EscapeUriString(Arena& arena, String stringToEscape) {
  return escape(arena, stringToEscape, kAllowed);
}

String UriMembers::UnescapeDataString(Arena& arena, String stringToUnescape) {
  check_not_null("stringToUnescape", stringToUnescape);
  return unescape(arena, stringToUnescape, "");
}

String UriMembers::get_DnsSafeHost(Uri* self) {
  const String host = parts(self).host;
  return self->host_type == UriHostNameType::IPv6 ? slice(host, 1, host.size - 1) : host;
}

bool UriMembers::get_IsLoopback(Uri* self) {
  const std::string_view host = parts(self).host.view();
  return self->host_type == UriHostNameType::IPv4
             ? host.starts_with("127.")
             : host == "localhost" || host == "[::1]" || self->host_type == UriHostNameType::Basic;
}

String UriMembers::get_LocalPath(Arena& arena, Uri* self) {
  const String path = unescape(arena, parts(self).path, "");
  const bool has_drive = path.size > 2 && path.data[2] == ':';
  if (!get_IsFile(self) || (!has_drive && self->host.size == 0)) return path;
  return StringMembers::Replace(arena, has_drive ? slice(path, 1) : concatenate(arena, "//"_s, self->host, path), u'/',
                                u'\\');
}

Array<String> UriMembers::get_Segments(Arena& arena, Uri* self) {
  Growing<String> segments;
  for (String path = parts(self).path; path.size != 0;) {
    const size_t end = std::min(find(path, '/'), path.size - 1) + 1;
    segments.push(arena, slice(path, 0, end));
    path = slice(path, end);
  }
  return segments.finish(arena);
}

String UriMembers::GetLeftPart(Uri* self, UriPartial part) {
  const Uri& uri = parts(self);
  const bool has_slashes = uri.canonical.view().substr(uri.scheme.size).starts_with("://");
  switch (part) {
    case UriPartial::Scheme: return slice(uri.canonical, 0, uri.scheme.size + (has_slashes ? 3 : 1));
    case UriPartial::Authority: return has_slashes ? uri.before(uri.path) : ""_s;
    case UriPartial::Path: return uri.before(uri.query);
    case UriPartial::Query: return uri.before(uri.fragment);
  }
  throw_argument("the value is not a UriPartial");
}

bool UriMembers::IsBaseOf(Uri* self, Uri* uri) {
  check_not_null("uri", uri);
  if (!get_IsAbsoluteUri(self) || !get_IsAbsoluteUri(uri)) return get_IsAbsoluteUri(self);
  return equals(self->scheme, uri->scheme) && equals(self->authority, uri->authority) &&
         starts_with(uri->path, slice(self->path, 0, find_last(self->path, '/') + 1));
}

}  // namespace usql
