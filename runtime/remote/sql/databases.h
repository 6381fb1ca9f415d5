// Federated queries, as the checker calls them. Scripts cannot name this.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

struct USQL_MEMBERS("Internal.Databases") Databases {
  // The arguments are the fields of a sql::RemoteRowset.
  static Extractor* Query(Arena& arena, String source, String credential, String settings, int32_t remotable,
                          bool execute, String text);
};

}  // namespace usql::rt
