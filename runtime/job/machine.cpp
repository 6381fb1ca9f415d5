// Asks the kernel and the processor. Nothing here needs /proc or /sys to be mounted.
#include "runtime/job/machine.h"

#include <cpuid.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "runtime/io/file.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

std::string read_setting(const std::string& path) {
  const File file = File::try_open(path, O_RDONLY);
  return file.is_open() ? file.read_all() : "";
}

// 0 for "max", "-1" and a missing file.
uint64_t leading_number(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void lower(uint64_t& value, uint64_t limit) {
  if (limit != 0) value = std::min(value, limit);
}

void lower_processors(Allowance& allowance, uint64_t quota, uint64_t period) {
  if (period != 0) lower(allowance.processors, (quota + period - 1) / period);
}

// `controllers` is empty in the unified hierarchy.
void apply_folder(const std::string& folder, std::string_view controllers, Allowance& allowance) {
  const auto number = [&folder](const char* name) { return leading_number(read_setting(folder + name)); };
  if (controllers.empty()) {
    lower(allowance.memory, number("/memory.max"));
    lower(allowance.memory, number("/memory.high"));
    const std::string setting = read_setting(folder + "/cpu.max");
    std::string_view period = setting;
    const uint64_t quota = leading_number(take_until(period, ' '));
    lower_processors(allowance, quota, leading_number(period));
  } else if (controllers == "memory") {
    lower(allowance.memory, number("/memory.limit_in_bytes"));
  } else if (controllers == "cpu" || controllers == "cpu,cpuacct") {
    lower_processors(allowance, number("/cpu.cfs_quota_us"), number("/cpu.cfs_period_us"));
  }
}

// The CPUID registers that hold features, by leaf.
enum Word : uint8_t { kBasicC, kExtendedB, kExtendedC, kExtendedD, kLaterA, kVendorC, kWordCount };

// The register state that the kernel must save for a feature to be usable.
constexpr uint8_t kYmm = 0x06;
constexpr uint8_t kZmm = 0xE6;

struct Feature {
  std::string_view name;
  Word word;
  uint8_t bit;
  uint8_t state = 0;
};

// Those that a compiler uses without being asked by an intrinsic, and the carry-less multiply of the text index.
constexpr Feature kFeatures[] = {
    {"sse3", kBasicC, 0},
    {"pclmul", kBasicC, 1},
    {"ssse3", kBasicC, 9},
    {"fma", kBasicC, 12, kYmm},
    {"cx16", kBasicC, 13},
    {"sse4.1", kBasicC, 19},
    {"sse4.2", kBasicC, 20},
    {"crc32", kBasicC, 20},
    {"movbe", kBasicC, 22},
    {"popcnt", kBasicC, 23},
    {"aes", kBasicC, 25},
    {"avx", kBasicC, 28, kYmm},
    {"f16c", kBasicC, 29, kYmm},
    {"bmi", kExtendedB, 3},
    {"avx2", kExtendedB, 5, kYmm},
    {"bmi2", kExtendedB, 8},
    {"avx512f", kExtendedB, 16, kZmm},
    {"avx512dq", kExtendedB, 17, kZmm},
    {"adx", kExtendedB, 19},
    {"avx512ifma", kExtendedB, 21, kZmm},
    {"avx512cd", kExtendedB, 28, kZmm},
    {"avx512bw", kExtendedB, 30, kZmm},
    {"avx512vl", kExtendedB, 31, kZmm},
    {"avx512vbmi", kExtendedC, 1, kZmm},
    {"avx512vbmi2", kExtendedC, 6, kZmm},
    {"gfni", kExtendedC, 8},
    {"avx512vnni", kExtendedC, 11, kZmm},
    {"avx512bitalg", kExtendedC, 12, kZmm},
    {"avx512vpopcntdq", kExtendedC, 14, kZmm},
    {"avx512fp16", kExtendedD, 23, kZmm},
    {"avxvnni", kLaterA, 4, kYmm},
    {"avx512bf16", kLaterA, 5, kZmm},
    {"sahf", kVendorC, 0},
    {"lzcnt", kVendorC, 5},
    {"sse4a", kVendorC, 6},
};

struct Processor {
  std::array<uint32_t, kWordCount> words{};
  uint32_t saved_state = 0;

  Processor() {
    constexpr int kKernelSavesState = 27;
    uint32_t unused = 0;
    __get_cpuid(1, &unused, &unused, &words[kBasicC], &unused);
    __get_cpuid_count(7, 0, &unused, &words[kExtendedB], &words[kExtendedC], &words[kExtendedD]);
    __get_cpuid_count(7, 1, &words[kLaterA], &unused, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &words[kVendorC], &unused);
    if ((words[kBasicC] >> kKernelSavesState & 1) != 0)
      asm volatile("xgetbv" : "=a"(saved_state), "=d"(unused) : "c"(0));
    // For measuring and testing the AVX2 code on a processor that has more.
    if (std::getenv("USQL_NO_AVX512")) saved_state &= kYmm;
  }

  bool has(const Feature& feature) const {
    return (words[feature.word] >> feature.bit & 1) != 0 && (saved_state & feature.state) == feature.state;
  }
};

}  // namespace

void apply_cgroup_limits(std::string_view membership, const std::string& root, Allowance& allowance) {
  while (!membership.empty()) {
    std::string_view path = take_until(membership, '\n');
    take_until(path, ':');
    const std::string_view controllers = take_until(path, ':');
    const std::string mount = controllers.empty() ? root : concat(root, '/', controllers);
    // A limit on any ancestor binds too.
    for (; path.size() > 1 && path.front() == '/'; path = path.substr(0, path.rfind('/'))) {
      apply_folder(concat(mount, path), controllers, allowance);
    }
    apply_folder(mount, controllers, allowance);
  }
}

Allowance find_allowance() {
  Allowance allowance{1, uint64_t{1} << 30};
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) allowance.processors = static_cast<uint64_t>(CPU_COUNT(&mask));
  struct sysinfo system{};
  if (sysinfo(&system) == 0) allowance.memory = uint64_t{system.totalram} * system.mem_unit;
  apply_cgroup_limits(read_setting("/proc/self/cgroup"), "/sys/fs/cgroup", allowance);
  // Not every site has Slurm enforce what it allots.
  if (const char* count = std::getenv("SLURM_CPUS_ON_NODE")) lower(allowance.processors, leading_number(count));
  if (const char* megabytes = std::getenv("SLURM_MEM_PER_NODE"))
    lower(allowance.memory, leading_number(megabytes) << 20);
  return allowance;
}

std::string missing_cpu_features(std::string_view features) {
  static const Processor processor;
  std::string missing;
  while (!features.empty()) {
    std::string_view name = take_until(features, ',');
    if (name.starts_with('+')) name.remove_prefix(1);
    const Feature* feature = std::ranges::find(kFeatures, name, &Feature::name);
    if (feature != std::end(kFeatures) && !processor.has(*feature))
      missing += concat(missing.empty() ? "" : ", ", name);
  }
  return missing;
}

}  // namespace usql::rt
