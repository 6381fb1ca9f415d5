// The files that come with usqlc: bitcode, archives and headers.
#pragma once

#include <string>

namespace usql {

// The path of `name` under the folder that holds bin/, lib/ and libexec/, found from the running executable.
std::string installed_path(const std::string& name);

// The path of `name` in lib/usqlc, as for "inline.bc".
std::string support_file(const std::string& name);

}  // namespace usql
