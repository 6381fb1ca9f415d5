// A plain backtracking matcher, for what PCRE2 lacks: lookbehind of any length, RightToLeft, balancing groups,
// groups that share a name, and the whole history of a group's captures.
#pragma once

#include "stdlib/core/values.h"
#include "stdlib/regex/syntax.h"

namespace usql::regex {

// Byte offsets. `begin` is kNotFound for a group that did not match.
struct Span {
  size_t begin;
  size_t end;
};

enum class Outcome : uint8_t { kMatch, kNoMatch, kRunaway };

// How many steps a search may take, which is a second or so for a short text.
inline uint64_t step_limit(String text) { return 100'000'000 + 100 * uint64_t{text.size}; }

class Backtracker {
 public:
  // The pattern must outlive this.
  explicit Backtracker(const Pattern& pattern);

  // In `text`, each code point is one UTF-16 unit. Fills one span for each group.
  Outcome search(String text, size_t start, Span* spans);

  // All that a group captured in the last match, oldest first.
  std::vector<Span> captures(int group) const;

 private:
  enum class Op : uint8_t {
    kStep,
    kFork,
    kJump,
    kMark,
    kCapture,
    kCall,
    kIfGroup,
    kLoopStart,
    kLoopTest,
    kLoopBody,
    kReturn
  };

  struct Instruction {
    Op op;
    const Node* node = nullptr;
    bool backward = false;
    size_t target = 0;
    size_t slot = 0;
    size_t otherwise = 0;  // Where a condition goes if it is false; zero to backtrack.
  };

  // A choice to come back to, or a register's old value.
  struct Frame {
    bool is_choice;
    uint32_t index;
    size_t value;
  };

  // The register of a group holds its newest capture: an index here, plus one.
  struct Capture {
    Span span;
    size_t previous;
  };

  size_t add(Instruction instruction);
  void compile(const Node& node, bool backward);
  void compile_choice(const Node& node, bool backward);
  size_t compile_call(const Node& node, bool backward);

  bool run(size_t at, size_t& position);
  bool execute(size_t& at, size_t& position);
  bool backtrack(size_t floor, size_t& at, size_t& position);
  bool step(const Node& node, bool backward, size_t& position) const;
  bool holds(const Node& anchor, size_t position) const;
  bool capture(const Node& node, size_t mark, size_t position);
  void choose(size_t at, size_t position) { stack_.push_back({true, static_cast<uint32_t>(at), position}); }
  void set(size_t slot, size_t value) {
    stack_.push_back({false, static_cast<uint32_t>(slot), std::exchange(registers_[slot], value)});
  }

  const Pattern& pattern_;
  std::vector<Instruction> code_;
  std::vector<size_t> registers_;
  std::vector<Frame> stack_;
  std::vector<Capture> captures_;
  String text_;
  size_t start_ = 0;
  uint64_t steps_left_ = 0;
};

}  // namespace usql::regex
