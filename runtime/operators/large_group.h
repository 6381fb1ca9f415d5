// A group that is too large for one task. All workers sort it by ranges, and then give it in slices if it can be cut.
#pragma once

#include "runtime/operators/partitions.h"

namespace usql::rt {

// `ranges` hold the group and nothing else.
void emit_large_group(Job& job, Partitions& ranges, const SortOptions& options, const Pipeline& pipeline);

}  // namespace usql::rt
