// One file for each path that an output's rows name.
#pragma once

#include "runtime/io/destination.h"
#include "runtime/io/paths.h"

namespace usql::rt {

std::unique_ptr<Destination> open_named_files(Job& job, Location location, std::span<const Column> columns,
                                              Encoding encoding, std::string header);

const std::string& target_of(const NamedFile& file);

}  // namespace usql::rt
