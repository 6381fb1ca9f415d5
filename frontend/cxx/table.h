// Declarations as bytes: the form in which the compiler carries the standard library's.
#pragma once

#include <string_view>

#include "frontend/cxx/declarations.h"

namespace usql::cxx {

std::string write_table(Declarations declarations);
// `table` comes from write_table of the same build.
Declarations read_table(std::string_view table);

}  // namespace usql::cxx
