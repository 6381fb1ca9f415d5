// A script's columns as Parquet's: the schema that they get, and their values in the PLAIN encoding.
#pragma once

#include "runtime/formats/parquet/shape.h"

namespace usql::rt::parquet {

// What becomes of a value that its Parquet type cannot hold.
enum class Fidelity : uint8_t {
  kRefuse,
  kRound,    // Decimals and times are rounded.
  kNearest,  // And half a surrogate pair becomes U+FFFD.
  kExact,    // The types are those of an exact twin.
};

// What `columnOptions` says of one column.
struct ColumnOptions {
  Codec codec = Codec::kNone;
  std::optional<uint32_t> precision;
  std::optional<uint32_t> scale;
  std::optional<Meaning> unit;
  Fidelity fidelity = Fidelity::kRefuse;

  bool operator==(const ColumnOptions&) const = default;
};

// One for each field. Throws for text that is malformed or does not suit a column.
std::vector<ColumnOptions> parse_column_options(std::string_view text, std::span<const Field> fields);

std::vector<Element> make_schema(std::span<const Field> fields, std::span<const ColumnOptions> options);

// Appends those of `count` values of the leaf's type that are not null; a boolean takes a byte. `field` is for
// messages.
void append_plain(const Leaf& leaf, size_t field, Fidelity fidelity, const char* values, size_t count, ByteWriter& out);

}  // namespace usql::rt::parquet
