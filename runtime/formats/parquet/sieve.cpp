#include "runtime/formats/parquet/sieve.h"

#include <numeric>

#include "runtime/abi/records.h"
#include "runtime/formats/parquet/kernels.h"

namespace usql::rt::parquet {
namespace {

constexpr auto kAllRows = [] {
  std::array<uint16_t, kBatchRows> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

// A dictionary is judged whole unless it is far larger than what is left of a batch.
constexpr size_t kMostValuesPerRow = 24;
constexpr double kFading = 0.75;
constexpr double kFairTrial = 2 * kBatchRows;
constexpr double kUselessShare = 0.85;

void look_up(const uint8_t* by_index, const uint32_t* indexes, std::span<const uint16_t> rows, size_t row_count,
             uint8_t* verdicts) {
  if (rows.size() == row_count) {
#pragma unroll 8
    for (size_t row = 0; row < row_count; ++row) verdicts[row] = by_index[indexes[row]];
    return;
  }
#pragma unroll 4
  for (const uint16_t row : rows) *verdicts++ = by_index[indexes[row]];
}

}  // namespace

Sieve::Sieve(std::span<const Field> fields, std::span<const RowTest> tests) : fields_(fields) {
  for (const RowTest& test : tests) tests_.push_back({&test});
}

void Sieve::start_group() {
  for (Test& test : tests_) {
    test.seen *= kFading;
    test.passed *= kFading;
    test.verdicts.clear();
  }
  // One that no row has reached stays behind the others.
  std::ranges::sort(tests_, {}, [](const Test& test) {
    return std::pair((test.passed - test.seen) / (test.seen + 1) / test.cost, test.test);
  });
}

void Sieve::judge_dictionary(Worker& worker, Test& test, std::span<char> dictionary) {
  const size_t field = test.test->fields[0];
  const size_t size = fields_[field].type->size;
  const size_t count = dictionary.size() / size;
  test.verdicts.resize(count + kBatchRows);
  std::vector<char*> columns(field + 1);
  for (size_t first = 0; first < count; first += kBatchRows) {
    columns[field] = dictionary.data() + first * size;
    const Selection values{columns.data(), kAllRows.data(), std::min<uint64_t>(kBatchRows, count - first)};
    test.test->judge(&worker, &values, &test.verdicts[first]);
  }
}

std::span<const uint16_t> Sieve::apply(Worker& worker, GroupReader& reader, size_t count) {
  std::span<const uint16_t> rows = std::span(kAllRows).first(count);
  for (Test& each : tests_) {
    const RowTest& test = *each.test;
    if (rows.empty()) break;
    const bool is_useless = each.seen >= kFairTrial && each.passed > each.seen * kUselessShare;
    if (test.filter != nullptr && (test.filter->bits == nullptr || is_useless)) continue;
    const LeafReader* indexed = test.field_count == 1 ? reader.indexed(test.fields[0]) : nullptr;
    if (indexed != nullptr && each.verdicts.empty() &&
        indexed->dictionary().size() <= rows.size() * kMostValuesPerRow * fields_[test.fields[0]].type->size) {
      judge_dictionary(worker, each, indexed->dictionary());
    }
    each.cost = 1;
    std::array<uint8_t, kBatchRows> verdicts;
    if (indexed != nullptr && !each.verdicts.empty()) {
      look_up(each.verdicts.data(), indexed->held_indexes(), rows, count, verdicts.data());
    } else {
      for (const uint64_t field : std::span(test.fields, test.field_count)) {
        reader.fetch(field, rows);
        each.cost += fields_[field].type->shape == TypeShape::kString ? 8 : 1;
      }
      const Selection selection{reader.columns(), rows.data(), rows.size()};
      test.judge(&worker, &selection, verdicts.data());
    }
    each.seen += static_cast<double>(rows.size());
    rows = {rows_.data(), usable_kernels().front().keep(rows, verdicts.data(), rows_.data())};
    each.passed += static_cast<double>(rows.size());
  }
  return rows;
}

}  // namespace usql::rt::parquet
