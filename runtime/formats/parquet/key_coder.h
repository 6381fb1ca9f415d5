// Numbers the combinations of a scan's key fields by their places in small dictionaries, which spares the aggregate
// that follows from hashing and comparing them.
#pragma once

#include "runtime/formats/parquet/reader.h"

namespace usql::rt::parquet {

// One worker's.
class KeyCoder {
 public:
  explicit KeyCoder(std::span<const Field> fields);

  void start_group() { entries_.clear(); }
  // For the reader's `count` rows, whose keys then need not be fetched. Null where the keys have no codes.
  const KeyCodes* code(GroupReader& reader, size_t count);

 private:
  std::vector<size_t> keys_;
  std::vector<uint32_t> entries_;
  std::vector<KeyCodes::Dictionary> dictionaries_;
  KeyCodes result_{};
};

}  // namespace usql::rt::parquet
