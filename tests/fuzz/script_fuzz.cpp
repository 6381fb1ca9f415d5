// Parses any bytes as a script, and renders the messages.
#include "frontend/syntax/parse.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  usql::Sources sources;
  usql::Diagnostics diagnostics(sources);
  usql::parse_script(sources, sources.add("job.usql", std::string(data, size)), diagnostics);
  if (diagnostics.has_errors() && diagnostics.render().empty()) std::abort();
  return 0;
}
