// JSONPath, as Json.NET has it.
#pragma once

#include <algorithm>
#include <optional>

#include "runtime/formats/json/document.h"

namespace usql::rt::json {

class Path {
 public:
  // Throws a .NET exception for bad syntax.
  explicit Path(std::string_view text);

  // Appends the matches under `root`.
  void select(const Node& root, std::vector<const Node*>& matches) const { select(root, 0, matches); }
  // Scripts for early versions start a row path with `[*]` to step into the file's array.
  bool starts_with_elements() const { return !steps_.empty() && steps_[0].kind == Step::kSlice; }
  Path without_first_step() const;
  // If not, the places of its matches follow from the shape of the root.
  bool has_filter() const { return std::ranges::contains(steps_, Step::kFilter, &Step::kind); }

 private:
  class Parser;

  // `@.path`, or `@.path OP literal`.
  struct Test {
    std::shared_ptr<Path> subject;
    std::string relation;
    Node::Kind kind = Node::kNull;
    std::string literal;
  };

  struct Step {
    enum Kind : uint8_t { kNames, kMembers, kIndexes, kSlice, kDescendants, kFilter };
    Kind kind;
    std::vector<std::string> names;  // For kDescendants, none means all.
    std::vector<std::optional<int64_t>> numbers;
    std::vector<std::vector<Test>> alternatives;  // Any one, with all its tests.
  };

  Path() = default;
  void select(const Node& node, size_t step, std::vector<const Node*>& matches) const;
  static std::vector<const Node*> pick(const Step& step, const Node& array);
  static bool holds(const Test& test, const Node& node);

  std::vector<Step> steps_;
};

// The path of a node from its root, as in `a.b[0]['c d']`.
std::string path_of(const Node& node);

}  // namespace usql::rt::json
