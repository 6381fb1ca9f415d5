// Between generated code and the thunk of a user-defined operator. A row is one Slot for each field of its struct.
#pragma once

#include <exception>

#include "stdlib/core/generics.h"
#include "stdlib/include/usql/operators.h"

namespace usql {

// Where the method takes a usql::Row.
struct RowSchema {
  const Row::Column* columns;
  uint64_t count;
};

struct OperatorCall {
  Arena* arena;
  void* captures;
  // A method's two inputs and its output. Generated code has filled the first for a method that takes one row, and for
  // an extractor it holds the address of the Input.
  Slot* rows[3];
  RowSchema schemas[3];
  // Fills rows[i] with the next row of a group, or returns false.
  bool (*next[2])(void* captures, Slot* row);
  // An outputter's rows are pieces of its file, as a byte[].
  void (*emit)(void* captures, const Slot* row);
};

// The job's own errors reach the user's method through its callbacks, and a `catch` there must not end them.
class KeptError {
 public:
  template <class Work>
  USQL_INLINE auto around(Work work) {
    rethrow();
    try {
      return work();
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }
  void rethrow() const {
    if (error_) [[unlikely]]
      std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

struct Resource {
  const char* name;
  const char* data;
  uint64_t size;
};

// Generated with the job. The last has no name.
extern "C" const Resource* usql_resources();

}  // namespace usql
