// What the Parquet writer writes, the reader reads back; and what either must refuse.
#include "runtime/formats/parquet/parquet.h"

#include <doctest/doctest.h>

#include <random>

#include "runtime/formats/parquet/encodings.h"
#include "runtime/formats/parquet/from_physical.h"
#include "runtime/formats/parquet/kernels.h"
#include "runtime/formats/parquet/shape.h"
#include "runtime/job/job.h"
#include "stdlib/core/hash.h"
#include "tests/runtime/harness.h"
#include "tests/support/column_types.h"

namespace usql::rt::testing {
namespace {

using enum ScalarType;
using Values = std::vector<Slot>;

// Equal only for equal values. A decimal's scale is the file's, so it is left out.
std::string spell(const TypeInfo& type, const void* value) {
  if (is_null(type, value)) return "null";
  const std::optional<ScalarType> scalar = scalar_type_of(type);
  if (scalar == kString || scalar == kBytes) return concat('"', load<String>(value).view(), '"');
  const Slot normal = scalar == kDecimal ? slot_cast<Slot>(normalize(load<Decimal>(value))) : Slot{};
  if (scalar) return {static_cast<const char*>(scalar == kDecimal ? &normal : value), core_of(type).size};
  const auto items = load<Array<char>>(value);
  const size_t stride = type.argument_count == 1 ? type.arguments[0]->size : sizeof(MapEntry);
  std::string text = "[";
  for (size_t i = 0; i < items.size * type.argument_count; ++i) {
    const size_t part = i % type.argument_count;
    text += spell(*type.arguments[part], items.data + i / type.argument_count * stride + part * sizeof(Slot)) + ",";
  }
  return text + "]";
}

struct Table : Sandbox {
  // From a pool of `variety` values. Decimals and times fit the default column.
  Slot draw(const TypeInfo& type, uint64_t variety) {
    if (can_be_null(type) && random() % 100 < null_percent) return {};
    const std::optional<ScalarType> scalar = scalar_type_of(type);
    if (!scalar) return draw_container(type, variety);
    const uint64_t bits = combine_hashes(random() % variety, 1);
    Slot value{{bits, ~bits}};
    if (scalar == kBool) value.words[0] &= 1;
    if (scalar == kDecimal) store(&value, pack_decimal(Int128{static_cast<int64_t>(bits) >> bits % 64} * 5, bits % 9));
    if (scalar == kDateTime) value.words[0] = bits % kMaxTicks / 10 * 10;
    if (scalar >= kString) store(&value, copy(arena, concat(bits, "é", bits).substr(0, bits % 2 == 0 ? bits % 9 : 99)));
    if (type.shape == TypeShape::kNullable) reinterpret_cast<char*>(&value)[core_of(type).size] = 1;
    return value;
  }

  Slot draw_container(const TypeInfo& type, uint64_t variety) {
    const size_t count = random() % 4;
    auto* entries = arena.allocate<MapEntry>(count);
    for (size_t i = 0; i < count; ++i) {
      const Slot item = draw(*type.arguments[type.argument_count - 1], variety);
      if (type.shape == TypeShape::kMap) entries[i] = {{{i}}, item};
      if (type.shape != TypeShape::kMap) set_element(TypeOf<T0>{type.arguments[0]}, entries, i, item);
    }
    return slot_cast<Slot>(Array<MapEntry>{entries, count});
  }

  void add(const TypeInfo* type, Values values) {
    fields.push_back({lasting(concat('c', fields.size(), '\0')).data, type, 1});
    columns.push_back(std::move(values));
  }
  void add_drawn(const TypeInfo* type, size_t rows, uint64_t variety) {
    Values values(rows);
    for (Slot& value : values) value = draw(*type, variety);
    add(type, std::move(values));
  }

  Outcome save(std::string_view options = "", Nullable<int32_t> group_rows = {}, const Flags& flags = {}) {
    struct Rows final : Source {
      Rows(Pipeline& feeding, std::function<void()> feed) : Source(feeding), body(std::move(feed)) {}
      uint64_t size() const override { return 0; }
      void run() override { body(); }
      std::function<void()> body;
    };
    static constexpr size_t kTaskRows = 1500;
    const auto write_rows = [this](WorkerState* worker, const void* task) {
      auto* buffer = local<ColumnBuffer>(worker, 0);
      const size_t begin = load<uint64_t>(task) * kTaskRows;
      for (size_t row = begin; row < std::min(begin + kTaskRows, columns[0].size()); ++row) {
        if (const Slot name{{row % file_count}}; file_count > 1) usql_columns_route(buffer, &name);
        for (size_t i = 0; i < fields.size(); ++i) {
          char* place = address_at(*fields[i].type, buffer->batch.columns[i], buffer->batch.row_count);
          usql_columns_keep(buffer, fields[i].type, std::memcpy(place, &columns[i][row], fields[i].type->size));
        }
        usql_columns_end_row(buffer);
      }
    };
    const auto start = [&](Job* job) {
      static constexpr Column kName{"k", kInt, 0};
      OutputRequest request{{.path = "/t.parquet"_s, .enabled = 1}, fields.size(), fields.data(), 0};
      if (file_count > 1) request.files = {"/t{k}.parquet"_s, 1, &kName, 0, 1};
      Sink* sink =
          usql_format_output(job, ParquetOutputters::Parquet(arena, {}, group_rows, lasting(options)), &request);
      Pipeline* feeding = pipeline(job, write_rows, {sink});
      job->add<Rows>(*feeding, [=, this] {
        job->run_phase(*feeding, columns[0].size() / kTaskRows + 1,
                       [=](Worker& worker, uint64_t task) { feeding->run(worker, &task); });
      });
    };
    return run(start, flags);
  }

  // Leaves the rows in `seen`.
  Outcome scan(const Flags& flags = {}, const std::vector<Comparison>& comparisons = {}) {
    std::mutex mutex;
    std::map<uint64_t, std::vector<std::string>> by_task;
    const auto keep_rows = [&](WorkerState* worker, const void* given) {
      const auto& batch = *static_cast<const ColumnBatch*>(given);
      const std::lock_guard lock(mutex);
      for (size_t row = 0; row < batch.row_count; ++row) {
        std::string& text = by_task[worker->sequence].emplace_back();
        for (size_t i = 0; i < fields.size(); ++i)
          text += spell(*fields[i].type, address_at(*fields[i].type, batch.columns[i], row));
      }
    };
    const auto start = [&](Job* job) {
      const String path = file_count > 1 ? "/t{*}.parquet"_s : "/t.parquet"_s;
      const ScanRequest request{{.path_count = 1, .paths = &path, .enabled = 1},
                                fields.size(),
                                fields.data(),
                                comparisons.size(),
                                comparisons.data()};
      usql_format_scan(job, ParquetExtractors::Parquet(arena), &request, pipeline(job, keep_rows));
    };
    const Outcome outcome = run(start, flags);
    seen.clear();
    for (const auto& [task, rows] : by_task) seen.append_range(rows);
    return outcome;
  }

  bool reads_back(const Flags& flags = {}) {
    REQUIRE(scan(flags).messages == "");
    std::vector<std::string> rows(columns[0].size());
    for (size_t i = 0; i < fields.size(); ++i) {
      for (size_t row = 0; row < rows.size(); ++row) rows[row] += spell(*fields[i].type, &columns[i][row]);
    }
    std::vector<std::string> by_file;
    for (size_t file = 0; file < file_count; ++file) {
      for (size_t row = file; row < rows.size(); row += file_count) by_file.push_back(rows[row]);
    }
    return seen == by_file;
  }

  test::ColumnTypes types;
  Arena arena;
  std::mt19937_64 random{1};
  uint64_t null_percent = 20;
  size_t file_count = 1;  // At most 10. They take the rows in turn.
  std::vector<Field> fields;
  std::vector<Values> columns;
  std::vector<std::string> seen;
};

Slot decimal(Int128 mantissa, uint32_t scale) { return slot_cast<Slot>(pack_decimal(mantissa, scale)); }
Slot ticks(int64_t count) { return slot_cast<Slot>(count); }

TEST_CASE("Parquet: every type reads back, whatever the codec, the groups, the slices and the threads") {
  constexpr std::string_view kCodecs[] = {"uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4"};
  const size_t type_count = test::ColumnTypes().scalars().size();
  for (uint64_t seed = 0; seed < 2 * type_count; ++seed) {
    CAPTURE(seed);
    Table table;
    auto& random = table.random;
    random.seed(seed);
    table.null_percent = std::array{0, 1, 30, 30, 100}[random() % 5];
    const size_t rows = seed % 11 == 3 ? 20000 : random() % 2500;
    const TypeInfo* plain = table.types.scalars()[seed / 2];
    const TypeInfo* nullable = table.types.or_null(plain);
    std::string options;
    for (const TypeInfo* type : {plain, nullable, table.types.array(plain),
                                 table.types.map(table.types.of(kInt), table.types.array(nullable))}) {
      options += concat(table.fields.size(), '~', kCodecs[random() % std::size(kCodecs)], ',');
      table.add_drawn(type, rows, seed % 2 == 0 ? UINT64_MAX : 1 + random() % 300);
    }
    const Nullable<int32_t> group_rows{static_cast<int32_t>(1 + random() % 900), rows < 20000};
    REQUIRE(table.save(options, group_rows, {"--threads", "1"}).messages == "");
    const std::optional<std::string> bytes = table.read("t.parquet");
    REQUIRE(table.save(options, group_rows, {"--threads", "4"}).messages == "");
    CHECK((table.read("t.parquet") == bytes));
    CHECK(table.reads_back({"--threads", "3", "--morsel-size", std::to_string(2 + random() % (4 * rows + 1))}));
  }
}

TEST_CASE_FIXTURE(Table, "Parquet: a group may keep some pieces and copy others") {
  const Slot long_text = slot_cast<Slot>(lasting(std::string(300, 'x')));
  Values texts(20000);
  for (size_t row = 0; row < texts.size(); ++row) texts[row] = row / 1500 % 3 == 1 ? long_text : Slot{};
  add(types.of(kString), texts);
  add_drawn(types.of(kInt), texts.size(), UINT64_MAX);
  REQUIRE(save("", {7000, true}, {"--memory", "100M", "--threads", "1"}).messages == "");
  const std::optional<std::string> all_copied = read("t.parquet");
  REQUIRE(save("", {7000, true}, {"--memory", "1G", "--threads", "4"}).messages == "");
  CHECK((read("t.parquet") == all_copied));
  CHECK(reads_back());
}

TEST_CASE_FIXTURE(Table, "Parquet: files that the data names get no tiny groups from a small budget") {
  file_count = 10;
  add_drawn(types.of(kString), 20000, UINT64_MAX);
  add_drawn(types.array(types.or_null(types.of(kInt))), 20000, 50);
  for (const int32_t rows : {700, 0}) {
    REQUIRE(save("", {rows, rows != 0}, {"--memory", "2M", "--threads", "1"}).messages == "");
    const std::optional<std::string> bytes = read("t3.parquet");
    REQUIRE(save("", {rows, rows != 0}, {"--memory", "2M", "--threads", "4"}).messages == "");
    CHECK((read("t3.parquet") == bytes));
    CHECK(reads_back());
    const struct stat status = File::open(path("t3.parquet"), 0).status();
    const InputFile file{path("t3.parquet"), static_cast<uint64_t>(status.st_size), status.st_ino};
    CHECK(parquet::read_footer(*open_plain_input(file), file.size).groups.size() <= 3);
  }
}

TEST_CASE("Parquet: runs and packed numbers read back in any steps") {
  std::mt19937 random(1);
  for (uint32_t bits = 1; bits <= 16; ++bits) {
    std::vector<uint16_t> numbers;
    while (numbers.size() < 3000)
      numbers.resize(numbers.size() + (random() % 9 == 0 ? random() % 90 : 1), random() >> (32 - bits));
    parquet::ByteWriter bytes;
    parquet::write_rle<uint16_t>(numbers, bits, bytes);
    parquet::RleDecoder decoder(bytes.view(), bits);
    std::vector<uint32_t> decoded(numbers.size() + 7);
    for (size_t done = 0, step = 0; done < numbers.size(); done += step)
      decoder.read(&decoded[done], step = std::min<size_t>(random() % 50, numbers.size() - done));
    CHECK(std::equal(numbers.begin(), numbers.end(), decoded.begin()));
  }
}

TEST_CASE("Parquet: every kernel unpacks every width") {
  constexpr size_t kGroups = 9;
  std::mt19937 random(1);
  std::string bytes(kGroups * 32 + kPadding, '\0');
  std::ranges::generate(bytes, random);
  for (uint32_t bits = 0; bits <= 32; ++bits) {
    std::vector<uint32_t> expected(kGroups * parquet::kGroup);
    for (size_t bit = 0; bit < expected.size() * bits; ++bit)
      expected[bit / bits] |= (static_cast<uint32_t>(bytes[bit / 8]) >> bit % 8 & 1) << bit % bits;
    for (const parquet::Kernels& kernels : parquet::usable_kernels()) {
      std::vector<uint32_t> numbers(expected.size());
      kernels.unpack(bytes.data(), bits, kGroups, numbers.data());
      CHECK(numbers == expected);
      CHECK(kernels.highest(numbers.data(), numbers.size() - bits) ==
            *std::max_element(numbers.begin(), numbers.end() - bits));
    }
  }
}

TEST_CASE("Parquet: every kernel keeps the rows that pass, in place") {
  std::mt19937 random(1);
  for (size_t count = 0; count < 300; ++count) {
    std::vector<uint16_t> rows;
    std::vector<uint8_t> verdicts;
    std::vector<uint16_t> expected;
    while (rows.size() < count) {
      rows.push_back(static_cast<uint16_t>(random()));
      if (verdicts.emplace_back(random() % 4 < count % 5) != 0) expected.push_back(rows.back());
    }
    for (const parquet::Kernels& kernels : parquet::usable_kernels()) {
      std::vector<uint16_t> kept = rows;
      kept.resize(kernels.keep(kept, verdicts.data(), kept.data()));
      CHECK(kept == expected);
    }
  }
}

TEST_CASE_FIXTURE(Table, "Parquet: a decimal keeps every precision, and is rounded only on request") {
  add(types.of(kDecimal), {});
  for (uint32_t precision = 1; precision <= 28; ++precision) {
    const auto most = static_cast<Int128>(kWidePowersOfTen[precision]) - 1;
    const std::string option = concat("0:", precision, '.', precision / 2);
    columns[0] = {decimal(most, precision / 2), decimal(-most, precision / 2), decimal(0, 0)};
    REQUIRE(save(option).status == 0);
    CHECK(reads_back());
    columns[0] = {decimal(most + 1, precision / 2)};
    CHECK(save(option).says("too many digits"));
  }
  columns[0] = {decimal(1'234'567'891, 9)};
  CHECK(save("0~gzip").says("has the value 1.234567891, with too many decimals"));
  REQUIRE(save("0.2").status == 0);
  columns[0] = {decimal(123, 2)};
  CHECK(reads_back());
}

TEST_CASE_FIXTURE(Table, "Parquet: a time is cut only on request, and towards the past") {
  const int64_t time = kUnixEpochTicks - 3;
  add(types.of(kDateTime), {ticks(time)});
  CHECK(save().says("\"0:micro\""));
  CHECK(listing() == "");
  for (const auto& [unit, size] : std::map<std::string, int64_t>{
           {"nano", 1}, {"micro", 10}, {"milli", kTicksPerMillisecond}, {"days", kTicksPerDay}}) {
    columns[0] = {ticks(time)};
    REQUIRE(save("0:" + unit).status == 0);
    columns[0] = {ticks(time / size * size)};
    CHECK(reads_back());
  }
  columns[0] = {ticks(0)};
  CHECK(save("0:nano").says("outside the years"));
}

TEST_CASE_FIXTURE(Table, "Parquet: bad parameters and half characters are refused") {
  add(types.of(kString), {slot_cast<Slot>("\xED\xA0\x80"_s)});
  CHECK(save().says("half of a surrogate pair"));
  CHECK(save("1~gzip").says("numbered 0 to 0"));
  CHECK(save("0~rar").says("the codecs are"));
  CHECK(save("0:days").says("column 'c0' is string"));
  CHECK(save("0:9.2").says("column 'c0' is string"));
  CHECK(save("0:29").says("a precision is 1 to 28"));
  CHECK(save("gzip").says("write index"));
  CHECK(save("", {0, true}).says("rowGroupRows must be 1 to"));
}

TEST_CASE_FIXTURE(Table, "Parquet: a column is read as another type only if its values survive") {
  add(types.of(kLong), {ticks(-1), ticks(300)});
  REQUIRE(save().status == 0);
  fields[0].type = types.of(kShort);
  CHECK(reads_back());
  fields[0].type = types.of(kSByte);
  CHECK(scan().says("t.parquet: error: column 'c0': the value 300 does not fit sbyte"));
  fields[0].type = types.of(kString);
  CHECK(scan().says("column 'c0' holds INT64, which cannot be read as string"));
  fields[0].type = types.array(types.of(kLong));
  CHECK(scan().says("cannot be read as SQL.ARRAY<long>"));
}

TEST_CASE_FIXTURE(Table, "Parquet: a byte that is not UTF-8 is found anywhere in a string, and nowhere after it") {
  const parquet::Leaf leaf{"c0", types.of(kString), kString, {.physical = parquet::Physical::kByteArray}};
  for (size_t size = 0; size < 140; ++size) {
    for (size_t at = 0; at <= size; ++at) {
      std::string bytes(size + 1 + kPadding, 'a');
      bytes[at] = '\xFF';
      const String value{bytes.data(), size};
      String text;
      const auto convert = [&] {
        parquet::find_conversion(leaf)(leaf, reinterpret_cast<const char*>(&value), 1, reinterpret_cast<char*>(&text));
      };
      if (at == size) {
        REQUIRE_NOTHROW(convert());
      } else {
        REQUIRE_THROWS_WITH(convert(), doctest::Contains("is not UTF-8"));
      }
    }
  }
}

TEST_CASE_FIXTURE(Table, "Parquet: statistics skip just the groups that cannot match") {
  add(types.of(kInt), {});
  for (int64_t value = -50; value < 50; ++value) columns[0].push_back(ticks(value));
  REQUIRE(save("", {10, true}).status == 0);
  const auto rows = [this](Relation relation, int64_t value) {
    REQUIRE(scan({}, {{0, relation, kLong, ticks(value)}}).status == 0);
    return seen.size();
  };
  CHECK(rows(Relation::kLess, -40) == 10);
  CHECK(rows(Relation::kLessEqual, -40) == 20);
  CHECK(rows(Relation::kGreater, 39) == 10);
  CHECK(rows(Relation::kGreaterEqual, 39) == 20);
  CHECK(rows(Relation::kEqual, 5) == 10);
  CHECK(rows(Relation::kLess, int64_t{1} << 32) == 100);
}

TEST_CASE_FIXTURE(Table, "Parquet: damage anywhere is survived, and any refusal names the file") {
  add_drawn(types.of(kString), 40, 3);
  add_drawn(types.map(types.of(kInt), types.of(kDecimal)), 40, 9);
  REQUIRE(save("0~snappy").status == 0);
  const std::string whole = read("t.parquet").value_or("");
  for (size_t at = 0; at < whole.size(); at += 2) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(random());
    write("t.parquet", bytes);
    const Outcome outcome = scan({"--threads", "1"});
    CHECK((outcome.status == 0 ? seen.size() == 40 : outcome.says("t.parquet: error: ")));
  }
  write("t.parquet", whole.substr(0, whole.size() - 1));
  CHECK(scan().says("cut short"));
}

}  // namespace
}  // namespace usql::rt::testing
