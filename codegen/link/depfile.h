// Tells a build system which files a job was made from.
#pragma once

#include <string>
#include <vector>

namespace usql {

// Writes to `path` a Make rule by which `target` depends on those of `inputs` that exist. Its paths are absolute.
void write_depfile(const std::string& path, const std::string& target, const std::vector<std::string>& inputs);

}  // namespace usql
