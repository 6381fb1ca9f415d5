// The tree becomes a list of instructions. Choices and the old values of registers share one stack, so going back
// to a choice undoes all that was done since.
#include "stdlib/regex/backtracker.h"

#include <algorithm>

#include "stdlib/text/unicode.h"

namespace usql::regex {
namespace {

constexpr size_t kMostFrames = size_t{1} << 24;

// The unit after the position or before it, moving over it; false at the end.
bool take_unit(String text, bool backward, size_t& position, char16_t& unit) {
  if (backward ? position == 0 : position >= text.size) return false;
  unit = static_cast<char16_t>(backward ? previous_code(text.data, position) : next_code(text.data, position));
  return position <= text.size;
}

}  // namespace

Backtracker::Backtracker(const Pattern& pattern) : pattern_(pattern), registers_(pattern.groups.size()) {
  compile(pattern.root, pattern.right_to_left);
  add({Op::kReturn});
}

size_t Backtracker::add(Instruction instruction) {
  code_.push_back(instruction);
  return code_.size() - 1;
}

void Backtracker::compile(const Node& node, bool backward) {
  const size_t slot = registers_.size();
  switch (node.kind) {
    case NodeKind::kSet:
    case NodeKind::kAnchor:
    case NodeKind::kBackreference: add({Op::kStep, &node, backward}); break;
    case NodeKind::kSequence:
      for (size_t i = 0; i < node.children.size(); ++i)
        compile(node.children[backward ? node.children.size() - 1 - i : i], backward);
      break;
    case NodeKind::kChoice: compile_choice(node, backward); break;
    case NodeKind::kRepeat: {
      // The registers are the count so far, and where the last round began.
      registers_.resize(slot + 2);
      add({.op = Op::kLoopStart, .slot = slot});
      const size_t test = add({.op = Op::kLoopTest, .node = &node, .slot = slot});
      add({.op = Op::kLoopBody, .slot = slot});
      compile(node.children[0], backward);
      add({.op = Op::kJump, .target = test});
      code_[test].target = code_.size();
      break;
    }
    case NodeKind::kCapture:
      registers_.resize(slot + 1);
      add({.op = Op::kMark, .slot = slot});
      compile(node.children[0], backward);
      add({.op = Op::kCapture, .node = &node, .slot = slot});
      break;
    case NodeKind::kAtomic:
    case NodeKind::kLook: compile_call(node, backward); break;
    case NodeKind::kIfGroup:
    case NodeKind::kIfLook: {
      const size_t test =
          node.kind == NodeKind::kIfGroup ? add({Op::kIfGroup, &node}) : compile_call(node.children[2], backward);
      compile(node.children[0], backward);
      const size_t jump = add({Op::kJump});
      code_[test].otherwise = code_.size();
      compile(node.children[1], backward);
      code_[jump].target = code_.size();
    }
  }
}

void Backtracker::compile_choice(const Node& node, bool backward) {
  std::vector<size_t> jumps;
  for (size_t i = 0; i + 1 < node.children.size(); ++i) {
    const size_t fork = add({Op::kFork});
    compile(node.children[i], backward);
    jumps.push_back(add({Op::kJump}));
    code_[fork].target = code_.size();
  }
  compile(node.children.back(), backward);
  for (size_t jump : jumps) code_[jump].target = code_.size();
}

size_t Backtracker::compile_call(const Node& node, bool backward) {
  const size_t call = add({Op::kCall, &node});
  compile(node.children[0], node.kind == NodeKind::kLook ? node.behind : backward);
  add({Op::kReturn});
  code_[call].target = code_.size();
  return call;
}

Outcome Backtracker::search(String text, size_t start, Span* spans) {
  text_ = text;
  start_ = start;
  steps_left_ = step_limit(text);
  stack_.clear();
  std::fill(registers_.begin(), registers_.end(), 0);
  size_t end = start;
  for (char16_t skipped = 0;; end = start) {
    captures_.clear();
    const bool matched = run(0, end);
    if (steps_left_ == 0) return Outcome::kRunaway;
    if (matched) break;
    if (!take_unit(text, pattern_.right_to_left, start, skipped)) return Outcome::kNoMatch;
  }
  spans[0] = {std::min(start, end), std::max(start, end)};
  for (size_t group = 1; group < pattern_.groups.size(); ++group) {
    spans[group] = registers_[group] == 0 ? Span{kNotFound, kNotFound} : captures_[registers_[group] - 1].span;
  }
  return Outcome::kMatch;
}

std::vector<Span> Backtracker::captures(int group) const {
  std::vector<Span> spans;
  for (size_t link = registers_[group]; link != 0; link = captures_[link - 1].previous)
    spans.push_back(captures_[link - 1].span);
  std::reverse(spans.begin(), spans.end());
  return spans;
}

// Runs to a kReturn. Success gives up the choices that are left, but keeps the means to undo.
bool Backtracker::run(size_t at, size_t& position) {
  const size_t floor = stack_.size();
  while (code_[at].op != Op::kReturn) {
    if (stack_.size() > kMostFrames || captures_.size() > kMostFrames) steps_left_ = 0;
    if (steps_left_ == 0) return false;
    --steps_left_;
    if (!execute(at, position) && !backtrack(floor, at, position)) return false;
  }
  stack_.erase(std::remove_if(stack_.begin() + static_cast<ptrdiff_t>(floor), stack_.end(),
                              [](const Frame& frame) { return frame.is_choice; }),
               stack_.end());
  return true;
}

bool Backtracker::backtrack(size_t floor, size_t& at, size_t& position) {
  while (stack_.size() > floor) {
    const Frame frame = stack_.back();
    stack_.pop_back();
    if (frame.is_choice) {
      at = frame.index;
      position = frame.value;
      return true;
    }
    registers_[frame.index] = frame.value;
  }
  return false;
}

bool Backtracker::execute(size_t& at, size_t& position) {
  const auto& [op, node, backward, target, slot, otherwise] = code_[at++];
  switch (op) {
    case Op::kStep: return step(*node, backward, position);
    case Op::kFork: choose(target, position); break;
    case Op::kJump: at = target; break;
    case Op::kMark: set(slot, position); break;
    case Op::kCapture: return capture(*node, registers_[slot], position);
    case Op::kCall: {
      size_t end = position;
      const bool passed = run(at, end) != node->negated;
      if (node->kind == NodeKind::kAtomic) position = end;
      at = passed ? target : otherwise;
      return at != 0;
    }
    case Op::kIfGroup:
      if (registers_[node->group] == 0) at = otherwise;
      break;
    case Op::kLoopStart:
      set(slot, 0);
      set(slot + 1, kNotFound);
      break;
    case Op::kLoopTest:
      if (registers_[slot] < static_cast<size_t>(node->least)) break;
      if (registers_[slot] >= static_cast<size_t>(node->most) || registers_[slot + 1] == position) {
        at = target;
      } else {
        choose(node->lazy ? std::exchange(at, target) : target, position);
      }
      break;
    case Op::kLoopBody:
      set(slot, registers_[slot] + 1);
      set(slot + 1, position);
      break;
    case Op::kReturn: break;
  }
  return true;
}

bool Backtracker::step(const Node& node, bool backward, size_t& position) const {
  char16_t unit = 0;
  if (node.kind == NodeKind::kSet) return take_unit(text_, backward, position, unit) && node.set.contains(unit);
  if (node.kind == NodeKind::kAnchor) return holds(node, position);
  if (registers_[node.group] == 0) return false;
  const Span span = captures_[registers_[node.group] - 1].span;
  const String captured = slice(text_, span.begin, span.end);
  const auto fold = [&node](char16_t c) { return node.set.ignore_case ? change_case(c, Case::kLower, true) : c; };
  size_t offset = backward ? captured.size : 0;
  for (char16_t expected = 0; take_unit(captured, backward, offset, expected);) {
    if (!take_unit(text_, backward, position, unit) || fold(unit) != fold(expected)) return false;
  }
  return true;
}

bool Backtracker::holds(const Node& anchor, size_t position) const {
  const auto beside_word = [&](bool backward) {
    char16_t unit = 0;
    size_t moved = position;
    return take_unit(text_, backward, moved, unit) && anchor.set.contains(unit);
  };
  const bool at_end = position == text_.size;
  switch (anchor.anchor) {
    case Anchor::kStart: return position == 0;
    case Anchor::kLineStart: return position == 0 || text_.data[position - 1] == '\n';
    case Anchor::kEnd: return at_end;
    case Anchor::kEndOrLastNewline: return at_end || (position + 1 == text_.size && text_.data[position] == '\n');
    case Anchor::kLineEnd: return at_end || text_.data[position] == '\n';
    case Anchor::kSearchStart: return position == start_;
    default: return (beside_word(true) != beside_word(false)) == (anchor.anchor == Anchor::kBoundary);
  }
}

bool Backtracker::capture(const Node& node, size_t mark, size_t position) {
  Span span{std::min(mark, position), std::max(mark, position)};
  if (node.popped >= 0) {
    if (registers_[node.popped] == 0) return false;
    // A balancing group captures what lies between the two, or else what they share.
    const Capture other = captures_[registers_[node.popped] - 1];
    const size_t later_begin = std::max(span.begin, other.span.begin);
    const size_t earlier_end = std::min(span.end, other.span.end);
    span = {std::min(later_begin, earlier_end), std::max(later_begin, earlier_end)};
    set(static_cast<size_t>(node.popped), other.previous);
  }
  if (node.group >= 0) {
    captures_.push_back({span, registers_[node.group]});
    set(static_cast<size_t>(node.group), captures_.size());
  }
  return true;
}

}  // namespace usql::regex
