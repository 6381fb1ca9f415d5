// Parquet's values as a script's.
#pragma once

#include "runtime/formats/parquet/shape.h"

namespace usql::rt::parquet {

// Turns what a ValueDecoder gives into values of the leaf's type, and throws for one that the type cannot hold.
using FromPhysical = void (*)(const Leaf& leaf, const char* values, size_t count, char* out);

// Throws if the leaf cannot be read as its type.
FromPhysical find_conversion(const Leaf& leaf);

// False only if the chunk's statistics show that no row satisfies the comparison. The leaf is in no list.
bool may_satisfy(const Leaf& leaf, const Chunk& chunk, const Comparison& comparison);

}  // namespace usql::rt::parquet
