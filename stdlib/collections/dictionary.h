// Dictionary and HashSet.
#pragma once

#include "stdlib/collections/slot_table.h"
#include "stdlib/collections/tuples.h"

namespace usql {

template <class Key, class Value>
struct USQL_TYPE("System.Collections.Generic.Dictionary") Dictionary {
  SlotTable table;
};

// A dictionary's keys or values. The order is the dictionary's.
template <class X>
struct USQL_TYPE("System.Collections.Generic.ICollection") Collection {
  const SlotTable* table;
  Slot MapEntry::* part;
};

template <class X>
struct USQL_TYPE("System.Collections.Generic.HashSet") HashSet {
  SlotTable table;
};

inline const Slot& checked_key(const TypeInfo& type, const Slot& key) {
  if (is_null(type, &key)) throw_argument_null("key");
  return key;
}

// Throws ArgumentException if the key is there.
void add_entry(Arena& arena, SlotTable& table, const Slot& key, const Slot& value);

[[noreturn, gnu::cold]] void throw_missing_key(const TypeInfo& type, const Slot& key);

USQL_INLINE inline void add_keys(Arena& arena, SlotTable& table, Each<T0> keys) {
  keys([&](const T0& key) {
    table.add(arena, key);
    return true;
  });
}

USQL_INLINE inline SlotTable set_of(Arena& arena, const TypeInfo* type, Each<T0> keys) {
  SlotTable table(type);
  add_keys(arena, table, keys);
  return table;
}

struct USQL_MEMBERS("System.Collections.Generic.Dictionary<T0,T1>") DictionaryMembers {
  using Self = Dictionary<T0, T1>;

  static Self* New(Arena& arena, TypeOf<T0> type, StringComparer* comparer = {}) {
    return arena.make<Self>(SlotTable(compared_by(type, comparer).info));
  }
  static Self* New(Arena& arena, TypeOf<T0> type, int32_t capacity, StringComparer* comparer = {}) {
    check_range("capacity", capacity, 0, INT32_MAX);
    return New(arena, type, comparer);
  }
  static Self* New(Arena& arena, TypeOf<T0> type, Each<Pair*> dictionary, StringComparer* comparer = {}) {
    Self* result = New(arena, type, comparer);
    dictionary([&](const Pair* pair) {
      add_entry(arena, result->table, entry_of(pair).key, entry_of(pair).value);
      return true;
    });
    return result;
  }

  static int32_t get_Count(Self* self) noexcept { return self->table.size(); }
  static Collection<T0>* get_Keys(Arena& arena, Self* self) noexcept {
    return arena.make<Collection<T0>>(&self->table, &MapEntry::key);
  }
  static Collection<T1>* get_Values(Arena& arena, Self* self) noexcept {
    return arena.make<Collection<T1>>(&self->table, &MapEntry::value);
  }
  USQL_INLINE static bool GetEnumerator(Arena& arena, Yield<Pair*> yield, Self* self) {
    return self->table.for_each([&](const MapEntry& entry)
                                    USQL_INLINE_LAMBDA { return yield(arena.make<Pair>(entry)); });
  }

  static bool ContainsKey(Self* self, T0 key) { return find(self, key) != nullptr; }
  static bool ContainsValue(TypeOf<T1> type, Self* self, T1 value) noexcept {
    return !self->table.for_each([&](const MapEntry& entry) { return !are_equal(*type.info, &entry.value, &value); });
  }
  static bool TryGetValue(TypeOf<T1> type, Self* self, T0 key, T1& value) {
    const MapEntry* entry = find(self, key);
    set_element(type, &value, 0, entry == nullptr ? Slot{} : entry->value);
    return entry != nullptr;
  }
  static T1 get_Item(Self* self, T0 key) {
    const MapEntry* entry = find(self, key);
    if (entry == nullptr) throw_missing_key(self->table.key_type(), key);
    return {entry->value};
  }

  USQL_IMPURE static void set_Item(Arena& arena, Self* self, T0 key, T1 value) {
    bool is_new = false;
    self->table.insert(arena, checked_key(self->table.key_type(), key), is_new).value = value;
  }
  USQL_IMPURE static void Add(Arena& arena, Self* self, T0 key, T1 value) { add_entry(arena, self->table, key, value); }
  USQL_IMPURE static bool Remove(Self* self, T0 key) {
    return self->table.remove(checked_key(self->table.key_type(), key));
  }
  USQL_IMPURE static void Clear(Self* self) noexcept { self->table.clear(); }

 private:
  static const MapEntry* find(const Self* dictionary, const T0& key) {
    return dictionary->table.find(checked_key(dictionary->table.key_type(), key));
  }
};

struct USQL_MEMBERS("System.Collections.Generic.ICollection<T0>") CollectionMembers {
  static int32_t get_Count(Collection<T0>* self) noexcept { return self->table->size(); }
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, Collection<T0>* self) {
    return self->table->for_each([&](const MapEntry& entry) USQL_INLINE_LAMBDA { return yield({entry.*self->part}); });
  }
};

struct USQL_MEMBERS("System.Collections.Generic.HashSet<T0>") HashSetMembers {
  using Self = HashSet<T0>;

  static Self* New(Arena& arena, TypeOf<T0> type, StringComparer* comparer = {}) {
    return arena.make<Self>(SlotTable(compared_by(type, comparer).info));
  }
  static Self* New(Arena& arena, TypeOf<T0> type, Each<T0> collection, StringComparer* comparer = {}) {
    return arena.make<Self>(set_of(arena, compared_by(type, comparer).info, collection));
  }

  static int32_t get_Count(Self* self) noexcept { return self->table.size(); }
  static bool Contains(Self* self, T0 item) noexcept { return self->table.find(item) != nullptr; }
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, Self* self) {
    return self->table.for_each([&](const MapEntry& entry) USQL_INLINE_LAMBDA { return yield({entry.key}); });
  }

  static bool Overlaps(Self* self, Each<T0> other) {
    return !other([&](const T0& item) { return !Contains(self, item); });
  }
  static bool IsSupersetOf(Self* self, Each<T0> other) {
    return other([&](const T0& item) { return Contains(self, item); });
  }
  static bool IsSubsetOf(Arena& arena, Self* self, Each<T0> other) {
    return is_within(self->table, like(arena, self, other));
  }
  static bool IsProperSubsetOf(Arena& arena, Self* self, Each<T0> other) {
    const SlotTable others = like(arena, self, other);
    return others.size() > self->table.size() && is_within(self->table, others);
  }
  static bool IsProperSupersetOf(Arena& arena, Self* self, Each<T0> other) {
    const SlotTable others = like(arena, self, other);
    return others.size() < self->table.size() && is_within(others, self->table);
  }
  static bool SetEquals(Arena& arena, Self* self, Each<T0> other) {
    const SlotTable others = like(arena, self, other);
    return others.size() == self->table.size() && is_within(self->table, others);
  }

  USQL_IMPURE static bool Add(Arena& arena, Self* self, T0 item) { return self->table.add(arena, item); }
  USQL_IMPURE static bool Remove(Self* self, T0 item) noexcept { return self->table.remove(item); }
  USQL_IMPURE static void Clear(Self* self) noexcept { self->table.clear(); }
  USQL_IMPURE static void UnionWith(Arena& arena, Self* self, Each<T0> other) { add_keys(arena, self->table, other); }
  USQL_IMPURE static void ExceptWith(Arena& arena, Self* self, Each<T0> other) {
    retain(self->table, like(arena, self, other), false);
  }
  USQL_IMPURE static void SymmetricExceptWith(Arena& arena, Self* self, Each<T0> other) {
    like(arena, self, other).for_each([&](const MapEntry& entry) {
      return self->table.remove(entry.key) || self->table.add(arena, entry.key);
    });
  }
  USQL_IMPURE static int32_t RemoveWhere(Self* self, Func<bool(T0)> match) {
    const int32_t before = get_Count(self);
    self->table.for_each([&](const MapEntry& entry) { return !match({entry.key}) || self->table.remove(entry.key); });
    return before - get_Count(self);
  }
  USQL_IMPURE static void IntersectWith(Arena& arena, Self* self, Each<T0> other) {
    retain(self->table, like(arena, self, other), true);
  }

 private:
  static SlotTable like(Arena& arena, const Self* set, Each<T0> items) {
    return set_of(arena, &set->table.key_type(), items);
  }
  static bool is_within(const SlotTable& part, const SlotTable& whole);
  static void retain(SlotTable& table, const SlotTable& others, bool shared);
};

}  // namespace usql
