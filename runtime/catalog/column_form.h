// Which Parquet type a table's column needs for the values that it is given.
#pragma once

#include "runtime/formats/parquet/to_physical.h"

namespace usql::catalog {

// What has been seen of a column's values, also inside arrays and maps.
class ColumnForm {
 public:
  void add(const TypeInfo& type, const char* values, size_t count);
  void add(const ColumnForm& other);

  // For the column that other engines read.
  rt::parquet::ColumnOptions options() const;
  // Whether that column loses something: a decimal's own scale, a DateTime's Kind or last digit, or half a surrogate
  // pair.
  bool needs_exact_twin() const;

 private:
  void add_decimal(Decimal value);
  void add_decimals(const char* values, size_t stride, size_t count);

  uint32_t least_scale_ = UINT32_MAX;
  uint32_t most_scale_ = 0;
  uint32_t whole_digits_ = 0;
  bool is_inexact_ = false;
};

}  // namespace usql::catalog
