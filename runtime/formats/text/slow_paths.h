// What the helpers that generated code inlines call for all but the commonest fields.
#pragma once

#include "runtime/abi/text.h"

namespace usql::rt {

// Reads any field, given the bounds that usql_text_read found. The value lasts until the next call; null means null.
const void* read_any_field(const TextBatch* batch, const uint32_t* separators, uint32_t size, uint32_t column);

char* write_any_string(const TextBuffer* buffer, char* out, const char* data, size_t size);
char* write_character(const TextBuffer* buffer, char* out, char16_t value);
char* write_hex(char* out, const char* data, size_t size);
char* write_formatted_date(const TextBuffer* buffer, char* out, DateTime value);
char* write_null_escape(const TextBuffer* buffer, char* out);
// Hands the rows so far to the output, and returns the cursor of an empty buffer with room for `size` bytes.
char* make_text_room(TextBuffer* buffer, uint64_t size);

}  // namespace usql::rt
