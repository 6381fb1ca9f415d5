// Loading scripts, and how diagnostics look.
#include "frontend/diagnostics/diagnostics.h"

#include <doctest/doctest.h>

#include "tests/support/scratch_folder.h"

namespace usql {
namespace {

using namespace std::string_literals;

constexpr Message kUnknown{"unknown-column", "no column '{}'"};

std::string suggestion(std::string_view written, const std::vector<std::string>& candidates) {
  return Diagnostic().suggest(written, candidates).replacement;
}

TEST_CASE("a diagnostic shows its line, a caret, the fix and its notes, in source order and once") {
  Sources sources;
  Diagnostics diagnostics(sources);
  sources.add("a.usql", "Duration\r\n\té duration;\n");
  for (int i = 0; i < 2; ++i) {
    diagnostics.report({0, 14, 22}, kUnknown, "duration").fix_it("Duration").note({0, 0, 8}, "this one?");
  }
  diagnostics.report({0, 8, 8}, {"late", "look", Severity::kWarning});
  CHECK(diagnostics.has_errors());
  CHECK_FALSE(diagnostics.has_errors(2));
  CHECK(diagnostics.render() ==
        "a.usql:1:9: warning: look [late]\n"
        "    1 | Duration\n"
        "      |         ^\n"
        "a.usql:2:4: error: no column 'duration' [unknown-column]\n"
        "    2 | \té duration;\n"
        "      | \t  ^~~~~~~~\n"
        "      | \t  Duration\n"
        "a.usql:1:1: note: this one?\n"
        "    1 | Duration\n"
        "      | ^~~~~~~~\n");
}

TEST_CASE("a long line is clipped around the caret, and control characters are masked") {
  Sources sources;
  Diagnostics diagnostics(sources);
  sources.add("a", std::string(5000, 'x') + "HERE\x1b" + std::string(5000, 'y'));
  diagnostics.report({0, 5000, 9000}, kUnknown, "x");
  const std::string text = diagnostics.render();
  CHECK(text.starts_with("a:1:5001: "));
  CHECK(text.contains("xHERE\uFFFDy"));
  CHECK(text.size() < 600);
}

TEST_CASE("only a near miss is suggested") {
  CHECK(suggestion("custmer", {"id", "customers", "customer"}) == "customer");
  CHECK(suggestion("ID", {"it", "id"}) == "id");
  CHECK(suggestion("Lenght", {"Length"}) == "Length");
  CHECK(suggestion("ToUpperCase", {"ToLower", "ToUpper", "ToUpperInvariant"}) == "ToUpper");
  CHECK(suggestion("x", {"y"}).empty());
  CHECK(suggestion("@invoices", {"@orders"}).empty());
}

TEST_CASE("a script loads from UTF-8 and UTF-16") {
  const test::ScratchFolder folder;
  Sources sources;
  for (const std::string& bytes :
       {"é😀"s, "\xEF\xBB\xBFé😀"s, "\xFF\xFE\xE9\0\x3D\xD8\0\xDE"s, "\xFE\xFF\0\xE9\xD8\x3D\xDE\0"s}) {
    CHECK(sources.text(load_script(sources, folder.write("a.usql", bytes))) == "é😀");
  }
  CHECK_THROWS_AS(load_script(sources, folder.write("odd.usql", "\xFF\xFEx")), std::runtime_error);
  CHECK_THROWS_AS(load_script(sources, folder.path("missing.usql")), std::runtime_error);
  CHECK_THROWS_AS(load_script(sources, folder.path()), std::runtime_error);
}

}  // namespace
}  // namespace usql
