// The groups of a window function, each in order.
//
// Rows arrive partitioned by the hash of their group, and one worker sorts each partition. A partition that is too
// large is split again by hash; but a group that fills much of one is taken out, and shared among all workers.
#pragma once

#include "runtime/operators/partitions.h"

namespace usql::rt {

// Gives `pipeline` a GroupBatch for each group.
void emit_groups(Job& job, Partitions& partitions, const SortOptions& options, const Pipeline& pipeline);

}  // namespace usql::rt
