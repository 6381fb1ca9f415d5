// What the compiler calls for the parts of U-SQL that are not .NET members.
#pragma once

#include "stdlib/collections/enumerable.h"
#include "stdlib/collections/sql_types.h"
#include "stdlib/core/memo.h"

namespace usql {

struct USQL_MEMBERS("Internal.Intrinsics") Intrinsics {
  // `items[index]`, where the array need not be built.
  USQL_INLINE static T0 ElementOf(Each<T0> items, int32_t index) {
    int64_t seen = 0;
    const linq::Found found = linq::pick_at(items, index, seen);
    if (!found.exists) throw_index_out_of_range(index, seen);
    return found.item;
  }

  // False if either string is null. `_` and sets match one code point. An unclosed `[` or a final escape is literal.
  static bool Like(Memo memo, String text, USQL_KEY String pattern, Nullable<char16_t> escape) noexcept;

  static int32_t CompareBytes(String left, String right) noexcept { return compare_ordinal(left, right); }

  // Both are in [0, 1).
  USQL_IMPURE static double Random() noexcept;
  static double HashFraction(Object value) noexcept;

  // A form that holds no pointers. Unflattened strings view `bytes`, and null bytes give default(T).
  static String Flatten(Arena& arena, TypeOf<T0> type, T0 value);
  static T0 Unflatten(Arena& arena, TypeOf<T0> type, String bytes) noexcept;
  static SqlArray<T0> UnflattenAll(Arena& arena, TypeOf<T0> type, String bytes) noexcept;

  // The arrays have one length. The last value of a key wins, and a null key throws.
  static Map MapOf(Arena& arena, TypeOf<T0> key_type, TypeOf<T1> value_type, SqlArray<T0> keys, SqlArray<T1> values);
};

}  // namespace usql
