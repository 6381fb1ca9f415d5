// What a one-file script test cannot hold: binary inputs, large random ones, and jobs that are killed.
#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

#include "tests/support/commands.h"

namespace usql::test {
namespace {

struct Built : Workplace {
  void build(const std::string& script, const std::string& job = "job") const {
    write("job.usql", "USING Microsoft.Analytics.Samples.Formats.Json;\n" + script);
    const Outcome outcome = usqlc({"build", "job.usql", "-o", job});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
  }
};

std::string avro_long(int64_t value) {
  std::string bytes;
  auto zigzag = static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) bytes += static_cast<char>(zigzag | 0x80);
  return bytes + static_cast<char>(zigzag);
}

std::string avro_bytes(const std::string& bytes) { return avro_long(std::ssize(bytes)) + bytes; }

// Laid out by hand from the specification, so that the library does not check itself.
std::string avro_file() {
  const std::string schema = R"({"type": "record", "name": "Visit", "fields": [{"name": "id", "type": "int"},
      {"name": "page", "type": ["null", "string"]}, {"name": "ok", "type": "boolean"}, {"name": "raw", "type": "bytes"}]})";
  const std::string marker(16, 'm');
  const std::string header =
      "Obj\x01" + avro_long(1) + avro_bytes("avro.schema") + avro_bytes(schema) + avro_long(0) + marker;
  const auto block = [&](const std::string& record) { return avro_long(1) + avro_bytes(record) + marker; };
  return header + block(avro_long(-7) + avro_long(1) + avro_bytes("/é") + '\1' + avro_bytes("AB")) +
         block(avro_long(300) + avro_long(0) + '\0' + avro_bytes(""));
}

TEST_CASE_FIXTURE(Built, "Avro records are read by the script's schema, and a damaged file is refused") {
  build(
      R"(DECLARE @schema = @"{""type"": ""record"", ""name"": ""Visit"", ""fields"": [{""name"": ""id"", ""type"": ""long""},
      {""name"": ""page"", ""type"": [""null"", ""string""]}, {""name"": ""ok"", ""type"": ""boolean""}, {""name"": ""raw"", ""type"": ""bytes""}]}";
    @r = EXTRACT page string, id long, ok bool, raw byte[] FROM "/in.avro" USING new Microsoft.Analytics.Samples.Formats.ApacheAvro.AvroExtractor(@schema);
    OUTPUT @r TO "/out.csv" USING Outputters.Csv();)");
  const std::string whole = avro_file();
  write("in.avro", whole);
  const Outcome outcome = run({"./job"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
  const std::string expected = "\"/é\",-7,True,4142\r\n,300,False,\r\n";
  CHECK(read_file("out.csv") == expected);

  // A file that ends after the header or the first block is whole.
  const size_t header_end = whole.find(std::string(16, 'm')) + 16;
  const size_t block_end = whole.find(std::string(16, 'm'), header_end) + 16;
  for (size_t size = header_end - 20; size < whole.size(); ++size) {
    if (size == header_end || size == block_end) continue;
    CAPTURE(size);
    write("in.avro", whole.substr(0, size));
    const Outcome cut = run({"./job"});
    CHECK(cut.status == 1);
    CHECK(cut.says("in.avro"));
  }
  CHECK(read_file("out.csv") == expected);
}

TEST_CASE_FIXTURE(Built, "JSON that is written is read back, with any morsel size and thread count") {
  const std::string columns = "id long, text string, real double?, money decimal, day DateTime?, raw byte[]";
  build("@r = EXTRACT " + columns + R"( FROM "/in.csv" USING Extractors.Csv(nullEscape : "~");
    OUTPUT @r TO "/all.json.gz" USING new JsonOutputter();
    OUTPUT @r TO "/all.json" USING new JsonOutputter();
    OUTPUT @r TO "/direct.csv" USING Outputters.Csv(nullEscape : "~");)",
        "write");
  build(R"(DECLARE EXTERNAL @file = "";
    @r = EXTRACT )" +
            columns + R"( FROM @file USING new JsonExtractor();
    OUTPUT @r TO "/back.csv" USING Outputters.Csv(nullEscape : "~");)",
        "read");
  std::mt19937_64 random(1);
  std::string rows;
  for (int row = 0; row < 3000; ++row) {
    std::string text = "\"";
    const char* parts[] = {"a", "é", "\"\"", "\\", "\n{", "},{", "]", "😀", "\t", "//", " "};
    for (uint64_t length = random() % 12; length > 0; --length) text += parts[random() % std::size(parts)];
    const bool is_sparse = random() % 4 == 0;
    rows += std::to_string(static_cast<int64_t>(random())) + "," +
            (is_sparse ? "~,~" : text + "\"," + std::to_string(random() % 9999) + "e-9") + "," +
            std::to_string(random()) + ".25," + (is_sparse ? "~,~\n" : "2001-02-03 04:05:06.7,00FF\n");
  }
  write("in.csv", rows);
  REQUIRE(run({"./write", "--morsel-size", "4096"}).status == 0);
  for (const char* file : {"file=/all.json", "file=/all.json.gz"}) {
    for (const char* morsel : {"64", "1000", "262144"}) {
      CAPTURE(morsel);
      const Outcome outcome = run({"./read", "--param", file, "--threads", "4", "--morsel-size", morsel});
      REQUIRE_MESSAGE(outcome.status == 0, outcome.messages);
      CHECK(bool(read_file("back.csv") == read_file("direct.csv")));
    }
  }
}

TEST_CASE_FIXTURE(Built, "a job killed at any moment leaves its outputs all old or all new") {
  constexpr int kOutputs = 6;
  std::string script = R"(DECLARE EXTERNAL @round = 0;
    @r = SELECT @round AS round, n FROM (VALUES (0)) AS t(x) CROSS APPLY EXPLODE(Enumerable.Range(0, 2000)) AS e(n);)";
  for (int i = 0; i < kOutputs; ++i)
    script += "OUTPUT @r TO \"/out/" + std::to_string(i) + ".csv\" USING Outputters.Csv();";
  build(script);
  build(R"(OUTPUT (SELECT * FROM (VALUES (1)) AS t(x)) TO "/other.csv" USING Outputters.Csv();)", "next");
  const auto started = std::chrono::steady_clock::now();
  REQUIRE(run({"./job"}).status == 0);
  const auto span =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - started).count();

  std::mt19937 random(2);
  for (int round = 1; round <= 200; ++round) {
    std::string words[] = {"./job", "--param=round=" + std::to_string(round)};
    char* arguments[] = {words[0].data(), words[1].data(), nullptr};
    pid_t job = 0;
    REQUIRE(posix_spawn(&job, arguments[0], nullptr, nullptr, arguments, environ) == 0);
    usleep(static_cast<useconds_t>(random() % static_cast<uint64_t>(span + 1)));
    kill(job, SIGKILL);
    waitpid(job, nullptr, 0);
    REQUIRE(run({"./next"}).status == 0);
    std::set<std::string> contents;
    int files = 0;
    for (const auto& entry : std::filesystem::directory_iterator("out")) {
      contents.insert(read_file(entry.path()));
      ++files;
    }
    REQUIRE(files == kOutputs);
    REQUIRE(contents.size() == 1);
    REQUIRE(contents.begin()->ends_with(",1999\r\n"));
  }
}

}  // namespace
}  // namespace usql::test
