// What the collections do out of line: hashing, sorting and moving elements.
#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>

#include "stdlib/collections/grouping.h"
#include "stdlib/collections/sql_types.h"
#include "stdlib/core/hash.h"
#include "stdlib/text/string.h"

namespace usql {
namespace {

template <StringComparison kComparison>
constexpr TypeOps comparer_ops() {
  constexpr auto kCompare = [](const TypeInfo&, const void* left, const void* right) {
    return compare_strings(load<String>(left), load<String>(right), kComparison);
  };
  return {.to_string = [](Arena&, const TypeInfo&, const void* value, String) { return load<String>(value); },
          .equals = [](const TypeInfo& type, const void* left,
                       const void* right) { return compare_elements(type, left, right) == 0; },
          .compare = kCompare,
          .hash = [](const TypeInfo&, const void* value) { return hash_string(load<String>(value), kComparison); }};
}

template <StringComparison kComparison>
StringComparer* comparer() {
  static constexpr TypeOps kOps = comparer_ops<kComparison>();
  static constexpr StringComparer kComparer{{&kOps, "System.String", sizeof(String), TypeShape::kString}};
  return const_cast<StringComparer*>(&kComparer);
}

// Map keys sort as U-SQL sorts: strings and byte arrays by their bytes.
int32_t compare_keys(const TypeInfo& type, const Slot& left, const Slot& right) {
  if (type.shape == TypeShape::kString || (type.shape == TypeShape::kArray && type.arguments[0]->size == 1)) {
    return compare_ordinal(slot_cast<String>(left), slot_cast<String>(right));
  }
  return compare_elements(type, &left, &right);
}

std::string describe_key(const TypeInfo& type, const Slot& key) {
  Arena arena;
  return "the key " + in_quotes(text_of(arena, &type, &key).view());
}

}  // namespace

StringComparer* string_comparer(StringComparison comparison) noexcept {
  using enum StringComparison;
  if (comparison >= Ordinal) return comparison == Ordinal ? comparer<Ordinal>() : comparer<OrdinalIgnoreCase>();
  return ignores_case(comparison) ? comparer<CurrentCultureIgnoreCase>() : comparer<CurrentCulture>();
}

uint64_t SlotTable::hash_of(const Slot& key) const {
  return combine_hashes(key_type_->is_common_integer ? static_cast<uint64_t>(common_integer(*key_type_, &key))
                                                     : key_type_->ops->hash(*key_type_, &key),
                        0);
}

// The link that leads to the key's node, or the zero at the end of its chain.
uint32_t* SlotTable::link_to(const Slot& key, uint64_t hash) const {
  uint32_t* link = &buckets_[hash & (capacity_ - 1)];
  for (; *link != 0; link = &nodes_[*link - 1].next) {
    const Node& node = nodes_[*link - 1];
    if (node.hash != hash) continue;
    // A StringComparer has the shape of a string, but an equality of its own.
    if (key_type_->is_common_integer ? are_equal(*key_type_, &node.entry.key, &key)
                                     : key_type_->ops->equals(*key_type_, &node.entry.key, &key))
      break;
  }
  return link;
}

MapEntry* SlotTable::find(const Slot& key) const {
  const uint32_t link = size_ == 0 ? 0 : *link_to(key, hash_of(key));
  return link == 0 ? nullptr : &nodes_[link - 1].entry;
}

MapEntry& SlotTable::insert(Arena& arena, const Slot& key, bool& is_new) {
  if (size_ == capacity_) grow(arena);
  const uint64_t hash = hash_of(key);
  uint32_t* link = link_to(key, hash);
  is_new = *link == 0;
  if (is_new) {
    *link = free_ != 0 ? std::exchange(free_, nodes_[free_ - 1].next) : ++used_;
    nodes_[*link - 1] = {{key, {}}, hash, 0, true};
    ++size_;
  }
  return nodes_[*link - 1].entry;
}

bool SlotTable::remove(const Slot& key) {
  if (size_ == 0) return false;
  uint32_t* link = link_to(key, hash_of(key));
  if (*link == 0) return false;
  Node& node = nodes_[*link - 1];
  node.is_live = false;
  free_ = std::exchange(*link, std::exchange(node.next, free_));
  --size_;
  return true;
}

// Only a full table grows, so every node is live.
void SlotTable::grow(Arena& arena) {
  capacity_ = std::max(8U, 2 * capacity_);
  nodes_ = reinterpret_cast<Node*>(
      arena.reallocate(reinterpret_cast<char*>(nodes_), used_ * sizeof(Node), capacity_ * sizeof(Node)));
  buckets_ = arena.allocate<uint32_t>(capacity_);
  std::fill_n(buckets_, capacity_, 0);
  for (uint32_t i = 0; i < used_; ++i)
    nodes_[i].next = std::exchange(buckets_[nodes_[i].hash & (capacity_ - 1)], i + 1);
}

void add_entry(Arena& arena, SlotTable& table, const Slot& key, const Slot& value) {
  bool is_new = false;
  MapEntry& entry = table.insert(arena, checked_key(table.key_type(), key), is_new);
  if (!is_new) throw_argument(describe_key(table.key_type(), key) + " is already in the dictionary");
  entry.value = value;
}

void throw_missing_key(const TypeInfo& type, const Slot& key) {
  throw_exception("System.Collections.Generic.KeyNotFoundException",
                  describe_key(type, key) + " is not in the dictionary");
}

bool HashSetMembers::is_within(const SlotTable& part, const SlotTable& whole) {
  return part.for_each([&](const MapEntry& entry) { return whole.find(entry.key) != nullptr; });
}

void HashSetMembers::retain(SlotTable& table, const SlotTable& others, bool shared) {
  table.for_each(
      [&](const MapEntry& entry) { return (others.find(entry.key) != nullptr) == shared || table.remove(entry.key); });
}

// A script's comparison may contradict itself, which a merge sort survives.
void sort_elements(Arena& arena, const TypeInfo& type, void* elements, size_t count, Func<int32_t(T0, T0)> comparison) {
  const TypeOf<T0> element{&type};
  auto* slots = arena.allocate<T0>(2 * count);
  T0* spare = slots + count;
  for (size_t i = 0; i < count; ++i) slots[i] = element_at(element, elements, i);
  for (size_t width = 1; width < count; width *= 2, std::swap(slots, spare)) {
    for (size_t begin = 0; begin < count; begin += 2 * width) {
      T0* middle = slots + std::min(begin + width, count);
      std::merge(slots + begin, middle, middle, slots + std::min(begin + 2 * width, count), spare + begin,
                 [&](const T0& left, const T0& right) { return comparison(left, right) < 0; });
    }
  }
  for (size_t i = 0; i < count; ++i) set_element(element, elements, i, slots[i]);
}

void sort_elements(Arena& arena, const TypeInfo& type, void* elements, size_t count) {
  const auto compare = [](void* captures, int32_t* result, const T0* left, const T0* right) {
    const auto& info = *static_cast<const TypeInfo*>(captures);
    *result = compare_elements(info, left, right);
  };
  sort_elements(arena, type, elements, count, {compare, const_cast<TypeInfo*>(&type)});
}

void reverse_elements(const TypeInfo& type, void* elements, size_t count) noexcept {
  for (size_t i = 0; i < count / 2; ++i) {
    std::swap_ranges(address_at(type, elements, i), address_at(type, elements, i + 1),
                     address_at(type, elements, count - 1 - i));
  }
}

int32_t elements::binary_search(const TypeInfo& type, Array<T0> array, const T0& value) {
  int32_t low = 0;
  for (int32_t high = static_cast<int32_t>(array.size) - 1; low <= high;) {
    const int32_t middle = std::midpoint(low, high);
    const int32_t order = compare_elements(type, address_at(type, array.data, static_cast<size_t>(middle)), &value);
    if (order == 0) return middle;
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return ~low;
}

void ArrayStatics::Copy(TypeOf<T0> type, Array<T0> sourceArray, int32_t sourceIndex, Array<T0> destinationArray,
                        int32_t destinationIndex, int32_t length) {
  check_part(sourceIndex, length, given(sourceArray).size);
  check_part(destinationIndex, length, given(destinationArray).size);
  std::memmove(address_at(*type.info, destinationArray.data, static_cast<size_t>(destinationIndex)),
               address_at(*type.info, sourceArray.data, static_cast<size_t>(sourceIndex)),
               static_cast<size_t>(length) * type.info->size);
}

void ListMembers::insert(Arena& arena, const TypeInfo& type, List<T0>* list, int32_t index, Array<T0> items) {
  check_span(index, 0, list->size);
  const size_t before = list->size;
  for (size_t i = 0; i < items.size; ++i)
    std::memcpy(list->extend(arena, type.size), address_at(type, items.data, i), type.size);
  const auto at = [&](size_t position) { return address_at(type, list->data, position); };
  std::rotate(at(static_cast<size_t>(index)), at(before), at(list->size));
}

void ListMembers::RemoveRange(TypeOf<T0> type, List<T0>* self, int32_t index, int32_t count) {
  check_part(index, count, self->size);
  if (count == 0) return;
  ArrayStatics::Copy(type, self->view(), index + count, self->view(), index, get_Count(self) - index - count);
  self->size -= static_cast<size_t>(count);
}

Map make_map(Arena& arena, const TypeInfo& key_type, Array<MapEntry> entries) {
  bool is_sorted = true;
  for (size_t i = 0; i < entries.size; ++i) {
    checked_key(key_type, entries.data[i].key);
    is_sorted = is_sorted && (i == 0 || compare_keys(key_type, entries.data[i - 1].key, entries.data[i].key) < 0);
  }
  if (is_sorted) return {entries};
  // An integer key is sorted beside its pointer, so that no entry is fetched.
  struct Item {
    int64_t integer;
    const MapEntry* entry;
  };
  const std::span order(arena.allocate<Item>(entries.size), entries.size);
  std::ranges::transform(entries, order.begin(), [&](const MapEntry& entry) {
    return Item{key_type.is_common_integer ? common_integer(key_type, &entry.key) : 0, &entry};
  });
  const auto compare = [&](const Item& left, const Item& right) {
    return key_type.is_common_integer ? left.integer <=> right.integer
                                      : compare_keys(key_type, left.entry->key, right.entry->key) <=> 0;
  };
  boost::sort::pdqsort(order.begin(), order.end(), [&](const Item& left, const Item& right) {
    const std::strong_ordering difference = compare(left, right);
    return difference != 0 ? difference < 0 : left.entry < right.entry;
  });
  Map map{{arena.allocate<MapEntry>(entries.size)}};
  for (size_t i = 0; i < entries.size; ++i) {
    if (i + 1 == entries.size || compare(order[i], order[i + 1]) != 0) map.data[map.size++] = *order[i].entry;
  }
  return map;
}

const MapEntry* search_entries(const TypeInfo& key_type, Map map, const Slot& key) {
  const MapEntry* found = std::partition_point(
      map.begin(), map.end(), [&](const MapEntry& entry) { return compare_keys(key_type, entry.key, key) < 0; });
  return found != map.end() && compare_keys(key_type, found->key, key) == 0 ? found : nullptr;
}

void sort_runs(const TypeInfo& key_type, Array<SortEntry> entries, bool descending) {
  const auto compare = [&](const SortEntry& left, const SortEntry& right) -> int64_t {
    if (left.run != right.run) return int64_t{left.run} - right.run;
    return int64_t{compare_elements(key_type, &left.key, &right.key)} * (descending ? -1 : 1);
  };
  for (size_t i = 0; i < entries.size; ++i) entries.data[i].position = static_cast<uint32_t>(i);
  std::sort(entries.begin(), entries.end(), [&](const SortEntry& left, const SortEntry& right) {
    const int64_t difference = compare(left, right);
    return difference != 0 ? difference < 0 : left.position < right.position;
  });
  uint32_t run = 0;
  for (size_t i = 0; i < entries.size; ++i) {
    const bool ends_run = i + 1 < entries.size && compare(entries.data[i], entries.data[i + 1]) != 0;
    entries.data[i].run = run;
    run += ends_run;
  }
}

Array<SortEntry> EnumerableSorting::entries_of(Arena& arena, const Ordered<T0>* source) {
  check_not_null("source", source);
  Growing<SortEntry> entries;
  for (const SortEntry& entry : source->entries) entries.push(arena, entry);
  return entries.view();
}

void throw_no_element() { throw_invalid_operation("the sequence has no element, or none that matches"); }
void throw_many_elements() {
  throw_invalid_operation("the sequence has more than one element, or more than one that matches");
}

bool cast_element(Arena& arena, const TypeInfo& from, const Slot& value, const TypeInfo& to, Slot& result) {
  const auto underlying = [](const TypeInfo& type) {
    return type.shape == TypeShape::kNullable ? type.arguments[0] : &type;
  };
  const bool is_boxed = from.ops->code == TypeCode::kObject;
  const Object object = is_boxed ? slot_cast<Object>(value) : Object{underlying(from), &value};
  if (to.ops->code == TypeCode::kObject) {
    result = is_boxed ? value : slot_cast<Slot>(Object{object.type, arena.make<Slot>(value)});
    return true;
  }
  if (object.type != underlying(to)) return false;
  std::memcpy(static_cast<void*>(&result), object.value, object.type->size);
  if (to.shape == TypeShape::kNullable) reinterpret_cast<bool*>(&result)[object.type->size] = true;
  return true;
}

}  // namespace usql
