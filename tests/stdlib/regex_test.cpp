// .NET's regular expressions, through PCRE2 and through the Backtracker.
#include "stdlib/regex/regex.h"

#include <array>
#include <random>

#include "stdlib/regex/program.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

TEST_CASE_FIXTURE(Fixture, "a remembered answer is that of the same text, and repeats are seldom tested again") {
  for (const unsigned distinct : {50U, 100'000U}) {
    regex::RecentAnswers answers;
    std::mt19937 random(distinct);
    int tests = 0;
    int wrong = 0;
    for (int i = 0; i < 20'000; ++i) {
      const auto number = static_cast<unsigned>(random() % distinct);
      const String text = s(std::string(number % 30, 'x') + std::to_string(number) + std::string(8 + number % 20, 'y'));
      wrong += int{answers.get(text, [&] { return ++tests, number % 3 == 0; }) != (number % 3 == 0)};
    }
    CHECK(wrong == 0);
    CHECK((tests < 10'000) == (distinct == 50));
  }
}

TEST_CASE_FIXTURE(Fixture, "patterns and substitutions mean what they do in .NET") {
  const struct {
    const char* input;
    const char* pattern;
    const char* replacement;
    const char* expected;
    RegexOptions options = {};
  } cases[] = {
      {"a,b", "x*", "-", "-a-,-b-"},
      {"1234", "(2)", "$3", "1$334"},
      {"1234", R"(^(\d+)$)", "$$${1}0", "$12340"},
      {"abc", "b", "[$`|$&|$'|$_]", "a[a|b|c|abc]c"},
      {"ab", "(?<x>a)(b)", "$1$2${x}$+", "baaa"},
      {"ab", "(?<x>a)|(?<x>b)", "<${x}>", "<a><b>"},
      {"Hello", "[a-z-[aeiou]]", "*", "He**o"},
      {"Héllo", R"([\w-[é]])", "*", "*é***"},
      {"a😀b", "^a.b$", "no", "a😀b"},
      {"a😀b", "(.)(.)(.)(.)", "$4$2$3$1", "b😀a"},
      {"a😀b", R"([\uD800-\uDFFF])", "?", "a??b"},
      {"Zürich 東京", R"(\b\w)", "_", "_ürich _京"},
      {"Zürich", "ZÜ", "", "rich", RegexOptions::IgnoreCase},
      {"αa", R"(\p{IsGreek})", "g", "ga"},
      {"id=77&n=x#", R"((?<=id=\d+&\w+=)[^#]+)", "y", "id=77&n=y#"},
      {"1234567", R"((?<=\d)(?=(\d{3})+$))", ",", "1,234,567"},
      {"1234567", R"(\d{3})", "[$0]", "1[234][567]", RegexOptions::RightToLeft},
      {"x(a(b)c)y", R"(\((?:[^()]|(?<o>\()|(?<-o>\)))*(?(o)(?!))\))", "", "xy"},
      {"a\nb\n", "(?m)^", ">", ">a\n>b\n>"},
      {"Mill Road\n", "(station|mill) (road|lane)$", "", "\n", RegexOptions::IgnoreCase},
      {"ab", "(?x) a  # first\n b", "", ""},
      {"aa\bb", R"((a)\1\10)", "", "b"},
      {"a{,2}]", "a{,2}]", "", ""},
  };
  for (const auto& test : cases) {
    CAPTURE(test.pattern);
    CHECK(str(RegexMembers::Replace(arena, {}, s(test.input), s(test.pattern), s(test.replacement), test.options)) ==
          test.expected);
  }
}

TEST_CASE_FIXTURE(Fixture, "bad and runaway patterns are errors") {
  for (const char* pattern : {"(a", "a)", "[a", "*a", "a**", "a++", R"(\q)", R"(\1)", R"(\k<x>)", "[b-a]", "a{2,1}",
                              R"(\p{Foo})", "(?P<x>a)", "\\"}) {
    CAPTURE(pattern);
    CHECK_RAISES(RegexMembers::New(arena, {}, s(pattern)), "ArgumentException");
  }
  CHECK_RAISES(RegexMembers::New(arena, {}, s(std::string(100'000, '('))), "ArgumentException");
  CHECK_RAISES(RegexMembers::IsMatch(arena, {}, s(std::string(60, 'a') + "!"), R"(^(\w+\s?)*$)"_s),
               "RegexMatchTimeoutException");
  CHECK(RegexMembers::IsMatch(arena, {}, s(std::string(200'000, 'a')), "^(a|b)*$"_s));
}

TEST_CASE_FIXTURE(Fixture, "matches, groups and pieces") {
  RegexMatch* match = RegexMembers::Match(arena, {}, "😀 a1b2 c3"_s, R"((?<pair>[a-z]\d)+(x)?)"_s);
  RegexGroups* groups = RegexMatchMembers::get_Groups(arena, match);
  RegexGroup* pair = RegexGroupsMembers::get_Item(arena, {}, groups, "pair"_s);
  CHECK(RegexCaptureMembers::get_Index(match) == 3);
  CHECK(str(pair->text(arena)) == "b2");
  CHECK(str(RegexGroupMembers::get_Captures(arena, {}, pair)->items.data[0]->text(arena)) == "a1");
  CHECK(!RegexGroupsMembers::get_Item(arena, {}, groups, 1)->success);
  CHECK(str(RegexGroupsMembers::get_Item(arena, {}, groups, 9)->text(arena)).empty());
  CHECK(str(RegexMatchMembers::NextMatch(arena, {}, match)->text(arena)) == "c3");
  CHECK(RegexMembers::Matches(arena, {}, "a,b,,c"_s, "[^,]*"_s)->items.size == 7);
  CHECK(joined(RegexMembers::Split(arena, {}, "a-b c"_s, "([- ])"_s)) == "a|-|b| |c");
  CHECK(str(RegexMembers::Unescape(arena, RegexMembers::Escape(arena, "1.5 (a+b)\t"_s))) == "1.5 (a+b)\t");
}

std::string random_pattern(std::mt19937& random, int depth) {
  static constexpr const char* kAtoms[] = {"a", "b", "é", ".", R"(\w)", "[^a]", R"(\s)"};
  static constexpr const char* kAnchors[] = {"^", "$", R"(\b)", R"(\B)", "(?<=a)", "(?!b)"};
  static constexpr const char* kQuantifiers[] = {"", "", "*", "+", "?", "*?", "{1,2}"};
  std::string pattern = random() % 4 == 0 ? kAnchors[random() % 6] : "";
  for (unsigned left = 1 + random() % 3; left > 0; --left) {
    pattern += depth > 0 && random() % 3 == 0 ? "(a" + random_pattern(random, depth - 1) + "|b)" : kAtoms[random() % 7];
    pattern += kQuantifiers[random() % 7];
  }
  return pattern + (random() % 4 == 0 ? "$" : "");
}

TEST_CASE_FIXTURE(Fixture, "PCRE2 and the Backtracker find the same groups") {
  std::mt19937 random(3);
  for (int i = 0; i < 400; ++i) {
    const std::string pattern = random_pattern(random, 2);
    regex::Program program(pattern, {});
    regex::Backtracker backtracker(program.pattern());
    std::vector<regex::Span> spans(program.pattern().groups.size());
    for (int k = 0; k < 10; ++k) {
      std::string text;
      for (unsigned left = random() % 9; left > 0; --left)
        text += std::array{"a", "b", " ", "\n", "a", "é"}[random() % 6];
      INFO(pattern, " on ", text);
      const bool found = backtracker.search(s(text), 0, spans.data()) == regex::Outcome::kMatch;
      REQUIRE(program.test(s(text), is_ascii(s(text)), 0) == found);
      REQUIRE(program.search(s(text), is_ascii(s(text)), 0) == found);
      if (found) REQUIRE(std::memcmp(spans.data(), program.spans(), spans.size() * sizeof(regex::Span)) == 0);
    }
  }
}

}  // namespace
}  // namespace usql
