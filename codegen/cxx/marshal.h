// Carries values between a script's layouts and the C++ types of code-behind. It is precompiled, and stands before
// every code-behind file; a thunk is one call of Result::write around calls of read.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "stdlib/core/exception.h"
#include "stdlib/core/generics.h"
#include "stdlib/include/usql/usql.h"
#include "stdlib/text/utf16.h"

namespace usql::marshal {

// Names for messages.
struct Source {
  const char* function;
  const char* parameter;
};

[[noreturn, gnu::cold]] void throw_null_argument(Source source);
[[noreturn, gnu::cold]] void throw_not_utf8(const char* function);
[[gnu::pure]] bool is_utf8(String text) noexcept;

// A returned value on its way to the script.
struct Result {
  const char* function;
  Arena* arena;                     // Null where the result's type needs none.
  std::span<const String> lenders;  // The arguments that the function saw as views.

  template <class X>
  void write(void* place, const X& value) const;

  USQL_INLINE String keep(std::string_view text) const {
    if (text.empty()) return ""_s;
    const String copied = copy(*arena, text);
    if (!is_ascii(copied) && !is_utf8(copied)) throw_not_utf8(function);
    return copied;
  }

  // Part of an argument is padded and lives long enough as it is, and is valid if it holds whole characters.
  USQL_INLINE String borrow_or_keep(std::string_view text) const {
    for (const String& lender : lenders) {
      const size_t start = reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(lender.data);
      if (start >= lender.size || text.size() > lender.size - start || text.empty()) continue;
      const bool cuts_end = start + text.size() < lender.size && is_continuation(lender.data[start + text.size()]);
      if (is_continuation(text[0]) || cuts_end) throw_not_utf8(function);
      return {text.data(), text.size()};
    }
    return keep(text);
  }
};

// For each C++ type: its layout in the script (`Stored`), and the conversions each way.
template <class X>
struct Marshal {
  using Stored = std::conditional_t<std::is_enum_v<X> && !std::is_same_v<X, std::byte>, int32_t, X>;
  static X in(Stored value, Source /*source*/) { return static_cast<X>(value); }
  static Stored out(const X& value, const Result& /*result*/) { return static_cast<Stored>(value); }
};

template <class X>
using Stored = typename Marshal<X>::Stored;

template <class Reference>
USQL_INLINE inline Reference not_null(Reference value, Source source) {
  if (value.is_null()) [[unlikely]]
    throw_null_argument(source);
  return value;
}

template <>
struct Marshal<std::string_view> {
  using Stored = String;
  static std::string_view in(String value, Source source) { return not_null(value, source).view(); }
  USQL_INLINE static String out(std::string_view value, const Result& result) { return result.borrow_or_keep(value); }
};

template <>
struct Marshal<std::string> {
  using Stored = String;
  static std::string in(String value, Source source) { return std::string(not_null(value, source).view()); }
  static String out(const std::string& value, const Result& result) { return result.keep(value); }
};

template <class X>
  requires std::is_same_v<std::decay_t<const X>, const char*> || std::is_same_v<X, char*>
struct Marshal<X> {
  using Stored = String;
  static String out(const char* value, const Result& result) { return value ? result.keep(value) : String{}; }
};

template <class X>
concept MayBeNull = requires(Stored<X> value) { value.is_null(); };

template <class X>
struct Marshal<std::optional<X>> {
  using Stored = std::conditional_t<MayBeNull<X>, marshal::Stored<X>, Nullable<marshal::Stored<X>>>;

  static std::optional<X> in(Stored value, Source source) {
    if constexpr (MayBeNull<X>) {
      if (!value.is_null()) return Marshal<X>::in(value, source);
    } else {
      if (value.has_value) return Marshal<X>::in(value.value, source);
    }
    return std::nullopt;
  }

  static Stored out(const std::optional<X>& value, const Result& result) {
    if (!value) return {};
    if constexpr (MayBeNull<X>) {
      return Marshal<X>::out(*value, result);
    } else {
      return {Marshal<X>::out(*value, result), true};
    }
  }
};

// Copies `items` to the arena, each through `convert`.
template <class Element, class Items, class Convert>
Array<Element> to_array(const Items& items, const Result& result, Convert convert) {
  auto* const first = result.arena->allocate<Element>(items.size());
  Element* next = first;
  for (const auto& item : items) new (next++) Element(convert(item));
  return {first, items.size()};
}

template <class X>
struct Marshal<std::vector<X>> {
  using Stored = Array<marshal::Stored<X>>;

  static std::vector<X> in(Stored value, Source source) {
    std::vector<X> items;
    items.reserve(not_null(value, source).size);
    for (const auto& item : value) items.push_back(Marshal<X>::in(item, source));
    return items;
  }

  static Stored out(const auto& items, const Result& result) {
    return to_array<marshal::Stored<X>>(items, result, [&](const X& item) { return Marshal<X>::out(item, result); });
  }
};

template <class Element, size_t kExtent>
struct Marshal<std::span<Element, kExtent>> : Marshal<std::vector<std::remove_const_t<Element>>> {
  using X = std::remove_const_t<Element>;

  // Elements that need converting go into a vector, which lasts until the call has returned.
  static auto in(Array<marshal::Stored<X>> value, Source source) {
    if constexpr (std::is_same_v<marshal::Stored<X>, X>) {
      return std::span<const X>(not_null(value, source).data, value.size);
    } else {
      return Marshal<std::vector<X>>::in(value, source);
    }
  }
};

template <class X>
inline constexpr bool kIsOptional = false;
template <class X>
inline constexpr bool kIsOptional<std::optional<X>> = true;

// The values of a script's map may always be null.
template <class Key, class Value, class Less>
struct Marshal<std::map<Key, Value, Less>> {
  using Stored = Array<MapEntry>;
  using OrNull = std::conditional_t<kIsOptional<Value>, Value, std::optional<Value>>;

  static std::map<Key, Value, Less> in(Stored entries, Source source) {
    std::map<Key, Value, Less> items;
    for (const MapEntry& entry : not_null(entries, source)) {
      Key key = Marshal<Key>::in(load<marshal::Stored<Key>>(&entry.key), source);
      OrNull value = Marshal<OrNull>::in(load<marshal::Stored<OrNull>>(&entry.value), source);
      if constexpr (kIsOptional<Value>) {
        items.emplace_hint(items.end(), std::move(key), std::move(value));
      } else {
        if (!value) throw_null_argument(source);
        items.emplace_hint(items.end(), std::move(key), std::move(*value));
      }
    }
    return items;
  }

  static Stored out(const std::map<Key, Value, Less>& items, const Result& result) {
    return to_array<MapEntry>(items, result, [&](const auto& item) {
      MapEntry entry;
      store(&entry.key, Marshal<Key>::out(item.first, result));
      store(&entry.value, Marshal<OrNull>::out(item.second, result));
      return entry;
    });
  }
};

template <class X>
USQL_INLINE inline void Result::write(void* place, const X& value) const {
  store(place, Marshal<X>::out(value, *this));
}

template <class Parameter, class X = std::remove_cvref_t<Parameter>>
USQL_INLINE inline auto read(const void* place, Source source) {
  return Marshal<X>::in(load<Stored<X>>(place), source);
}

}  // namespace usql::marshal
