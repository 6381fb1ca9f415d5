// The steps of reading a ColumnBatch, and of filling a ColumnBuffer, that are taken for every row.
#include "runtime/abi/formats.h"

#include "stdlib/text/bytes.h"

namespace usql::rt {

USQL_INLINE const char* usql_columns_find_key(const WorkerState* worker, uint64_t field, uint64_t row, uint64_t size,
                                              const char* usual) {
  if (worker->key_codes == nullptr) return usual;
  const auto [values, indexes] = worker->key_codes->dictionaries[field];
  return values + indexes[row] * size;
}

USQL_INLINE void usql_columns_keep_bytes(ColumnBuffer* buffer, String* bytes) {
  buffer->bytes += bytes->size;
  *bytes = copy(*buffer->arena, *bytes);
}

USQL_INLINE void usql_columns_end_row(ColumnBuffer* buffer) {
  if (++buffer->batch.row_count == kBatchRows || buffer->bytes >= kBatchBytes) [[unlikely]]
    usql_columns_flush(buffer);
}

}  // namespace usql::rt
