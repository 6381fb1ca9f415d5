// A file that is written at its end. In a file system in memory, it is given huge pages first: writing, reading and
// removing it then take a fifth of the time, and so much less of it is spent under the file's lock.
#pragma once

#include "runtime/io/file.h"

namespace usql::rt {

class GrowingFile {
 public:
  GrowingFile() = default;
  // `file` is empty. It gets huge pages only if it is open for reading too.
  explicit GrowingFile(File file) : file_(std::move(file)), is_in_memory_(file_.is_volatile()) {}

  const File& file() const { return file_; }
  bool is_in_memory() const { return is_in_memory_; }
  uint64_t size() const { return size_; }

  // Returns the offset of `count` more bytes, which any thread may then write.
  uint64_t extend(uint64_t count);
  // Any thread may call this at any time, so that the writer need not wait for the pages.
  void expect_size(uint64_t size);
  void append(std::string_view bytes);
  // What it holds is to be overwritten.
  void rewind() { size_ = 0; }
  // Until this is called, the file may be longer than its size().
  void trim() const;

 private:
  bool supply_huge_page(uint64_t start) const;

  File file_;
  bool is_in_memory_ = false;
  uint64_t size_ = 0;
  uint64_t supplied_ = 0;
};

}  // namespace usql::rt
