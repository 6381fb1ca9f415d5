// Guids, encodings, URIs, addresses, paths and web escapes.
#include "stdlib/misc/bit_converter.h"
#include "stdlib/misc/guid.h"
#include "stdlib/misc/ip_address.h"
#include "stdlib/misc/path.h"
#include "stdlib/misc/uri.h"
#include "stdlib/misc/web.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

TEST_CASE_FIXTURE(Fixture, "a Guid reads back from every format, and from its bytes") {
  const Guid guid = GuidMembers::Parse("6F9619FF-8B86-D011-B42D-00C04FC964FF"_s);
  CHECK(str(GuidMembers::PrintableMembers::ToString(arena, {}, guid)) == "6f9619ff-8b86-d011-b42d-00c04fc964ff");
  for (const char* format : {"N", "D", "B", "P", "X"})
    CHECK(GuidMembers::op_Equality(GuidMembers::Parse(format_value(arena, {}, guid, s(format), nullptr)), guid));
  const Array<uint8_t> bytes = GuidMembers::ToByteArray(arena, guid);
  CHECK(str(BitConverterMembers::ToString(arena, bytes)) == "FF-19-96-6F-86-8B-11-D0-B4-2D-00-C0-4F-C9-64-FF");
  CHECK(GuidMembers::op_Equality(GuidMembers::New(bytes), guid));
  int accepted = 0;
  for (int byte = 0; byte < 256; ++byte) {
    Guid result;
    accepted += GuidMembers::TryParse(s(std::string(13, '0') + static_cast<char>(byte) + std::string(18, 'f')), result);
  }
  CHECK(accepted == 22);
}

TEST_CASE_FIXTURE(Fixture, "encodings") {
  const auto hex = [&](const char* name, String text) {
    return str(BitConverterMembers::ToString(
        arena, EncodingMembers::GetBytes(arena, EncodingMembers::GetEncoding(arena, s(name)), text)));
  };
  CHECK(hex("utf-16BE", "a😀"_s) == "00-61-D8-3D-DE-00");
  CHECK(hex("utf-32", "😀"_s) == "00-F6-01-00");
  CHECK(hex("ascii", "aé😀"_s) == "61-3F-3F-3F");
  CHECK(hex("Windows-1252", "é€東"_s) == "E9-80-3F");
  CHECK(hex("utf-8", substring(arena, "😀"_s, 1)) == "EF-BF-BD");
  CHECK_RAISES(hex("klingon", ""_s), "ArgumentException");
  CHECK(str(repair_utf8(arena, "a\xE6\x9D|\xC0é"_s)) == "a\uFFFD|\uFFFDé");
  for (const int32_t code_page : {1200, 1201, 12000, 65000, 65001, 54936}) {
    TextEncoding* encoding = EncodingMembers::GetEncoding(arena, code_page);
    CHECK(str(EncodingMembers::GetString(arena, encoding, EncodingMembers::GetBytes(arena, encoding, "aü東😀"_s))) ==
          "aü東😀");
  }
}

TEST_CASE_FIXTURE(Fixture, "a URI is made canonical") {
  Uri* uri = UriMembers::New(arena, R"(HTTP://Me@Example.COM:80/a b/../c%20d/%41%2F/./ü\x?q=a b&%zz#top)"_s);
  CHECK(str(uri->canonical) == "http://Me@example.com/c%20d/A%2F/%C3%BC/x?q=a%20b&%25zz#top");
  CHECK(str(uri->text(arena)) == "http://Me@example.com/c d/A%2F/ü/x?q=a b&%25zz#top");
  CHECK(joined(UriMembers::get_Segments(arena, uri)) == "/|c%20d/|A%2F/|%C3%BC/|x");
  CHECK(str(UriMembers::GetLeftPart(uri, UriPartial::Authority)) == "http://Me@example.com");
  CHECK(str(UriMembers::New(arena, "https://[0::1]:8080"_s)->authority) == "[::1]:8080");
  CHECK(str(UriMembers::New(arena, "mailto:a@b.example"_s)->host) == "b.example");
  CHECK(str(UriMembers::get_LocalPath(arena, UriMembers::New(arena, R"(C:\a b\c.txt)"_s))) == R"(C:\a b\c.txt)");
  for (const char* text : {"", "a, b", "/a", "http://", "http://a b/", "http://a:99999/", "http:a"})
    CHECK_RAISES(UriMembers::New(arena, s(text)), "UriFormatException");

  Uri* base = UriMembers::New(arena, "http://h.example/a/b?q#f"_s);
  const auto resolve = [&](const char* text) { return str(UriMembers::New(arena, base, s(text))->canonical); };
  CHECK(resolve("../../c") == "http://h.example/c");
  CHECK(resolve("c/.") == "http://h.example/a/c/");
  CHECK(resolve("?r") == "http://h.example/a/b?r");
  CHECK(resolve("//g.example") == "http://g.example/");
}

TEST_CASE_FIXTURE(Fixture, "IP addresses as text") {
  const auto again = [&](const char* text) {
    return outcome([&] { return str(IpAddressMembers::Parse(arena, s(text))->text(arena)); });
  };
  CHECK(again("192.0.2.010") == "192.0.2.8");
  CHECK(again("192.513") == "192.0.2.1");
  CHECK(again("2001:DB8:0:0:0:0:0:1%3") == "2001:db8::1%3");
  for (const char* text : {"", "1.2.3.256", "1.2.3.4.5", "1.", "::g"}) CHECK(again(text) == "FormatException");
}

TEST_CASE_FIXTURE(Fixture, "paths follow Windows") {
  CHECK(str(PathMembers::GetFileNameWithoutExtension(R"(/logs\a.tar.gz)"_s)) == "a.tar");
  CHECK(str(PathMembers::GetExtension("a.b/c"_s)).empty());
  CHECK(PathMembers::GetFileName({}).is_null());
  CHECK(str(PathMembers::GetDirectoryName(arena, "/a//b/c.csv"_s)) == R"(\a\b)");
  CHECK(str(PathMembers::GetDirectoryName(arena, "C:/a"_s)) == R"(C:\)");
  CHECK(str(PathMembers::ChangeExtension(arena, "a.csv"_s, "tsv"_s)) == "a.tsv");
  String parts[] = {"x"_s, "/a/"_s, "b"_s, "c"_s};
  CHECK(str(PathMembers::Combine(arena, {{parts, 4}})) == R"(/a/b\c)");
}

TEST_CASE_FIXTURE(Fixture, "web escapes") {
  CHECK(str(HttpUtilityMembers::UrlEncode(arena, "a, b/ü"_s)) == "a%2c+b%2f%c3%bc");
  CHECK(str(WebUtilityMembers::UrlDecode(arena, "J%C3%BCrgen+K%2%FF"_s)) == "Jürgen K%2\uFFFD");
  CHECK(str(UriMembers::UnescapeDataString(arena, "%C3%BC+%FF"_s)) == "ü+%FF");
  CHECK(str(HtmlEscaping::HtmlEncode(arena, "<é&'東>"_s)) == "&lt;&#233;&amp;&#39;東&gt;");
  CHECK(str(HtmlEscaping::HtmlDecode(arena, "&&eacute;&#x1F600;&nope;&amp"_s)) == "&é😀&nope;&amp");
  NameValueCollection* query = HttpUtilityMembers::ParseQueryString(arena, "?a=1&b=x+y&A=2"_s);
  CHECK(joined(query->values) == "1,2|x y");
}

}  // namespace
}  // namespace usql
