// The examples of operators, and what a script test cannot show of them: crashes, sanitizers, and large groups.
#include <doctest/doctest.h>

#include "tests/support/commands.h"

namespace usql::test {
namespace {

namespace fs = std::filesystem;

const fs::path kExamples = USQL_SOURCE_DIR "/examples/operators";

struct Project : Workplace {
  Outcome run_job(const std::string& script, const std::string& code, const Words& build_flags = {},
                  const Words& job_flags = {}) const {
    write("job.usql", script);
    write("job.usql.cpp", code);
    const Outcome built = usqlc(Words{"build", "job.usql", "-o", "job"} + build_flags);
    REQUIRE_MESSAGE(built.status == 0, built.messages);
    return run(Words{"./job"} + job_flags);
  }
};

constexpr const char* kCall =
    "@r = SELECT Lib.F(x) AS y FROM (VALUES (4)) AS T(x);\nOUTPUT @r TO \"/out.csv\" USING Outputters.Csv();\n";

TEST_CASE_FIXTURE(Project, "each example writes what is expected of it") {
  fs::copy(kExamples / "data", ".");
  int count = 0;
  for (const auto& expected : fs::directory_iterator(kExamples / "expected")) {
    const std::string name = expected.path().stem();
    const std::string script = kExamples / (name + ".usql");
    const Outcome outcome = run_job(read_file(script), read_file(script + ".cpp"));
    REQUIRE_MESSAGE(outcome.status == 0, name, outcome.messages);
    std::string written = read_file("out/" + name + ".txt");
    std::erase(written, '\r');
    CHECK(written == read_file(expected.path()));
    ++count;
  }
  CHECK(count == 7);
}

TEST_CASE_FIXTURE(Project, "an operator can be unit-tested with another compiler") {
  write("test.cpp", read_file(kExamples / "reducer.usql.cpp") + R"(
int main() {
  const Weather::Reading days[] = {{1}, {2}, {5}};
  usql::Rows<Weather::Reading> rows(days);
  std::vector<Weather::Run> runs;
  usql::Emit<Weather::Run> emit(runs);
  Weather::Runs().Reduce(rows, emit);
  return runs.size() == 2 && runs[0].last == 2 ? 0 : 1;
})");
  const std::string headers = support_file("include");
  const Outcome built = run({USQL_GCC, "-std=c++20", "-I" + headers, "test.cpp", "-o", "test"});
  REQUIRE_MESSAGE(built.status == 0, built.messages);
  CHECK(run({"./test"}).status == 0);
}

TEST_CASE_FIXTURE(Project, "a crash names the pipeline and leaves the output as it was") {
  write("out.csv", "old");
  for (const char* body : {"volatile int* volatile p = nullptr; return *p + x;",
                           "volatile char deep[999]; deep[x] = 1; return deep[x] ? F(x) + deep[0] : 0;"}) {
    const Outcome outcome = run_job(kCall, std::string("namespace Lib { int F(int x) { ") + body + " } }");
    CHECK(outcome.status != 0);
    CHECK_MESSAGE(outcome.says("in the pipeline that starts at line 1"), outcome.messages);
    CHECK(read_file("out.csv") == "old");
  }
}

TEST_CASE_FIXTURE(Project, "a note about usqlc's own header gives its real path") {
  write("job.usql", kCall);
  write("job.usql.cpp", "#include <usql/usql.h>\nusql::Emit<int> wrong(1, 2, 3);");
  const Outcome outcome = usqlc({"build", "job.usql", "-o", "job"});
  CHECK_MESSAGE(outcome.says(support_file("include/stdlib/include/usql/operators.h:")), outcome.messages);
}

TEST_CASE_FIXTURE(Project, "--sanitize finds faults in code-behind, and none where there is none") {
  const auto sanitized = [&](const std::string& body) {
    return run_job(kCall, "#include <mutex>\n#include <vector>\nnamespace Lib { int F(int x) { " + body + " } }",
                   {"--sanitize"});
  };
  CHECK(sanitized("return std::vector<int>(4).data()[x];").says("heap-buffer-overflow"));
  CHECK(sanitized("return x * 1'000'000'000;").says("signed integer overflow"));
  const Outcome sound = sanitized("std::once_flag flag; std::call_once(flag, [&x] { ++x; }); return x;");
  CHECK_MESSAGE(sound.status == 0, sound.messages);
  CHECK(read_file("out.csv") == "5\r\n");
}

TEST_CASE_FIXTURE(Project,
                  "a splittable extractor sees each line once, and a reducer a group larger than memory in order") {
  std::string lines;
  for (int i = 0; i < 300'000; ++i)
    lines += "\xEF\xBB\xBF" + std::to_string(i * 7 % 300'000) + (i % 3 == 0 ? "\r\n" : "\n");
  write("in.txt", "\xEF\xBB\xBF" + lines);
  const Outcome outcome = run_job(R"(@n = EXTRACT n long FROM "/in.txt" USING new Lib.Lines();
@r = REDUCE @n ALL PRESORT n PRODUCE n long USING new Lib.InOrder();
OUTPUT @r TO "/out.csv" USING Outputters.Csv();)",
                                  R"(#include <usql/usql.h>
namespace Lib {
struct N { long n; };
struct Lines {
  static constexpr bool splittable = true;
  void Extract(usql::Input& input, usql::Emit<N>& emit) { for (auto line : input.lines()) emit({std::stol(std::string(line.substr(3)))}); }
};
struct InOrder {
  void Reduce(usql::Rows<N>& rows, usql::Emit<N>& emit) {
    long next = 0;
    for (const N& row : rows) if (row.n != next++) return;
    emit({next});
  }
};
})",
                                  {}, {"--memory", "1M", "--threads", "4", "--morsel-size", "64"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
  CHECK(read_file("out.csv") == "300000\r\n");
}

TEST_CASE_FIXTURE(Project, "an operator cannot swallow an error of the input or of a later statement") {
  const auto outcome = [&](const std::string& path) {
    return run_job("@n = EXTRACT n int FROM \"" + path + R"(" USING new Lib.Careless();
@r = SELECT 10 / n AS q FROM @n;
OUTPUT @r TO "/out.csv" USING Outputters.Csv();)",
                   R"(#include <usql/usql.h>
namespace Lib {
struct N { int n; };
struct Careless {
  void Extract(usql::Input& input, usql::Emit<N>& emit) try {
    for (auto line : input.lines()) emit({line[0] - '0'});
  } catch (...) {}
};
})");
  };
  write("in.txt", "5\n0\n");
  write("in.gz", "5\n1\n");
  CHECK(outcome("/in.txt").says("DivideByZeroException"));
  CHECK(outcome("/in.gz").says("not valid gzip"));
  CHECK(!fs::exists("out.csv"));
}

TEST_CASE_FIXTURE(Project, "a resource is inside the executable") {
  write("maps/table.txt", std::string("ab\0de", 5));
  run_job(std::string("DEPLOY RESOURCE \"/maps/table.txt\";\n") + kCall,
          "#include <usql/usql.h>\nconst std::string_view kTable = usql::resource(\"table.txt\");\nnamespace Lib { int "
          "F(int x) { return kTable.at(x); } }");
  fs::remove_all("maps");
  fs::remove("out.csv");
  CHECK(run({"./job"}).status == 0);
  CHECK(read_file("out.csv") == "101\r\n");
}

}  // namespace
}  // namespace usql::test
