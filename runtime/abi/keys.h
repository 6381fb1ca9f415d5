// Values as keys of groups, joins and sorts. Equality is that of GROUP BY: NaN equals NaN, and 1.0 equals 1.00.
//
// `type` is a constant, and `value` has its layout. A String or byte[] may be null; other nulls are the caller's.
#pragma once

#include "runtime/abi/records.h"
#include "runtime/inline/order.h"

namespace usql::rt {

// The most that usql_key_write writes for a value with no bytes of its own.
inline constexpr uint64_t kFixedKeySize = 16;
// What it writes for such a value of this type.
constexpr uint32_t key_size_of(ScalarType type) {
  return type == ScalarType::kGuid ? 16 : type == ScalarType::kDecimal ? 14 : word_bits(type) / 8;
}
// For a String or byte[], this many for each of its bytes, and kFixedKeySize more.
constexpr uint64_t key_size_per_byte(ScalarType type) { return type == ScalarType::kBytes ? 2 : 1; }

extern "C" {

// Any 32 bits of the result are good.
uint64_t usql_key_hash(uint64_t seed, ScalarType type, const void* value);
bool usql_key_equal(ScalarType type, const void* left, const void* right);
// Writes bytes that compare as the value sorts, with null last either way, and returns their end.
char* usql_key_write(char* out, ScalarType type, bool descending, const void* value);
// Undoes that for an integer, and writes 8 bytes.
void usql_key_read(const char* key, ScalarType type, bool descending, void* value);
// For SortInput::floor, from what usql_key_write has written.
uint64_t usql_key_inverted_lead(const char* key);
// For a number or a time: a word that is no greater than that of any greater value.
uint64_t usql_key_bound(ScalarType type, const void* value);
// `type` is at most 8 bytes wide.
bool usql_key_may_match(const KeyFilter* filter, ScalarType type, const void* value);
// Starts to fetch what the probes for some rows after `index` will touch. Bit i of `pointers` is set if word i of an
// entry points to bytes that will be compared.
void usql_table_look_ahead(const GroupTable* table, const RecordBatch* batch, uint64_t index, uint64_t entry_size,
                           uint64_t pointers);
// Starts to fetch a row some way after `index`, since the rows of a large group lie all over its partition.
void usql_group_look_ahead(const GroupBatch* batch, uint64_t index);
// Whether two rows of a window tie: their keys differ only in the sequence number.
bool usql_key_ties(const Record* left, const Record* right);
}

}  // namespace usql::rt
