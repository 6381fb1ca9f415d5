// The states of aggregates. All-zero bytes are the state of no values, and no null is ever added.
#pragma once

#include "runtime/abi/job.h"

namespace usql::rt {

enum class FoldKind : uint32_t {
  kSum,
  kMin,
  kMax,
  kSquares,  // Of doubles.
  kCollect,  // Concatenates byte[] values.
};

constexpr bool has_bytes(ScalarType type) { return type >= ScalarType::kString; }

// Where `type` has bytes, a state starts with a String, and merging needs nothing else of it.
constexpr uint32_t fold_state_size(FoldKind kind, ScalarType type) {
  if (has_bytes(type)) return 32;
  if (kind == FoldKind::kSquares || type == ScalarType::kDecimal || type >= ScalarType::kGuid) return 24;
  return kind == FoldKind::kSum && type >= ScalarType::kLong ? 16 : 8;
}

extern "C" {

// `kind` and `type` are constants. A state keeps bytes in `arena`, and overwrites them with later ones.
void usql_fold_add(FoldKind kind, ScalarType type, void* state, const void* value, Arena* arena);
void usql_fold_merge(FoldKind kind, ScalarType type, void* state, const void* other, Arena* arena);
// Empties the MIN or MAX of a string or byte[], which keeps its buffer.
void usql_fold_forget_bytes(void* state);
// A sum is a long, a decimal, or for reals and ulong a double. Throws where it overflows.
void usql_fold_result(FoldKind kind, ScalarType type, const void* state, void* result);
}

}  // namespace usql::rt
