#include "runtime/abi/values.h"

#include "stdlib/text/bytes.h"

namespace usql::rt {

USQL_INLINE char* usql_allocate(Arena* arena, uint64_t size) { return arena->allocate(size); }

USQL_INLINE void usql_arena_mark(const Arena* arena, Arena::Mark* mark) { *mark = arena->mark(); }

USQL_INLINE void usql_arena_release(Arena* arena, const Arena::Mark* mark) { arena->release(*mark); }

USQL_INLINE char* usql_append_bytes(char* out, const char* data, uint64_t size) {
  return data == nullptr ? out : copy_padded(out, data, size);
}

USQL_INLINE void usql_keep_bytes(Arena* arena, String* bytes) { *bytes = copy(*arena, *bytes); }

}  // namespace usql::rt
