// One worker's sample of the keys that reach joins, aggregates and partitions.
//
// The gap between samples is random, so that no pattern in the data fools it, and grows with the rows seen: a small
// input is counted exactly, and a large one costs a few thousand samples.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "runtime/abi/job.h"
#include "runtime/profile/report.h"

namespace usql::rt {

class KeySamples {
 public:
  void add_part(ScalarType type, bool is_null, const void* value);
  // Counts the key whose parts were added. Returns how many rows to pass over before the next.
  int64_t end_key(uint32_t operator_id, uint32_t input);

  // Gives each input its heaviest keys. The operators' rows must be known.
  static void report(const std::vector<KeySamples>& workers, Report& report);

 private:
  struct Count {
    uint64_t rows = 0;
    uint64_t samples = 0;
  };
  struct Input {
    uint64_t rows = 0;
    uint64_t weight = 1;  // Of the next sample: the mean of the gap before it.
    std::unordered_map<std::string, Count> keys;
  };

  std::map<std::pair<uint32_t, uint32_t>, Input> inputs_;
  std::string key_;
  uint64_t random_ = 0x9E3779B97F4A7C15;
};

}  // namespace usql::rt
