// The steps of filling a ColumnBuffer that are taken for every row.
#include "runtime/abi/formats.h"

#include "stdlib/text/bytes.h"

namespace usql::rt {

USQL_INLINE void usql_columns_keep_bytes(ColumnBuffer* buffer, String* bytes) {
  buffer->bytes += bytes->size;
  *bytes = copy(*buffer->arena, *bytes);
}

USQL_INLINE void usql_columns_end_row(ColumnBuffer* buffer) {
  if (++buffer->batch.row_count == kBatchRows || buffer->bytes >= kBatchBytes) [[unlikely]]
    usql_columns_flush(buffer);
}

}  // namespace usql::rt
