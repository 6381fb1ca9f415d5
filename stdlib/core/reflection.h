// The little reflection that scripts use: the members of every enum, and of a caught exception.
#pragma once

#include "stdlib/core/type_ops.h"
#include "stdlib/text/builder.h"

namespace usql {

// T0 is the enum.
struct USQL_MEMBERS("System.Enum") EnumMembers {
  static int32_t CompareTo(T0 self, T0 target) noexcept { return compare_values(number(self), number(target)); }
  static bool HasFlag(T0 self, T0 flag) noexcept { return (number(self) & number(flag)) == number(flag); }
  static String ToString(Arena& arena, TypeOf<T0> type, T0 self) noexcept { return ToString(arena, type, self, {}); }
  static String ToString(Arena& arena, TypeOf<T0> type, T0 self, String format) {
    return ops::format_enum(arena, *type.info, &self, format, nullptr);
  }

  static Object Parse(Arena& arena, RuntimeType* enumType, String value, bool ignoreCase = false);
  static bool TryParse(TypeOf<T0> type, String value, T0& result) { return TryParse(type, value, false, result); }
  static bool TryParse(TypeOf<T0> type, String value, bool ignoreCase, T0& result);
  static String GetName(Arena& arena, RuntimeType* enumType, Object value);
  static Array<String> GetNames(Arena& arena, RuntimeType* enumType);
  static bool IsDefined(Arena& arena, RuntimeType* enumType, Object value);

 private:
  static int32_t number(const T0& value) { return load<int32_t>(&value); }
};

struct USQL_TYPE("System.Exception") CaughtException {
  String type;
  String message;

  String text(Arena& arena) const { return concatenate(arena, type, ": "_s, message); }
};

struct USQL_MEMBERS("System.Exception") ExceptionMembers {
  static String get_Message(CaughtException* self) noexcept { return self->message; }
  static RuntimeType* GetType(Arena& arena, CaughtException* self) noexcept {
    return arena.make<RuntimeType>(self->type, nullptr);
  }
};

struct USQL_MEMBERS("Internal.Intrinsics") ReflectionIntrinsics {
  static RuntimeType* TypeOfValue(Arena& arena, TypeOf<T0> type, T0) noexcept {
    return RuntimeType::of(arena, *type.info);
  }

  // The exception whose handler has just been entered.
  USQL_IMPURE static CaughtException* Caught(Arena& arena) noexcept;
  static void Rethrow(CaughtException* exception) {
    check_not_null("exception", exception);
    throw_exception(exception->type.view(), exception->message.view());
  }
};

}  // namespace usql
