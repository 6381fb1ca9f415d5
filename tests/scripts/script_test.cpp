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
//   // NEXT JOB                what follows is another script, on the data root that those before it have left
//   // NEXT JOB n              likewise, but it runs the executable of the file's nth job again
//
// A script is compiled as job.usql. It must give the same results without the optimiser, with many threads and tiny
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

class Job {
 public:
  Job(const Workplace& work, const string& text, const string& name, bool is_built)
      : work_(work), text_(text), executable_("./job" + name), is_built_(is_built) {
    int number = 0;
    for (const string& line : split(text, '\n')) read_line(line, ++number);
  }

  bool asserts() const {
    return !diagnostics_.empty() || !all("EXPECT").empty() || !all("EXPECT-ANY-ORDER").empty() || fails();
  }

  // With several variants, each starts on an empty data root.
  void check(const Words& build_flags, const std::vector<Words>& job_variants) const {
    INFO(executable_);
    work_.write("job.usql", text_);
    std::filesystem::remove("job.usql.cpp");
    for (const Directive& code : all("CODE")) work_.write("job.usql.cpp", code.content);
    write_inputs();
    const Outcome built = is_built_ ? Outcome{}
                                    : work_.usqlc(Words{"build", "job.usql", "-o", executable_, "--data-root", "data"} +
                                                  build_flags + words("BUILD-ARGS"));
    INFO("usqlc said:\n", built.messages);
    CHECK(diagnostics_in(built.messages) == listed(diagnostics_));
    const bool is_rejected =
        std::ranges::any_of(diagnostics_, [](const string& each) { return each.contains(" error "); });
    if (is_rejected || built.status != 0) return check_outcome(built, is_rejected || fails());

    for (const Words& variant : job_variants) {
      if (job_variants.size() > 1) std::filesystem::remove_all("data");
      write_inputs();
      const char* more = std::getenv("USQL_JOB_FLAGS");
      const Words command = Words{executable_, "--data-root", "data"} + variant + words("ARGS") +
                            (more != nullptr ? split(more, ' ') : Words{});
      const Outcome ran = work_.run(command);
      INFO(listed(build_flags + command, " "), "said:\n", ran.messages);
      check_outcome({ran.status, built.messages + ran.messages}, fails());
      check_files();
    }
  }

 private:
  void write_inputs() const {
    std::filesystem::create_directory("data");
    for (const Directive& input : all("INPUT")) work_.write("data" + input.operand, input.content);
  }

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

  const Workplace& work_;
  string text_;
  string executable_;
  bool is_built_;
  std::list<Directive> directives_;
  string* content_ = nullptr;
  std::multiset<string> diagnostics_;
};

TEST_CASE("the script gives what its directives expect") {
  const char* path = std::getenv("USQL_SCRIPT");
  REQUIRE_MESSAGE(path != nullptr, "set USQL_SCRIPT to a file under tests/scripts");
  const string text = read_file(path);
  const Workplace work;
  constexpr std::string_view kNext = "\n// NEXT JOB";
  std::list<Job> jobs;
  string again;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(kNext, begin), text.size());
    jobs.emplace_back(work, text.substr(begin, end - begin),
                      again.empty() ? std::to_string(jobs.size() + 1) : again.substr(1), !again.empty());
    begin = std::min(text.find('\n', end + 1), text.size());
    if (begin != end) again = text.substr(end + kNext.size(), begin++ - end - kNext.size());
  }
  REQUIRE_MESSAGE(std::ranges::any_of(jobs, &Job::asserts), "the test expects nothing");
  const Words crowded{"--threads", "8", "--morsel-size", "64"};
  const Words spilling{"--memory", "1M"};
  for (const Job& job : jobs)
    job.check({}, jobs.size() == 1 ? std::vector{Words{}, crowded, spilling} : std::vector<Words>{crowded + spilling});
  std::filesystem::remove_all("data");
  for (const Job& job : jobs) job.check({"--no-optimize"}, {Words{}});
}

}  // namespace
}  // namespace usql::test
