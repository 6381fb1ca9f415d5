// What a member keeps between calls: a compiled pattern, a parsed format string.
#pragma once

namespace usql {

struct Memoized {
  virtual ~Memoized() = default;
};

// Each call site has one on each worker.
struct Memo {
  // Null at first. The worker deletes what the member leaves here.
  Memoized** kept;
  // The USQL_KEY arguments are the same on every call, so what is kept need not be compared with them.
  bool fixed;
};

}  // namespace usql
