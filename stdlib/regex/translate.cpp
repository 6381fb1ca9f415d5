// Every character and class is spelled out, so nothing depends on what PCRE2 means by \w or by an option.
#include "stdlib/regex/translate.h"

#include <algorithm>

#include "stdlib/text/ascii.h"

namespace usql::regex {
namespace {

template <class Test>
bool any_node(const Node& node, Test test) {
  return test(node) || std::any_of(node.children.begin(), node.children.end(),
                                   [test](const Node& child) { return any_node(child, test); });
}

std::string spell(char16_t unit) {
  std::string text = "\\x{";
  for (int shift = 12; shift >= 0; shift -= 4) text += ascii::hex_digit(unit >> shift, true);
  return text + "}";
}

std::string spell(char16_t first, char16_t last) {
  return first == last ? spell(first) : spell(first) + "-" + spell(last);
}

std::string spell_class(const std::string& members, bool negated) {
  if (members.empty()) return negated ? "\\p{Any}" : "\\P{Any}";
  return (negated ? "[^" : "[") + members + "]";
}

// Lists the members or the others, whichever are fewer, which PCRE2 has quicker code for.
std::string spell_ascii(const CharSet& set) {
  constexpr char16_t kLimit = 0x80;
  bool member[kLimit];
  for (char16_t unit = 0; unit < kLimit; ++unit) member[unit] = set.contains(unit);
  const bool negated = std::count(member, member + kLimit, true) > kLimit / 2;
  std::string members;
  for (char16_t unit = 0; unit < kLimit; ++unit) {
    if (member[unit] == negated) continue;
    const char16_t first = unit;
    while (unit + 1 < kLimit && member[unit + 1] != negated) ++unit;
    members += spell(first, unit);
  }
  return spell_class(members, negated);
}

std::string spell_unicode(const CharSet& set) {
  std::string members;
  for (const auto& [first, last] : set.ranges) members += spell(first, last);
  for (size_t i = 0; i < kCategoryNames.size() / 2; ++i) {
    if ((set.categories >> i & 1) != 0) members += "\\p{" + std::string(kCategoryNames.substr(2 * i, 2)) + "}";
  }
  std::string text = spell_class(members, set.negated);
  if (set.ignore_case) text = "(?i:" + text + ")";
  return set.excluded == nullptr ? text : "(?:(?!" + spell_unicode(*set.excluded) + ")" + text + ")";
}

class Translator {
 public:
  Translator(bool ascii, bool captures) : ascii_(ascii), captures_(captures) {}

  void write(const Node& node) {
    const std::string name = "<g" + std::to_string(node.group) + ">";
    switch (node.kind) {
      case NodeKind::kSet: out_ += ascii_ ? spell_ascii(node.set) : spell_unicode(node.set); break;
      case NodeKind::kAnchor: write_anchor(node); break;
      case NodeKind::kSequence:
        for (const Node& child : node.children) write(child);
        break;
      case NodeKind::kChoice: write_group("(?:", node); break;
      case NodeKind::kRepeat: write_repeat(node); break;
      case NodeKind::kCapture:
        if (captures_) result.groups.push_back(node.group);
        write_group(captures_ ? "(?" + name : "(?:", node.children[0]);
        break;
      case NodeKind::kAtomic: write_group("(?>", node.children[0]); break;
      case NodeKind::kLook:
        write_group(std::string(node.behind ? "(?<" : "(?") + (node.negated ? "!" : "="), node.children[0]);
        break;
      case NodeKind::kBackreference: out_ += (node.set.ignore_case ? "(?i:\\k" : "(?:\\k") + name + ")"; break;
      case NodeKind::kIfGroup: write_group("(?(" + name + ")", node); break;
      case NodeKind::kIfLook:
        out_ += "(?";
        write(node.children[2]);
        write_group("", node);
    }
  }

  Translation result;

 private:
  // The branches of a choice or a condition, and a closing parenthesis.
  void write_group(const std::string& open, const Node& node) {
    out_ += open;
    const size_t count = node.kind == NodeKind::kChoice ? node.children.size() : 2;
    for (size_t i = 0; i < count; ++i) {
      if (i != 0) out_ += '|';
      write(node.children[i]);
    }
    out_ += ')';
  }

  void write_repeat(const Node& node) {
    const bool is_anchor = node.children[0].kind == NodeKind::kAnchor;
    if (is_anchor) out_ += "(?:";
    write(node.children[0]);
    if (is_anchor) out_ += ')';
    out_ += "{" + std::to_string(node.least) + "," + (node.most == kUnbounded ? "" : std::to_string(node.most)) +
            (node.lazy ? "}?" : "}");
  }

  void write_anchor(const Node& node) {
    static constexpr const char* kSpellings[] = {"\\A", "^", "\\z", "\\Z", "$", "\\G", "\\b", "\\B"};
    if (ascii_ || node.anchor < Anchor::kBoundary) {
      out_ += kSpellings[static_cast<size_t>(node.anchor)];
      return;
    }
    const std::string word = spell_unicode(node.set);
    const bool is_boundary = node.anchor == Anchor::kBoundary;
    out_ += "(?(?<=" + word + (is_boundary ? ")(?!" : ")(?=") + word + (is_boundary ? ")|(?=" : ")|(?!") + word + "))";
  }

  std::string& out_ = result.text;
  bool ascii_;
  bool captures_;
};

int64_t longest_match(const Node& node) {
  int64_t length = 0;
  switch (node.kind) {
    case NodeKind::kSet: return 1;
    case NodeKind::kLook: return 0;
    case NodeKind::kBackreference: return kUnbounded;
    case NodeKind::kRepeat: length = longest_match(node.children[0]) * node.most; break;
    case NodeKind::kSequence:
      for (const Node& child : node.children) length += longest_match(child);
      break;
    default:
      for (const Node& child : node.children) length = std::max(length, longest_match(child));
  }
  return std::min<int64_t>(length, kUnbounded);
}

bool ends_at_end(const Node& node) {
  switch (node.kind) {
    case NodeKind::kAnchor: return node.anchor == Anchor::kEnd || node.anchor == Anchor::kEndOrLastNewline;
    case NodeKind::kSequence: return !node.children.empty() && ends_at_end(node.children.back());
    case NodeKind::kChoice:
    case NodeKind::kCapture: return std::all_of(node.children.begin(), node.children.end(), ends_at_end);
    default: return false;
  }
}

}  // namespace

Translation translate(const Pattern& pattern, bool ascii, bool captures) {
  if (pattern.right_to_left || any_node(pattern.root, [](const Node& node) { return node.popped >= 0; })) return {};
  const auto refers = [](const Node& node) {
    return node.kind == NodeKind::kBackreference || node.kind == NodeKind::kIfGroup;
  };
  Translator translator(ascii, captures || any_node(pattern.root, refers));
  translator.write(pattern.root);
  return std::move(translator.result);
}

int reach_from_end(const Pattern& pattern) {
  const auto marks_start = [](const Node& node) {
    return node.kind == NodeKind::kAnchor && node.anchor == Anchor::kSearchStart;
  };
  if (!ends_at_end(pattern.root) || any_node(pattern.root, marks_start)) return kUnbounded;
  // One more for a last newline.
  return static_cast<int>(std::min<int64_t>(longest_match(pattern.root) + 1, kUnbounded));
}

}  // namespace usql::regex
