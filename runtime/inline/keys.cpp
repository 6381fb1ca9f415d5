#include "runtime/abi/keys.h"

#include "runtime/inline/order.h"
#include "stdlib/numbers/decimal.h"

namespace usql::rt {
namespace {

// A factor of zero would lose the other one. Each constant has a byte that text never holds, so no word of a string
// cancels it.
constexpr uint64_t kSalts[] = {0x2D358DCCFF6C78A5, 0x8BB8FF93962EACC9, 0x4B33A62ED4FFA4A3, 0x4DFF2DA51DE1AA47};

constexpr size_t kPair = 16;

USQL_INLINE inline uint64_t mix(uint64_t left, uint64_t right) {
  const UInt128 product = UInt128{left} * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Twice, since a single product leaves the top bits of consecutive or strided numbers unevenly spread.
USQL_INLINE inline uint64_t hash_word(uint64_t seed, uint64_t word) {
  return mix(mix(word ^ kSalts[0], kSalts[1]) ^ seed, kSalts[2]);
}

// Up to 16 bytes, with no branch on their number.
USQL_INLINE inline uint64_t hash_pair(const char* data, size_t size, const uint64_t* salts) {
  const char* mask = block::ones(size);
  const auto word = [&](size_t index) {
    return (load<uint64_t>(data + 8 * index) & load<uint64_t>(mask + 8 * index)) ^ salts[index];
  };
  return mix(word(0), word(1));
}

[[gnu::noinline]] uint64_t hash_long(uint64_t seed, String text) {
  if (text.is_null()) return hash_word(seed, 0);
  for (size_t done = 0; done < text.size; done += kPair)
    seed = mix(hash_pair(text.data + done, std::min(text.size - done, kPair), kSalts) ^ seed, kSalts[2]);
  return seed;
}

USQL_INLINE inline char* write_big_endian(char* out, uint64_t word, uint32_t bits, bool descending) {
  store(out, std::byteswap<uint64_t>((descending ? ~word : word) << (64 - bits)));
  return out + bits / 8;
}

// UTF-8 has no byte above 0xF4. Shifted by one, it leaves 0 to end the string and 0xFF to stand for null.
USQL_INLINE inline char* write_string_key(char* out, String text, bool descending) {
  typedef unsigned char Bytes __attribute__((vector_size(block::kSize), aligned(1), may_alias));
#pragma clang loop unroll(disable)
  for (size_t done = 0; done < text.size; done += block::kSize) {
    const Bytes bytes = *reinterpret_cast<const Bytes*>(text.data + done);
    *reinterpret_cast<Bytes*>(out + done) = descending ? 0xFD - bytes : bytes + 1;
  }
  out[text.size] = static_cast<char>(text.is_null() ? 0xFF : descending ? 0xFE : 0);
  return out + text.size + 1;
}

// Each byte follows a 1, and a 0 ends them.
[[gnu::noinline]] char* write_bytes_key(char* out, String bytes, bool descending) {
  for (const char byte : bytes.view()) out = write_big_endian(out, 0x100 | static_cast<uint8_t>(byte), 16, descending);
  *out = static_cast<char>(!bytes.is_null() && !descending ? 0 : 0xFF);
  out[1] = bytes.is_null() ? 1 : 0;
  return out + 2;
}

// As a floating-point number in base ten: the exponent above a mantissa of 29 digits, in 14 bytes with the sign.
[[gnu::noinline]] char* write_decimal_key(char* out, Decimal value, bool descending) {
  static_assert(key_size_of(ScalarType::kDecimal) * 8 == 64 + 48);
  constexpr uint32_t kDigits = 29;
  constexpr uint32_t kMantissaBits = 97;
  const Int128 mantissa = mantissa_of(value);
  const UInt128 size = wide_magnitude(mantissa);
  const auto high = static_cast<uint64_t>(size >> 64);
  const auto bits =
      static_cast<uint32_t>(high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(size)));
  // 1233 / 4096 is just under log10(2), so this is the number of digits or one fewer.
  uint32_t digits = bits * 1233 >> 12;
  digits += size >= kWidePowersOfTen[digits] ? 1 : 0;
  const UInt128 real = size == 0 ? 0
                                 : UInt128{digits + kDigits - scale_of(value)} << kMantissaBits |
                                       size * kWidePowersOfTen[kDigits - digits];
  const UInt128 key = (UInt128{1} << 111) + (mantissa < 0 ? 0 - real : real);
  out = write_big_endian(out, static_cast<uint64_t>(key >> 48), 64, descending);
  return write_big_endian(out, static_cast<uint64_t>(key), 48, descending);
}

}  // namespace

USQL_INLINE uint64_t usql_key_hash(uint64_t seed, ScalarType type, const void* value) {
  if (is_word_sized(type)) return hash_word(seed, order_word(type, value));
  if (type == ScalarType::kDecimal) return hash_word(seed, hash(load<Decimal>(value)));
  if (type == ScalarType::kGuid) return hash_word(hash_word(seed, load<Guid>(value).high), load<Guid>(value).low);
  const auto text = load<String>(value);
  if (text.size > 2 * kPair || text.is_null()) [[unlikely]]
    return hash_long(seed, text);
  const uint64_t factor = kSalts[0] + 2 * text.size;
  if (text.size <= kPair) return mix(hash_pair(text.data, text.size, kSalts) ^ seed, factor);
  return mix(hash_pair(text.data, kPair, kSalts) ^ hash_pair(text.data + kPair, text.size - kPair, kSalts + 2) ^ seed,
             factor);
}

USQL_INLINE bool usql_key_equal(ScalarType type, const void* left, const void* right) {
  if (is_word_sized(type)) return order_word(type, left) == order_word(type, right);
  if (type == ScalarType::kDecimal) return compare(load<Decimal>(left), load<Decimal>(right)) == 0;
  if (type == ScalarType::kGuid) return load<UInt128>(left) == load<UInt128>(right);
  return equals(load<String>(left), load<String>(right));
}

USQL_INLINE char* usql_key_write(char* out, ScalarType type, bool descending, const void* value) {
  if (is_word_sized(type)) return write_big_endian(out, order_word(type, value), word_bits(type), descending);
  if (type == ScalarType::kDecimal) return write_decimal_key(out, load<Decimal>(value), descending);
  if (type == ScalarType::kString) return write_string_key(out, load<String>(value), descending);
  if (type == ScalarType::kBytes) return write_bytes_key(out, load<String>(value), descending);
  return write_big_endian(write_big_endian(out, load<Guid>(value).high, 64, descending), load<Guid>(value).low, 64,
                          descending);
}

USQL_INLINE void usql_key_read(const char* key, ScalarType type, bool descending, void* value) {
  const uint64_t word = std::byteswap(load<uint64_t>(key));
  store_from_order_word(type, (descending ? ~word : word) >> (64 - word_bits(type)), value);
}

USQL_INLINE uint64_t usql_key_inverted_lead(const char* key) { return ~std::byteswap(load<uint64_t>(key)); }

USQL_INLINE uint64_t usql_key_bound(ScalarType type, const void* value) {
  if (is_word_sized(type)) return order_word(type, value);
  char key[kFixedKeySize];
  write_decimal_key(key, load<Decimal>(value), false);
  return std::byteswap(load<uint64_t>(key));
}

USQL_INLINE bool usql_key_may_match(const KeyFilter* filter, ScalarType type, const void* value) {
  if (filter->bits == nullptr) return true;
  // Whatever is out of range meets the word after the last, whose bit is clear or merely collides.
  const uint64_t bit =
      std::min(order_word(type, value) - filter->least, filter->span + 1) * filter->factor >> filter->shift;
  return (filter->bits[bit / 8] >> bit % 8 & 1) != 0;
}

// A probe is three loads that depend on each other, so each is started for another row.
USQL_INLINE void usql_table_look_ahead(const GroupTable* table, const RecordBatch* batch, uint64_t index,
                                       uint64_t entry_size, uint64_t pointers) {
  constexpr uint64_t kDistance = 16;
  if (table->is_large == 0 || index + 3 * kDistance >= batch->count) return;
  const auto slot = [&](uint64_t steps) {
    return table->slots + (batch->records[index + steps * kDistance]->hash & table->slot_mask);
  };
  __builtin_prefetch(slot(3));
  const char* entry = table->entries + *slot(2);
  __builtin_prefetch(entry);
  __builtin_prefetch(entry + entry_size - 1);
  for (; pointers != 0; pointers &= pointers - 1) {
    const auto key = load<uintptr_t>(table->entries + *slot(1) + sizeof(void*) * std::countr_zero(pointers));
    __builtin_prefetch(reinterpret_cast<const void*>(key));
    __builtin_prefetch(reinterpret_cast<const void*>(key + block::kSize - 1));
  }
}

USQL_INLINE void usql_group_look_ahead(const GroupBatch* batch, uint64_t index) {
  constexpr uint64_t kDistance = 24;
  if (batch->records == nullptr || index + kDistance >= batch->count) return;
  __builtin_prefetch(batch->records[index + kDistance]);
  __builtin_prefetch(reinterpret_cast<const char*>(batch->records[index + kDistance]) + 63);
}

USQL_INLINE bool usql_key_ties(const Record* left, const Record* right) {
  return left->key_size() == right->key_size() &&
         equal_bytes(reinterpret_cast<const char*>(left + 1), reinterpret_cast<const char*>(right + 1),
                     left->key_size() - sizeof(uint64_t));
}

}  // namespace usql::rt
