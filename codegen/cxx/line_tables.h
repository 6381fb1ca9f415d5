// The line tables of code-behind, cut down to what its author wrote.
#pragma once

#include <map>
#include <string>

namespace llvm {
class Module;
}

namespace usql {

// `names` has the name in the tables for the path of each of the user's files. Functions from other files lose their
// tables, so that the time of the C++ library, inlined or not, goes to the user's line that called it.
void keep_own_line_tables(llvm::Module& module, const std::map<std::string, std::string>& names);

}  // namespace usql
