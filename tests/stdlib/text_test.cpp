// Byte searches, UTF-16 positions, splitting, collation and LIKE.
#include <random>

#include "stdlib/core/intrinsics.h"
#include "stdlib/text/search.h"
#include "stdlib/text/split.h"
#include "stdlib/text/string.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

TEST_CASE("an arena uses its released blocks again") {
  Arena arena;
  const Arena::Mark mark = arena.mark();
  size_t held = 0;
  for (int round = 0; round < 4; ++round) {
    for (size_t size = 0; size < 100'000; size = 2 * size + 1) std::memset(arena.allocate(size), 1, size + kPadding);
    arena.release(mark);
    if (round == 1) held = arena.bytes_held();
  }
  CHECK(arena.bytes_held() == held);
  CHECK(arena.allocate(0) == mark.cursor);
}

TEST_CASE_FIXTURE(Fixture, "vector searches agree with the standard library's") {
  std::mt19937 random(1);
  const auto letters = [&](size_t most) {
    std::string text(random() % most, 'a');
    for (char& c : text) c = random() % 8 == 0 ? '\xC3' : 'a';
    return text;
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string text = letters(100);
    const std::string other = letters(i % 2 == 0 ? 5 : 40);
    const size_t from = random() % (text.size() + 1);
    REQUIRE(find(s(text), s(other), from) == text.find(other, from));
    REQUIRE(find(s(text), '\xC3', from) == text.find('\xC3', from));
    REQUIRE(find_last(s(text), s(other)) == text.rfind(other));
    REQUIRE(compare_ordinal(s(text), s(other)) == (text > other) - (text < other));
    REQUIRE(is_ascii(s(text)) == (text.find('\xC3') == kNotFound));
  }
  CHECK(!equals({}, ""_s));
  CHECK(equals({}, {}));
}

TEST_CASE_FIXTURE(Fixture, "positions count UTF-16 units, and a cut pair joins again") {
  std::mt19937 random(2);
  for (int i = 0; i < 300; ++i) {
    std::u16string units;
    for (size_t left = random() % 120; left > 0; --left) units += std::array{u"a", u"é", u"東", u"😀"}[random() % 4];
    const String text = from_units(arena, {units.data(), units.size()});
    const auto cut = static_cast<int32_t>(random() % (units.size() + 1));
    const String head = substring(arena, text, 0, cut);
    REQUIRE(utf16_length(text) == units.size());
    REQUIRE(utf16_length(head) == cut);
    REQUIRE(equals(concatenate(arena, head, substring(arena, text, cut)), text));
    REQUIRE(StringSearches::StartsWith(arena, text, head));
    if (static_cast<size_t>(cut) == units.size()) continue;
    REQUIRE(StringMembers::get_Item(text, cut) == units[cut]);
    REQUIRE(StringSearches::IndexOf(text, units[cut]) == units.find(units[cut]));
  }
  CHECK_RAISES(substring(arena, "aé"_s, 1, 2), "ArgumentOutOfRangeException");
  CHECK_RAISES(substring(arena, "ab"_s, -1), "ArgumentOutOfRangeException");
  CHECK_RAISES(StringMembers::get_Item(""_s, 0), "IndexOutOfRangeException");
  CHECK(StringSearches::LastIndexOf(arena, "é,a,b"_s, u',', 2) == 1);
  CHECK(StringSearches::IndexOf(arena, "😀 ZÜRICH"_s, "zür"_s, StringComparison::OrdinalIgnoreCase) == 3);
}

TEST_CASE_FIXTURE(Fixture, "Split") {
  const auto split = [&](std::string_view text, std::u16string separators, int32_t count = INT32_MAX,
                         bool remove_empty = false) {
    return joined([&](ArrayYield<String> yield) {
      StringSplitting::Split(arena, yield, s(text), Array<char16_t>{separators.data(), separators.size()}, count,
                             StringSplitOptions{remove_empty});
    });
  };
  const std::string block(31, 'x');
  CHECK(split("a,b,,c,", u",") == "a|b||c|");
  CHECK(split(block + "," + block + block + ";", u",;") == block + "|" + block + block + "|");
  CHECK(split("a,b,,c", u",", 2) == "a|b,,c");
  CHECK(split(",a,,b,,c", u",", 2, true) == "a|b,,c");
  CHECK(split("", u",", INT32_MAX, true) == "(none)");
  CHECK(split(" a\u00A0b", u"") == "|a|b");
  CHECK(split("a–b", u"–") == "a|b");
  String separators[] = {",,"_s, {}, ","_s};
  CHECK(joined([&](ArrayYield<String> yield) {
          StringSplitting::Split(arena, yield, "a,b,,c"_s, Array<String>{separators, 3}, StringSplitOptions::None);
        }) == "a|b|c");
}

TEST_CASE_FIXTURE(Fixture, "changing strings") {
  CHECK(str(StringMembers::ToUpper(arena, "straße ελλάδα"_s)) == "STRAßE ΕΛΛΆΔΑ");
  CHECK(str(StringMembers::ToLower(arena, "@AZ[ AND MORE THAN ONE BLOCK OF TEXT"_s)) ==
        "@az[ and more than one block of text");
  CHECK(str(StringMembers::Trim("\u00A0\u3000x y\r\n"_s)) == "x y");
  CHECK(str(StringMembers::Replace(arena, "a😀b😀"_s, "😀"_s, ":)"_s)) == "a:)b:)");
  CHECK(str(StringMembers::Replace(arena, "a-b"_s, u'-', u'/')) == "a/b");
  CHECK(str(StringMembers::PadRight(arena, "a😀"_s, 5, u'*')) == "a😀**");
  CHECK(str(TextInfoMembers::ToTitleCase(arena, arena.make<TextInfo>(), "mcDONALD's USA-wide 1st"_s)) ==
        "Mcdonald's USA-Wide 1St");
}

TEST_CASE_FIXTURE(Fixture, "a string changes case as its characters do") {
  int wrong = 0;
  for (const Case to : {Case::kLower, Case::kUpper}) {
    for (const bool invariant : {false, true}) {
      for (char32_t code = 1; code < 0x10000; ++code) {
        const auto around = [&](char32_t middle, const char* rest) {
          return std::string(code % 40, '.') + str(code_text(arena, middle)) + rest;
        };
        wrong += str(change_case(arena, s(around(code, "Éx😀")), to, invariant)) !=
                 around(change_case(static_cast<char16_t>(code), to, invariant), to == Case::kLower ? "éx😀" : "ÉX😀");
      }
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_FIXTURE(Fixture, "a culture sorts by letter, accent, case and hyphen") {
  const char* sorted[] = {"",   " ",  "_",  "+",    "1",     "a",   "A", "á", "ä", "Ä",
                          "ab", "Ab", "äb", "coop", "co-op", "cop", "ø", "p", "z", "α"};
  for (size_t i = 0; i < std::size(sorted); ++i) {
    for (size_t k = 0; k < std::size(sorted); ++k) {
      for (const std::string start : {"", "a-b/", "é"}) {
        REQUIRE_MESSAGE(compare_values(s(start + sorted[i]), s(start + sorted[k])) == (i > k) - (i < k), start, i,
                        " and ", k);
      }
    }
  }
  CHECK(compare_values("straße"_s, "strasse"_s) == 0);
  CHECK(compare_values("é"_s, "e\u0301"_s) == 0);
  CHECK(compare_strings("Éa"_s, "éA"_s, StringComparison::InvariantCultureIgnoreCase) == 0);
  CHECK(compare_strings("a"_s, "B"_s, StringComparison::Ordinal) == 31);
}

TEST_CASE_FIXTURE(Fixture, "LIKE") {
  const auto like = [&](const char* text, const char* pattern) {
    return Intrinsics::Like({}, s(text), s(pattern), {u'!', true});
  };
  for (const char* pattern : {"%", "añ%", "%5%", "%!%", "a_[0-9]_", "%[^a-z]%!%", "a%%5%", "_%_"})
    CHECK_MESSAGE(like("añ5%", pattern), pattern);
  for (const char* pattern : {"", "a", "A%", "%5", "_____", "añ5%_%_", "%[b-z]%", "a!_%", "añ5!%%!%"})
    CHECK_MESSAGE(!like("añ5%", pattern), pattern);
  CHECK(like("[a", "[a"));
  CHECK(!Intrinsics::Like({}, {}, "%"_s, {}));
}

TEST_CASE_FIXTURE(Fixture, "a Memo follows a key that changes") {
  Memoized* kept = nullptr;
  for (int i = 0; i < 100; ++i) {
    const String digits = s(std::to_string(i % 40));
    REQUIRE(Intrinsics::Like({&kept, false}, digits, digits, {}));
  }
  delete kept;
}

}  // namespace
}  // namespace usql
