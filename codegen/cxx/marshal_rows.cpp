// usql::Row, to and from Slots.
#include "codegen/cxx/marshal_operators.h"
#include "stdlib/core/scalar_names.h"

namespace usql {
namespace marshal {
namespace {

constexpr size_t kAlternatives = std::variant_size_v<Row::Value>;

std::string name_of(size_t alternative) {
  return std::string(alternative == 0 ? "null" : kScalarNames[alternative - 1].written);
}

template <size_t kIndex = 1>
Row::Value read_value(const Slot& slot, const Row::Column& column) {
  using X = std::variant_alternative_t<kIndex, Row::Value>;
  if constexpr (kIndex + 1 < kAlternatives) {
    if (column.type != kIndex) return read_value<kIndex + 1>(slot, column);
  }
  if (!MayBeNull<X> && column.nullable == 0) return Row::Value(std::in_place_index<kIndex>, read<X>(&slot, {}));
  std::optional<X> value = read<std::optional<X>>(&slot, {});
  return value ? Row::Value(std::in_place_index<kIndex>, std::move(*value)) : Row::Value();
}

}  // namespace

Row read_row(const Slot* slots, RowSchema schema) {
  Row row({schema.columns, schema.count});
  for (size_t i = 0; i < row.size(); ++i) row[i] = read_value(slots[i], schema.columns[i]);
  return row;
}

void write_row(Slot* slots, RowSchema schema, const Row& row, const Result& result) {
  for (size_t i = 0; i < schema.count; ++i) {
    const Row::Column& column = schema.columns[i];
    const Row::Value& value = row.columns().data() == schema.columns ? row[i] : row[column.name];
    if (value.index() != column.type && (value.index() != 0 || column.nullable == 0)) {
      throw std::invalid_argument(std::string(result.function) + " gave " + name_of(value.index()) + " for column '" +
                                  column.name + "', which is " + name_of(column.type));
    }
    slots[i] = {};
    std::visit(
        [&]<class X>(const X& held) {
          if constexpr (!std::is_same_v<X, std::monostate>) result.write(&slots[i], std::optional(held));
        },
        value);
  }
}

}  // namespace marshal

std::string to_text(const Row::Value& value) {
  return std::visit(
      []<class X>(const X& held) -> std::string {
        char text[128];
        if constexpr (std::is_same_v<X, std::string>) return held;
        if constexpr (std::is_same_v<X, bool>) return held ? "True" : "False";
        if constexpr (std::is_integral_v<X>) return std::to_string(+held);
        if constexpr (std::is_floating_point_v<X>) return {text, write_shortest(text, held)};
        if constexpr (std::is_same_v<X, Decimal>) return {text, write_decimal(text, held)};
        if constexpr (std::is_same_v<X, DateTime>) return {text, write_round_trip(text, held)};
        if constexpr (std::is_same_v<X, Guid>) return {text, write_guid(text, held)};
        std::string hex;
        if constexpr (std::is_same_v<X, std::vector<std::byte>>) {
          for (const std::byte byte : held)
            hex.append(text,
                       static_cast<size_t>(std::snprintf(text, sizeof text, "%02X", static_cast<unsigned>(byte))));
        }
        return hex;
      },
      value);
}

}  // namespace usql
