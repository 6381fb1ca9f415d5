// The text of a parsed value with its scalars cut out. The next value mostly has the same, and then comparing it
// stands in for parsing.
#pragma once

#include <span>

#include "runtime/formats/json/document.h"

namespace usql::rt::json {

class Skeleton {
 public:
  // Appends the nodes of the value that starts `text`, and returns its size. Returns 0, and appends nothing, if it has
  // another skeleton or a scalar that is not plainly spelled.
  size_t match(std::string_view text, bool is_utf8, std::vector<Node>& nodes);

  // Offers a value in standard JSON that did not match.
  void offer(std::string_view text, std::span<const Node> nodes);

 private:
  // The text before a scalar, or after the last. It opens the nodes up to `end_node`, of which that scalar is the last.
  struct Gap {
    uint32_t offset;
    uint32_t size;
    uint32_t end_node;
  };

  bool learn(std::string_view text, std::span<const Node> nodes);

  std::string text_;  // Padded.
  std::vector<Gap> gaps_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> name_offsets_;  // Of each node, in its gap.
  uint64_t shapes_ = 0;
  uint64_t misses_ = 0;  // In a row.
};

}  // namespace usql::rt::json
