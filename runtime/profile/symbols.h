// From a sampled stack to a place in the sources, through the executable's own DWARF line tables.
#pragma once

#include <unordered_map>

#include "runtime/profile/report.h"
#include "runtime/profile/sampler.h"

struct backtrace_state;

namespace usql::rt {

class Symbols {
 public:
  Symbols(const Program& program, const std::vector<Report::Source>& sources);

  // The innermost line of script on the stack, and the innermost line of code-behind that it called. The time is 0.
  Report::Spot locate(const Stack& stack);

 private:
  struct Frame {
    uint32_t source;
    uint32_t line;
    std::string function;
  };
  struct Address {
    std::vector<Frame> frames;  // Those in the sources, innermost first.
    std::string symbol;
  };

  const Address& look_up(uintptr_t address);

  const Program& program_;
  const std::vector<Report::Source>& sources_;
  std::unordered_map<std::string_view, uint32_t> source_numbers_;
  backtrace_state* tables_;
  std::unordered_map<uintptr_t, Address> known_;
};

}  // namespace usql::rt
