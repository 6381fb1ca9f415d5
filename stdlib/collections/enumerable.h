// LINQ's filters, projections and single results. Each is a loop over its source, inlined into the pipeline.
#pragma once

#include "stdlib/collections/slot_table.h"

namespace usql {

[[noreturn, gnu::cold]] void throw_no_element();
[[noreturn, gnu::cold]] void throw_many_elements();

// Copies the value into `result` as a `to`, if it is one, as C#'s `is` decides.
bool cast_element(Arena& arena, const TypeInfo& from, const Slot& value, const TypeInfo& to, Slot& result);

struct USQL_MEMBERS("System.Linq.Enumerable") EnumerableSources {
  USQL_INLINE static bool Empty(Yield<T0>) noexcept { return true; }

  USQL_INLINE static bool Range(Yield<int32_t> yield, int32_t start, int32_t count) {
    check_range("count", count, 0, int64_t{INT32_MAX} - start + 1);
    for (int32_t i = 0; i < count; ++i) {
      if (!yield(start + i)) return false;
    }
    return true;
  }

  USQL_INLINE static bool Repeat(Yield<T0> yield, T0 element, int32_t count) {
    check_range("count", count, 0, INT32_MAX);
    while (count-- > 0) {
      if (!yield(element)) return false;
    }
    return true;
  }
};

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableStreams {
  USQL_INLINE static bool AsEnumerable(Yield<T0> yield, Each<T0> source) { return source(yield); }

  USQL_INLINE static bool Where(Yield<T0> yield, Each<T0> source, Func<bool(T0)> predicate) {
    return source([&](const T0& item) USQL_INLINE_LAMBDA { return !predicate(item) || yield(item); });
  }
  USQL_INLINE static bool Where(Yield<T0> yield, Each<T0> source, Func<bool(T0, int32_t)> predicate) {
    return source([&, index = 0](const T0& item)
                      USQL_INLINE_LAMBDA mutable { return !predicate(item, index++) || yield(item); });
  }

  USQL_INLINE static bool Select(Yield<T1> yield, Each<T0> source, Func<T1(T0)> selector) {
    return source([&](const T0& item) USQL_INLINE_LAMBDA { return yield(selector(item)); });
  }
  USQL_INLINE static bool Select(Yield<T1> yield, Each<T0> source, Func<T1(T0, int32_t)> selector) {
    return source([&, index = 0](const T0& item) USQL_INLINE_LAMBDA mutable { return yield(selector(item, index++)); });
  }

  USQL_INLINE static bool SelectMany(Yield<T1> yield, TypeOf<T1> type, Each<T0> source,
                                     Func<Sequence<T1>(T0)> selector) {
    return source([&](const T0& item)
                      USQL_INLINE_LAMBDA { return yield_elements(yield, type, inner(selector(item))); });
  }
  USQL_INLINE static bool SelectMany(Yield<T1> yield, TypeOf<T1> type, Each<T0> source,
                                     Func<Sequence<T1>(T0, int32_t)> selector) {
    return source([&, index = 0](const T0& item) USQL_INLINE_LAMBDA mutable {
      return yield_elements(yield, type, inner(selector(item, index++)));
    });
  }
  USQL_INLINE static bool SelectMany(Yield<T2> yield, TypeOf<T1> type, Each<T0> source,
                                     Func<Sequence<T1>(T0)> collectionSelector, Func<T2(T0, T1)> resultSelector) {
    return source([&](const T0& item) USQL_INLINE_LAMBDA {
      const Array<T1> items = inner(collectionSelector(item));
      for (size_t i = 0; i < items.size; ++i) {
        if (!yield(resultSelector(item, element_at(type, items.data, i)))) return false;
      }
      return true;
    });
  }

  USQL_INLINE static bool Skip(Yield<T0> yield, Each<T0> source, int32_t count) {
    return source([&, index = int64_t{0}](const T0& item)
                      USQL_INLINE_LAMBDA mutable { return index++ < count || yield(item); });
  }
  USQL_INLINE static bool SkipWhile(Yield<T0> yield, Each<T0> source, Func<bool(T0)> predicate) {
    return skip_while(yield, source, predicate);
  }
  USQL_INLINE static bool SkipWhile(Yield<T0> yield, Each<T0> source, Func<bool(T0, int32_t)> predicate) {
    return skip_while(yield, source, [&, index = 0](const T0& item) mutable { return predicate(item, index++); });
  }

  // The source is not asked for an element after the last that is wanted.
  USQL_INLINE static bool Take(Yield<T0> yield, Each<T0> source, int32_t count) {
    bool going = true;
    if (count <= 0) return going;
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      going = yield(item);
      return going && --count > 0;
    });
    return going;
  }
  USQL_INLINE static bool TakeWhile(Yield<T0> yield, Each<T0> source, Func<bool(T0)> predicate) {
    return take_while(yield, source, predicate);
  }
  USQL_INLINE static bool TakeWhile(Yield<T0> yield, Each<T0> source, Func<bool(T0, int32_t)> predicate) {
    return take_while(yield, source, [&, index = 0](const T0& item) mutable { return predicate(item, index++); });
  }

  USQL_INLINE static bool Concat(Yield<T0> yield, Each<T0> first, Each<T0> second) {
    return first(yield) && second(yield);
  }
  USQL_INLINE static bool Append(Yield<T0> yield, Each<T0> source, T0 element) {
    return source(yield) && yield(element);
  }
  USQL_INLINE static bool Prepend(Yield<T0> yield, Each<T0> source, T0 element) {
    return yield(element) && source(yield);
  }

  USQL_INLINE static bool DefaultIfEmpty(Yield<T0> yield, Each<T0> source) { return DefaultIfEmpty(yield, source, {}); }
  USQL_INLINE static bool DefaultIfEmpty(Yield<T0> yield, Each<T0> source, T0 defaultValue) {
    bool any = false;
    const bool finished = source([&](const T0& item) USQL_INLINE_LAMBDA {
      any = true;
      return yield(item);
    });
    return any ? finished : yield(defaultValue);
  }

  USQL_INLINE static bool Reverse(Arena& arena, Yield<T0> yield, TypeOf<T0> type, Each<T0> source) {
    const Growing<T0> items = gather(arena, type, source);
    for (size_t i = items.size; i-- > 0;) {
      if (!yield(element_at(type, items.data, i))) return false;
    }
    return true;
  }

  // Two sources cannot be run in step, so the first is stored; the second may be endless.
  USQL_INLINE static bool Zip(Arena& arena, Yield<T2> yield, TypeOf<T0> type, Each<T0> first, Each<T1> second,
                              Func<T2(T0, T1)> resultSelector) {
    const Growing<T0> items = gather(arena, type, first);
    bool going = true;
    if (items.size == 0) return going;
    second([&, index = size_t{0}](const T1& item) USQL_INLINE_LAMBDA mutable {
      going = yield(resultSelector(element_at(type, items.data, index), item));
      return going && ++index < items.size;
    });
    return going;
  }

  // Scripts give T0, the result's type; T1 is inferred.
  USQL_INLINE static bool Cast(Arena& arena, Yield<T0> yield, TypeOf<T0> to, TypeOf<T1> from, Each<T1> source) {
    return source([&](const T1& item) USQL_INLINE_LAMBDA {
      T0 result{};
      if (is_null(*from.info, &item) ? !can_be_null(*to.info)
                                     : !cast_element(arena, *from.info, item, *to.info, result)) {
        throw_invalid_cast("an element", to.info->name);
      }
      return yield(result);
    });
  }
  USQL_INLINE static bool OfType(Arena& arena, Yield<T0> yield, TypeOf<T0> to, TypeOf<T1> from, Each<T1> source) {
    return source([&](const T1& item) USQL_INLINE_LAMBDA {
      T0 result{};
      return is_null(*from.info, &item) || !cast_element(arena, *from.info, item, *to.info, result) || yield(result);
    });
  }

 private:
  static Array<T1> inner(Sequence<T1> items) {
    if (items.is_null()) throw_exception("System.NullReferenceException", "the selector of SelectMany returned null");
    return items;
  }

  template <class Test>
  USQL_INLINE static bool skip_while(Yield<T0> yield, Each<T0> source, Test test) {
    return source([&, skipping = true](const T0& item) USQL_INLINE_LAMBDA mutable {
      skipping = skipping && test(item);
      return skipping || yield(item);
    });
  }

  template <class Test>
  USQL_INLINE static bool take_while(Yield<T0> yield, Each<T0> source, Test test) {
    bool going = true;
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      if (!test(item)) return false;
      going = yield(item);
      return going;
    });
    return going;
  }
};

namespace linq {

// An element, or default(T) and false.
struct Found {
  T0 item{};
  bool exists = false;

  USQL_INLINE T0 required() const {
    if (!exists) throw_no_element();
    return item;
  }
};

enum class Which : uint8_t { kFirst, kLast, kOnly };

inline constexpr auto kSame = [](const auto& item) { return item; };
inline constexpr auto kAny = [](const T0&) { return true; };

template <Which kWhich, class Test>
USQL_INLINE inline Found pick(Each<T0> source, Test test) {
  Found found;
  source([&](const T0& item) USQL_INLINE_LAMBDA {
    if (!test(item)) return true;
    if (kWhich == Which::kOnly && found.exists) throw_many_elements();
    found = {item, true};
    return kWhich != Which::kFirst;
  });
  return found;
}

// `seen` is how many elements there are, if the index is not among them.
USQL_INLINE inline Found pick_at(Each<T0> source, int32_t index, int64_t& seen) {
  return pick<Which::kFirst>(source, [&](const T0&) { return seen++ == index; });
}

template <class Test>
USQL_INLINE inline int64_t count(Each<T0> source, Test test) {
  int64_t total = 0;
  source([&](const T0& item) USQL_INLINE_LAMBDA {
    total += test(item);
    return true;
  });
  return total;
}

}  // namespace linq

#define USQL_PICK(Name)                                                                                           \
  USQL_INLINE static T0 Name(Each<T0> source) { return linq::pick<k##Name>(source, linq::kAny).required(); }      \
  USQL_INLINE static T0 Name##OrDefault(Each<T0> source) { return linq::pick<k##Name>(source, linq::kAny).item; } \
  USQL_INLINE static T0 Name(Each<T0> source, Func<bool(T0)> predicate) {                                         \
    return linq::pick<k##Name>(source, predicate).required();                                                     \
  }                                                                                                               \
  USQL_INLINE static T0 Name##OrDefault(Each<T0> source, Func<bool(T0)> predicate) {                              \
    return linq::pick<k##Name>(source, predicate).item;                                                           \
  }

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableResults {
  USQL_PICK(First)
  USQL_PICK(Last)
  USQL_PICK(Single)

  USQL_INLINE static T0 ElementAtOrDefault(Each<T0> source, int32_t index) {
    int64_t seen = 0;
    return linq::pick_at(source, index, seen).item;
  }
  USQL_INLINE static T0 ElementAt(Each<T0> source, int32_t index) {
    int64_t seen = 0;
    const linq::Found found = linq::pick_at(source, index, seen);
    if (!found.exists) throw_out_of_range("index", index);
    return found.item;
  }

  USQL_INLINE static bool Any(Each<T0> source) {
    return !source([](const T0&) { return false; });
  }
  USQL_INLINE static bool Any(Each<T0> source, Func<bool(T0)> predicate) {
    return !source([&](const T0& item) USQL_INLINE_LAMBDA { return !predicate(item); });
  }
  USQL_INLINE static bool All(Each<T0> source, Func<bool(T0)> predicate) { return source(predicate); }
  USQL_INLINE static bool Contains(TypeOf<T0> type, Each<T0> source, T0 value) {
    return !source([&](const T0& item) USQL_INLINE_LAMBDA { return !are_equal(*type.info, &item, &value); });
  }
  USQL_INLINE static bool Contains(TypeOf<T0> type, Each<T0> source, T0 value, StringComparer* comparer) {
    const TypeInfo& info = *compared_by(type, comparer).info;
    return !source([&](const T0& item) { return !info.ops->equals(info, &item, &value); });
  }
  USQL_INLINE static bool SequenceEqual(Arena& arena, TypeOf<T0> type, Each<T0> first, Each<T0> second,
                                        StringComparer* comparer = {}) {
    const TypeInfo& info = *compared_by(type, comparer).info;
    const Growing<T0> items = gather(arena, type, first);
    size_t index = 0;
    return second([&](const T0& item) {
             return index < items.size && info.ops->equals(info, address_at(info, items.data, index++), &item);
           }) &&
           index == items.size;
  }

  USQL_INLINE static int32_t Count(Each<T0> source) { return static_cast<int32_t>(LongCount(source)); }
  USQL_INLINE static int32_t Count(Each<T0> source, Func<bool(T0)> predicate) {
    return static_cast<int32_t>(LongCount(source, predicate));
  }
  USQL_INLINE static int64_t LongCount(Each<T0> source) { return linq::count(source, linq::kAny); }
  USQL_INLINE static int64_t LongCount(Each<T0> source, Func<bool(T0)> predicate) {
    return linq::count(source, predicate);
  }

  USQL_INLINE static Array<T0> ToArray(Arena& arena, TypeOf<T0> type, Each<T0> source) {
    return gather(arena, type, source).finish(arena);
  }

  USQL_INLINE static T0 Aggregate(Each<T0> source, Func<T0(T0, T0)> func) {
    linq::Found total;
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      total = {total.exists ? func(total.item, item) : item, true};
      return true;
    });
    return total.required();
  }
  USQL_INLINE static T1 Aggregate(Each<T0> source, T1 seed, Func<T1(T1, T0)> func) {
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      seed = func(seed, item);
      return true;
    });
    return seed;
  }
  USQL_INLINE static T2 Aggregate(Each<T0> source, T1 seed, Func<T1(T1, T0)> func, Func<T2(T1)> resultSelector) {
    return resultSelector(Aggregate(source, seed, func));
  }

  USQL_INLINE static T0 Min(TypeOf<T0> type, Each<T0> source) { return extreme(type, source, -1, linq::kSame); }
  USQL_INLINE static T0 Max(TypeOf<T0> type, Each<T0> source) { return extreme(type, source, 1, linq::kSame); }
  USQL_INLINE static T1 Min(TypeOf<T1> type, Each<T0> source, Func<T1(T0)> selector) {
    return extreme(type, source, -1, selector);
  }
  USQL_INLINE static T1 Max(TypeOf<T1> type, Each<T0> source, Func<T1(T0)> selector) {
    return extreme(type, source, 1, selector);
  }

 private:
  static constexpr linq::Which kFirst = linq::Which::kFirst;
  static constexpr linq::Which kLast = linq::Which::kLast;
  static constexpr linq::Which kSingle = linq::Which::kOnly;

  // Nulls are skipped, and no element gives null where the type has one. NaN is the least double.
  template <class X, class Select>
  USQL_INLINE static X extreme(TypeOf<X> type, Each<T0> source, int64_t direction, Select select) {
    const TypeInfo& info = *type.info;
    X best{};
    bool any = false;
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      const X value = select(item);
      if (is_null(info, &value)) return true;
      if (!any || compare_elements(info, &value, &best) * direction > 0) best = value;
      any = true;
      return true;
    });
    if (!any && !can_be_null(info)) throw_no_element();
    return best;
  }
};

#undef USQL_PICK

}  // namespace usql
