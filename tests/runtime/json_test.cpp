// A document that remembers a skeleton parses as a fresh one does.
#include <doctest/doctest.h>

#include <random>

#include "runtime/formats/json/document.h"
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

TEST_CASE("values of one shape parse as they do alone") {
  const char* const shapes[] = {R"({"a":%,"b":%})", R"({ "é" : [%, %, {}], "{" : {"c": %}, "": [] , } )", "[%,[%]]",
                                R"({"a\n":%})", R"({"a name of more than thirty-two bytes in all":%})"};
  const char* const plain[] = {"0",
                               "-12",
                               "3.50",
                               "null",
                               "true",
                               "false",
                               R"("")",
                               R"("x,]}")",
                               R"("żółć")",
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
    for (const char c : std::string_view(shapes[round / 100 % std::size(shapes)])) {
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

}  // namespace
}  // namespace usql::rt::json
