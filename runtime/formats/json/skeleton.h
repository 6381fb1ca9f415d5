// The texts of parsed values with their scalars cut out. Later values mostly have one of the same, and then comparing
// them stands in for parsing. The skeletons form a tree, which forks where two of them differ.
#pragma once

#include <span>

#include "runtime/formats/json/document.h"

namespace usql::rt::json {

class Skeletons {
 public:
  // Appends the nodes of the value that starts `text`, and returns its size. Returns 0, and appends nothing, if it has
  // another skeleton or a scalar that is not plainly spelled. Strings with escapes go to `arena`.
  size_t match(std::string_view text, bool is_utf8, NodeList& nodes, Arena& arena);

  // Offers a value in standard JSON that did not match.
  void offer(std::string_view text, std::span<const Node> nodes, Arena& arena);

 private:
  // A node that a gap opens.
  struct Part {
    Node node;
    size_t name_offset;  // In the gap.
  };

  // What is known of a container only once its whole skeleton is.
  struct Closing {
    uint32_t node;
    uint32_t size;
    uint64_t shape;
  };

  // The text before a scalar, which is the last of its parts; or the text after the last scalar.
  struct Gap {
    uint32_t offset;
    uint32_t size;
    uint32_t first_part;
    uint32_t end_part;
    uint32_t other = 0;  // The gap to try if this one does not fit.
    uint32_t next = 0;   // The first to try after the scalar. None at the end.
    uint32_t first_closing = 0;
    uint32_t end_closing = 0;
  };

  // Of one value, with offsets in its text.
  struct Skeleton {
    std::vector<Gap> gaps;
    std::vector<Part> parts;
  };

  size_t walk(std::string_view text, bool is_utf8, NodeList& nodes, Arena& arena);
  static bool find_gaps(std::string_view text, std::span<const Node> nodes, Arena& arena, Skeleton& found);
  bool learn(std::string_view text, const Skeleton& skeleton);

  std::string text_;  // Padded.
  std::vector<Gap> gaps_;
  std::vector<Part> parts_;
  std::vector<Closing> closings_;
  size_t most_nodes_ = 0;
  uint64_t shapes_ = 0;
  uint64_t vain_offers_ = 0;  // In a row.
  // When misses outnumber matches by the patience, the values have changed, and all is forgotten.
  uint64_t excess_misses_ = 0;
  uint64_t patience_ = 1024;
};

}  // namespace usql::rt::json
