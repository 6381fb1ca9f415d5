// The same work for each of many columns. Optimising takes time that grows faster than straight code does, so past a
// few dozen columns it becomes a loop over a table, with one copy of the code for each kind of column.
#pragma once

#include <array>

#include "codegen/expressions/emitter.h"

namespace usql::codegen {

class ColumnLoop {
 public:
  // All that the code of a step depends on, but for its numbers.
  struct Kind {
    std::array<const void*, 3> things;
    uint32_t flags = 0;
    const void* area = nullptr;  // Of the column's Home, if the step reads it there.

    auto operator<=>(const Kind&) const = default;
  };
  // Gets the id of some step of the kind at hand, and the two numbers.
  using Body = std::function<void(size_t id, ir::Value first, ir::Value second)>;

  static bool pays(size_t steps) { return steps > kMostStraightSteps; }

  void add(size_t id, Kind kind, size_t first, size_t second = 0) {
    steps_.push_back({id, kind, {static_cast<uint32_t>(first), static_cast<uint32_t>(second)}});
  }
  // In the order in which the steps were added.
  void emit(ir::Builder& b, const Body& body) const;

 private:
  static constexpr size_t kMostStraightSteps = 32;

  struct Step {
    size_t id;
    Kind kind;
    std::array<uint32_t, 2> numbers;
  };

  std::vector<Step> steps_;
};

// Places for values of these types, in a new area on the stack.
std::vector<Home> new_homes(ir::Builder& b, const std::vector<TypeRef>& types);
// Where the columns lie in memory. Those that do not yet are put there.
std::vector<Home> homes_of(Frame& frame, const Row& row, const plan::Columns& columns);

}  // namespace usql::codegen
