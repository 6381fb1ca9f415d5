#include "runtime/formats/parquet/sieve.h"

#include <numeric>

#include "runtime/abi/records.h"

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
  test.verdicts.assign(dictionary.size() / size, 0);
  std::vector<char*> columns(field + 1);
  for (size_t first = 0; first < test.verdicts.size(); first += kBatchRows) {
    std::array rows = kAllRows;
    columns[field] = dictionary.data() + first * size;
    Selection passing{columns.data(), rows.data(), std::min<uint64_t>(kBatchRows, test.verdicts.size() - first)};
    test.test->narrow(&worker, &passing);
    for (const uint16_t row : std::span(rows).first(passing.count)) test.verdicts[first + row] = 1;
  }
}

std::span<const uint16_t> Sieve::apply(Worker& worker, GroupReader& reader, size_t count) {
  if (tests_.empty()) return std::span(kAllRows).first(count);
  rows_ = kAllRows;
  Selection selection{reader.columns(), rows_.data(), count};
  for (Test& each : tests_) {
    const RowTest& test = *each.test;
    if (selection.count == 0) break;
    const bool is_useless = each.seen >= kFairTrial && each.passed > each.seen * kUselessShare;
    if (test.filter != nullptr && (test.filter->bits == nullptr || is_useless)) continue;
    const std::span rows(rows_.data(), selection.count);
    const LeafReader* indexed = test.field_count == 1 ? reader.indexed(test.fields[0]) : nullptr;
    if (indexed != nullptr && each.verdicts.empty() &&
        indexed->dictionary().size() <= rows.size() * kMostValuesPerRow * fields_[test.fields[0]].type->size) {
      judge_dictionary(worker, each, indexed->dictionary());
    }
    each.cost = 1;
    if (indexed != nullptr && !each.verdicts.empty()) {
      size_t kept = 0;
#pragma unroll 4
      for (const auto [verdicts, indexes] = std::pair(each.verdicts.data(), indexed->held_indexes());
           const uint16_t row : rows) {
        rows[kept] = row;
        kept += verdicts[indexes[row]];
      }
      selection.count = kept;
    } else {
      for (const uint64_t field : std::span(test.fields, test.field_count)) {
        reader.fetch(field, rows);
        each.cost += fields_[field].type->shape == TypeShape::kString ? 8 : 1;
      }
      test.narrow(&worker, &selection);
    }
    each.seen += static_cast<double>(rows.size());
    each.passed += static_cast<double>(selection.count);
  }
  return {rows_.data(), selection.count};
}

}  // namespace usql::rt::parquet
