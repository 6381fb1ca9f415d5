// A parsed .NET pattern, written again in PCRE2's syntax.
#pragma once

#include "stdlib/regex/syntax.h"

namespace usql::regex {

struct Translation {
  // Empty, or refused by PCRE2, if only the Backtracker can match the pattern.
  std::string text;
  // For each of PCRE2's groups from 1, the index of the pattern's.
  std::vector<int> groups;
};

// The ASCII form is for ASCII texts alone, and is matched as bytes. Without `captures`, groups capture only if the
// pattern refers to one.
Translation translate(const Pattern& pattern, bool ascii, bool captures);

// A match in ASCII text starts at most this far from the end; kUnbounded unless the pattern is anchored there.
int reach_from_end(const Pattern& pattern);

}  // namespace usql::regex
