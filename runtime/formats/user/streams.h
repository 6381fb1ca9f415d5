// The file ends of the code-behind's extractors and outputters. The checker puts these around the operators themselves.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

struct USQL_MEMBERS("Internal.Streams") Streams {
  // Gives one row for each file, or for each split of it: a long, which is the address of a usql::Input.
  static Extractor* Inputs(Arena& arena, bool splittable);
  // Writes its one byte[] column as it is.
  static Outputter* Bytes(Arena& arena);
};

}  // namespace usql::rt
