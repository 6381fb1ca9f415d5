// System.Uri.
#pragma once

#include "stdlib/core/values.h"
#include "stdlib/misc/web.h"

namespace usql {

enum class USQL_TYPE("System.UriKind") UriKind : int32_t { RelativeOrAbsolute, Absolute, Relative };
enum class USQL_TYPE("System.UriPartial") UriPartial : int32_t { Scheme, Authority, Path, Query };
enum class USQL_TYPE("System.UriHostNameType") UriHostNameType : int32_t { Unknown, Basic, Dns, IPv4, IPv6 };

// An absolute URI is kept in its canonical, escaped form, and its parts are views of that.
struct USQL_TYPE("System.Uri") Uri {
  String original;
  String canonical;  // Null for a relative URI.
  String scheme;
  String user;
  String host;
  String authority;  // The host, and the port unless it is the default.
  String path;
  String query;     // With its '?'.
  String fragment;  // With its '#'.
  int32_t port = -1;
  UriHostNameType host_type = UriHostNameType::Unknown;

  // From the start of the canonical form up to one of its parts.
  String before(String part) const { return {canonical.data, static_cast<size_t>(part.data - canonical.data)}; }
  String text(Arena& arena) const;
  String identity() const { return canonical.is_null() ? original : before(fragment); }
};

// The members that read a part throw InvalidOperationException for a relative URI.
struct USQL_MEMBERS("System.Uri") UriMembers {
  static Uri* New(Arena& arena, String uriString, UriKind uriKind = UriKind::Absolute);
  static Uri* New(Arena& arena, Uri* baseUri, String relativeUri);
  static Uri* New(Arena& arena, Uri* baseUri, Uri* relativeUri);
  static bool TryCreate(Arena& arena, String uriString, UriKind uriKind, Uri*& result) noexcept;
  static bool TryCreate(Arena& arena, Uri* baseUri, String relativeUri, Uri*& result) noexcept;
  static bool IsWellFormedUriString(Arena& arena, String uriString, UriKind uriKind) noexcept;
  static UriHostNameType CheckHostName(Arena& arena, String name) noexcept;

  static String EscapeDataString(Arena& arena, String stringToEscape);
  static String EscapeUriString(Arena& arena, String stringToEscape);
  static String UnescapeDataString(Arena& arena, String stringToUnescape);

  static bool IsHexDigit(char16_t character) noexcept {
    return character < 0x80 && ascii::hex_value(static_cast<char>(character)) >= 0;
  }
  static int32_t FromHex(char16_t digit) {
    if (!IsHexDigit(digit)) throw_argument("the character is not a hexadecimal digit");
    return ascii::hex_value(static_cast<char>(digit));
  }
  static String HexEscape(Arena& arena, char16_t character) {
    check_range("character", character, 0, 0xFF);
    TextBuilder out(arena);
    append_percent(out, static_cast<char>(character));
    return out.finish();
  }

  static String get_SchemeDelimiter() noexcept { return "://"_s; }
  static String get_UriSchemeHttp() noexcept { return "http"_s; }
  static String get_UriSchemeHttps() noexcept { return "https"_s; }
  static String get_UriSchemeFtp() noexcept { return "ftp"_s; }
  static String get_UriSchemeFile() noexcept { return "file"_s; }
  static String get_UriSchemeMailto() noexcept { return "mailto"_s; }

  static String get_OriginalString(Uri* self) noexcept { return self->original; }
  static bool get_IsAbsoluteUri(Uri* self) noexcept { return !self->canonical.is_null(); }
  static String get_AbsoluteUri(Uri* self) { return parts(self).canonical; }
  static String get_Scheme(Uri* self) { return parts(self).scheme; }
  static String get_UserInfo(Uri* self) { return parts(self).user; }
  static String get_Host(Uri* self) { return parts(self).host; }
  static String get_DnsSafeHost(Uri* self);
  static String get_Authority(Uri* self) { return parts(self).authority; }
  static UriHostNameType get_HostNameType(Uri* self) { return parts(self).host_type; }
  static int32_t get_Port(Uri* self) { return parts(self).port; }
  static bool get_IsDefaultPort(Uri* self) { return parts(self).authority.size == self->host.size; }
  static bool get_IsFile(Uri* self) { return parts(self).scheme.view() == "file"; }
  static bool get_IsLoopback(Uri* self);
  static String get_AbsolutePath(Uri* self) { return parts(self).path; }
  static String get_LocalPath(Arena& arena, Uri* self);
  static String get_Query(Uri* self) { return parts(self).query; }
  static String get_PathAndQuery(Uri* self) { return {parts(self).path.data, self->path.size + self->query.size}; }
  static String get_Fragment(Uri* self) { return parts(self).fragment; }
  static Array<String> get_Segments(Arena& arena, Uri* self);
  static String GetLeftPart(Uri* self, UriPartial part);
  static bool IsWellFormedOriginalString(Arena& arena, Uri* self) noexcept {
    return IsWellFormedUriString(arena, self->original, UriKind::RelativeOrAbsolute);
  }
  static bool IsBaseOf(Uri* self, Uri* uri);

  static bool op_Equality(Uri* uri1, Uri* uri2) noexcept {
    return uri1 == nullptr || uri2 == nullptr ? uri1 == uri2 : uri1->identity().view() == uri2->identity().view();
  }
  static bool op_Inequality(Uri* uri1, Uri* uri2) noexcept { return !op_Equality(uri1, uri2); }

 private:
  static const Uri& parts(const Uri* uri);
};

}  // namespace usql
