// A .NET regular expression as a tree. A character is a UTF-16 unit, and all options are already applied.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stdlib/regex/options.h"

namespace usql::regex {

inline constexpr int kUnbounded = INT32_MAX;

// In the order of UnicodeCategory, two letters each.
inline constexpr std::string_view kCategoryNames = "LuLlLtLmLoMnMcMeNdNlNoZsZlZpCcCfCsCoPcPdPsPePiPfPoSmScSkSoCn";

struct CharSet {
  std::vector<std::pair<char16_t, char16_t>> ranges;
  uint32_t categories = 0;  // A bit for each UnicodeCategory.
  bool negated = false;
  bool ignore_case = false;
  std::shared_ptr<CharSet> excluded;

  bool contains(char16_t unit) const;
};

enum class Anchor : uint8_t {
  kStart,
  kLineStart,
  kEnd,
  kEndOrLastNewline,
  kLineEnd,
  kSearchStart,
  kBoundary,
  kNoBoundary
};

// The child of a kCapture, a kAtomic or a kLook is a kChoice.
enum class NodeKind : uint8_t {
  kSet,
  kAnchor,  // For a boundary, `set` is the word characters.
  kSequence,
  kChoice,
  kRepeat,
  kCapture,
  kAtomic,
  kLook,
  kBackreference,
  kIfGroup,  // Its children are the two branches.
  kIfLook,   // Its children are the two branches and then a kLook.
};

struct Node {
  NodeKind kind = NodeKind::kSequence;
  std::vector<Node> children;
  CharSet set;
  Anchor anchor = Anchor::kStart;
  int least = 0;
  int most = 0;
  bool lazy = false;
  bool behind = false;
  bool negated = false;
  // Indexes into Pattern::groups, or -1. A balancing group takes the newest capture off `popped`.
  int group = -1;
  int popped = -1;
};

struct GroupName {
  int number;
  std::string name;
};

struct Pattern {
  Node root;
  std::vector<GroupName> groups;  // By number, from the whole match.
  bool right_to_left = false;

  // These give an index, or -1.
  int find_group(int number) const;
  int find_group(std::string_view name) const;
};

// Both throw ArgumentException.
Pattern parse(std::string_view pattern, RegexOptions options);
std::u16string unescape(std::string_view text);

}  // namespace usql::regex
