// The rare paths of marshal.h. They are linked into jobs, not into the compiler.
#include "codegen/cxx/marshal.h"

#include "frontend/diagnostics/unicode.h"

namespace usql::marshal {

void throw_null_argument(Source source) {
  throw_exception("System.ArgumentNullException", std::string(source.function) + " was given a null for '" +
                                                      source.parameter + "'; to accept nulls, use std::optional");
}

void throw_not_utf8(const char* function) {
  throw_exception("System.ArgumentException", std::string(function) + " returned a string that is not valid UTF-8");
}

bool is_utf8(String text) noexcept { return find_invalid_utf8(text.view()) == std::string_view::npos; }

}  // namespace usql::marshal
