// How a script's column is laid over the leaf columns of a file.
//
// A leaf is a list of entries, at least one for each row. An entry's definition level counts the optional and repeated
// elements on the leaf's path that are there, and it has a value only if all are. Its repetition level is 0 where it
// starts a row, and else the depth of the list that it goes on with.
#pragma once

#include "runtime/formats/columns.h"
#include "runtime/formats/parquet/metadata.h"

namespace usql::rt::parquet {

// Of lists and maps in one another. It keeps levels within a byte.
inline constexpr uint32_t kDeepestNesting = 32;

// The most entries that one leaf may have in the rows of one batch.
inline constexpr size_t kMostEntries = size_t{1} << 24;

// Where Parquet's own types would lose something of a table's column, the file has a second column, named with this
// suffix, whose leaves hold the values' bits.
inline constexpr std::string_view kExactSuffix = "$exact";

struct Levels {
  uint32_t definition = 0;
  uint32_t repetition = 0;

  Levels inside(Repetition step) const {
    return {definition + (step != Repetition::kRequired), repetition + (step == Repetition::kRepeated)};
  }
};

struct Leaf {
  const char* name;      // Of the script's column.
  const TypeInfo* type;  // Of its values in the script.
  ScalarType scalar;
  Element element;
  Levels levels;          // The highest.
  size_t chunk;           // Its place among all the leaves of the file.
  bool is_exact = false;  // It is part of an exact twin.
};

// A scalar; or an array or map, with a part for its elements or for its keys and its values.
struct Shape {
  const TypeInfo* type;
  Levels levels;  // Of an entry at which it is there, but has no element.
  size_t first_leaf;
  size_t end_leaf;
  std::vector<Shape> parts;

  // From one element to the next.
  size_t stride() const { return parts.size() == 1 ? parts[0].type->size : sizeof(MapEntry); }
};

struct Layout {
  std::vector<std::optional<Shape>> fields;  // Nothing for one that is not used, or has its default value.
  std::vector<Leaf> leaves;
  // A long that counts the file's rows.
  std::optional<size_t> numbered_field;
  uint64_t first_number = 0;
};

[[noreturn]] void refuse_type(const char* name, const Element& element, const TypeInfo& type);

// Matches the fields with a file's columns by name. Throws for one that is missing or has another shape.
Layout bind_fields(std::span<const Field> fields, const std::vector<Element>& schema);
// Takes a column's exact twin where there is one. A field that the file lacks, or that is `forgotten`, has no shape.
Layout bind_table_fields(std::span<const Field> fields, const std::vector<Element>& schema,
                         std::span<const std::string> forgotten);

}  // namespace usql::rt::parquet
