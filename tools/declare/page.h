// The manual's list of the .NET members that scripts can use.
#pragma once

#include "frontend/cxx/declarations.h"

namespace usql {

// As Markdown.
std::string library_page(const cxx::Declarations& library);

}  // namespace usql
