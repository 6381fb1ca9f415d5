// Flags, errors, paths and the commit.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <thread>

#include "runtime/io/growing_file.h"
#include "runtime/io/path_pattern.h"
#include "runtime/job/errors.h"
#include "runtime/job/huge_pages.h"
#include "runtime/job/machine.h"
#include "runtime/job/memory.h"
#include "stdlib/core/exception.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"
#include "tests/runtime/harness.h"

namespace usql::rt::testing {
namespace {

TextFormat numbers() { return {{{"n", ScalarType::kInt, 0}}}; }

std::string count_to(int last) {
  std::string rows;
  for (int number = 1; number <= last; ++number) rows += concat(number, "\r\n");
  return rows;
}

// Copies "in" to "a" and "new/b", and calls `on_row` before each row.
Outcome copy_twice(const Sandbox& box, const std::function<void(int32_t)>& on_row) {
  const auto write = [&](WorkerState* worker, const Row& row, const Slot*) {
    worker->site = 3;
    on_row(load<int32_t>(&*row[0]));
    for (const uint64_t offset : {0, 128}) write_row(local<TextBuffer>(worker, offset), numbers(), row);
  };
  return box.run(
      [&](Job* job) {
        scan(job, "in", numbers(), write, {output(job, "a", numbers(), 0), output(job, "new/b", numbers(), 128)});
      },
      {"--morsel-size", "64", "--threads", "4"});
}

// Returns the wait status.
int in_child(const std::function<int()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

// Root may do anything, so it becomes another user. Where it cannot, `body` runs as root.
bool as_user(const Sandbox& box, const std::function<bool()>& body) {
  constexpr uid_t kUser = 54321;
  return in_child([&] {
           if (geteuid() == 0 && chown(box.path().c_str(), kUser, kUser) == 0 && setuid(kUser) != 0) return 1;
           return body() ? 0 : 1;
         }) == 0;
}

TEST_CASE("wrong usage is status 2") {
  Sandbox box;
  Slot value;
  bool given = false;
  const Parameter parameter{{"least", ScalarType::kInt, 1}, "3", nullptr, &value, &given};
  box.program.parameter_count = 1;
  box.program.parameters = &parameter;
  const auto nothing = [](Job*) {};
  for (const Flags& flags : std::vector<Flags>{{"--param", "colour=red"},
                                               {"--param", "least=many"},
                                               {"--param", "least"},
                                               {"--threads", "0"},
                                               {"--memory", "lots"},
                                               {"--data-root", box.path("none")},
                                               {"--what"}}) {
    CHECK(box.run(nothing, flags).status == 2);
  }
  CHECK(box.run(nothing, {"--param", "least=1", "--param", "least=-4", "--memory", "1.5G"}).status == 0);
  CHECK(given);
  CHECK(load<Nullable<int32_t>>(&value).value == -4);
  CHECK(load<Nullable<int32_t>>(&value).has_value);
}

TEST_CASE("the tightest cgroup on the way to the root sets the defaults") {
  Sandbox box;
  box.write("a/memory.max", "1000000\n");
  box.write("a/b/memory.max", "max\n");
  box.write("a/b/cpu.max", "250000 100000\n");
  box.write("memory/old/memory.limit_in_bytes", "5000\n");
  Allowance allowance{64, 1 << 30};
  apply_cgroup_limits("0::/a/b\n", box.path(""), allowance);
  CHECK(allowance.processors == 3);
  CHECK(allowance.memory == 1000000);
  apply_cgroup_limits("4:memory:/old\n", box.path(""), allowance);
  CHECK(allowance.memory == 5000);
}

TEST_CASE("the earliest exception is reported with its place and row, and no output changes") {
  Sandbox box;
  box.write("in", count_to(3000));
  box.write("a", "old");
  const Outcome outcome = copy_twice(box, [](int32_t number) {
    if (number == 1500) usleep(20'000);
    if (number >= 1500) throw_exception("System.OverflowException", concat("at ", number));
  });
  CHECK(outcome.status == 1);
  CHECK(outcome.says("job.usql:30:3: error: System.OverflowException: at 1500\n"));
  CHECK(outcome.says("in:1500: note: in this row\n 1500 | 1500\n"));
  CHECK(box.listing() == "a in");
  CHECK(box.read("a") == "old");

  CHECK(copy_twice(box, [](int32_t) {}).status == 0);
  CHECK(box.listing() == "a in new new/b");
  CHECK(box.read("a") == count_to(3000));
  CHECK(box.read("new/b") == count_to(3000));
}

TEST_CASE("a file that changes while it is read is an error") {
  for (const auto& [last, change] : std::map<int, std::string>{{1, "shrank"}, {3000, "changed"}, {4000, "changed"}}) {
    Sandbox box;
    const timespec long_ago[2] = {};
    REQUIRE(utimensat(AT_FDCWD, box.write("in", count_to(3000)).c_str(), long_ago, 0) == 0);
    const std::string text = count_to(last);
    const auto rewrite = [&] { File::open(box.path("in"), last == 1 ? O_WRONLY | O_TRUNC : O_WRONLY).write(text); };
    CHECK(copy_twice(box, [&](int32_t number) { number == 1 ? rewrite() : void(usleep(100)); }).says(change));
  }
}

TEST_CASE("signals and size limits leave the old outputs") {
  Sandbox box;
  box.write("in", count_to(3000));
  box.write("a", "old");
  const auto stopped_by = [&](int number) {
    return in_child([&] {
      return copy_twice(box,
                        [number](int32_t row) {
                          if (row != 1000) return;
                          kill(getpid(), number);
                          while (true) pause();
                        })
          .status;
    });
  };
  CHECK(WTERMSIG(stopped_by(SIGTERM)) == SIGTERM);
  CHECK(box.listing() == "a in");

  CHECK(WTERMSIG(stopped_by(SIGKILL)) == SIGKILL);
  CHECK(box.listing() != "a in");
  CHECK(box.run([](Job*) {}).status == 0);
  CHECK(box.listing() == "a in");

  const int status = in_child([&] {
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    return int{copy_twice(box, [](int32_t) {}).says("cannot write: File too large")};
  });
  CHECK(WEXITSTATUS(status) == 1);
  CHECK(box.listing() == "a in");
  CHECK(box.read("a") == "old");
}

TEST_CASE("the next job finishes a commit only if its end mark was written") {
  for (const bool is_committed : {false, true}) {
    Sandbox box;
    box.write("a", is_committed ? "new" : "old");
    box.write("b", "old");
    box.write(".usql-7-1", "new");
    std::string journal = "S.|F.usql-7-0|Ta|F.usql-7-1|Tb|";
    if (is_committed) journal += "E.|";
    std::ranges::replace(journal, '|', '\0');
    box.write(".usql-journals/7", journal);
    CHECK(box.run([](Job*) {}).status == 0);
    CHECK(box.listing() == "a b");
    CHECK(box.read("b") == box.read("a"));
  }
}

TEST_CASE("placeholders are parsed or refused") {
  const std::vector<Placeholder> found = placeholders("/a/{day:yyyy}/{name}.{*}");
  REQUIRE(found.size() == 3);
  CHECK(found[0].format == "yyyy");
  CHECK(found[1].name == "name");
  CHECK(found[2].is_wildcard());
  for (const char* path : {"/{a", "/a}", "/{}", "/{d:yyyyMM}", "/{a/b}", "adl://{host}/a"})
    CHECK_THROWS(placeholders(path));
}

TEST_CASE("paths are spelled freely but stay under their root") {
  Sandbox box;
  box.write("In/My File.csv", "1\n");
  box.write("Dup", "2\n");
  box.write("dup", "3\n");
  const auto run = [&](const std::string& from, const std::string& to = "out", Flags flags = {}) {
    flags.insert(flags.end(),
                 {"--mount", "wasb://box@acct/=" + box.path("In"), "--mount", "C:\\data=" + box.path("In")});
    return copy(box, from, numbers(), to, numbers(), flags);
  };
  for (const char* path : {"\\In\\My File.csv", "in/my%20file.CSV", "/x/../In/{*}.csv", "C:\\data\\My File.csv",
                           "wasbs://box@acct.blob.core.windows.net/My File.csv"}) {
    CHECK(run(path).messages == "");
    CHECK(box.read("out") == "1\r\n");
  }
  CHECK(run("DUP").says("another letter case"));
  CHECK(run("/../dup").says("leaves the data root"));
  CHECK(run("dup", "a/%2e%2e/%2E%2E/out").says("job.usql:20:2: error"));
  CHECK(run("dup", "In").says("it is a folder"));
  CHECK(run("adl://lake/a").says("--mount adl://lake/=DIR"));
  CHECK(run("In/{*}.tsv").says("--allow-empty"));
  CHECK(run("In/{*}.tsv", "out", {"--allow-empty"}).status == 0);
  CHECK(box.read("out") == "");
}

TEST_CASE("file sets bind virtual columns, and pruned files are not read") {
  Sandbox box;
  box.write("b c/2020-02-29_7.csv", "2\n");
  box.write("a/2019-12-31_10.csv", "1\n");
  box.write("a/2021-02-29_1.csv", "no such day\n");
  box.write("a/2021-01-01_x.csv", "no number\n");
  box.write("a/2021-01-01_13.csv", "pruned\n");
  const FileColumn columns[] = {{{"site", ScalarType::kString, 0}},
                                {{"day", ScalarType::kDateTime, 0}},
                                {{"part", ScalarType::kInt, 0}},
                                {{"size", ScalarType::kLong, 1}, FileColumnKind::kLength}};
  TextFormat out = numbers();
  for (const FileColumn& column : columns) out.columns.push_back(column.column);
  const auto write = [&](WorkerState* worker, const Row& row, const Slot* values) {
    write_row(local<TextBuffer>(worker, 0), out, {row[0], values[0], values[1], values[2], values[3]});
  };
  const auto keep = [](WorkerState*, const Slot* values, const uint8_t*) { return load<int32_t>(&values[2]) != 13; };
  const Outcome outcome = box.run([&](Job* job) {
    scan(job, "/{site}/{day:yyyy}-{day:MM}-{day:dd}_{part}.{*}", numbers(), write, {output(job, "out", out, 0)},
         {.column_count = 4, .columns = columns, .keep = keep});
  });
  CHECK(outcome.messages == "");
  CHECK(box.read("out") == "1,\"a\",2019-12-31T00:00:00.0000000,10,2\r\n2,\"b c\",2020-02-29T00:00:00.0000000,7,2\r\n");
}

TEST_CASE("an unreadable folder fails a file set only if its files may be wanted") {
  Sandbox box;
  for (const char* name : {"a/2019/12/1", "a/2020/01/1", "a/2020/01/2", "b/2020/01/1"}) box.write(name, "1\n");
  const FileColumn columns[] = {
      {{"site", ScalarType::kString, 0}}, {{"day", ScalarType::kDateTime, 0}}, {{"part", ScalarType::kInt, 0}}};
  static DateTime first_day;
  const auto keep = [](WorkerState*, const Slot* values, const uint8_t* is_unknown) {
    const auto lacks = [&](size_t index) { return is_unknown != nullptr && is_unknown[index] != 0; };
    return (lacks(0) || load<String>(&values[0]).view() == "a") &&
           (lacks(1) || load<DateTime>(&values[1]).ticks() >= first_day.ticks()) &&
           (lacks(2) || load<int32_t>(&values[2]) == 1);
  };
  const auto run = [&](int year, int month, const std::string& last_step = "{part}") {
    first_day = make_date_time(date_ticks(year, month, 1));
    const auto write = [](WorkerState* worker, const Row& row, const Slot*) {
      write_row(local<TextBuffer>(worker, 0), numbers(), row);
    };
    return box.run([&](Job* job) {
      scan(job, "/{site}/{day:yyyy}/{day:MM}/" + last_step, numbers(), write, {output(job, "out", numbers(), 0)},
           {.column_count = 3, .columns = columns, .keep = keep});
    });
  };
  // One cannot be listed; in the other, names can be read but lead nowhere.
  chmod(box.path("a/2019").c_str(), 0);
  chmod(box.path("b/2020/01").c_str(), 0444);
  CHECK(as_user(box, [&] { return run(2020, 1).status == 0 && box.read("out") == "1\r\n"; }));
  CHECK(as_user(box, [&] { return geteuid() == 0 || run(2019, 12).says("a/2019: error: cannot list"); }));
  CHECK(as_user(box, [&] { return run(2020, 1, "{part}.typo").says("matches no file"); }));
  for (const char* name : {"a/2019", "b/2020/01"}) chmod(box.path(name).c_str(), 0755);
}

TEST_CASE("the data can name more outputs than there are file descriptors") {
  Sandbox box;
  const TextFormat in{{{"team", ScalarType::kString, 0}, {"n", ScalarType::kInt, 0}}};
  TextFormat out = numbers();
  out.header = true;
  const auto write = [&](WorkerState* worker, const Row& row, const Slot*) {
    usql_text_route(local<TextBuffer>(worker, 0), &*row[0]);
    write_row(local<TextBuffer>(worker, 0), out, {row[1]});
  };
  const auto run = [&] {
    return box.run(
        [&](Job* job) { scan(job, "in", in, write, {output(job, "by/{team}/rows", out, 0, {in.columns[0]})}); },
        {"--morsel-size", "1K", "--threads", "3", "--memory", "16K"});
  };
  for (const char* bad : {"a/b", "..", ".", ""}) {
    box.write("in", concat("red,1\n", bad, ",2\n"));
    CHECK(run().says("in:2: note"));
    CHECK(box.listing() == "in");
  }
  std::string rows;
  for (int number = 0; number < 900; ++number) rows += concat('t', number % 300, ',', number, '\n');
  box.write("in", rows);
  CHECK(in_child([&] {
          const rlimit limit{40, 40};
          setrlimit(RLIMIT_NOFILE, &limit);
          return run().status;
        }) == 0);
  CHECK(box.read("by/t299/rows") == "\"n\"\r\n299\r\n599\r\n899\r\n");
}

TEST_CASE("an output keeps the permissions of the file that it replaces") {
  Sandbox box;
  box.write("in", "1\n");
  for (const mode_t mode : {0200, 0600, 0664}) {
    box.write("out", "old");
    REQUIRE(chmod(box.path("out").c_str(), mode) == 0);
    REQUIRE(copy(box, "in", numbers(), "out", numbers()).messages == "");
    CHECK((File::open(box.path("out"), O_PATH).status().st_mode & 0777) == mode);
  }
}

TEST_CASE("the umask holds for outputs, but leaves the job its own files and folders") {
  for (const mode_t mask : {0277, 0777, 0027}) {
    Sandbox box;
    box.write("in", "1\n");
    const auto mode_of = [&](const std::string& name) {
      return File::open(box.path(name), O_PATH).status().st_mode & 0777;
    };
    const auto check_own = [&](int32_t) {
      const std::string journal = ".usql-journals/" + list_folder(box.path(".usql-journals")).at(0);
      if (mode_of(".usql-journals") < 0700 || mode_of(journal) < 0600) fail("the journal is of no use");
    };
    CHECK(as_user(box, [&] {
      umask(mask);
      return copy_twice(box, check_own).status == 0;
    }));
    CHECK(box.listing() == "a in new new/b");
    CHECK(mode_of("new") == (0700 | (0777 & ~mask)));
    CHECK(mode_of("new/b") == (0666 & ~mask));
  }
}

TEST_CASE("named files keep the order of their rows, however many workers write and compress them") {
  Sandbox box;
  const TextFormat in{{{"team", ScalarType::kString, 0}, {"n", ScalarType::kInt, 0}}};
  const TextFormat out = numbers();
  const auto write = [&](WorkerState* worker, const Row& row, const Slot*) {
    usql_text_route(local<TextBuffer>(worker, 0), &*row[0]);
    write_row(local<TextBuffer>(worker, 0), out, {row[1]});
  };
  std::string rows;
  std::map<std::string, std::string> expected;
  for (int number = 0; number < 400'000; ++number) {
    const std::string team = concat('t', number % 5 == 0 ? number % 7 : 0);
    rows += concat(team, ',', number, '\n');
    expected[team] += concat(number, "\r\n");
  }
  box.write("in", rows);
  for (const char* morsel : {"2K", "256K"}) {
    const auto start = [&](Job* job) {
      scan(job, "in", in, write, {output(job, "{team}.gz", out, 0, {in.columns[0]})});
    };
    REQUIRE(box.run(start, {"--morsel-size", morsel, "--threads", "4"}).messages == "");
    for (const auto& [team, text] : expected) {
      REQUIRE(copy(box, team + ".gz", out, "plain", out).messages == "");
      CHECK((box.read("plain") == text));
    }
  }
}

TEST_CASE("memory gives up only the regions in which no chunk is in use") {
  constexpr size_t kChunks = 256 * (kHugePage / Memory::kChunkSize);
  Memory memory(uint64_t{4} << 30, 1, "");
  std::vector<char*> kept;
  std::vector<char*> freed;
  for (size_t index = 0; index < kChunks; ++index) {
    const size_t batch = index % Memory::kBatches;
    (batch > 3 || index % 4001 == 0 ? kept : freed).push_back(memory.allocate(0, Memory::kChunkSize, batch));
  }
  for (char* chunk : freed) memory.release(0, chunk, Memory::kChunkSize);
  const std::vector<char*> idle = memory.take_idle_regions();
  CHECK(idle.size() > 64);
  for (size_t count = 0; count < freed.size() / 4; ++count) kept.push_back(memory.allocate(0, Memory::kChunkSize, 0));
  std::ranges::sort(kept);
  CHECK(std::ranges::adjacent_find(kept) == kept.end());
  for (char* region : idle)
    CHECK(std::ranges::lower_bound(kept, region) == std::ranges::lower_bound(kept, region + kHugePage));
}

TEST_CASE("a file in memory has exactly what was appended, wherever that ends among its huge pages") {
  for (const size_t size : {size_t{0}, kHugePage - 1, kHugePage, kHugePage + 1, 3 * kHugePage, 4 * kHugePage + 99}) {
    GrowingFile file(File(memfd_create("output", MFD_CLOEXEC), "output"));
    REQUIRE(file.is_in_memory());
    std::thread supplier([&] { file.expect_size(size % 2 == 0 ? size : size + 2 * kHugePage); });
    std::string bytes;
    while (bytes.size() < size) {
      const std::string piece(std::min<size_t>(300'007, size - bytes.size()),
                              static_cast<char>('a' + bytes.size() % 26));
      file.append(piece);
      bytes += piece;
    }
    supplier.join();
    file.trim();
    CHECK((file.file().read_all() == bytes));
  }
}

}  // namespace
}  // namespace usql::rt::testing
