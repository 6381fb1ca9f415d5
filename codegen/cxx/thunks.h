// The C++ source that stands between generated code and the user's own.
#pragma once

#include "frontend/cxx/reader.h"

namespace usql {

// For a member of any kind. A function or constructor takes only the first `parameter_count` of its parameters.
std::string thunk_source(const std::string& symbol, const cxx::Member& member, const cxx::Callee& callee,
                         size_t parameter_count);

// Teaches marshal.h a struct. Those of its fields must come first.
std::string struct_source(const cxx::Struct& declared);

}  // namespace usql
