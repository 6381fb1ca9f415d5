// Applies a scan's RowTests to the batches of a GroupReader, so that other fields are decoded only for the rows that
// pass.
//
// A test of one field that has a dictionary is run on the dictionary, once for each row group. Tests run in the order
// of how many rows each has removed for its cost, and a join's filter that removes few is left out for a while.
#pragma once

#include "runtime/formats/parquet/reader.h"

namespace usql::rt::parquet {

// One worker's.
class Sieve {
 public:
  Sieve(std::span<const Field> fields, std::span<const RowTest> tests);

  void start_group();
  // Those of the reader's `count` rows that pass. They last until the next call.
  std::span<const uint16_t> apply(Worker& worker, GroupReader& reader, size_t count);

 private:
  struct Test {
    const RowTest* test;
    // These fade with each group.
    double seen = 0;
    double passed = 0;
    double cost = 1;
    // For each value in this group's dictionary, whether it passes.
    std::vector<uint8_t> verdicts;
  };

  void judge_dictionary(Worker& worker, Test& test, std::span<char> dictionary);

  std::span<const Field> fields_;
  std::vector<Test> tests_;
  std::array<uint16_t, kBatchRows> rows_{};
};

}  // namespace usql::rt::parquet
