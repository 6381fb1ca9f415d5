// What the machine offers this process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace usql::rt {

struct Allowance {
  uint64_t processors;
  uint64_t memory;
};

// The affinity mask and the physical memory, lowered by the limits of the process's cgroups.
Allowance find_allowance();

// Lowers `allowance` by the cgroups that `membership` lists, as /proc/self/cgroup does, under the mount `root`.
void apply_cgroup_limits(std::string_view membership, const std::string& root, Allowance& allowance);

// Those of `features`, a list in LLVM's names such as "avx2,bmi2", that this processor or its kernel lacks.
std::string missing_cpu_features(std::string_view features);

// A function with this attribute may run only where has_avx2().
#define USQL_AVX2_FEATURES "avx2,bmi,bmi2,popcnt,pclmul"
#define USQL_AVX2 __attribute__((target(USQL_AVX2_FEATURES)))

inline bool has_avx2() {
  static const bool kHasIt = missing_cpu_features(USQL_AVX2_FEATURES).empty();
  return kHasIt;
}

// `body`, and all that should profit, must always be inlined.
template <class Body>
auto with_best_instructions(Body body) {
  // No store can change what a local copy has captured, so that stays in registers.
  const auto with_avx2 = [&]() USQL_AVX2 { return auto(body)(); };
  return has_avx2() ? with_avx2() : body();
}

}  // namespace usql::rt
