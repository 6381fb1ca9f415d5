// Moving values of a type parameter between Slots and arrays, and asking their descriptor about them.
#pragma once

#include "stdlib/core/exception.h"
#include "stdlib/core/generics.h"
#include "stdlib/text/bytes.h"

namespace usql {

template <class To, class From>
USQL_INLINE inline To slot_cast(const From& value) {
  To result{};
  std::memcpy(static_cast<void*>(&result), &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

inline char* address_at(const TypeInfo& type, const void* elements, size_t index) {
  return const_cast<char*>(static_cast<const char*>(elements)) + index * type.size;
}

template <class X>
USQL_INLINE inline X element_at(TypeOf<X> type, const void* elements, size_t index) {
  X value{};
  std::memcpy(static_cast<void*>(&value), address_at(*type.info, elements, index), type.info->size);
  return value;
}

template <class X>
USQL_INLINE inline void set_element(TypeOf<X> type, void* elements, size_t index, const Slot& value) {
  std::memcpy(address_at(*type.info, elements, index), &value, type.info->size);
}

template <class X>
Array<X> new_array(Arena& arena, TypeOf<X> type, size_t size) {
  return {reinterpret_cast<X*>(arena.allocate(size * type.info->size)), size};
}

// A copy of `count` elements from `start`.
template <class X>
Array<X> copy_elements(Arena& arena, TypeOf<X> type, const void* elements, size_t start, size_t count) {
  const Array<X> copy = new_array(arena, type, count);
  if (count != 0)
    std::memcpy(static_cast<void*>(copy.data), address_at(*type.info, elements, start), count * type.info->size);
  return copy;
}

template <class X>
USQL_INLINE inline bool yield_elements(Yield<X> yield, TypeOf<X> type, Array<X> elements) {
  for (size_t i = 0; i < elements.size; ++i) {
    if (!yield(element_at(type, elements.data, i))) return false;
  }
  return true;
}

USQL_INLINE inline int64_t common_integer(const TypeInfo& type, const void* value) {
  return type.size == 2 ? load<char16_t>(value) : type.size == 4 ? load<int32_t>(value) : load<int64_t>(value);
}

// The commonest elements go without a call.
USQL_INLINE inline int32_t compare_elements(const TypeInfo& type, const void* left, const void* right) {
  if (!type.is_common_integer) return type.ops->compare(type, left, right);
  const int64_t first = common_integer(type, left);
  const int64_t second = common_integer(type, right);
  return int32_t{first > second} - int32_t{first < second};
}

USQL_INLINE inline bool are_equal(const TypeInfo& type, const void* left, const void* right) {
  if (type.shape == TypeShape::kString) return equals(load<String>(left), load<String>(right));
  if (type.is_common_integer) return common_integer(type, left) == common_integer(type, right);
  return type.ops->equals(type, left, right);
}

inline bool can_be_null(const TypeInfo& type) {
  return type.shape != TypeShape::kPlain && type.shape != TypeShape::kEnum;
}

inline bool is_null(const TypeInfo& type, const void* value) {
  if (type.shape == TypeShape::kNullable) return !static_cast<const bool*>(value)[type.arguments[0]->size];
  return can_be_null(type) && load<const void*>(value) == nullptr;
}

// An array that grows. All-zero is empty.
template <class X>
struct Growing {
  char* data = nullptr;
  size_t size = 0;
  size_t capacity = 0;

  // Where the next element goes.
  USQL_INLINE char* extend(Arena& arena, size_t width) {
    if (size == capacity) {
      if (size >= INT32_MAX) throw_too_large();
      capacity = size == 0 ? 8 : 2 * size;
      data = size == 0 ? arena.allocate(capacity * width) : arena.reallocate(data, size * width, capacity * width);
    }
    return data + size++ * width;
  }

  USQL_INLINE void push(Arena& arena, TypeOf<X> type, const X& value) {
    std::memcpy(extend(arena, type.info->size), &value, type.info->size);
  }

  // For an X that is a C++ type, or that is stored as whole Slots.
  USQL_INLINE void push(Arena& arena, const X& value) { store(extend(arena, sizeof(X)), value); }

  Array<X> view() const { return {reinterpret_cast<X*>(data), size}; }
  Array<X> finish(Arena& arena) const {
    return {reinterpret_cast<X*>(data == nullptr ? arena.allocate(0) : data), size};
  }
};

template <class X>
USQL_INLINE inline Growing<X> gather(Arena& arena, TypeOf<X> type, Each<X> source) {
  Growing<X> items;
  source([&](const X& item) USQL_INLINE_LAMBDA {
    items.push(arena, type, item);
    return true;
  });
  return items;
}

}  // namespace usql
