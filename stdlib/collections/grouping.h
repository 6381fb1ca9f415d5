// The LINQ operators that need all of their source: sorting, grouping, joining, sets and collections.
#pragma once

#include "stdlib/collections/dictionary.h"
#include "stdlib/collections/enumerable.h"
#include "stdlib/collections/list.h"

namespace usql {

struct SortEntry {
  Slot item;
  Slot key;
  // Entries that the keys so far have not told apart share a run.
  uint32_t run;
  uint32_t position;
};

// Each ThenBy sorts within the runs, so no key selector is kept.
template <class X>
struct USQL_TYPE("System.Linq.IOrderedEnumerable") Ordered {
  Array<SortEntry> entries;
};

void sort_runs(const TypeInfo& key_type, Array<SortEntry> entries, bool descending);

template <class Key, class Element>
struct USQL_TYPE("System.Linq.IGrouping") Grouping {
  Slot key;
  Growing<Element> items;
};

// The value of each entry is a pointer to its Grouping.
template <class Key, class Element>
struct USQL_TYPE("System.Linq.ILookup") Lookup {
  SlotTable table;

  using Group = Grouping<Key, Element>;

  USQL_INLINE void add(Arena& arena, TypeOf<Element> type, const Key& key, const Element& element) {
    bool is_new = false;
    Slot& group = table.insert(arena, key, is_new).value;
    if (is_new) group = slot_cast<Slot>(arena.make<Group>(key));
    slot_cast<Group*>(group)->items.push(arena, type, element);
  }

  Sequence<Element> operator[](const Key& key) const {
    const MapEntry* entry = table.find(key);
    // Any pointer will do for an empty sequence.
    if (entry == nullptr) return {{reinterpret_cast<Element*>(const_cast<Lookup*>(this)), 0}};
    return {slot_cast<Group*>(entry->value)->items.view()};
  }

  template <class Visit>
  USQL_INLINE bool for_each(Visit visit) const {
    return table.for_each([&](const MapEntry& entry)
                              USQL_INLINE_LAMBDA { return visit(slot_cast<Group*>(entry.value)); });
  }
};

struct USQL_MEMBERS("System.Linq.IOrderedEnumerable<T0>") OrderedMembers {
  USQL_INLINE static bool GetEnumerator(Yield<T0> yield, Ordered<T0>* self) {
    for (const SortEntry& entry : self->entries) {
      if (!yield({entry.item})) return false;
    }
    return true;
  }
};

struct USQL_MEMBERS("System.Linq.IGrouping<T0,T1>") GroupingMembers {
  static T0 get_Key(Grouping<T0, T1>* self) noexcept { return {self->key}; }
  USQL_INLINE static bool GetEnumerator(Yield<T1> yield, TypeOf<T1> type, Grouping<T0, T1>* self) {
    return yield_elements(yield, type, self->items.view());
  }
};

struct USQL_MEMBERS("System.Linq.ILookup<T0,T1>") LookupMembers {
  static int32_t get_Count(Lookup<T0, T1>* self) noexcept { return self->table.size(); }
  static bool Contains(Lookup<T0, T1>* self, T0 key) noexcept { return self->table.find(key) != nullptr; }
  static Sequence<T1> get_Item(Lookup<T0, T1>* self, T0 key) noexcept { return (*self)[key]; }
  USQL_INLINE static bool GetEnumerator(Yield<Grouping<T0, T1>*> yield, Lookup<T0, T1>* self) {
    return self->for_each(yield);
  }
};

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableSorting {
  USQL_INLINE static Ordered<T0>* OrderBy(Arena& arena, TypeOf<T1> type, Each<T0> source, Func<T1(T0)> keySelector,
                                          StringComparer* comparer = {}) {
    return sort(arena, compared_by(type, comparer), entries_of(arena, source), keySelector, false);
  }
  USQL_INLINE static Ordered<T0>* OrderByDescending(Arena& arena, TypeOf<T1> type, Each<T0> source,
                                                    Func<T1(T0)> keySelector, StringComparer* comparer = {}) {
    return sort(arena, compared_by(type, comparer), entries_of(arena, source), keySelector, true);
  }
  static Ordered<T0>* ThenBy(Arena& arena, TypeOf<T1> type, Ordered<T0>* source, Func<T1(T0)> keySelector,
                             StringComparer* comparer = {}) {
    return sort(arena, compared_by(type, comparer), entries_of(arena, source), keySelector, false);
  }
  static Ordered<T0>* ThenByDescending(Arena& arena, TypeOf<T1> type, Ordered<T0>* source, Func<T1(T0)> keySelector,
                                       StringComparer* comparer = {}) {
    return sort(arena, compared_by(type, comparer), entries_of(arena, source), keySelector, true);
  }

 private:
  static Array<SortEntry> entries_of(Arena& arena, const Ordered<T0>* source);

  USQL_INLINE static Array<SortEntry> entries_of(Arena& arena, Each<T0> source) {
    Growing<SortEntry> entries;
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      entries.push(arena, {item});
      return true;
    });
    return entries.view();
  }

  USQL_INLINE static Ordered<T0>* sort(Arena& arena, TypeOf<T1> type, Array<SortEntry> entries, Func<T1(T0)> key_of,
                                       bool descending) {
    for (SortEntry& entry : entries) entry.key = key_of({entry.item});
    sort_runs(*type.info, entries, descending);
    return arena.make<Ordered<T0>>(entries);
  }
};

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableSets {
  USQL_INLINE static bool Distinct(Arena& arena, Yield<T0> yield, TypeOf<T0> type, Each<T0> source,
                                   StringComparer* comparer = {}) {
    SlotTable seen(compared_by(type, comparer).info);
    return unseen(arena, yield, seen, source);
  }
  USQL_INLINE static bool Union(Arena& arena, Yield<T0> yield, TypeOf<T0> type, Each<T0> first, Each<T0> second,
                                StringComparer* comparer = {}) {
    SlotTable seen(compared_by(type, comparer).info);
    return unseen(arena, yield, seen, first) && unseen(arena, yield, seen, second);
  }
  USQL_INLINE static bool Except(Arena& arena, Yield<T0> yield, TypeOf<T0> type, Each<T0> first, Each<T0> second,
                                 StringComparer* comparer = {}) {
    SlotTable seen = set_of(arena, compared_by(type, comparer).info, second);
    return unseen(arena, yield, seen, first);
  }
  USQL_INLINE static bool Intersect(Arena& arena, Yield<T0> yield, TypeOf<T0> type, Each<T0> first, Each<T0> second,
                                    StringComparer* comparer = {}) {
    SlotTable wanted = set_of(arena, compared_by(type, comparer).info, second);
    return first([&](const T0& item) USQL_INLINE_LAMBDA { return !wanted.remove(item) || yield(item); });
  }

 private:
  USQL_INLINE static bool unseen(Arena& arena, Yield<T0> yield, SlotTable& seen, Each<T0> source) {
    return source([&](const T0& item) USQL_INLINE_LAMBDA { return !seen.add(arena, item) || yield(item); });
  }
};

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableGroups {
  USQL_INLINE static List<T0>* ToList(Arena& arena, TypeOf<T0> type, Each<T0> source) {
    return ListMembers::New(arena, type, source);
  }
  static HashSet<T0>* ToHashSet(Arena& arena, TypeOf<T0> type, Each<T0> source, StringComparer* comparer = {}) {
    return HashSetMembers::New(arena, type, source, comparer);
  }

  USQL_INLINE static Dictionary<T1, T0>* ToDictionary(Arena& arena, TypeOf<T1> type, Each<T0> source,
                                                      Func<T1(T0)> keySelector, StringComparer* comparer = {}) {
    return arena.make<Dictionary<T1, T0>>(index(arena, compared_by(type, comparer), source, keySelector, linq::kSame));
  }
  USQL_INLINE static Dictionary<T1, T2>* ToDictionary(Arena& arena, TypeOf<T1> type, Each<T0> source,
                                                      Func<T1(T0)> keySelector, Func<T2(T0)> elementSelector,
                                                      StringComparer* comparer = {}) {
    return arena.make<Dictionary<T1, T2>>(
        index(arena, compared_by(type, comparer), source, keySelector, elementSelector));
  }

  USQL_INLINE static Lookup<T1, T0>* ToLookup(Arena& arena, TypeOf<T1> keys, TypeOf<T0> type, Each<T0> source,
                                              Func<T1(T0)> keySelector, StringComparer* comparer = {}) {
    return group(arena, compared_by(keys, comparer), type, source, keySelector, linq::kSame);
  }
  USQL_INLINE static Lookup<T1, T2>* ToLookup(Arena& arena, TypeOf<T1> keys, TypeOf<T2> type, Each<T0> source,
                                              Func<T1(T0)> keySelector, Func<T2(T0)> elementSelector,
                                              StringComparer* comparer = {}) {
    return group(arena, compared_by(keys, comparer), type, source, keySelector, elementSelector);
  }

  USQL_INLINE static bool GroupBy(Arena& arena, Yield<Grouping<T1, T0>*> yield, TypeOf<T1> keys, TypeOf<T0> type,
                                  Each<T0> source, Func<T1(T0)> keySelector, StringComparer* comparer = {}) {
    return ToLookup(arena, keys, type, source, keySelector, comparer)->for_each(yield);
  }
  USQL_INLINE static bool GroupBy(Arena& arena, Yield<Grouping<T1, T2>*> yield, TypeOf<T1> keys, TypeOf<T2> type,
                                  Each<T0> source, Func<T1(T0)> keySelector, Func<T2(T0)> elementSelector,
                                  StringComparer* comparer = {}) {
    return ToLookup(arena, keys, type, source, keySelector, elementSelector, comparer)->for_each(yield);
  }
  USQL_INLINE static bool GroupBy(Arena& arena, Yield<T2> yield, TypeOf<T1> keys, TypeOf<T0> type, Each<T0> source,
                                  Func<T1(T0)> keySelector, Func<T2(T1, Sequence<T0>)> resultSelector) {
    return summarize(yield, ToLookup(arena, keys, type, source, keySelector), resultSelector);
  }
  USQL_INLINE static bool GroupBy(Arena& arena, Yield<T3> yield, TypeOf<T1> keys, TypeOf<T2> type, Each<T0> source,
                                  Func<T1(T0)> keySelector, Func<T2(T0)> elementSelector,
                                  Func<T3(T1, Sequence<T2>)> resultSelector) {
    return summarize(yield, ToLookup(arena, keys, type, source, keySelector, elementSelector), resultSelector);
  }

  USQL_INLINE static bool Join(Arena& arena, Yield<T3> yield, TypeOf<T2> keys, TypeOf<T1> type, Each<T0> outer,
                               Each<T1> inner, Func<T2(T0)> outerKeySelector, Func<T2(T1)> innerKeySelector,
                               Func<T3(T0, T1)> resultSelector) {
    const auto* lookup = group(arena, keys, type, inner, innerKeySelector, linq::kSame);
    return outer([&](const T0& item) USQL_INLINE_LAMBDA {
      const Sequence<T1> partners = matches(*lookup, outerKeySelector(item));
      size_t i = 0;
      while (i < partners.size && yield(resultSelector(item, element_at(type, partners.data, i)))) ++i;
      return i == partners.size;
    });
  }
  USQL_INLINE static bool GroupJoin(Arena& arena, Yield<T3> yield, TypeOf<T2> keys, TypeOf<T1> type, Each<T0> outer,
                                    Each<T1> inner, Func<T2(T0)> outerKeySelector, Func<T2(T1)> innerKeySelector,
                                    Func<T3(T0, Sequence<T1>)> resultSelector) {
    const auto* lookup = group(arena, keys, type, inner, innerKeySelector, linq::kSame);
    return outer([&](const T0& item) USQL_INLINE_LAMBDA {
      return yield(resultSelector(item, matches(*lookup, outerKeySelector(item))));
    });
  }

 private:
  template <class Select>
  USQL_INLINE static SlotTable index(Arena& arena, TypeOf<T1> type, Each<T0> source, Func<T1(T0)> key_of,
                                     Select select) {
    SlotTable table(type.info);
    source([&](const T0& item) USQL_INLINE_LAMBDA {
      const T1 key = key_of(item);
      add_entry(arena, table, key, select(item));
      return true;
    });
    return table;
  }

  template <class Key, class Element, class Item, class Select>
  USQL_INLINE static Lookup<Key, Element>* group(Arena& arena, TypeOf<Key> keys, TypeOf<Element> type,
                                                 Each<Item> source, Func<Key(Item)> key_of, Select select) {
    auto* lookup = arena.make<Lookup<Key, Element>>(SlotTable(keys.info));
    source([&](const Item& item) USQL_INLINE_LAMBDA {
      const Key key = key_of(item);
      lookup->add(arena, type, key, select(item));
      return true;
    });
    return lookup;
  }

  template <class Result, class Element>
  USQL_INLINE static bool summarize(Yield<Result> yield, const Lookup<T1, Element>* lookup,
                                    Func<Result(T1, Sequence<Element>)> summary) {
    return lookup->for_each([&](const Grouping<T1, Element>* group)
                                USQL_INLINE_LAMBDA { return yield(summary({group->key}, {group->items.view()})); });
  }

  // In a join, null keys match nothing.
  static Sequence<T1> matches(const Lookup<T2, T1>& lookup, const T2& key) {
    Sequence<T1> found = lookup[key];
    if (is_null(lookup.table.key_type(), &key)) found.size = 0;
    return found;
  }
};

}  // namespace usql
