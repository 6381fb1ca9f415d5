// Whether code-behind can reach a writable global, and so must not run on several threads.
#pragma once

#include <span>

#include "frontend/cxx/reader.h"

namespace usql::cxx {

// Variables that are const, thread_local or atomic do not count, and functions marked USQL_THREAD_SAFE are trusted.
// Calls are followed from file to file through `definitions`.
bool reaches_writable_global(const clang::NamedDecl& start, std::span<const clang::FunctionDecl* const> definitions);

}  // namespace usql::cxx
