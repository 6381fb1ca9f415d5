// The options of a regular expression.
#pragma once

#include <cstdint>

#include "stdlib/core/declare.h"

namespace usql {

enum class USQL_TYPE("System.Text.RegularExpressions.RegexOptions") RegexOptions : int32_t {
  None = 0,
  IgnoreCase = 1,
  Multiline = 2,
  ExplicitCapture = 4,
  Compiled = 8,
  Singleline = 16,
  IgnorePatternWhitespace = 32,
  RightToLeft = 64,
  ECMAScript = 256,
  CultureInvariant = 512,
};

}  // namespace usql
