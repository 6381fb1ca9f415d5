// Runs usqlc and the jobs that it builds, as a user would.
#pragma once

#include "codegen/link/installation.h"
#include "codegen/link/process.h"
#include "tests/support/scratch_folder.h"

namespace usql::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.append_range(second);
  return first;
}

struct Outcome {
  int status = 0;
  std::string messages;

  bool says(std::string_view text) const { return messages.contains(text); }
};

// A scratch folder that is also the current one.
class Workplace : public ScratchFolder {
 public:
  Workplace() { std::filesystem::current_path(path()); }
  ~Workplace() { std::filesystem::current_path("/"); }

  Outcome run(const Words& command) const { return {run_program(command, path("stderr")), read_file(path("stderr"))}; }
  Outcome usqlc(const Words& arguments) const { return run(Words{installed_path("bin/usqlc")} + arguments); }
};

}  // namespace usql::test
