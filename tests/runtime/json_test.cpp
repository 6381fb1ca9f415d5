// A document that remembers skeletons parses as a fresh one does.
#include <doctest/doctest.h>

#include <map>
#include <random>

#include "runtime/formats/json/values.h"
#include "runtime/job/errors.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::json {
namespace {

std::string describe(Document& document, std::string_view text) {
  document.clear();
  const Document::Outcome outcome = document.parse(text);
  std::string all = concat(static_cast<int>(outcome.status), " ", skip_blank(text, outcome.consumed), outcome.cause);
  for (const Node& node : document.nodes()) {
    const bool is_member = node.up() != nullptr && node.up()->kind == Node::kObject;
    all += concat("\n", static_cast<int>(node.kind), " ", node.size, " ", node.parent, " ",
                  is_member ? node.name().view() : "", "=", node.is_container() ? "" : node.text.view());
  }
  return all;
}

TEST_CASE("values of known shapes parse as they do alone") {
  const char* const shapes[] = {R"({"a":%,"b":%})",
                                R"({ "é" : [%, %, {}], "{" : {"c": %}, "": [] , } )",
                                "[%,[%]]",
                                R"({"a\n":%})",
                                R"({"a":%})",
                                R"({"a":[%],"b":%})",
                                R"({"a":[],"b":%})",
                                R"({"a":[%,%]})",
                                R"({"a":{"b":%}})",
                                "[%]",
                                "[]",
                                "{}",
                                R"({"a name of more than thirty-two bytes in all":%})"};
  const char* const plain[] = {"0",
                               "-12",
                               "3.50",
                               "null",
                               "true",
                               "false",
                               R"("")",
                               R"("x,]}")",
                               R"("żółć")",
                               R"("\"\\\/\b\f\n\r\t")",
                               R"("\u00e9\u0000\uFFFFé")",
                               R"("\ud83d\uDE00, and then more than thirty-two bytes\\")",
                               R"("a text of more than thirty-two bytes in all")",
                               "123456789012345678901"};
  const char* const odd[] = {"01",
                             "-",
                             "1.",
                             "1e3",
                             "1.2.3",
                             "-.5",
                             ".5",
                             "1-2",
                             "1/2",
                             "--1",
                             "-01",
                             "1..2",
                             "0.5",
                             "-0",
                             "2.5E-1",
                             "nul",
                             "truex",
                             R"("\x")",
                             R"("\u12")",
                             R"("\u+123")",
                             R"("\ud83d")",
                             R"("\ude00\ud83d")",
                             R"("\ud83d\u0041")",
                             R"("\")",
                             "\"\\n\xC3\"",
                             "\"\\n\t\"",
                             R"("a\"b")",
                             "\"\xC3\"",
                             "\"\t\"",
                             "'a'",
                             "{}",
                             "[1]",
                             "",
                             " 1",
                             "NaN",
                             R"("thirty-two bytes before it: 12345\n")",
                             "\"",
                             "1234567890123456789012345678901234.5"};
  std::mt19937 random(4);
  Arena arena;
  Document kept;
  for (size_t round = 0; round < 20000; ++round) {
    std::string text;
    for (const char c : std::string_view(shapes[(round / 100 + random() % 3) % std::size(shapes)])) {
      if (c != '%') {
        text += c;
      } else {
        text += random() % 8 != 0 ? plain[random() % std::size(plain)] : odd[random() % std::size(odd)];
      }
    }
    std::string_view padded = copy(arena, std::string_view(text)).view();
    if (random() % 10 == 0) padded.remove_suffix(random() % padded.size());
    Document fresh;
    REQUIRE_MESSAGE(describe(kept, padded) == describe(fresh, padded), padded);
  }
}

TEST_CASE("one shape means one structure, while skeletons are learnt, outgrow their room and are forgotten") {
  std::mt19937 random(5);
  Arena arena;
  Document document;
  std::map<uint64_t, std::string> texts;
  size_t known = 0;
  for (size_t round = 0; round < 30000; ++round) {
    std::string text = "{";
    for (size_t member = 0; member < 8; ++member)
      text += concat('"', round / 10000, '.', random() % (round < 20000 ? 3 : 2), "\":1", member < 7 ? ',' : '}');
    const std::string_view padded = copy(arena, std::string_view(text)).view();
    Document fresh;
    REQUIRE(describe(document, padded) == describe(fresh, padded));
    const uint64_t shape = document.nodes()[0].shape();
    if (shape != 0) REQUIRE(texts.try_emplace(shape, text).first->second == text);
    known += shape != 0 && round >= 29000;
  }
  CHECK(known > 900);
}

TEST_CASE("a real read as a string is printed as its double is") {
  std::mt19937_64 random(6);
  Arena arena;
  for (size_t round = 0; round < 20000; ++round) {
    const auto digits = [&](size_t most) {
      return concat(random() | uint64_t{1} << 62).substr(0, 1 + random() % most);
    };
    const std::string text = concat(random() % 2 == 0 ? "-" : "", random() % 3 == 0 ? "0" : digits(16), '.',
                                    std::string(random() % 6 * (random() % 2), '0'), digits(12));
    const Node node{.kind = Node::kReal, .size = 1, .text = copy(arena, std::string_view(text))};
    String printed;
    REQUIRE(convert(node, ScalarType::kString, arena, &printed));
    TextBuilder expected(arena);
    const double real = std::stod(text);
    append_value(expected, ScalarType::kDouble, &real);
    REQUIRE(printed.view() == expected.view().view());
  }
}

}  // namespace
}  // namespace usql::rt::json
