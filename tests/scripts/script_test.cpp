// Runs the one-file script test that USQL_SCRIPT names. The file is a valid script, with directives in comments:
//
//   // INPUT /path             a file under the data root; its lines follow, each as `// | text`
//   // CODE                    likewise, the code-behind
//   // EXPECT /path            likewise, what the job must leave there, with CR LF read as LF
//   // EXPECT-ANY-ORDER /path  the same lines in any order
//   // ABSENT /path            the job must leave no such file
//   // ARGS words              more flags for the job; BUILD-ARGS gives more for `usqlc build`
//   // SAYS text               standard error must hold the text
//   // FAILS text              likewise, and the build or else the job must exit with status 1
//   ... // ERROR id            the build must report just these errors, on these lines; WARNING id likewise
//
// The script is compiled as job.usql. It must give the same results without the optimiser, with many threads and tiny
// morsels, and when it has to spill.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <set>

#include "tests/support/commands.h"

namespace usql::test {
namespace {

using std::string;

struct Directive {
  string name;
  string operand;
  string content;
};

Words split(const string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

class ScriptTest {
 public:
  explicit ScriptTest(const string& text) {
    work_.write("job.usql", text);
    int number = 0;
    for (const string& line : split(text, '\n')) read_line(line, ++number);
    const bool asserts = !diagnostics_.empty() || !all("EXPECT").empty() || !all("EXPECT-ANY-ORDER").empty() || fails();
    REQUIRE_MESSAGE(asserts, "the test expects nothing");
    for (const Directive& code : all("CODE")) work_.write("job.usql.cpp", code.content);
  }

  void check(const Words& build_flags, const std::vector<Words>& job_variants) const {
    std::filesystem::create_directory("data");
    const Outcome built =
        work_.usqlc(Words{"build", "job.usql", "-o", "job", "--data-root", "data"} + build_flags + words("BUILD-ARGS"));
    INFO("usqlc said:\n", built.messages);
    CHECK(diagnostics_in(built.messages) == listed(diagnostics_));
    const bool is_rejected =
        std::ranges::any_of(diagnostics_, [](const string& each) { return each.find(" error ") != string::npos; });
    if (is_rejected || built.status != 0) return check_outcome(built, is_rejected || fails());

    for (const Words& variant : job_variants) {
      std::filesystem::remove_all("data");
      std::filesystem::create_directory("data");
      for (const Directive& input : all("INPUT")) work_.write("data" + input.operand, input.content);
      const Words command = Words{"./job", "--data-root", "data"} + variant + words("ARGS");
      const Outcome ran = work_.run(command);
      INFO(listed(build_flags + command, " "), "said:\n", ran.messages);
      check_outcome({ran.status, built.messages + ran.messages}, fails());
      check_files();
    }
  }

 private:
  static string listed(const auto& items, const char* terminator = "\n") {
    string text;
    for (const string& item : items) text += item + terminator;
    return text;
  }

  // "job.usql:3:5: error: ... [id]" gives "3 error id".
  static string diagnostics_in(const string& messages) {
    std::multiset<string> found;
    for (const string& line : split(messages, '\n')) {
      const Words parts = split(line, ':');
      if (parts.size() < 5 || parts[0] != "job.usql" || parts[3] == " note" || !line.ends_with(']')) continue;
      const size_t id = line.rfind('[') + 1;
      found.insert(parts[1] + parts[3] + " " + line.substr(id, line.size() - id - 1));
    }
    return listed(found);
  }

  void read_line(const string& line, int number) {
    static const std::set<string> kWithContent{"INPUT", "CODE", "EXPECT", "EXPECT-ANY-ORDER"};
    static const std::set<string> kOthers{"ABSENT", "ARGS", "BUILD-ARGS", "SAYS", "FAILS"};
    if (line.starts_with("// |")) {
      REQUIRE_MESSAGE(content_ != nullptr, "line ", number, " follows no directive that takes lines");
      *content_ += line.substr(std::min(line.size(), strlen("// | "))) + "\n";
      return;
    }
    content_ = nullptr;
    for (const auto& [marker, severity] :
         {std::pair<string, string>{"// ERROR ", " error "}, {"// WARNING ", " warning "}}) {
      const size_t at = line.find(marker);
      if (at == string::npos) continue;
      for (const string& id : split(line.substr(at + marker.size()), ' '))
        diagnostics_.insert(std::to_string(number) + severity + id);
    }
    if (!line.starts_with("// ")) return;
    const size_t blank = std::min(line.find(' ', 3), line.size());
    const string name = line.substr(3, blank - 3);
    if (!kWithContent.contains(name) && !kOthers.contains(name)) return;
    directives_.push_back({name, line.substr(std::min(blank + 1, line.size()))});
    if (kWithContent.contains(name)) content_ = &directives_.back().content;
  }

  std::vector<Directive> all(const string& name) const {
    std::vector<Directive> found;
    std::ranges::copy_if(directives_, std::back_inserter(found),
                         [&](const Directive& each) { return each.name == name; });
    return found;
  }

  Words words(const string& name) const {
    Words found;
    for (const Directive& each : all(name)) found = found + split(each.operand, ' ');
    return found;
  }

  bool fails() const { return !all("FAILS").empty(); }

  void check_outcome(const Outcome& outcome, bool must_fail) const {
    REQUIRE(outcome.status == int{must_fail});
    for (const Directive& each : directives_) {
      if (each.name == "SAYS" || each.name == "FAILS")
        CHECK_MESSAGE(outcome.says(each.operand), "missing: ", each.operand);
    }
  }

  void check_files() const {
    const auto sorted = [](const string& text) {
      const Words lines = split(text, '\n');
      return listed(std::multiset(lines.begin(), lines.end()));
    };
    for (const Directive& each : directives_) {
      if (each.name != "ABSENT" && !each.name.starts_with("EXPECT")) continue;
      INFO(each.name, " ", each.operand);
      REQUIRE(std::filesystem::exists("data" + each.operand) == (each.name != "ABSENT"));
      string written = read_file("data" + each.operand);
      for (size_t at = 0; (at = written.find("\r\n", at)) != string::npos; ++at) written.erase(at, 1);
      if (each.name == "EXPECT") CHECK(written == each.content);
      if (each.name == "EXPECT-ANY-ORDER") CHECK(sorted(written) == sorted(each.content));
    }
  }

  Workplace work_;
  std::list<Directive> directives_;
  string* content_ = nullptr;
  std::multiset<string> diagnostics_;
};

TEST_CASE("the script gives what its directives expect") {
  const char* path = std::getenv("USQL_SCRIPT");
  REQUIRE_MESSAGE(path != nullptr, "set USQL_SCRIPT to a file under tests/scripts");
  const ScriptTest test(read_file(path));
  test.check({}, {Words{}, Words{"--threads", "8", "--morsel-size", "64"}, Words{"--memory", "1M"}});
  test.check({"--no-optimize"}, {Words{}});
}

}  // namespace
}  // namespace usql::test
