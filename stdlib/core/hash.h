// Hashing for the library's own tables. It has no seed, so every run and every machine agrees.
#pragma once

#include <cstdint>

namespace usql {

inline uint64_t combine_hashes(uint64_t left, uint64_t right) {
  const auto fold = [](uint64_t value) {
    const unsigned __int128 product = static_cast<unsigned __int128>(value) * 0x9E3779B97F4A7C15;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  return fold(fold(left ^ 0x2D358DCCAA6C78A5) + right);
}

}  // namespace usql
