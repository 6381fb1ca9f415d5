// One list of each record's fields serves both writing and reading.
#include "frontend/cxx/table.h"

#include <cstring>

namespace usql::cxx {
namespace {

template <bool kReads>
struct Table {
  std::conditional_t<kReads, std::string_view, std::string> bytes;

  void raw(void* data, size_t size) {
    if constexpr (kReads) {
      std::memcpy(data, bytes.data(), size);
      bytes.remove_prefix(size);
    } else {
      bytes.append(static_cast<const char*>(data), size);
    }
  }

  void fields(auto&... each) { (field(each), ...); }

  template <class X>
    requires std::is_scalar_v<X>
  void field(X& value) {
    raw(&value, sizeof value);
  }

  void count(auto& items) {
    auto size = static_cast<uint32_t>(items.size());
    field(size);
    items.resize(size);
  }

  void field(std::string& text) {
    count(text);
    raw(text.data(), text.size());
  }

  template <class X>
  void field(std::vector<X>& items) {
    count(items);
    for (X& item : items) field(item);
  }

  void field(std::monostate& /*null*/) {}

  void field(std::optional<Constant>& value) {
    static const std::optional<Constant> kKinds[] = {std::nullopt, Constant(), int64_t{0}, 0.0, std::string()};
    auto kind = static_cast<uint8_t>(value ? value->index() + 1 : 0);
    field(kind);
    if constexpr (kReads) value = kKinds[kind];
    if (value) std::visit([&](auto& held) { field(held); }, *value);
  }

  void field(Parameter& p) { fields(p.name, p.type, p.passing, p.is_key, p.default_value); }
  void field(Enumerator& e) { fields(e.name, e.value); }
  void field(TypeDeclaration& t) { fields(t.name, t.arity, t.kind, t.size, t.base, t.enumerators, t.ops_symbol); }
  void field(Member& m) {
    fields(m.owner, m.name, m.result, m.parameters, m.symbol, m.is_extension, m.is_impure, m.can_throw,
           m.throws_only_for_null);
  }
};

}  // namespace

std::string write_table(Declarations declarations) {
  Table<false> table;
  table.fields(declarations.types, declarations.members);
  return table.bytes;
}

Declarations read_table(std::string_view table) {
  Declarations declarations;
  Table<true>{table}.fields(declarations.types, declarations.members);
  return declarations;
}

}  // namespace usql::cxx
