#include "runtime/formats/parquet/to_physical.h"

#include <charconv>

#include "runtime/io/utf8.h"
#include "stdlib/collections/slots.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/time/calendar.h"

namespace usql::rt::parquet {
namespace {

constexpr uint32_t kLargestPrecision = 28;
constexpr uint32_t kDefaultScale = 8;

constexpr std::pair<std::string_view, Codec> kCodecs[] = {{"uncompressed", Codec::kNone}, {"snappy", Codec::kSnappy},
                                                          {"gzip", Codec::kGzip},         {"brotli", Codec::kBrotli},
                                                          {"zstd", Codec::kZstd},         {"lz4", Codec::kLz4}};
constexpr std::pair<std::string_view, Meaning> kUnits[] = {
    {"days", Meaning::kDate}, {"milli", Meaning::kMillis}, {"micro", Meaning::kMicros}, {"nano", Meaning::kNanos}};

bool holds(const TypeInfo& type, ScalarType wanted) {
  if (const std::optional<ScalarType> own = scalar_type_of(type)) return own == wanted;
  return std::ranges::any_of(std::span(type.arguments, type.argument_count),
                             [&](const TypeInfo* part) { return holds(*part, wanted); });
}

class OptionParser {
 public:
  explicit OptionParser(std::string_view option) : option_(option), rest_(option) {}

  void parse(std::span<const Field> fields, std::vector<ColumnOptions>& all) {
    const uint32_t index = number();
    if (index >= fields.size()) refuse(concat("the file's columns are numbered 0 to ", fields.size() - 1));
    ColumnOptions& options = all[index];
    if (accept(":")) {
      options.unit = word(kUnits);
      if (!options.unit && !rest_.starts_with('.')) options.precision = number();
    }
    if (accept(".")) options.scale = number();
    if (accept("~")) {
      const std::optional<Codec> codec = word(kCodecs);
      if (!codec) refuse("the codecs are uncompressed, snappy, gzip, brotli, zstd and lz4");
      options.codec = *codec;
    }
    if (!rest_.empty()) refuse(kSyntax);
    if (options.precision || options.scale || options.unit) options.fidelity = Fidelity::kRound;
    const uint32_t precision = options.precision.value_or(kLargestPrecision);
    if (precision == 0 || precision > kLargestPrecision || options.scale.value_or(0) > precision)
      refuse("a precision is 1 to 28, and a scale is at most the precision");
    const TypeInfo& type = *fields[index].type;
    if ((options.unit && !holds(type, ScalarType::kDateTime)) ||
        ((options.precision || options.scale) && !holds(type, ScalarType::kDecimal))) {
      refuse(concat("column '", fields[index].name, "' is ", type_name(type)));
    }
  }

 private:
  static constexpr std::string_view kSyntax =
      "write index[:precision][.scale][~codec] or index[:days|milli|micro|nano][~codec]";

  [[noreturn]] void refuse(std::string_view why) const { fail("columnOptions cannot have '", option_, "': ", why); }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }
  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    skip_blanks();
    return true;
  }
  uint32_t number() {
    skip_blanks();
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) refuse(kSyntax);
    accept({rest_.data(), end});
    return value;
  }
  template <class Value, size_t kCount>
  std::optional<Value> word(const std::pair<std::string_view, Value> (&words)[kCount]) {
    for (const auto& [text, value] : words) {
      if (accept(text)) return value;
    }
    return std::nullopt;
  }

  std::string_view option_;
  std::string_view rest_;
};

void set_type(ScalarType type, const ColumnOptions& options, Element& element) {
  using enum Physical;
  using enum Meaning;
  // In the order of ScalarType.
  constexpr std::pair<Physical, Meaning> kTypes[] = {
      {kBoolean, kNone},   {kInt32, kUInt8},        {kInt32, kInt8},   {kInt32, kInt16},  {kInt32, kUInt16},
      {kInt32, kNone},     {kInt32, kUInt32},       {kInt64, kNone},   {kInt64, kUInt64}, {kFloat, kNone},
      {kDouble, kNone},    {kFixedBytes, kDecimal}, {kInt32, kUInt16}, {kInt64, kMicros}, {kFixedBytes, kUuid},
      {kByteArray, kText}, {kByteArray, kNone}};
  std::tie(element.physical, element.meaning) = kTypes[static_cast<size_t>(type)];
  if (type == ScalarType::kGuid) element.length = sizeof(Guid);
  if (options.fidelity == Fidelity::kExact &&
      (type == ScalarType::kDecimal || type == ScalarType::kDateTime || type == ScalarType::kString)) {
    element.meaning = kNone;
    element.length = sizeof(Int128);
    return;
  }
  if (type == ScalarType::kDateTime) element.meaning = options.unit.value_or(kMicros);
  if (element.meaning == kDate) element.physical = kInt32;
  if (type != ScalarType::kDecimal) return;
  element.precision = options.precision.value_or(kLargestPrecision);
  element.scale = options.scale.value_or(std::min(kDefaultScale, element.precision));
  if (element.precision <= 18) element.physical = element.precision <= 9 ? kInt32 : kInt64;
  for (element.length = 1; kWidePowersOfTen[element.precision] >> (8 * element.length - 1) != 0;) ++element.length;
}

void add_elements(std::string name, const TypeInfo& type, bool is_optional, const ColumnOptions& options,
                  std::vector<Element>& schema) {
  Element& element = schema.emplace_back(
      Element{.name = std::move(name), .repetition = is_optional ? Repetition::kOptional : Repetition::kRequired});
  if (const std::optional<ScalarType> scalar = scalar_type_of(type)) return set_type(*scalar, options, element);
  const bool is_map = type.shape == TypeShape::kMap;
  element.meaning = is_map ? Meaning::kMap : Meaning::kList;
  element.child_count = 1;
  schema.push_back(
      {.name = is_map ? "key_value" : "list", .repetition = Repetition::kRepeated, .child_count = is_map ? 2U : 1U});
  if (is_map) add_elements("key", *type.arguments[0], false, options, schema);
  const TypeInfo& item = *type.arguments[type.argument_count - 1];
  add_elements(is_map ? "value" : "element", item, can_be_null(item), options, schema);
}

class PlainWriter {
 public:
  PlainWriter(const Leaf& leaf, size_t field, Fidelity fidelity, const char* values, size_t count, ByteWriter& out)
      : leaf_(leaf), field_(field), fidelity_(fidelity), values_(values), count_(count), out_(out) {}

  void write() {
    switch (leaf_.scalar) {
      case ScalarType::kBool: return numbers<uint8_t, uint8_t>();
      case ScalarType::kByte: return numbers<uint8_t, int32_t>();
      case ScalarType::kSByte: return numbers<int8_t, int32_t>();
      case ScalarType::kShort: return numbers<int16_t, int32_t>();
      case ScalarType::kChar:
      case ScalarType::kUShort: return numbers<uint16_t, int32_t>();
      case ScalarType::kInt:
      case ScalarType::kUInt:
      case ScalarType::kFloat: return numbers<uint32_t, uint32_t>();
      case ScalarType::kLong:
      case ScalarType::kULong:
      case ScalarType::kDouble: return numbers<uint64_t, uint64_t>();
      case ScalarType::kDecimal: return decimals();
      case ScalarType::kDateTime: return dates();
      case ScalarType::kGuid:
        return each<Guid>([](Guid value) { return big_endian(UInt128{value.high} << 64 | value.low); });
      default: return byte_arrays();
    }
  }

 private:
  static UInt128 big_endian(UInt128 value) {
    return UInt128{std::byteswap<uint64_t>(static_cast<uint64_t>(value))} << 64 |
           std::byteswap<uint64_t>(static_cast<uint64_t>(value >> 64));
  }

  // Keeps as many leading bytes of each result as the leaf is wide.
  template <class From, class Convert>
  void each(Convert convert) {
    const size_t width = leaf_.element.width();
    const size_t stride = leaf_.type->size;
    const bool is_nullable = stride != sizeof(From);
    char* next = out_.reserve(count_ * width);
    for (const char *value = values_, *end = value + count_ * stride; value != end; value += stride) {
      if (is_nullable && value[sizeof(From)] == 0) continue;
      store(next, convert(load<From>(value)));
      next += width;
    }
    out_.commit(next);
  }

  template <class From, class To>
  void numbers() {
    if (leaf_.type->size == sizeof(To) && std::is_same_v<From, To>) return out_.append({values_, count_ * sizeof(To)});
    each<From>([](From value) { return static_cast<To>(value); });
  }

  [[noreturn]] void refuse(Decimal value, std::string_view fault) const {
    char text[2 * kPadding];
    const Element& element = leaf_.element;
    fail("column '", leaf_.name, "' has the value ", std::string_view(text, write_decimal(text, value)),
         ", with too many ", fault, " for Parquet's DECIMAL(", element.precision, ',', element.scale,
         "); choose a precision and scale, to which values are then rounded, with columnOptions : \"", field_,
         ":precision.scale\"");
  }

  Int128 mantissa(Decimal value) const {
    const Element& element = leaf_.element;
    Decimal kept = value;
    if (scale_of(value) > element.scale) [[unlikely]] {
      kept = round_decimal(value, element.scale, Rounding::kHalfEven);
      if (fidelity_ == Fidelity::kRefuse && compare(kept, value) != 0) refuse(value, "decimals");
    }
    const uint32_t steps = element.scale - scale_of(kept);
    if (wide_magnitude(mantissa_of(kept)) >= kWidePowersOfTen[element.precision - steps]) [[unlikely]]
      refuse(value, "digits");
    return mantissa_of(kept) * static_cast<Int128>(kWidePowersOfTen[steps]);
  }

  void decimals() {
    if (fidelity_ == Fidelity::kExact)
      return each<Decimal>([](Decimal value) { return mantissa_of(value) * 256 + scale_of(value); });
    if (!leaf_.element.is_bytes()) {
      return each<Decimal>([this, scale = leaf_.element.scale,
                            limit = kPowersOfTen[leaf_.element.precision]](Decimal value) {
        return value.meta == scale && magnitude(value.low) < limit ? value.low : static_cast<int64_t>(mantissa(value));
      });
    }
    const size_t unused = 8 * (sizeof(UInt128) - leaf_.element.length);
    each<Decimal>(
        [this, unused](Decimal value) { return big_endian(static_cast<UInt128>(mantissa(value)) << unused); });
  }

  template <int64_t kTicksPerUnit>
  void since_epoch() {
    each<DateTime>([this](DateTime value) {
      if (value.ticks() % kTicksPerUnit != 0 && fidelity_ == Fidelity::kRefuse) [[unlikely]] {
        fail("column '", leaf_.name, "' has a time that is finer than a microsecond; cut it with columnOptions : \"",
             field_, ":micro\", or keep it with \"", field_, ":nano\"");
      }
      return value.ticks() / kTicksPerUnit - kUnixEpochTicks / kTicksPerUnit;
    });
  }

  void dates() {
    if (fidelity_ == Fidelity::kExact) return numbers<uint64_t, uint64_t>();
    if (leaf_.element.meaning == Meaning::kDate) return since_epoch<kTicksPerDay>();
    if (leaf_.element.meaning == Meaning::kMillis) return since_epoch<kTicksPerMillisecond>();
    if (leaf_.element.meaning == Meaning::kMicros) return since_epoch<10>();
    each<DateTime>([this](DateTime value) {
      int64_t nanos = 0;
      if (__builtin_mul_overflow(value.ticks() - kUnixEpochTicks, 100, &nanos))
        fail("column '", leaf_.name, "' has a time outside the years 1678 to 2261, which is all that 'nano' can hold");
      return nanos;
    });
  }

  void byte_arrays() {
    const std::span<const String> values(reinterpret_cast<const String*>(values_), count_);
    size_t size = 0;
    for (const String value : values) size += sizeof(uint32_t) + value.size;
    char* const start = out_.reserve(size);
    char* next = start;
    for (const String value : values) {
      if (value.is_null()) continue;
      store(next, static_cast<uint32_t>(value.size));
      next = copy_padded(next + sizeof(uint32_t), value.data, value.size);
    }
    out_.commit(next);
    // The script's strings are UTF-8 but for halves of surrogate pairs, which start with this byte.
    if (leaf_.element.meaning == Meaning::kText && std::memchr(start, '\xED', next - start) != nullptr)
      mend_halves(start, next);
  }

  void mend_halves(char* next, const char* end) const {
    constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
    while (next != end) {
      const char* const stop = next + sizeof(uint32_t) + load<uint32_t>(next);
      for (next += sizeof(uint32_t); (next += valid_utf8_prefix({next, stop})) != stop;) {
        if (fidelity_ != Fidelity::kNearest)
          fail("column '", leaf_.name, "' has a string with half of a surrogate pair, as Substring can leave");
        next += kReplacement.copy(next, stop - next);
      }
    }
  }

  const Leaf& leaf_;
  size_t field_;
  Fidelity fidelity_;
  const char* values_;
  size_t count_;
  ByteWriter& out_;
};

}  // namespace

std::vector<ColumnOptions> parse_column_options(std::string_view text, std::span<const Field> fields) {
  std::vector<ColumnOptions> all(fields.size());
  while (!text.empty()) {
    const size_t size = std::min(text.find(','), text.size());
    OptionParser(text.substr(0, size)).parse(fields, all);
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return all;
}

std::vector<Element> make_schema(std::span<const Field> fields, std::span<const ColumnOptions> options) {
  std::vector<Element> schema{{.name = "schema", .child_count = static_cast<uint32_t>(fields.size())}};
  for (size_t index = 0; index < fields.size(); ++index)
    add_elements(fields[index].name, *fields[index].type, can_be_null(*fields[index].type), options[index], schema);
  return schema;
}

void append_plain(const Leaf& leaf, size_t field, Fidelity fidelity, const char* values, size_t count,
                  ByteWriter& out) {
  PlainWriter(leaf, field, fidelity, values, count, out).write();
}

}  // namespace usql::rt::parquet
