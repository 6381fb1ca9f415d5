// Arrays, stored sequences and List.
#pragma once

#include "stdlib/collections/slot_table.h"

namespace usql {

template <class X>
struct USQL_TYPE("System.Collections.Generic.List") List : Growing<X> {};

// These work on elements of the descriptor's size.
void sort_elements(Arena& arena, const TypeInfo& type, void* elements, size_t count);
void sort_elements(Arena& arena, const TypeInfo& type, void* elements, size_t count, Func<int32_t(T0, T0)> comparison);
void reverse_elements(const TypeInfo& type, void* elements, size_t count) noexcept;

// Searches that Array has as static members and List as instance members.
namespace elements {

template <class Test>
USQL_INLINE inline int32_t find(TypeOf<T0> type, Array<T0> array, bool last, Test test) {
  for (size_t i = 0; i < array.size; ++i) {
    const size_t index = last ? array.size - 1 - i : i;
    if (test(element_at(type, array.data, index))) return static_cast<int32_t>(index);
  }
  return -1;
}

// Searches the `count` elements from `start`, and gives a position in the whole array.
template <class Test>
USQL_INLINE inline int32_t find_within(TypeOf<T0> type, Array<T0> array, int32_t start, int32_t count, bool last,
                                       Test test) {
  check_span(start, count, array.size);
  const Array<T0> part{reinterpret_cast<T0*>(address_at(*type.info, array.data, static_cast<size_t>(start))),
                       static_cast<size_t>(count)};
  const int32_t index = find(type, part, last, test);
  return index < 0 ? index : start + index;
}

inline int32_t count_from(Array<T0> array, int32_t start) {
  check_span(start, 0, array.size);
  return static_cast<int32_t>(array.size) - start;
}

USQL_INLINE inline int32_t index_of(TypeOf<T0> type, Array<T0> array, const T0& value, bool last, int32_t start,
                                    int32_t count) {
  return find_within(type, array, start, count, last,
                     [&](const T0& item) { return are_equal(*type.info, &item, &value); });
}

USQL_INLINE inline int32_t index_of(TypeOf<T0> type, Array<T0> array, const T0& value, bool last, int32_t start = 0) {
  return index_of(type, array, value, last, start, count_from(array, start));
}

// Backwards from `start`.
inline int32_t last_index_of(TypeOf<T0> type, Array<T0> array, const T0& value, int32_t start) {
  if (array.size == 0) return -1;
  check_index(start, array.size);
  return index_of(type, array, value, true, 0, start + 1);
}

USQL_INLINE inline T0 find_item(TypeOf<T0> type, Array<T0> array, bool last, Func<bool(T0)> match) {
  const int32_t index = find(type, array, last, match);
  return index < 0 ? T0{} : element_at(type, array.data, static_cast<size_t>(index));
}

USQL_INLINE inline Growing<T0> keep(Arena& arena, TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match, bool wanted) {
  Growing<T0> kept;
  for (size_t i = 0; i < array.size; ++i) {
    const T0 item = element_at(type, array.data, i);
    if (match(item) == wanted) kept.push(arena, type, item);
  }
  return kept;
}

USQL_INLINE inline Array<T1> convert(Arena& arena, TypeOf<T0> from, TypeOf<T1> to, Array<T0> array,
                                     Func<T1(T0)> converter) {
  const Array<T1> result = new_array(arena, to, array.size);
  for (size_t i = 0; i < array.size; ++i) set_element(to, result.data, i, converter(element_at(from, array.data, i)));
  return result;
}

// The index of the value, or the complement of where it would go.
int32_t binary_search(const TypeInfo& type, Array<T0> array, const T0& value);

}  // namespace elements

template <class X>
List<X>* make_list(Arena& arena, Array<X> elements) {
  return arena.make<List<X>>(Growing<X>{reinterpret_cast<char*>(elements.data), elements.size, elements.size});
}

struct USQL_MEMBERS("T0[]") ArrayMembers {
  static int32_t get_Length(Array<T0> self) noexcept { return static_cast<int32_t>(self.size); }
  static int64_t get_LongLength(Array<T0> self) noexcept { return static_cast<int64_t>(self.size); }
  static int32_t GetLength(Array<T0> self, int32_t dimension) {
    if (dimension != 0) throw_index_out_of_range(dimension, 1);
    return get_Length(self);
  }
  static int32_t get_Rank([[maybe_unused]] Array<T0> self) noexcept { return 1; }
  static int32_t GetLowerBound(Array<T0> self, int32_t dimension) {
    GetLength(self, dimension);
    return 0;
  }
  static T0 GetValue(TypeOf<T0> type, Array<T0> self, int32_t index) {
    if (index < 0 || index >= get_Length(self)) throw_index_out_of_range(index, get_Length(self));
    return element_at(type, self.data, static_cast<size_t>(index));
  }
  static Array<T0> Clone(Arena& arena, TypeOf<T0> type, Array<T0> self) noexcept {
    return copy_elements(arena, type, self.data, 0, self.size);
  }
  static int32_t GetUpperBound(Array<T0> self, int32_t dimension) { return GetLength(self, dimension) - 1; }
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, TypeOf<T0> type, Array<T0> self) {
    return yield_elements(yield, type, self);
  }
};

struct USQL_MEMBERS("System.Collections.Generic.IEnumerable<T0>") SequenceMembers {
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, TypeOf<T0> type, Sequence<T0> self) {
    return yield_elements<T0>(yield, type, self);
  }
};

struct USQL_MEMBERS("System.Array") ArrayStatics {
  static Array<T0> Empty(Arena& arena, TypeOf<T0> type) noexcept { return new_array(arena, type, 0); }

  static int32_t IndexOf(TypeOf<T0> type, Array<T0> array, T0 value, int32_t startIndex = 0) {
    return elements::index_of(type, given(array), value, false, startIndex);
  }
  static int32_t LastIndexOf(TypeOf<T0> type, Array<T0> array, T0 value) {
    return elements::index_of(type, given(array), value, true);
  }
  static int32_t IndexOf(TypeOf<T0> type, Array<T0> array, T0 value, int32_t startIndex, int32_t count) {
    return elements::index_of(type, given(array), value, false, startIndex, count);
  }
  static int32_t LastIndexOf(TypeOf<T0> type, Array<T0> array, T0 value, int32_t startIndex) {
    return elements::last_index_of(type, given(array), value, startIndex);
  }
  static int32_t FindIndex(TypeOf<T0> type, Array<T0> array, int32_t startIndex, Func<bool(T0)> match) {
    return elements::find_within(type, array, startIndex, elements::count_from(given(array), startIndex), false, match);
  }
  static int32_t BinarySearch(TypeOf<T0> type, Array<T0> array, T0 value) {
    return elements::binary_search(*type.info, given(array), value);
  }
  static int32_t FindIndex(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::find(type, given(array), false, match);
  }
  static int32_t FindLastIndex(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::find(type, given(array), true, match);
  }
  static T0 Find(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::find_item(type, given(array), false, match);
  }
  static T0 FindLast(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::find_item(type, given(array), true, match);
  }
  static bool Exists(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return FindIndex(type, array, match) >= 0;
  }
  static bool TrueForAll(TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::find(type, given(array), false, [&](const T0& item) { return !match(item); }) < 0;
  }
  static Array<T0> FindAll(Arena& arena, TypeOf<T0> type, Array<T0> array, Func<bool(T0)> match) {
    return elements::keep(arena, type, given(array), match, true).finish(arena);
  }
  static Array<T1> ConvertAll(Arena& arena, TypeOf<T0> from, TypeOf<T1> to, Array<T0> array, Func<T1(T0)> converter) {
    return elements::convert(arena, from, to, given(array), converter);
  }

  USQL_IMPURE static void Clear(TypeOf<T0> type, Array<T0> array, int32_t index, int32_t length) {
    const auto size = static_cast<int64_t>(given(array).size);
    if (index < 0 || length < 0 || length > size - index) throw_index_out_of_range(int64_t{index} + length, size);
    std::memset(address_at(*type.info, array.data, static_cast<size_t>(index)), 0,
                static_cast<size_t>(length) * type.info->size);
  }
  USQL_IMPURE static void Reverse(TypeOf<T0> type, Array<T0> array) {
    reverse_elements(*type.info, given(array).data, array.size);
  }
  USQL_IMPURE static void Sort(Arena& arena, TypeOf<T0> type, Array<T0> array, StringComparer* comparer = {}) {
    sort_elements(arena, *compared_by(type, comparer).info, given(array).data, array.size);
  }
  USQL_IMPURE static void Sort(Arena& arena, TypeOf<T0> type, Array<T0> array, Func<int32_t(T0, T0)> comparison) {
    sort_elements(arena, *type.info, given(array).data, array.size, comparison);
  }
  USQL_IMPURE static void Copy(TypeOf<T0> type, Array<T0> sourceArray, Array<T0> destinationArray, int32_t length) {
    Copy(type, sourceArray, 0, destinationArray, 0, length);
  }
  USQL_IMPURE static void Copy(TypeOf<T0> type, Array<T0> sourceArray, int32_t sourceIndex, Array<T0> destinationArray,
                               int32_t destinationIndex, int32_t length);

 private:
  static Array<T0> given(Array<T0> array) {
    check_not_null("array", array);
    return array;
  }
};

struct USQL_MEMBERS("T0[]") ArrayCopying {
  USQL_IMPURE static void CopyTo(TypeOf<T0> type, Array<T0> self, Array<T0> array, int32_t index) {
    ArrayStatics::Copy(type, self, 0, array, index, static_cast<int32_t>(self.size));
  }
};

struct USQL_MEMBERS("System.Collections.Generic.List<T0>") ListMembers {
  static List<T0>* New(Arena& arena) noexcept { return arena.make<List<T0>>(); }
  static List<T0>* New(Arena& arena, int32_t capacity) {
    check_range("capacity", capacity, 0, INT32_MAX);
    return New(arena);
  }
  USQL_INLINE static List<T0>* New(Arena& arena, TypeOf<T0> type, Each<T0> collection) {
    return arena.make<List<T0>>(gather(arena, type, collection));
  }

  static int32_t get_Count(List<T0>* self) noexcept { return static_cast<int32_t>(self->size); }
  static T0 get_Item(TypeOf<T0> type, List<T0>* self, int32_t index) {
    check_index(index, self->size);
    return element_at(type, self->data, static_cast<size_t>(index));
  }
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, TypeOf<T0> type, List<T0>* self) {
    return yield_elements(yield, type, self->view());
  }
  static Array<T0> ToArray(Arena& arena, TypeOf<T0> type, List<T0>* self) noexcept {
    return copy_elements(arena, type, self->data, 0, self->size);
  }
  static List<T0>* GetRange(Arena& arena, TypeOf<T0> type, List<T0>* self, int32_t index, int32_t count) {
    check_part(index, count, self->size);
    return make_list(arena,
                     copy_elements(arena, type, self->data, static_cast<size_t>(index), static_cast<size_t>(count)));
  }

  static bool Contains(TypeOf<T0> type, List<T0>* self, T0 item) noexcept { return IndexOf(type, self, item) >= 0; }
  static int32_t IndexOf(TypeOf<T0> type, List<T0>* self, T0 item, int32_t index = 0) {
    return elements::index_of(type, self->view(), item, false, index);
  }
  static int32_t LastIndexOf(TypeOf<T0> type, List<T0>* self, T0 item) noexcept {
    return elements::index_of(type, self->view(), item, true);
  }
  static int32_t IndexOf(TypeOf<T0> type, List<T0>* self, T0 item, int32_t index, int32_t count) {
    return elements::index_of(type, self->view(), item, false, index, count);
  }
  static int32_t LastIndexOf(TypeOf<T0> type, List<T0>* self, T0 item, int32_t index) {
    return elements::last_index_of(type, self->view(), item, index);
  }
  static int32_t FindIndex(TypeOf<T0> type, List<T0>* self, int32_t startIndex, Func<bool(T0)> match) {
    return elements::find_within(type, self->view(), startIndex, elements::count_from(self->view(), startIndex), false,
                                 match);
  }
  static void ForEach(TypeOf<T0> type, List<T0>* self, Func<void(T0)> action) {
    for (size_t i = 0, size = self->size; i < size; ++i) {
      action(element_at(type, self->data, i));
      if (self->size != size) throw_invalid_operation("the list changed while it was being enumerated");
    }
  }
  static int32_t BinarySearch(TypeOf<T0> type, List<T0>* self, T0 item) {
    return elements::binary_search(*type.info, self->view(), item);
  }
  static int32_t FindIndex(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return elements::find(type, self->view(), false, match);
  }
  static int32_t FindLastIndex(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return elements::find(type, self->view(), true, match);
  }
  static T0 Find(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return elements::find_item(type, self->view(), false, match);
  }
  static T0 FindLast(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return elements::find_item(type, self->view(), true, match);
  }
  static bool Exists(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return FindIndex(type, self, match) >= 0;
  }
  static bool TrueForAll(TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return self->size == 0 || ArrayStatics::TrueForAll(type, self->view(), match);
  }
  static List<T0>* FindAll(Arena& arena, TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    return make_list(arena, elements::keep(arena, type, self->view(), match, true).view());
  }
  static List<T1>* ConvertAll(Arena& arena, TypeOf<T0> from, TypeOf<T1> to, List<T0>* self, Func<T1(T0)> converter) {
    return make_list(arena, elements::convert(arena, from, to, self->view(), converter));
  }

  USQL_IMPURE static void set_Item(TypeOf<T0> type, List<T0>* self, int32_t index, T0 value) {
    check_index(index, self->size);
    set_element(type, self->data, static_cast<size_t>(index), value);
  }
  USQL_IMPURE static void Add(Arena& arena, TypeOf<T0> type, List<T0>* self, T0 item) { self->push(arena, type, item); }
  USQL_IMPURE static void AddRange(Arena& arena, TypeOf<T0> type, List<T0>* self, Each<T0> collection) {
    InsertRange(arena, type, self, get_Count(self), collection);
  }
  USQL_IMPURE static void Insert(Arena& arena, TypeOf<T0> type, List<T0>* self, int32_t index, T0 item) {
    insert(arena, *type.info, self, index, {&item, 1});
  }
  USQL_IMPURE static void InsertRange(Arena& arena, TypeOf<T0> type, List<T0>* self, int32_t index,
                                      Each<T0> collection) {
    insert(arena, *type.info, self, index, gather(arena, type, collection).view());
  }
  USQL_IMPURE static void Clear(List<T0>* self) noexcept { self->size = 0; }
  USQL_IMPURE static void RemoveRange(TypeOf<T0> type, List<T0>* self, int32_t index, int32_t count);
  USQL_IMPURE static void RemoveAt(TypeOf<T0> type, List<T0>* self, int32_t index) {
    check_index(index, self->size);
    RemoveRange(type, self, index, 1);
  }
  USQL_IMPURE static bool Remove(TypeOf<T0> type, List<T0>* self, T0 item) noexcept {
    const int32_t index = IndexOf(type, self, item);
    if (index >= 0) RemoveAt(type, self, index);
    return index >= 0;
  }
  USQL_IMPURE static int32_t RemoveAll(Arena& arena, TypeOf<T0> type, List<T0>* self, Func<bool(T0)> match) {
    const int32_t before = get_Count(self);
    *self = {elements::keep(arena, type, self->view(), match, false)};
    return before - get_Count(self);
  }
  USQL_IMPURE static void Reverse(TypeOf<T0> type, List<T0>* self) noexcept {
    reverse_elements(*type.info, self->data, self->size);
  }
  USQL_IMPURE static void Sort(Arena& arena, TypeOf<T0> type, List<T0>* self, StringComparer* comparer = {}) {
    sort_elements(arena, *compared_by(type, comparer).info, self->data, self->size);
  }
  USQL_IMPURE static void Sort(Arena& arena, TypeOf<T0> type, List<T0>* self, Func<int32_t(T0, T0)> comparison) {
    sort_elements(arena, *type.info, self->data, self->size, comparison);
  }

 private:
  static void insert(Arena& arena, const TypeInfo& type, List<T0>* list, int32_t index, Array<T0> items);
};

}  // namespace usql
