// Parsed JSON: the nodes of one or more values in document order, which view the text where they can.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/job/buffer.h"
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
  // Of a container. Those of one Document with the same shape, other than 0, differ only in their scalars.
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

// Unlike a vector, it can be written past its end.
struct NodeList {
  Buffer<Node> room;
  size_t size = 0;

  Node& operator[](size_t index) const { return room[index]; }
  // Returns its end, which `count` more may follow.
  Node* reserve(size_t count) { return room.reserve(size + count, size) + size; }
};

// Keeps what has been worked out for the recent shapes of one Document.
template <class Fact>
class ByShape {
 public:
  // `work_out` overwrites an old Fact. It is called each time for the shape 0.
  template <class WorkOut>
  const Fact& get(uint64_t shape, WorkOut work_out) {
    Entry& entry = entries_[shape % kCount];
    if (shape == 0 || entry.shape != shape) [[unlikely]] {
      entry.shape = 0;
      work_out(entry.fact);
      entry.shape = shape;
    }
    return entry.fact;
  }

  void forget() {
    for (Entry& entry : entries_) entry.shape = 0;
  }

 private:
  static constexpr size_t kCount = 251;

  struct Entry {
    uint64_t shape = 0;
    Fact fact;
  };

  std::vector<Entry> entries_{kCount};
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

  std::span<const Node> nodes() const;
  // For the strings that the text does not hold as they are.
  Arena& arena();

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
};

// The end of the white space and comments at `at`; text.size() if a comment is not closed.
size_t skip_blank(std::string_view text, size_t at);

}  // namespace usql::rt::json
