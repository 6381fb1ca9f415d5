// The commands and flags of usqlc, and the cache behind `run`.
#include <doctest/doctest.h>

#include <future>

#include "tests/support/commands.h"

namespace usql::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kScript = R"(DECLARE EXTERNAL @n int = 1;
@r = SELECT Lib.Scale(x * @n) AS y FROM (VALUES (2)) AS T(x);
OUTPUT @r TO "/out.csv" USING Outputters.Csv();
)";

struct Project : Workplace {
  Project() {
    setenv("XDG_CACHE_HOME", path("cache").c_str(), 1);
    write("job.usql", kScript);
    write("job.usql.cpp", "#include <factor.h>\nnamespace Lib { int Scale(int x) { return x * kFactor; } }");
    write("headers/factor.h", "constexpr int kFactor = 10;");
  }

  // What the job wrote.
  std::string result(const Words& flags = {}) const {
    const Outcome outcome = usqlc(Words{"run", "job.usql", "-Iheaders"} + flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
    return read_file("out.csv");
  }

  static int cached_jobs() {
    int count = 0;
    for (const auto& entry : fs::directory_iterator("cache/usqlc")) count += entry.path().extension() == ".job";
    return count;
  }
};

TEST_CASE_FIXTURE(Project, "wrong usage exits with 2 and changes nothing") {
  for (const Words& arguments : std::initializer_list<Words>{{},
                                                             {"compile"},
                                                             {"check"},
                                                             {"check", "missing.usql"},
                                                             {"check", "job.usql", "--threads", "2"},
                                                             {"build", "job.usql"},
                                                             {"check", "job.usql", "--param", "n"},
                                                             {"check", "job.usql", "--code", "missing.cpp"},
                                                             {"check", "job.usql", "--cpu", "abacus"},
                                                             {"build", "job.usql", "-Iheaders", "-o", "./job.usql"},
                                                             {"run", "job.usql", "-Iheaders", "--no-such-flag"}}) {
    const Outcome outcome = usqlc(arguments);
    CHECK_MESSAGE(outcome.status == 2, outcome.messages);
    CHECK(outcome.says("error"));
  }
  CHECK(read_file("job.usql") == kScript);
}

TEST_CASE_FIXTURE(Project, "check reads the code-behind unless it is to stop after parsing") {
  CHECK(usqlc({"check", "job.usql", "--syntax-only"}).status == 0);
  CHECK(usqlc({"check", "job.usql", "-I", "headers"}).status == 0);
  const Outcome outcome = usqlc({"check", "job.usql"});
  CHECK(outcome.status == 1);
  CHECK(outcome.says("job.usql.cpp:1:"));
}

TEST_CASE_FIXTURE(Project, "run compiles again only when something that went into the job has changed") {
  CHECK(result() == "20\r\n");
  CHECK(result({"--threads", "1"}) == "20\r\n");
  CHECK(cached_jobs() == 1);
  write("headers/factor.h", "constexpr int kFactor = 30;");
  CHECK(result() == "60\r\n");
  write("headers/factor.h", "constexpr int kFactor = 10;");
  CHECK(result() == "20\r\n");
  CHECK(cached_jobs() == 2);
  CHECK(result({"--param", "n=2"}) == "40\r\n");
  CHECK(result({"--param=n=3"}) == "60\r\n");
  CHECK(result() == "20\r\n");
  fs::remove("job.usql.cpp");
  CHECK(usqlc({"run", "job.usql", "-Iheaders"}).status == 1);
}

TEST_CASE_FIXTURE(Project, "the cache drops old files, serves concurrent runs, and may be missing") {
  fs::resize_file(write("cache/usqlc/old.job", ""), uintmax_t{1} << 30);
  const Words command{installed_path("bin/usqlc"), "run", "job.usql", "-Iheaders"};
  std::vector<std::future<int>> runs(3);
  for (std::future<int>& each : runs) each = std::async(std::launch::async, run_program, command, "");
  for (std::future<int>& each : runs) CHECK(each.get() == 0);
  CHECK(cached_jobs() == 1);
  CHECK_FALSE(fs::exists("cache/usqlc/old.job"));

  setenv("XDG_CACHE_HOME", path("job.usql").c_str(), 1);
  CHECK(result({"--param", "n=5"}) == "100\r\n");
}

TEST_CASE_FIXTURE(Project, "--code and -l add C++, and a failed link keeps the old job") {
  fs::remove("job.usql.cpp");
  write("more.cpp", "extern const int kOne = 1; namespace Lib { int Scale(int x); }");
  write("job", "old");
  const Outcome unlinked = usqlc({"build", "job.usql", "--code", "more.cpp", "-o", "job"});
  CHECK(unlinked.status == 1);
  CHECK(unlinked.says("Lib::Scale"));
  CHECK(read_file("job") == "old");
  for (const std::string factor : {"3", "4"}) {
    write("scale.cpp",
          "extern const int kOne; namespace Lib { int Scale(int x) { return kOne * x * " + factor + "; } }");
    REQUIRE(run({USQL_CLANG, "-c", "scale.cpp"}).status == 0);
    REQUIRE(run({USQL_AR, "rc", "libscale.a", "scale.o"}).status == 0);
    CHECK(result({"--code", "more.cpp", "-L.", "-lscale"}) == (factor == "3" ? "6\r\n" : "8\r\n"));
  }
}

TEST_CASE_FIXTURE(Workplace, "explain shows the shortcuts that a plan takes") {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT x FROM @a CROSS JOIN @b WHERE x + 1 BETWEEN low AND high", "inner range join"},
      {"SELECT x FROM @a JOIN @b ON k == j WHERE x >= low AND x < checked(low + 9)", "hash and range join"},
      // A null has no range, and a condition that can throw waits for its pairs.
      {"SELECT x FROM @a JOIN @b ON low <= x AND low + 9 > x AND int.Parse(j) > 0",
       "over [x, x] if x != null and [low, low + 9], where"},
      {"SELECT x FROM @a CROSS JOIN @b WHERE x >= low OR x < high", "nested-loop join"},
      {"SELECT * FROM (SELECT x, RANK() OVER(ORDER BY x) AS r FROM @a) AS t WHERE r <= 3", "top 3 with ties"},
      {"SELECT DISTINCT k, FIRST_VALUE(x) OVER(PARTITION BY k ORDER BY x DESC) AS m FROM @a", "the top 1"},
      {"SELECT DISTINCT k, PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY x) OVER(PARTITION BY k) AS m FROM @a",
       "one row of each partition"}};
  for (const auto& [query, expected] : cases) {
    write("job.usql", std::string(R"(@a = EXTRACT k string, x int? FROM "/a" USING Extractors.Csv();
        @b = EXTRACT j string, low int, high long? FROM "/b" USING Extractors.Csv();
        OUTPUT ()") + query +
                          R"() TO "/out" USING Outputters.Csv();)");
    const Outcome outcome = run({"/bin/sh", "-c", R"("$0" explain job.usql >&2)", installed_path("bin/usqlc")});
    CHECK_MESSAGE(outcome.says(expected), outcome.messages);
  }
}

TEST_CASE_FIXTURE(Workplace,
                  "a job that is compiled in several parts has the same bytes, with or without room for threads") {
  std::string script = "@r = EXTRACT k int, v long FROM \"/in.csv\" USING Extractors.Csv();\n";
  for (int step = 0; step < 6; ++step) script += "@r = SELECT k / 2 AS k, SUM(v) AS v FROM @r GROUP BY k / 2;\n";
  write("job.usql", script + "OUTPUT @r TO \"/out.csv\" USING Outputters.Csv();\n");
  REQUIRE(usqlc({"build", "job.usql", "-o", "free"}).status == 0);
  for (const std::string limit : {"-v 1500000", "-s 256"}) {
    const std::string command = "ulimit " + limit + R"( && "$0" build job.usql -o limited)";
    REQUIRE(run({"/bin/sh", "-c", command, installed_path("bin/usqlc")}).status == 0);
    CHECK((read_file("limited") == read_file("free")));
  }
}

TEST_CASE_FIXTURE(Project, "the example runs, with its code-behind inlined") {
  const std::string example = USQL_SOURCE_DIR "/examples/web_logs/";
  write("logs/monday.tsv",
        "10:00:00\t203.0.113.1\t/shop/1\t200\t3000000\t600\tChrome/1 Safari/2\n"
        "10:00:01\t203.0.113.2\t/shop/2\t500\t1000000\t100\tFirefox/3\n"
        "10:00:02\t203.0.113.3\t/blog/1\t200\t5\t5\tExampleBot/2.1\n");
  REQUIRE(usqlc({"run", example + "report.usql"}).status == 0);
  CHECK(read_file("out/sections.csv").ends_with("\"megabytes\"\r\n\"shop\",2,1,1,350,4\r\n"));
  CHECK(read_file("out/browsers.csv").ends_with("\"monday\",\"Chrome\",1\r\n\"monday\",\"Firefox\",1\r\n"));

  REQUIRE(usqlc({"build", example + "report.usql", "--emit-llvm", "-o", "job.ll"}).status == 0);
  const std::string code = read_file("job.ll");
  CHECK(code.contains("define "));
  CHECK(!code.contains("@_ZN3Web7Section"));
  CHECK(!code.contains("@usql_user_"));
}

}  // namespace
}  // namespace usql::test
