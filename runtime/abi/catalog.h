// The catalog, as generated code sees it. A job that takes no step links none of it.
#pragma once

#include "runtime/abi/job.h"

namespace usql::rt {

extern "C" {

// Takes an encoded catalog::Step, with the cells of its catalog::Label, and returns its result. Only while the job
// starts.
int64_t usql_catalog_step(Job* job, const char* step, uint64_t size, const String* label, uint64_t label_size);
}

}  // namespace usql::rt
