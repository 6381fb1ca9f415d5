// The content of an input file, decompressed and turned into UTF-8, read by offset.
#pragma once

#include "runtime/io/encoding.h"
#include "runtime/io/file_set.h"

namespace usql::rt {

// Workers may share one.
class Input {
 public:
  virtual ~Input() = default;

  // Reads less than `size` only at the end.
  virtual size_t read(uint64_t offset, char* to, size_t size) = 0;
  // These bytes will soon be read.
  virtual void expect(uint64_t /*offset*/, uint64_t /*size*/) {}
  // Nothing before `offset` will be read again.
  virtual void forget_before(uint64_t /*offset*/) {}
};

// Whether the content must be produced in order, so that its size is not known beforehand.
bool is_streamed(const InputFile& file, Encoding encoding);

// A file that is replaced or changes after it was listed is an error.
std::unique_ptr<Input> open_input(const InputFile& file, Encoding encoding);
// Likewise, but the bytes are as stored, whatever the file's name, and can be read in any order.
std::unique_ptr<Input> open_plain_input(const InputFile& file);

// The line feeds before `offset`.
uint64_t count_lines(Input& input, uint64_t offset);

}  // namespace usql::rt
