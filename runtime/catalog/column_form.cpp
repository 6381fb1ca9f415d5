#include "runtime/catalog/column_form.h"

#include "runtime/io/utf8.h"
#include "stdlib/collections/slots.h"
#include "stdlib/numbers/decimal.h"

namespace usql::catalog {
namespace {

// The digits of Parquet's decimals in 8 bytes, and in 16.
constexpr uint32_t kNarrowDigits = 18;
constexpr uint32_t kWideDigits = 38;

}  // namespace

void ColumnForm::add_decimal(Decimal value) {
  const uint32_t scale = scale_of(value);
  least_scale_ = std::min(least_scale_, scale);
  most_scale_ = std::max(most_scale_, scale);
  const UInt128 size = wide_magnitude(mantissa_of(value));
  while (whole_digits_ + scale < kWideDigits && size >= kWidePowersOfTen[whole_digits_ + scale]) ++whole_digits_;
}

void ColumnForm::add_decimals(const char* values, size_t stride, size_t count) {
  // A value like the last one that was looked at closely, and no larger, tells nothing new.
  uint64_t known_meta = UINT64_MAX;
  uint64_t known_size = 0;
  for (const char* end = values + count * stride; values != end; values += stride) {
    const auto value = load<Decimal>(values);
    if (value.meta == known_meta && magnitude(value.low) <= known_size) continue;
    if (stride != sizeof(Decimal) && values[sizeof(Decimal)] == 0) continue;
    add_decimal(value);
    if (is_wide(value)) continue;
    known_meta = value.meta;
    known_size = magnitude(value.low);
  }
}

void ColumnForm::add(const TypeInfo& type, const char* values, size_t count) {
  const std::optional<rt::ScalarType> scalar = rt::scalar_type_of(type);
  const auto at = [&](size_t row) { return values + row * type.size; };
  if (scalar == rt::ScalarType::kDecimal) return add_decimals(values, type.size, count);
  for (size_t row = 0; scalar == rt::ScalarType::kDateTime && row < count; ++row) {
    const uint64_t bits = load<DateTime>(at(row)).bits;
    is_inexact_ |= bits > DateTime::kTicksMask || bits % 10 != 0;
  }
  for (size_t row = 0; scalar == rt::ScalarType::kString && row < count; ++row) {
    const auto text = load<String>(at(row));
    is_inexact_ |= !text.is_null() && !is_ascii(text) && rt::valid_utf8_prefix(text.view()) != text.size;
  }
  for (size_t row = 0; !scalar && row < count; ++row) {
    const auto items = load<Array<char>>(at(row));
    if (type.shape == TypeShape::kArray) add(*type.arguments[0], items.data, items.size);
    for (size_t slot = 0; type.shape == TypeShape::kMap && slot < 2 * items.size; ++slot)
      add(*type.arguments[slot % 2], items.data + slot * sizeof(Slot), 1);
  }
}

void ColumnForm::add(const ColumnForm& other) {
  least_scale_ = std::min(least_scale_, other.least_scale_);
  most_scale_ = std::max(most_scale_, other.most_scale_);
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  is_inexact_ |= other.is_inexact_;
}

rt::parquet::ColumnOptions ColumnForm::options() const {
  // One digit is kept free, for rounding may carry.
  return {.precision = whole_digits_ + most_scale_ <= kNarrowDigits ? kNarrowDigits : kWideDigits,
          .scale = std::min(most_scale_, kWideDigits - 1 - whole_digits_),
          .fidelity = rt::parquet::Fidelity::kNearest};
}

bool ColumnForm::needs_exact_twin() const {
  return is_inexact_ || least_scale_ < most_scale_ || options().scale != most_scale_;
}

}  // namespace usql::catalog
