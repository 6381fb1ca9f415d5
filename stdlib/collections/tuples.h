// Tuple and KeyValuePair, which like anonymous objects are one Slot for each type argument.
#pragma once

#include "stdlib/collections/slots.h"

namespace usql {

template <size_t kCount>
struct Record {
  Slot items[kCount];
};

template <class A>
struct USQL_TYPE("System.Tuple") Tuple1 : Record<1> {};
template <class A, class B>
struct USQL_TYPE("System.Tuple") Tuple2 : Record<2> {};
template <class A, class B, class C>
struct USQL_TYPE("System.Tuple") Tuple3 : Record<3> {};
template <class A, class B, class C, class D>
struct USQL_TYPE("System.Tuple") Tuple4 : Record<4> {};
template <class A, class B, class C, class D, class E>
struct USQL_TYPE("System.Tuple") Tuple5 : Record<5> {};
template <class A, class B, class C, class D, class E, class F>
struct USQL_TYPE("System.Tuple") Tuple6 : Record<6> {};

template <class Key, class Value>
struct USQL_TYPE("System.Collections.Generic.KeyValuePair") KeyValuePair : MapEntry {};

template <class Tuple, class... Items>
struct TupleConstructor {
  static Tuple* New(Arena& arena, Items... items) noexcept {
    return arena.make<Tuple>(Record<sizeof...(Items)>{{items...}});
  }
};

template <class Tuple, class... Items>
struct TupleFactory {
  static Tuple* Create(Arena& arena, Items... items) noexcept {
    return TupleConstructor<Tuple, Items...>::New(arena, items...);
  }
};

#define USQL_TUPLE_ITEMS(number, index, Base)                                               \
  template <class Tuple>                                                                    \
  struct TupleItems##number : Base {                                                        \
    static T##index get_Item##number(Tuple* self) noexcept { return {self->items[index]}; } \
  };

struct NoTupleItems {};
USQL_TUPLE_ITEMS(1, 0, NoTupleItems)
USQL_TUPLE_ITEMS(2, 1, TupleItems1<Tuple>)
USQL_TUPLE_ITEMS(3, 2, TupleItems2<Tuple>)
USQL_TUPLE_ITEMS(4, 3, TupleItems3<Tuple>)
USQL_TUPLE_ITEMS(5, 4, TupleItems4<Tuple>)
USQL_TUPLE_ITEMS(6, 5, TupleItems5<Tuple>)
#undef USQL_TUPLE_ITEMS

#define USQL_TUPLE(count, name, ...)                                                                             \
  struct USQL_MEMBERS(name) Tuple##count##Members : TupleItems##count<Tuple##count<__VA_ARGS__>>,                \
                                                    TupleConstructor<Tuple##count<__VA_ARGS__>, __VA_ARGS__> {}; \
  struct USQL_MEMBERS("System.Tuple") Tuple##count##Factory : TupleFactory<Tuple##count<__VA_ARGS__>, __VA_ARGS__> {};

USQL_TUPLE(1, "System.Tuple<T0>", T0)
USQL_TUPLE(2, "System.Tuple<T0,T1>", T0, T1)
USQL_TUPLE(3, "System.Tuple<T0,T1,T2>", T0, T1, T2)
USQL_TUPLE(4, "System.Tuple<T0,T1,T2,T3>", T0, T1, T2, T3)
USQL_TUPLE(5, "System.Tuple<T0,T1,T2,T3,T4>", T0, T1, T2, T3, T4)
USQL_TUPLE(6, "System.Tuple<T0,T1,T2,T3,T4,T5>", T0, T1, T2, T3, T4, T5)
#undef USQL_TUPLE

using Pair = KeyValuePair<T0, T1>;

// A KeyValuePair is a struct in .NET, so its default, which is a null pointer here, has a key and a value too.
inline MapEntry entry_of(const Pair* pair) { return pair == nullptr ? MapEntry{} : MapEntry{pair->key, pair->value}; }

struct USQL_MEMBERS("System.Collections.Generic.KeyValuePair<T0,T1>") KeyValuePairMembers {
  static Pair* New(Arena& arena, T0 key, T1 value) noexcept { return arena.make<Pair>(MapEntry{key, value}); }
  static Pair* New() noexcept { return nullptr; }
  static bool Equals(TypeOf<T0> key, TypeOf<T1> value, Pair* self, Pair* obj) noexcept {
    const MapEntry left = entry_of(self);
    const MapEntry right = entry_of(obj);
    return are_equal(*key.info, &left.key, &right.key) && are_equal(*value.info, &left.value, &right.value);
  }
  static String ToString(Arena& arena, TypeOf<Pair*> type, Pair* self) noexcept {
    const MapEntry entry = entry_of(self);
    const MapEntry* present = &entry;
    return type.info->ops->to_string(arena, *type.info, &present, {});
  }
  static T0 get_Key(Pair* self) noexcept { return {entry_of(self).key}; }
  static T1 get_Value(Pair* self) noexcept { return {entry_of(self).value}; }
};

}  // namespace usql
