// The hash table behind Dictionary, HashSet and LINQ's set operations, and the comparers that it can use.
#pragma once

#include "stdlib/collections/slots.h"
#include "stdlib/text/unicode.h"

namespace usql {

// Enumerates as .NET's tables do: in order of insertion, with new entries filling the gaps that removals left.
class SlotTable {
 public:
  explicit SlotTable(const TypeInfo* key_type) : key_type_(key_type) {}

  MapEntry* find(const Slot& key) const;

  // Finds the key's entry, or adds one whose value is zero. Entries move when the table grows.
  MapEntry& insert(Arena& arena, const Slot& key, bool& is_new);
  bool add(Arena& arena, const Slot& key) {
    bool is_new = false;
    insert(arena, key, is_new);
    return is_new;
  }

  bool remove(const Slot& key);
  void clear() { *this = SlotTable(key_type_); }
  int32_t size() const { return static_cast<int32_t>(size_); }
  const TypeInfo& key_type() const { return *key_type_; }

  // Calls `visit` with a copy of each entry until it returns false.
  template <class Visit>
  USQL_INLINE bool for_each(Visit visit) const {
    for (uint32_t i = 0; i < used_; ++i) {
      if (nodes_[i].is_live && !visit(MapEntry(nodes_[i].entry))) return false;
    }
    return true;
  }

 private:
  // Links are an index plus one.
  struct Node {
    MapEntry entry;
    uint64_t hash;
    uint32_t next;
    bool is_live;
  };

  uint64_t hash_of(const Slot& key) const;
  uint32_t* link_to(const Slot& key, uint64_t hash) const;
  void grow(Arena& arena);

  const TypeInfo* key_type_;
  Node* nodes_ = nullptr;
  uint32_t* buckets_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t used_ = 0;
  uint32_t size_ = 0;
  uint32_t free_ = 0;
};

// The one comparer that scripts can name. It is a descriptor of strings that compare in another way.
struct USQL_TYPE("System.StringComparer") StringComparer : TypeInfo {};

StringComparer* string_comparer(StringComparison comparison) noexcept;

// The descriptor by which to compare values, given a comparer that may be null.
template <class X>
TypeOf<X> compared_by(TypeOf<X> type, const StringComparer* comparer) {
  if (comparer == nullptr) return type;
  if (type.info->shape != TypeShape::kString) throw_argument("a StringComparer compares only strings");
  return {comparer};
}

struct USQL_MEMBERS("System.StringComparer") StringComparerMembers {
  static StringComparer* get_Ordinal() noexcept { return string_comparer(StringComparison::Ordinal); }
  static StringComparer* get_OrdinalIgnoreCase() noexcept {
    return string_comparer(StringComparison::OrdinalIgnoreCase);
  }
  static StringComparer* get_CurrentCulture() noexcept { return string_comparer(StringComparison::CurrentCulture); }
  static StringComparer* get_CurrentCultureIgnoreCase() noexcept {
    return string_comparer(StringComparison::CurrentCultureIgnoreCase);
  }
  static StringComparer* get_InvariantCulture() noexcept { return get_CurrentCulture(); }
  static StringComparer* get_InvariantCultureIgnoreCase() noexcept { return get_CurrentCultureIgnoreCase(); }
  static int32_t Compare(StringComparer* self, String x, String y) noexcept {
    return self->ops->compare(*self, &x, &y);
  }
  static bool Equals(StringComparer* self, String x, String y) noexcept { return self->ops->equals(*self, &x, &y); }
};

}  // namespace usql
