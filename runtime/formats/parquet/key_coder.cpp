#include "runtime/formats/parquet/key_coder.h"

#include "runtime/job/machine.h"

namespace usql::rt::parquet {
namespace {

// Each code is looked up once in a row group, which pays only if many rows share it.
constexpr size_t kMostCodes = 8192;

}  // namespace

KeyCoder::KeyCoder(std::span<const Field> fields) : dictionaries_(fields.size()) {
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].is_key != 0) keys_.push_back(field);
  }
}

const KeyCodes* KeyCoder::code(GroupReader& reader, size_t count) {
  if (keys_.empty()) return nullptr;
  size_t combinations = 1;
  for (const size_t field : keys_) {
    const LeafReader* indexed = reader.indexed(field);
    if (indexed == nullptr || (combinations *= indexed->dictionary_count()) > kMostCodes) return nullptr;
    const auto radix = static_cast<uint16_t>(field == keys_.front() ? 0 : indexed->dictionary_count());
    const uint32_t* indexes = indexed->held_indexes();
    dictionaries_[field] = {indexed->dictionary().data(), indexes};
    with_best_instructions([=, codes = result_.codes]() USQL_INLINE_LAMBDA {
      for (size_t row = 0; row < count; ++row) codes[row] = static_cast<uint16_t>(codes[row] * radix + indexes[row]);
    });
  }
  entries_.resize(combinations);
  result_.dictionaries = dictionaries_.data();
  result_.entries = entries_.data();
  return &result_;
}

}  // namespace usql::rt::parquet
