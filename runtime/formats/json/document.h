// Parsed JSON: the nodes of one or more values in document order, which view the text where they can.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stdlib/core/values.h"

namespace usql::rt::json {

inline constexpr size_t kDeepestNesting = 512;

struct Node {
  enum Kind : uint8_t { kNull, kFalse, kTrue, kInteger, kReal, kString, kArray, kObject };

  Kind kind;
  uint32_t size;          // In nodes, with all that it holds.
  uint32_t parent;        // How many nodes before this one; 0 for a root.
  uint32_t name_size;     // In an array, the element's index.
  const char* name_data;  // In an object.
  String text;            // A number as written, or a string's value. A container uses only its size.

  String name() const { return {name_data, name_size}; }
  bool is_container() const { return kind >= kArray; }
  // Of an object. Those of one document with the same shape, other than 0, have the same members in the same places.
  uint64_t shape() const { return text.size; }
  const Node* up() const { return parent == 0 ? nullptr : this - parent; }

  struct Iterator {
    const Node* node;

    const Node& operator*() const { return *node; }
    void operator++() { node += node->size; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {this + size}; }

  // The last member of that name, or null.
  const Node* find(std::string_view wanted) const;
};

class Document {
 public:
  struct Outcome {
    enum { kParsed, kCutShort, kMalformed } status;
    size_t consumed;    // The text that the value took; or where the fault is.
    std::string cause;  // Of a fault.
  };

  Document();
  ~Document();

  // Appends the value with which `text` starts. It takes Json.NET's spellings too: comments, trailing commas, single
  // quotes, bare names, NaN, undefined, and hex and octal integers. `text` is padded, and must outlive the nodes.
  // `is_utf8` saves time, where the caller knows it.
  Outcome parse(std::string_view text, bool is_utf8 = false);
  void clear();

  const std::vector<Node>& nodes() const;
  // For the strings that the text does not hold as they are.
  Arena& arena();

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
};

// The end of the white space and comments at `at`; text.size() if a comment is not closed.
size_t skip_blank(std::string_view text, size_t at);

}  // namespace usql::rt::json
