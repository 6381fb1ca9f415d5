// Reading and writing one field of text, inside a pipeline.
//
// `type` and `flags` are constants wherever these are inlined, so only a few instructions are left of each: the
// commonest spelling of one type, and a call for all the rest.
#include "runtime/abi/text.h"

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/formats/text/slow_paths.h"
#include "runtime/formats/text/words.h"
#include "stdlib/misc/guid_text.h"

namespace usql::rt {
namespace {

// What any value but a string or a byte[] needs, with the separator after it and the overrun of its writer.
constexpr uint64_t kSmallFieldBound = 80;

USQL_INLINE inline bool read_plain_bool(const char* field, uint32_t size, void* value) {
  const uint64_t lowered = load<uint64_t>(field) | words::repeated(0x20);
  store(value, size == 4);
  return size == 4 ? static_cast<uint32_t>(lowered) == load<uint32_t>("true")
                   : size == 5 && lowered << 24 == load<uint64_t>("false\0\0") << 24;
}

USQL_INLINE inline bool read_plain(const char* field, uint32_t size, ScalarType type, uint32_t flags, void* value) {
  // A number is looked at for quotes only once it has failed, which keeps the test off the common path.
  if (is_integer(type) || is_real(type)) return read_plain_number(type, field, size, value, (flags & kQuoting) != 0);
  if ((flags & kQuoting) != 0 && field[0] == '"') {
    ++field;
    size -= 2;
    if (type == ScalarType::kString && find({field, size}, '"') != kNotFound) return false;
  }
  if (type == ScalarType::kString) {
    store(value, String{field, size});
    return (flags & kEmptyStringIsNull) == 0 || size != 0;
  }
  if (type == ScalarType::kBool) return read_plain_bool(field, size, value);
  if (type != ScalarType::kDateTime) return false;
  if (int64_t ticks = 0; size <= 19 && words::read_date_time(field, size, ticks)) {
    store(value, make_date_time(ticks));
    return true;
  }
  // The callee's own copy lets `value` stay in a register.
  DateTime other;
  const bool is_read = convert_date_time({field, size}, other);
  store(value, other);
  return is_read;
}

// Copies a fixed 64 bytes, so that there is no branch on the length of an ordinary string.
USQL_INLINE inline char* write_text(const TextBuffer* buffer, char* out, uint32_t flags, String text) {
  typedef char Bytes __attribute__((vector_size(kPadding), aligned(1), may_alias));
  using Flags = bool __attribute__((ext_vector_type(kPadding)));
  if ((flags & kHasEscapeCharacter) != 0) return write_any_string(buffer, out, text.data, text.size);
  const bool is_quoted = (flags & kQuoting) != 0;
  const Bytes bytes = *reinterpret_cast<const Bytes*>(text.data);
  // Half of a surrogate pair starts with this byte.
  auto is_special = bytes == '\xED';
  if (is_quoted) is_special |= bytes == '"';
  const auto specials = __builtin_bit_cast(uint64_t, __builtin_convertvector(is_special, Flags));
  if (static_cast<size_t>(std::countr_zero(specials)) < text.size) [[unlikely]]
    return write_any_string(buffer, out, text.data, text.size);
  if (is_quoted) *out++ = '"';
  *reinterpret_cast<Bytes*>(out) = bytes;
  out += text.size;
  if (is_quoted) *out++ = '"';
  return out;
}

USQL_INLINE inline char* write_value(const TextBuffer* buffer, char* out, ScalarType type, uint32_t flags,
                                     const void* value) {
  switch (type) {
    case ScalarType::kString: return write_text(buffer, out, flags, load<String>(value));
    case ScalarType::kBytes: return write_hex(out, load<String>(value).data, load<String>(value).size);
    case ScalarType::kFloat: return write_shortest(out, load<float>(value));
    case ScalarType::kDouble: return write_shortest(out, load<double>(value));
    case ScalarType::kDecimal: return write_decimal(out, load<Decimal>(value));
    case ScalarType::kGuid: return write_guid(out, load<Guid>(value));
    case ScalarType::kBool: {
      const bool is_true = (load<uint8_t>(value) & 1) != 0;
      store(out, is_true ? load<uint64_t>("True\0\0\0") : load<uint64_t>("False\0\0"));
      return out + 5 - is_true;
    }
    case ScalarType::kDateTime:
      if ((flags & kHasDateTimeFormat) != 0) return write_formatted_date(buffer, out, load<DateTime>(value));
      return write_round_trip(out, load<DateTime>(value));
    default: break;
  }
  if (type == ScalarType::kChar && (flags & kCharAsString) != 0)
    return write_character(buffer, out, load<char16_t>(value));
  const int64_t number = load_integer(type, value);
  return is_signed_integer(type) ? write_integer(out, number) : write_integer(out, static_cast<uint64_t>(number));
}

}  // namespace

USQL_INLINE bool usql_text_read(WorkerState* /*worker*/, const TextBatch* batch, const char* text,
                                const uint32_t* separators, uint32_t column, ScalarType type, uint32_t flags,
                                void* value) {
  const char* field = text + separators[0] + 1;
  uint32_t size = separators[1] - separators[0] - 1;
  if ((flags & kLastField) != 0) size -= text[separators[1] - size_t{1}] == batch->dropped_before_row_end;
  if ((flags & kNullableField) != 0 && type != ScalarType::kString && size == 0) return false;

  const bool may_be_null_escape =
      (flags & kHasNullEscape) != 0 && (size == batch->null_escape_size || (size == 2 && field[0] == '"'));
  const bool may_have_escape = (flags & kHasEscapeCharacter) != 0 && batch->has_escapes;
  if (!may_be_null_escape && !may_have_escape && read_plain(field, size, type, flags, value)) [[likely]]
    return true;
  const void* converted = read_any_field(batch, separators, size, column);
  constexpr uint32_t kMayBeNull = kNullableField | kHasNullEscape | kEmptyStringIsNull;
  if (((flags & kMayBeNull) != 0 || type == ScalarType::kBytes) && converted == nullptr) return false;
  std::memcpy(value, converted, size_of(type));
  return true;
}

USQL_INLINE uint64_t usql_text_bound(const TextBuffer* buffer, ScalarType type, uint32_t flags, const void* value) {
  uint64_t bound = kSmallFieldBound;
  if ((flags & kHasNullEscape) != 0) bound += buffer->null_escape_size;
  if (type == ScalarType::kDateTime && (flags & kHasDateTimeFormat) != 0) bound += buffer->date_time_size;
  if (is_reference(type)) bound += load<String>(value).size * ((flags & kHasEscapeCharacter) != 0 ? 4 : 2);
  return bound;
}

USQL_INLINE char* usql_text_reserve(TextBuffer* buffer, uint64_t size) {
  if (size > static_cast<uint64_t>(buffer->limit - buffer->cursor)) [[unlikely]]
    return make_text_room(buffer, size);
  return buffer->cursor;
}

USQL_INLINE char* usql_text_write(const TextBuffer* buffer, char* out, ScalarType type, uint32_t flags, bool is_null,
                                  const void* value) {
  if (!is_null) {
    out = write_value(buffer, out, type, flags, value);
  } else if ((flags & kHasNullEscape) != 0) {
    out = write_null_escape(buffer, out);
  }
  const TextBuffer::Separator separator = (flags & kLastField) != 0 ? buffer->row_end : buffer->delimiter;
  store(out, separator.bytes);
  return out + separator.size;
}

USQL_INLINE void usql_text_append(TextBuffer* buffer, const char* row, uint64_t size) {
  char* out = usql_text_reserve(buffer, size + kPadding);
  std::memcpy(out, row, kPadding);
  if (size > kPadding) std::memcpy(out + kPadding, row + kPadding, size - kPadding);
  buffer->cursor = out + size;
}

}  // namespace usql::rt
