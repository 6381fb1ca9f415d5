// The two directions in which a job's bytes cross the network.
#pragma once

#include "runtime/io/store.h"

namespace usql::rt::remote {

// Every Store that these are given is a Service.
std::shared_ptr<StoreScan> make_read_ahead(const JobOptions& options);
std::unique_ptr<Uploads> make_uploads(const JobOptions& options);

}  // namespace usql::rt::remote
