// A conversion is a function of one value; `each` makes a loop of it.
#include "runtime/formats/parquet/from_physical.h"

#include <compare>

#include "runtime/io/utf8.h"
#include "runtime/job/machine.h"
#include "stdlib/collections/slots.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/time/calendar.h"

namespace usql::rt::parquet {
namespace {

using enum Meaning;

constexpr int64_t kJulianDayOfEpoch = 2'440'588;

template <class From, auto kConvert>
void each(const Leaf& leaf, const char* values, size_t count, char* __restrict out) {
  const auto at = [&](size_t i) USQL_INLINE_LAMBDA { return kConvert(load<From>(values + i * sizeof(From)), leaf); };
  using To = decltype(at(0));
  if (leaf.type->shape == TypeShape::kNullable) {
    for (size_t i = 0; i < count; ++i) reinterpret_cast<Nullable<To>*>(out)[i] = {at(i), true};
  } else {
    for (size_t i = 0; i < count; ++i) reinterpret_cast<To*>(out)[i] = at(i);
  }
}

template <class From, class To>
To cast(From value, const Leaf&) {
  return static_cast<To>(value);
}

template <class From, class To>
To to_integer(From value, const Leaf& leaf) {
  if (!std::in_range<To>(value)) fail("the value ", value, " does not fit ", type_name(*leaf.type));
  return static_cast<To>(value);
}

template <class From>
Decimal integer_to_decimal(From value, const Leaf& leaf) {
  const uint32_t scale = leaf.element.meaning == kDecimal ? leaf.element.scale : 0;
  return scale <= kMaxDecimalScale ? pack_decimal(value, scale) : make_decimal(value, static_cast<int32_t>(scale));
}

// The usual case is a loop of vectors.
template <class From>
void integers_to_decimals(const Leaf& leaf, const char* values, size_t count, char* __restrict out) {
  const uint64_t scale = leaf.element.meaning == kDecimal ? leaf.element.scale : 0;
  if (scale > kMaxDecimalScale || leaf.type->shape == TypeShape::kNullable)
    return each<From, integer_to_decimal<From>>(leaf, values, count, out);
  with_best_instructions([=]() USQL_INLINE_LAMBDA {
    for (size_t i = 0; i < count; ++i)
      reinterpret_cast<Decimal*>(out)[i] = pack_decimal(load<From>(values + i * sizeof(From)), scale);
  });
}

// Big-endian two's complement.
Decimal bytes_to_decimal(String bytes, const Leaf& leaf) {
  if (bytes.size == 0) damaged("a decimal has no bytes");
  const auto fill = static_cast<char>(static_cast<int8_t>(bytes.data[0]) >> 7);
  while (bytes.size > sizeof(Int128) && bytes.data[0] == fill && ((bytes.data[1] ^ fill) & 0x80) == 0)
    bytes = slice(bytes, 1);
  if (bytes.size > sizeof(Int128)) fail("a decimal has more than 38 digits");
  const UInt128 first =
      UInt128{std::byteswap(load<uint64_t>(bytes.data))} << 64 | std::byteswap(load<uint64_t>(bytes.data + 8));
  const Int128 mantissa = static_cast<Int128>(first) >> 8 * (sizeof(Int128) - bytes.size);
  if (mantissa == static_cast<int64_t>(mantissa)) return integer_to_decimal(static_cast<int64_t>(mantissa), leaf);
  return make_decimal(mantissa, static_cast<int32_t>(leaf.element.scale));
}

template <int64_t kTicksPerUnit>
DateTime from_epoch(int64_t units, const Leaf& leaf) {
  if (units < -kUnixEpochTicks / kTicksPerUnit || units > (kMaxTicks - kUnixEpochTicks) / kTicksPerUnit)
    fail("a date lies outside the years 1 to 9999");
  return make_date_time(kUnixEpochTicks + units * kTicksPerUnit,
                        leaf.element.is_utc ? DateTimeKind::Utc : DateTimeKind::Unspecified);
}

DateTime from_nanos(int64_t nanos, const Leaf& leaf) { return from_epoch<1>(nanos / 100 - (nanos % 100 < 0), leaf); }

// Nanoseconds of the day, then the Julian day.
DateTime from_int96(String bytes, const Leaf& leaf) {
  const DateTime day = from_epoch<kTicksPerDay>(load<int32_t>(bytes.data + 8) - kJulianDayOfEpoch, leaf);
  const int64_t ticks = from_nanos(load<int64_t>(bytes.data), leaf).ticks() - kUnixEpochTicks;
  return from_epoch<1>(day.ticks() - kUnixEpochTicks + ticks, leaf);
}

[[gnu::noinline]] void check_text(String bytes) {
  if (!is_ascii(bytes) && valid_utf8_prefix(bytes.view()) != bytes.size)
    fail("the value '", printable(bytes.view(), 80), "' is not UTF-8; declare the column as byte[]");
}

// Up to three blocks are seen with no branch on the size, which the processor would often guess wrong.
USQL_INLINE inline String to_text(String bytes, const Leaf&) {
  const size_t last = std::max(bytes.size, block::kSize) - block::kSize;
  const block::AlignedBytes all =
      *block::at(bytes.data) | *block::at(bytes.data + last / 2) | *block::at(bytes.data + last);
  if (bytes.size > 3 * block::kSize || (block::mask(all < 0) & block::first(bytes.size)) != 0) check_text(bytes);
  return bytes;
}

Guid to_guid(String bytes, const Leaf&) {
  return {std::byteswap(load<uint64_t>(bytes.data)), std::byteswap(load<uint64_t>(bytes.data + 8))};
}

template <class From>
FromPhysical from_integer(ScalarType to, Meaning meaning) {
  using enum ScalarType;
  if (meaning == Meaning::kDecimal) return to == kDecimal ? integers_to_decimals<From> : nullptr;
  if (meaning != kNone && (meaning < kUInt8 || meaning > kInt16)) return nullptr;
  switch (to) {
    case kByte: return each<From, to_integer<From, uint8_t>>;
    case kSByte: return each<From, to_integer<From, int8_t>>;
    case kShort: return each<From, to_integer<From, int16_t>>;
    case kChar:
    case kUShort: return each<From, to_integer<From, uint16_t>>;
    case kInt: return each<From, to_integer<From, int32_t>>;
    case kUInt: return each<From, to_integer<From, uint32_t>>;
    case kLong: return each<From, to_integer<From, int64_t>>;
    case kULong: return each<From, to_integer<From, uint64_t>>;
    case kDouble: return sizeof(From) == 4 ? each<From, cast<From, double>> : nullptr;
    case kDecimal: return integers_to_decimals<From>;
    default: return nullptr;
  }
}

FromPhysical to_date_time(const Element& from) {
  if (from.physical == Physical::kInt96) return each<String, from_int96>;
  if (from.physical == Physical::kInt32 && from.meaning == kDate) return each<int32_t, from_epoch<kTicksPerDay>>;
  if (from.physical != Physical::kInt64) return nullptr;
  if (from.meaning == kMillis) return each<int64_t, from_epoch<kTicksPerMillisecond>>;
  if (from.meaning == kMicros) return each<int64_t, from_epoch<10>>;
  return from.meaning == kNanos ? each<int64_t, from_nanos> : nullptr;
}

FromPhysical from_bytes(const Element& from, ScalarType to) {
  if (to == ScalarType::kBytes) return each<String, cast<String, String>>;
  if (to == ScalarType::kString && (from.meaning == kNone || from.meaning == kText)) return each<String, to_text>;
  if (to == ScalarType::kDecimal && from.meaning == kDecimal) return each<String, bytes_to_decimal>;
  return to == ScalarType::kGuid && from.meaning == kUuid && from.width() == sizeof(Guid) ? each<String, to_guid>
                                                                                          : nullptr;
}

Decimal from_exact_decimal(String bytes, const Leaf&) {
  const auto word = load<Int128>(bytes.data);
  const auto scale = static_cast<uint8_t>(word);
  if (scale > kMaxDecimalScale || wide_magnitude(word >> 8) >> 96 != 0) damaged("a decimal is out of range");
  return pack_decimal(word >> 8, scale);
}

DateTime from_exact_date_time(DateTime value, const Leaf&) {
  if (value.ticks() > kMaxTicks) damaged("a date is out of range");
  return value;
}

// Null where the leaves of an exact twin are like any other's.
FromPhysical exact_conversion(const Element& from, ScalarType to) {
  if (to == ScalarType::kDecimal && from.width() == sizeof(Int128)) return each<String, from_exact_decimal>;
  if (to == ScalarType::kDateTime && from.physical == Physical::kInt64) return each<DateTime, from_exact_date_time>;
  return to == ScalarType::kString && from.physical == Physical::kByteArray ? each<String, cast<String, String>>
                                                                            : nullptr;
}

FromPhysical conversion(const Element& from, ScalarType to) {
  if (from.meaning == kAlwaysNull) {
    return [](const Leaf&, const char*, size_t count, char*) {
      if (count != 0) damaged("a column of nulls has a value");
    };
  }
  if (to == ScalarType::kDateTime) return to_date_time(from);
  switch (from.physical) {
    case Physical::kBoolean: return to == ScalarType::kBool ? each<uint8_t, cast<uint8_t, bool>> : nullptr;
    case Physical::kInt32:
      return (from.is_unsigned() ? from_integer<uint32_t> : from_integer<int32_t>)(to, from.meaning);
    case Physical::kInt64:
      return (from.is_unsigned() ? from_integer<uint64_t> : from_integer<int64_t>)(to, from.meaning);
    case Physical::kFloat:
      if (to == ScalarType::kFloat) return each<float, cast<float, float>>;
      return to == ScalarType::kDouble ? each<float, cast<float, double>> : nullptr;
    case Physical::kDouble: return to == ScalarType::kDouble ? each<double, cast<double, double>> : nullptr;
    case Physical::kByteArray:
    case Physical::kFixedBytes: return from_bytes(from, to);
    default: return nullptr;
  }
}

Int128 integer_of(ScalarType type, const Slot& value) {
  switch (type) {
    case ScalarType::kByte: return load<uint8_t>(&value);
    case ScalarType::kSByte: return load<int8_t>(&value);
    case ScalarType::kShort: return load<int16_t>(&value);
    case ScalarType::kUShort: return load<uint16_t>(&value);
    case ScalarType::kInt: return load<int32_t>(&value);
    case ScalarType::kUInt: return load<uint32_t>(&value);
    case ScalarType::kLong: return load<int64_t>(&value);
    default: return load<uint64_t>(&value);
  }
}

// How a bound from the statistics compares with the value; unordered where that cannot be told.
std::partial_ordering compare_bound(const Leaf& leaf, const std::optional<std::string>& bound,
                                    const Comparison& comparison) {
  const Element& element = leaf.element;
  const ScalarType type = leaf.scalar;
  const Slot& value = comparison.value;
  if (!bound || element.physical == Physical::kInt96 || (element.width() != 0 && bound->size() != element.width()))
    return std::partial_ordering::unordered;
  // A writer may have cut the bound in the middle of a character.
  if (type == ScalarType::kString) return *bound <=> load<String>(&value).view();
  Arena arena;
  const String bytes = copy(arena, *bound);
  Slot own;
  try {
    find_conversion(leaf)(leaf, element.is_bytes() ? reinterpret_cast<const char*>(&bytes) : bytes.data, 1,
                          reinterpret_cast<char*>(&own));
  } catch (const std::exception&) {
    return std::partial_ordering::unordered;
  }
  if (type >= ScalarType::kByte && type <= ScalarType::kULong)
    return integer_of(type, own) <=> integer_of(comparison.type, value);
  switch (type) {
    case ScalarType::kFloat: return load<float>(&own) <=> load<float>(&value);
    case ScalarType::kDouble: return load<double>(&own) <=> load<double>(&value);
    case ScalarType::kDecimal: return compare(load<Decimal>(&own), load<Decimal>(&value)) <=> 0;
    case ScalarType::kDateTime: return load<DateTime>(&own).ticks() <=> load<DateTime>(&value).ticks();
    default: return std::partial_ordering::unordered;
  }
}

}  // namespace

FromPhysical find_conversion(const Leaf& leaf) {
  // No decimal type has more digits than this.
  constexpr uint32_t kLargestScale = 76;
  if (leaf.element.meaning == kDecimal && leaf.element.scale > kLargestScale)
    damaged("a decimal has an impossible scale");
  FromPhysical found = leaf.is_exact ? exact_conversion(leaf.element, leaf.scalar) : nullptr;
  if (found == nullptr) found = conversion(leaf.element, leaf.scalar);
  if (found == nullptr) refuse_type(leaf.name, leaf.element, *leaf.type);
  return found;
}

bool may_satisfy(const Leaf& leaf, const Chunk& chunk, const Comparison& comparison) {
  if (chunk.null_count == chunk.entry_count && leaf.levels.definition != 0) return !can_be_null(*leaf.type);
  // An exact twin's bounds are in the order of its values only for strings, and for dates that are all of one Kind.
  const auto kind = [](const std::optional<std::string>& bound) {
    return bound && !bound->empty() ? bound->back() & 0xC0 : 0;
  };
  if (leaf.is_exact && (leaf.scalar == ScalarType::kDecimal ||
                        (leaf.scalar == ScalarType::kDateTime && kind(chunk.min) != kind(chunk.max)))) {
    return true;
  }
  const std::partial_ordering min = compare_bound(leaf, chunk.min, comparison);
  const std::partial_ordering max = compare_bound(leaf, chunk.max, comparison);
  switch (comparison.relation) {
    case Relation::kLess: return !std::is_gteq(min);
    case Relation::kLessEqual: return !std::is_gt(min);
    case Relation::kGreater: return !std::is_lteq(max);
    case Relation::kGreaterEqual: return !std::is_lt(max);
    default: return !std::is_gt(min) && !std::is_lt(max);
  }
}

}  // namespace usql::rt::parquet
