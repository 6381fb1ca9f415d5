// What the code of an expression needs besides the library's members.
#pragma once

#include "runtime/abi/job.h"

namespace usql::rt {

// The exceptions that operators and conversions throw.
enum class Fault : uint32_t {
  kNullReference,
  kNullArgument,
  kNoValue,
  kDivideByZero,
  kOverflow,
  kIndexOutOfRange,
};

extern "C" {

// None of these three returns.
void usql_throw_fault(Fault fault);
void usql_throw_invalid_cast(const TypeInfo* from, const TypeInfo* to);
void usql_throw(const char* type, const String* message);
// Ends the unwinding of `exception` and returns the index of the first of the null-terminated `types` that it is.
// If it is none of them, or no .NET exception, it is thrown again.
uint64_t usql_catch(void* exception, const char* const* types);

char* usql_allocate(Arena* arena, uint64_t size);
// Zeroed. Throws for a count that is negative or too large.
char* usql_allocate_array(Arena* arena, int64_t count, uint64_t element_size);
void usql_arena_mark(const Arena* arena, Arena::Mark* mark);
void usql_arena_release(Arena* arena, const Arena::Mark* mark);

// Copies a String's bytes, which may be null, and returns their end. It may overrun by 32 bytes.
char* usql_append_bytes(char* out, const char* data, uint64_t size);
// Makes a String or byte[] own its bytes.
void usql_keep_bytes(Arena* arena, String* bytes);
}

}  // namespace usql::rt
