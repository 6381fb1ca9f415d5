// SQL.ARRAY and SQL.MAP, which never change once they are made.
#pragma once

#include "stdlib/collections/dictionary.h"
#include "stdlib/collections/list.h"

namespace usql {

using Map = SqlMap<T0, T1>;

// Sorts the entries by key, keeping the last of equal keys. Throws for a null key.
Map make_map(Arena& arena, const TypeInfo& key_type, Array<MapEntry> entries);

const MapEntry* search_entries(const TypeInfo& key_type, Map map, const Slot& key);

USQL_INLINE inline const MapEntry* find_entry(const TypeInfo& key_type, Map map, const Slot& key) {
  // Most keys differ in their sizes, which is quicker to see than their order.
  constexpr size_t kMostScanned = 16;
  if (key_type.shape != TypeShape::kString || map.size > kMostScanned) return search_entries(key_type, map, key);
  for (const MapEntry& entry : map) {
    if (equals(slot_cast<String>(entry.key), slot_cast<String>(key))) return &entry;
  }
  return nullptr;
}

struct USQL_MEMBERS("Microsoft.Analytics.Types.Sql.SqlArray<T0>") SqlArrayMembers {
  static SqlArray<T0> New(Arena& arena, TypeOf<T0> type) noexcept { return {new_array(arena, type, 0)}; }
  USQL_INLINE static SqlArray<T0> New(Arena& arena, TypeOf<T0> type, Each<T0> items) {
    return {gather(arena, type, items).finish(arena)};
  }

  static int32_t get_Count(SqlArray<T0> self) noexcept { return static_cast<int32_t>(self.size); }
  static T0 get_Item(TypeOf<T0> type, SqlArray<T0> self, int32_t index) {
    check_index(index, self.size);
    return element_at(type, self.data, static_cast<size_t>(index));
  }
  static int32_t IndexOf(TypeOf<T0> type, SqlArray<T0> self, T0 item) noexcept {
    return elements::index_of(type, self, item, false);
  }
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, TypeOf<T0> type, SqlArray<T0> self) {
    return yield_elements<T0>(yield, type, self);
  }
};

struct USQL_MEMBERS("Microsoft.Analytics.Types.Sql.SqlArray") SqlArrayStatics {
  USQL_INLINE static SqlArray<T0> Create(Arena& arena, TypeOf<T0> type, Each<T0> items) {
    return SqlArrayMembers::New(arena, type, items);
  }
  static SqlArray<T0> Append(Arena& arena, TypeOf<T0> type, SqlArray<T0> array, Each<T0> items) {
    check_not_null("array", array);
    List<T0>* joined = make_list(arena, copy_elements(arena, type, array.data, 0, array.size));
    ListMembers::AddRange(arena, type, joined, items);
    return {joined->finish(arena)};
  }
};

struct USQL_MEMBERS("Microsoft.Analytics.Types.Sql.SqlMap") SqlMapStatics {
  static Map Create(Arena& arena, TypeOf<T0> type, Each<Pair*> items) {
    return Update(arena, type, {Growing<MapEntry>{}.finish(arena)}, items);
  }
  static Map Update(Arena& arena, TypeOf<T0> type, Map map, Each<Pair*> items) {
    check_not_null("map", map);
    Growing<MapEntry> entries;
    for (const MapEntry& entry : map) entries.push(arena, entry);
    items([&](const Pair* pair) {
      entries.push(arena, entry_of(pair));
      return true;
    });
    return make_map(arena, *type.info, entries.finish(arena));
  }
};

struct USQL_MEMBERS("Microsoft.Analytics.Types.Sql.SqlMap<T0,T1>") SqlMapMembers {
  static Map New(Arena& arena) noexcept { return {Growing<MapEntry>{}.finish(arena)}; }
  static Map New(Arena& arena, TypeOf<T0> type, Each<Pair*> items) { return SqlMapStatics::Create(arena, type, items); }

  static int32_t get_Count(Map self) noexcept { return static_cast<int32_t>(self.size); }
  static SqlArray<T0> get_Keys(Arena& arena, TypeOf<T0> type, Map self) noexcept {
    return column(arena, type, self, &MapEntry::key);
  }
  static SqlArray<T1> get_Values(Arena& arena, TypeOf<T1> type, Map self) noexcept {
    return column(arena, type, self, &MapEntry::value);
  }
  static bool ContainsKey(TypeOf<T0> type, Map self, T0 key) noexcept {
    return find_entry(*type.info, self, key) != nullptr;
  }
  USQL_INLINE static T1 get_Item(TypeOf<T0> type, Map self, T0 key) noexcept {
    const MapEntry* entry = find_entry(*type.info, self, key);
    return {entry == nullptr ? Slot{} : entry->value};
  }
  static bool TryGetValue(TypeOf<T0> type, TypeOf<T1> value_type, Map self, T0 key, T1& value) noexcept {
    set_element(value_type, &value, 0, get_Item(type, self, key));
    return ContainsKey(type, self, key);
  }
  USQL_INLINE static bool GetEnumerator(Yield<Pair*> yield, Map self) {
    for (MapEntry& entry : self) {
      if (!yield(static_cast<Pair*>(&entry))) return false;
    }
    return true;
  }

 private:
  template <class X>
  static SqlArray<X> column(Arena& arena, TypeOf<X> type, Map map, Slot MapEntry::* part) {
    const Array<X> items = new_array(arena, type, map.size);
    for (size_t i = 0; i < map.size; ++i) set_element(type, items.data, i, map.data[i].*part);
    return {items};
  }
};

}  // namespace usql
