#include "runtime/abi/records.h"

namespace usql::rt {

USQL_INLINE char* usql_record_close(char* start, char* end, uint32_t hash, uint32_t group_size, uint32_t key_size) {
  return Record::close(start, end, hash, group_size, key_size);
}

USQL_INLINE uint64_t usql_record_group_size(const Record* record) { return record->group_size(); }
USQL_INLINE uint64_t usql_record_key_size(const Record* record) { return record->key_size(); }
USQL_INLINE const char* usql_record_payload_end(const Record* record) { return record->payload_end(); }

}  // namespace usql::rt
