// Profiles of jobs with planted hot spots. Samples follow CPU time, so a busy machine does not change the shares.
#include <doctest/doctest.h>

#include <algorithm>

#include "runtime/job/errors.h"
#include "runtime/profile/report.h"
#include "tests/support/commands.h"

namespace usql::test {
namespace {

using rt::concat;
using rt::Report;

constexpr const char* kExtract = "@in = EXTRACT n int, key string FROM \"/in.csv\" USING Extractors.Csv();\n";
constexpr const char* kOutput = "OUTPUT @out TO \"/out.csv\" USING Outputters.Csv();\n";

class Profiled : public Workplace {
 public:
  // Six rows in ten have one key.
  void write_rows(int count) const {
    std::string rows;
    for (int n = 0; n < count; ++n) rows += concat(n, ',', n % 10 < 6 ? "heavy" : concat("key", n % 5000), '\n');
    write("in.csv", rows);
  }

  Outcome build(const std::string& script) const {
    write("job.usql", script);
    return usqlc({"build", "job.usql", "-o", "job"});
  }

  Report rerun(const Words& flags = {}) const {
    const Outcome outcome = run(Words{"./job", "--profile", "report.json"} + flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
    return rt::read_report("report.json");
  }

  Report profile(const std::string& script, const Words& flags = {}) const {
    const Outcome outcome = build(script);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
    return rerun(flags);
  }

  // Doubles the input until the job is long enough for a share to be sure, however fast the machine is.
  Report profile_at_length(const std::string& script, int rows) const {
    constexpr uint64_t kEnoughSamples = 80;
    write_rows(rows);
    Report report = profile(script);
    for (int round = 0; round < 8 && report.samples < kEnoughSamples; ++round) {
      write_rows(rows *= 2);
      report = rerun();
    }
    return report;
  }
};

double share(const Report& report, const std::vector<Report::Line>& lines, uint32_t line) {
  const auto found = std::ranges::find(lines, line, &Report::Line::line);
  return found == lines.end() ? 0 : found->cpu_seconds / report.sampled_seconds;
}

const Report::Operator& find(const Report& report, const std::string& kind) {
  const auto found = std::ranges::find(report.operators, kind, &Report::Operator::kind);
  REQUIRE(found != report.operators.end());
  return *found;
}

TEST_CASE("one line of a long SELECT gets the time of the library code that it inlines") {
  const Profiled place;
  std::string script = concat(kExtract, "@out = SELECT\n");
  for (int line = 3; line < 40; ++line) {
    script += line == 21 ? "  Enumerable.Range(n, 20000).Select(i => Math.Sqrt(i)).Where(x => x > 3).Sum() AS hot,\n"
                         : concat("  n + ", line, " AS c", line, ",\n");
  }
  const Report report = place.profile_at_length(concat(script, "  key FROM @in;\n", kOutput), 5000);
  CHECK(share(report, report.lines, 21) >= 0.85);
  CHECK(report.costs.at(0).text.starts_with("Line 21 takes"));
  CHECK(find(report, "compute").cpu_seconds >= 0.85 * report.sampled_seconds);
  CHECK(report.sampled_seconds > 0.7 * report.cpu_seconds);
}

TEST_CASE("a regular expression is named, though its machine code has no tables") {
  const Profiled place;
  const Report report = place.profile_at_length(concat(kExtract, R"usql(@out = SELECT n FROM @in
    WHERE n >= 0
      AND Regex.IsMatch("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa " + n, @"(\w+)(\w+)(\w+)\1\d");
)usql",
                                                       kOutput),
                                                1000);
  CHECK(share(report, report.lines, 4) >= 0.85);
  CHECK(report.costs.at(0).text.contains("regular expression"));
}

TEST_CASE("a C++ function has its line, and so has the line that calls it") {
  const Profiled place;
  std::string qualifier;
  SUBCASE("inlined") { qualifier = "[[gnu::always_inline]] inline"; }
  SUBCASE("called") { qualifier = "[[gnu::noinline]]"; }
  place.write("job.usql.cpp",
              concat("#include <cmath>\n#include <string>\nnamespace Work {\n", qualifier, R"( double Slow(int n) {
  double total = 0;
  for (int i = 0; i < 3000; ++i) total += std::sin(n + i) + std::to_string(i * n % 977).size();
  return total;
}
int Quick(int n) { return n + 1; }
}
)"));
  const Report report = place.profile_at_length(
      concat(kExtract, "@out = SELECT Work.Quick(n) AS a,\n  Work.Slow(n) AS b\n  FROM @in;\n", kOutput), 2000);
  CHECK(share(report, report.lines, 3) >= 0.85);
  CHECK(share(report, report.sources.at(1).lines, 6) >= 0.85);
  CHECK(report.functions.at(0).name == "Work::Slow");
  CHECK(report.costs.at(0).text.contains("Work::Slow, hottest at job.usql.cpp:6"));
}

TEST_CASE("a line that throws and catches for each row gets its time") {
  const Profiled place;
  const Report report = place.profile_at_length(concat(kExtract, R"usql(@out = SELECT n,
  ((Func<string, int>)(s => { try { return int.Parse(s); } catch (FormatException) { return 0; } }))(key) AS parsed
  FROM @in;
)usql",
                                                       kOutput),
                                                50000);
  CHECK(share(report, report.lines, 3) >= 0.85);
}

TEST_CASE("a skewed key is named, and rows are counted exactly") {
  const Profiled place;
  place.write_rows(200000);
  const Report report = place.profile(concat(kExtract, R"usql(
@names = SELECT * FROM (VALUES ("heavy", 1), ("key7", 2)) AS T(key, size);
@joined = SELECT i.key, i.n FROM @in AS i INNER JOIN @names AS m ON i.key == m.key WHERE i.n < 100000;
@ranked = SELECT key, ROW_NUMBER() OVER (PARTITION BY key ORDER BY n) AS place FROM @joined;
@out = SELECT key, MAX(place) AS last FROM @ranked GROUP BY key;
)usql",
                                             kOutput),
                                      {"--threads", "3"});
  CHECK(find(report, "scan").rows == 200000);
  CHECK(find(report, "scan").files.bytes_read == read_file("in.csv").size());
  CHECK(find(report, "filter").rows == 100000);
  CHECK(find(report, "join").rows == 60020);
  CHECK(find(report, "window").rows == 60020);
  CHECK(find(report, "window").inputs[0].bytes > 60020);
  CHECK(find(report, "output").rows == 2);
  CHECK(find(report, "output").inputs[0].bytes == read_file("out.csv").size());
  const Report::Key* key = rt::skewed_key(report, find(report, "join").inputs[0]);
  REQUIRE(key != nullptr);
  CHECK(key->key == "\"heavy\"");
  CHECK(static_cast<double>(key->rows) == doctest::Approx(60000).epsilon(0.15));
  for (const char* kind : {"window", "aggregate"})
    CHECK(find(report, kind).inputs[0].heaviest_keys.at(0).key == "\"heavy\"");
  const Outcome stats = place.run({"./job", "--stats"});
  CHECK(stats.says("rows in"));
  CHECK(stats.says("Skew: the key \"heavy\" has"));
}

TEST_CASE("keys of every type read as they would be written") {
  const Profiled place;
  place.write("in.csv", "-5,2.50,2020-01-02,,x,true\n-5,2.50,2020-01-02,,x,true\n");
  const Report report = place.profile(concat(R"usql(
@in = EXTRACT a short, b decimal, c DateTime, d double?, e string, f bool FROM "/in.csv" USING Extractors.Csv();
@out = SELECT DISTINCT * FROM @in;
)usql",
                                             kOutput));
  const Report::Key& key = find(report, "aggregate").inputs[0].heaviest_keys.at(0);
  CHECK(key.key == "-5, 2.50, 2020-01-02T00:00:00.0000000, null, \"x\", true");
  CHECK(key.rows == 2);
}

TEST_CASE("pruned files, dropped rows and spilling are reported, and reports merge") {
  const Profiled place;
  std::string rows = "1,too,many\n";
  for (int n = 0; n < 400000; ++n) rows += concat(n * 7919L % 400000, ",a string that takes some room in a sort\n");
  place.write("logs/a.csv", rows);
  place.write("logs/b.csv", "1,x\n");
  const Report report = place.profile(R"usql(
@in = EXTRACT n int, text string, name string FROM "/logs/{name}.csv" USING Extractors.Csv(silent : true);
@out = SELECT n, text FROM @in WHERE name == "a";
OUTPUT @out TO "/out.csv" ORDER BY n USING Outputters.Csv();
)usql",
                                      {"--memory", "16M"});
  const rt::FileTally& files = find(report, "scan").files;
  CHECK(files.files_read == 1);
  CHECK(files.files_pruned == 1);
  CHECK(files.named.at(1).path.ends_with("logs/b.csv"));
  CHECK(report.dropped_rows == 1);
  CHECK(report.spilled_bytes > 0);
  CHECK(report.peak_memory_bytes > 1 << 20);

  REQUIRE(place.usqlc({"profile", "report.json", "report.json", "-o", "both.json"}).status == 0);
  const Report both = rt::read_report("both.json");
  CHECK(both.runs == 2);
  CHECK(both.workers.size() == 2 * report.workers.size());
  CHECK(both.dropped_rows == 2);
  CHECK(find(both, "sort").rows == 800000);
  CHECK(both.sampled_seconds == doctest::Approx(2 * report.sampled_seconds));
  Report other = report;
  other.sources[0].text += "//";
  CHECK_THROWS(rt::merge_reports({report, other}));
}

TEST_CASE("a stored function has its own listing, and a table's scan its files") {
  const Profiled place;
  place.write("create.usql", R"usql(CREATE FUNCTION Slow(@rows TABLE(n int, key string)) RETURNS @result AS BEGIN
  @result = SELECT key,
    Enumerable.Range(n, 20000).Select(i => Math.Sqrt(i)).Sum() AS total FROM @rows;
END;
CREATE TABLE Sizes(key string, size int, INDEX i CLUSTERED(key) DISTRIBUTED BY HASH(key));
INSERT INTO Sizes VALUES ("heavy", 1);
)usql");
  REQUIRE(place.usqlc({"run", "create.usql"}).status == 0);
  const Report report = place.profile_at_length(concat(kExtract, R"usql(@slow = Slow(@in);
@out = SELECT s.total, t.size FROM @slow AS s LEFT JOIN Sizes AS t ON s.key == t.key;
)usql",
                                                       kOutput),
                                                5000);
  const Report::Cost& cost = report.costs.at(0);
  CHECK(cost.cpu_seconds >= 0.85 * report.sampled_seconds);
  CHECK(cost.line == 3);
  CHECK(report.sources.at(cost.source).text.contains("CREATE FUNCTION"));
  CHECK(cost.text.contains("Slow"));
  CHECK(share(report, report.lines, 3) < 0.15);
  for (const Report::Operator& op : report.operators) CHECK(op.files.files_read == (op.kind == "scan" ? 1 : 0));
}

TEST_CASE("a reducer's time is its own, and not that of the lines that it emits into") {
  const Profiled place;
  place.write("job.usql.cpp", R"(#include <usql/usql.h>
struct In { int n; };
struct Out { double total; };
struct Spinner {
  void Reduce(usql::Rows<In>& rows, usql::Emit<Out>& emit) {
    for (const In& row : rows) {
      double x = row.n;
      for (int i = 0; i < 20000; ++i) x = x * 0.999 + 1;
      emit({x});
    }
  }
};
)");
  const std::string reduce = concat(kExtract, "@r = REDUCE @in ON key PRODUCE total double USING new Spinner();\n");
  Report report = place.profile_at_length(concat(reduce, "@out = SELECT * FROM @r;\n", kOutput), 5000);
  CHECK(share(report, report.lines, 2) >= 0.85);
  CHECK(report.functions.at(0).name == "Spinner::Reduce");
  CHECK(report.costs.at(0).text.contains("the key \"heavy\" has"));
  report = place.profile_at_length(
      concat(reduce, "@out = SELECT Enumerable.Range(1, 1000000).Sum(i => Math.Sqrt(i + total)) AS s FROM @r;\n",
             kOutput),
      200);
  CHECK(share(report, report.lines, 3) >= 0.85);
  CHECK(share(report, report.sources.at(1).lines, 9) < 0.15);
}

TEST_CASE("a comparison follows a line that has moved, and prints no control character") {
  Report before{.sources = {{"a.usql", false, "cheap\nslow \x1B[2J\n"}}, .spots = {{.line = 2, .cpu_seconds = 3}}};
  Report after{.sources = {{"b.usql", false, "new\ncheap\nslow \x1B[2J\n"}}, .spots = {{.line = 3, .cpu_seconds = 1}}};
  rt::summarize(before);
  rt::summarize(after);
  CHECK(rt::changes_table(before, after).contains("-2.00 s  3.00 s  1.00 s  b.usql:3  slow \\x1B[2J\n"));
  CHECK(rt::hot_lines_table(before).contains("100%  3.00 s  a.usql:2  slow \\x1B[2J\n"));
}

TEST_CASE("wrong paths and reports are refused") {
  const Profiled place;
  place.write_rows(3);
  Report report = place.profile(concat(kExtract, "@out = SELECT * FROM @in;\n", kOutput));
  CHECK(place.run({"./job", "--profile", "report.txt"}).status == 2);
  CHECK(place.run({"./job", "--profile", "absent/report.json"}).status == 2);
  CHECK(place.usqlc({"profile", "absent.json"}).status == 1);
  place.write("clash.usql", "OUTPUT (SELECT * FROM (VALUES (1)) AS v(a)) TO \"/a.json\" USING Outputters.Csv();");
  CHECK(place.usqlc({"run", "clash.usql", "--profile", "./a.json"}).says("both an output and --profile"));
  report.spots.push_back({.operator_id = 1000});
  for (const std::string& text : {std::string("{\"lines\": []}"), std::string("[["), rt::to_json(report)}) {
    place.write("bad.json", text);
    const Outcome outcome = place.usqlc({"profile", "bad.json"});
    CHECK(outcome.status == 1);
    CHECK(outcome.says("bad.json: error: this is not the JSON"));
  }
}

TEST_CASE("line tables do not depend on the folder of the sources") {
  const Profiled place;
  for (const std::string folder : {"one", "another/folder"}) {
    place.write(folder + "/job.usql", concat(kExtract, "@out = SELECT Twice(n) AS n FROM @in;\n", kOutput));
    place.write(folder + "/apply.h", "template <class F> int apply(F f) { return f(); }\n");
    place.write(folder + "/job.usql.cpp",
                "#include \"apply.h\"\n#include <string>\n"
                "int Twice(int n) { return apply([n] { return std::stoi(std::to_string(2 * n)); }); }\n");
    REQUIRE(place.usqlc({"build", place.path(folder + "/job.usql"), "-o", folder + "/job"}).status == 0);
  }
  CHECK((read_file("one/job") == read_file("another/folder/job")));
}

}  // namespace
}  // namespace usql::test
