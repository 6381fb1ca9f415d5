// Prepares what Clang compiled for inlining into pipelines.
#pragma once

#include <memory>
#include <vector>

namespace llvm {
class Module;
}

namespace usql {

// Links the modules into one, in which no function names a processor unless its source asked for one: a callee that
// names more features than its caller is never inlined. Throws std::runtime_error if they clash.
std::unique_ptr<llvm::Module> merge_for_inlining(std::vector<std::unique_ptr<llvm::Module>> modules);

}  // namespace usql
