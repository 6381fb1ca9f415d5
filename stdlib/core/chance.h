// Lets several processes see the same clock readings and random numbers.
#pragma once

#include <cstdint>

namespace usql {

// While a thread has set this, each such value passes through it.
inline thread_local uint64_t (*chance_filter)(uint64_t fresh) noexcept = nullptr;

inline uint64_t filter_chance(uint64_t fresh) noexcept { return chance_filter ? chance_filter(fresh) : fresh; }

}  // namespace usql
