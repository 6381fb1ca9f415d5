#include "runtime/abi/folds.h"

#include <cmath>

#include "runtime/inline/order.h"
#include "stdlib/core/exception.h"
#include "stdlib/numbers/decimal.h"

namespace usql::rt {
namespace {

// The rounding error of each addition is kept apart, so that the order of the rows rarely shows in the result.
struct RealSum {
  double sum;
  double error;

  USQL_INLINE void add(double value) {
    const double next = sum + value;
    const double added = next - sum;
    error += (sum - (next - added)) + (value - added);
    sum = next;
  }
  double result() const { return std::isfinite(sum) ? sum + error : sum; }
};

// Welford's update, and Chan's for two states.
struct Squares {
  double count;
  double mean;
  double squares;

  USQL_INLINE void merge(const Squares& other) {
    if (other.count == 0) return;
    const double distance = other.mean - mean;
    const double share = other.count / (count + other.count);
    squares += other.squares + distance * (count * share) * distance;
    mean += distance * share;
    count += other.count;
  }
};

struct OwnedBytes {
  char* data;
  size_t size;
  size_t capacity;
  char* spare;  // The buffer, while `data` is null to say that there is no value.

  void append(String bytes, Arena& arena) {
    if (data == nullptr) data = spare;
    if (data == nullptr || size + bytes.size > capacity) {
      const size_t wanted = size + bytes.size > 2 * capacity ? size + bytes.size : 2 * capacity;
      data = arena.reallocate(data, size, wanted);
      capacity = wanted;
    }
    std::memcpy(data + size, bytes.data, bytes.size);
    size += bytes.size;
  }
};

template <class X>
USQL_INLINE inline X& as(void* state) {
  return *static_cast<X*>(state);
}

USQL_INLINE inline bool is_better(FoldKind kind, int32_t order) {
  return kind == FoldKind::kMin ? order < 0 : order > 0;
}

// A word-sized MIN is kept as the MAX of inverted words, so that zero is the empty state of both.
USQL_INLINE inline void raise_word(void* state, uint64_t word) { store(state, std::max(load<uint64_t>(state), word)); }

USQL_INLINE inline void add_extreme(FoldKind kind, ScalarType type, void* state, const void* value, Arena* arena) {
  if (is_word_sized(type)) {
    const uint64_t word = type == ScalarType::kDateTime ? std::rotl(load<uint64_t>(value), 2) : order_word(type, value);
    raise_word(state, kind == FoldKind::kMin ? ~word : word);
  } else if (type == ScalarType::kDecimal) {
    auto& best = as<Nullable<Decimal>>(state);
    if (!best.has_value || is_better(kind, compare(load<Decimal>(value), best.value)))
      best = {load<Decimal>(value), true};
  } else if (type == ScalarType::kGuid) {
    auto& best = as<Nullable<Guid>>(state);
    const auto next = load<Guid>(value);
    const bool is_less = next.high != best.value.high ? next.high < best.value.high : next.low < best.value.low;
    if (!best.has_value || is_better(kind, is_less ? -1 : 1)) best = {next, true};
  } else {
    auto& best = as<OwnedBytes>(state);
    if (best.data != nullptr && !is_better(kind, compare_ordinal(load<String>(value), {best.data, best.size}))) return;
    best.size = 0;
    best.append(load<String>(value), *arena);
  }
}

USQL_INLINE inline void add_narrow(void* state, int64_t value) {
  int64_t sum = 0;
  if (__builtin_add_overflow(load<int64_t>(state), value, &sum)) [[unlikely]]
    throw_overflow("the sum", "an Int64");
  store(state, sum);
}

USQL_INLINE inline void add_sum(ScalarType type, void* state, const void* value) {
  using enum ScalarType;
  if (type == kDecimal) return as<DecimalSum>(state).add(load<Decimal>(value));
  if (type == kFloat || type == kDouble)
    return as<RealSum>(state).add(type == kFloat ? load<float>(value) : load<double>(value));
  const uint32_t unused = 64 - word_bits(type);
  const uint64_t word = load_word(type, value);
  const Int128 number = is_signed_integer(type) ? Int128{static_cast<int64_t>(word << unused) >> unused} : Int128{word};
  if (type < kLong) return add_narrow(state, static_cast<int64_t>(number));
  store(state, load<Int128>(state) + number);
}

USQL_INLINE inline void merge_sum(ScalarType type, void* state, const void* other) {
  if (type < ScalarType::kLong) return add_narrow(state, load<int64_t>(other));
  if (type == ScalarType::kDecimal) return as<DecimalSum>(state).merge(load<DecimalSum>(other));
  if (type <= ScalarType::kULong) return store(state, load<Int128>(state) + load<Int128>(other));
  as<RealSum>(state).add(load<RealSum>(other).sum);
  as<RealSum>(state).error += load<RealSum>(other).error;
}

USQL_INLINE inline void store_sum(ScalarType type, const void* state, void* result) {
  if (type == ScalarType::kDecimal) return store(result, load<DecimalSum>(state).result());
  if (type == ScalarType::kFloat || type == ScalarType::kDouble) return store(result, load<RealSum>(state).result());
  if (type == ScalarType::kULong) return store(result, static_cast<double>(load<Int128>(state)));
  if (type == ScalarType::kLong && load<Int128>(state) != load<int64_t>(state)) throw_overflow("the sum", "an Int64");
  store(result, load<int64_t>(state));
}

}  // namespace

USQL_INLINE void usql_fold_add(FoldKind kind, ScalarType type, void* state, const void* value, Arena* arena) {
  if (kind == FoldKind::kSum) return add_sum(type, state, value);
  if (kind == FoldKind::kSquares) return as<Squares>(state).merge({1, load<double>(value), 0});
  if (kind == FoldKind::kCollect) return as<OwnedBytes>(state).append(load<String>(value), *arena);
  add_extreme(kind, type, state, value, arena);
}

USQL_INLINE void usql_fold_merge(FoldKind kind, ScalarType type, void* state, const void* other, Arena* arena) {
  if (kind == FoldKind::kSum) return merge_sum(type, state, other);
  if (kind == FoldKind::kSquares) return as<Squares>(state).merge(load<Squares>(other));
  if (is_word_sized(type)) return raise_word(state, load<uint64_t>(other));
  const bool is_empty = has_bytes(type) ? load<String>(other).is_null() : !load<Nullable<Guid>>(other).has_value;
  if (!is_empty) add_extreme(kind, type, state, other, arena);
}

USQL_INLINE void usql_fold_forget_bytes(void* state) {
  auto& bytes = as<OwnedBytes>(state);
  bytes = {nullptr, 0, bytes.capacity, bytes.data != nullptr ? bytes.data : bytes.spare};
}

USQL_INLINE void usql_fold_result(FoldKind kind, ScalarType type, const void* state, void* result) {
  if (kind == FoldKind::kSum) return store_sum(type, state, result);
  if (kind == FoldKind::kSquares) return store(result, load<Squares>(state).squares);
  if (!is_word_sized(type)) return store(result, load<UInt128>(state));
  store_from_order_word(type, kind == FoldKind::kMin ? ~load<uint64_t>(state) : load<uint64_t>(state), result);
}

}  // namespace usql::rt
