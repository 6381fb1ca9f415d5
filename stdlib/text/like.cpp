// LIKE. The pattern is cut at each `%` into parts of a fixed number of characters: the first must match at the
// start, the last at the end, and each other as early as it can, which never needs to be undone.
#include <algorithm>

#include "stdlib/core/intrinsics.h"
#include "stdlib/core/memo_cache.h"
#include "stdlib/text/utf16.h"

namespace usql {
namespace {

struct CharacterTest {
  std::vector<std::pair<char32_t, char32_t>> ranges;
  bool negated = false;

  bool accepts(char32_t code) const {
    return std::any_of(ranges.begin(), ranges.end(),
                       [code](auto range) { return code >= range.first && code <= range.second; }) != negated;
  }
};

class Part {
 public:
  void add_literal(char32_t code) {
    tests_.push_back({{{code, code}}});
    char bytes[4];
    padded_.insert(padded_.size() - kPadding, bytes, static_cast<size_t>(write_code(bytes, code) - bytes));
  }

  void add_test(CharacterTest test) {
    tests_.push_back(std::move(test));
    is_literal_ = false;
  }

  // Each takes the part, and whatever it skipped, off the text.
  USQL_INLINE bool take_start(String& text) const {
    if (tests_.empty()) return true;
    size_t offset = 0;
    if (is_literal_) {
      if (!starts_with(text, literal())) return false;
      offset = literal().size;
    } else {
      for (const CharacterTest& test : tests_) {
        if (offset >= text.size || !test.accepts(next_code(text.data, offset))) return false;
      }
    }
    text = slice(text, std::min(offset, text.size));
    return true;
  }

  bool take_first(String& text) const {
    if (is_literal_) {
      const size_t at = find(text, literal());
      if (at != kNotFound) text = slice(text, at + literal().size);
      return at != kNotFound;
    }
    for (size_t offset = 0; offset < text.size; next_code(text.data, offset)) {
      String rest = slice(text, offset);
      if (!take_start(rest)) continue;
      text = rest;
      return true;
    }
    return false;
  }

  bool matches_end(String text) const {
    if (is_literal_) return tests_.empty() || ends_with(text, literal());
    return std::all_of(tests_.rbegin(), tests_.rend(), [&text](const CharacterTest& test) {
      return text.size != 0 && test.accepts(previous_code(text.data, text.size));
    });
  }

 private:
  String literal() const { return {padded_.data(), padded_.size() - kPadding}; }

  std::vector<CharacterTest> tests_;
  std::string padded_ = std::string(kPadding, '\0');
  bool is_literal_ = true;
};

class LikePattern {
 public:
  // `escape` is -1 for none.
  LikePattern(std::string_view pattern, int escape) : parts_(1) {
    std::u32string codes;
    // A code point that is escaped gets this bit, so that it equals no operator.
    constexpr char32_t kEscaped = 1U << 31;
    for (size_t offset = 0; offset < pattern.size();) {
      const char32_t code = next_code(pattern.data(), offset);
      codes += static_cast<int>(code) == escape && offset < pattern.size()
                   ? next_code(pattern.data(), offset) | kEscaped
                   : code;
    }
    const size_t last_bracket = codes.rfind(']');
    for (size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] == '%') {
        parts_.emplace_back();
      } else if (codes[i] == '_') {
        parts_.back().add_test({.negated = true});
      } else if (codes[i] == '[' && last_bracket != kNotFound && i < last_bracket) {
        CharacterTest test{.negated = codes[++i] == '^'};
        for (i += test.negated; codes[i] != ']'; ++i) {
          const char32_t first = codes[i] & ~kEscaped;
          if (codes[i + 1] == '-' && codes[i + 2] != ']') i += 2;
          test.ranges.emplace_back(first, codes[i] & ~kEscaped);
        }
        parts_.back().add_test(std::move(test));
      } else {
        parts_.back().add_literal(codes[i] & ~kEscaped);
      }
    }
  }

  bool matches(String text) const {
    if (!parts_.front().take_start(text)) return false;
    if (parts_.size() == 1) return text.size == 0;
    for (size_t i = 1; i + 1 < parts_.size(); ++i) {
      if (!parts_[i].take_first(text)) return false;
    }
    return parts_.back().matches_end(text);
  }

 private:
  std::vector<Part> parts_;
};

}  // namespace

bool Intrinsics::Like(Memo memo, String text, String pattern, Nullable<char16_t> escape) noexcept {
  if (text.is_null() || pattern.is_null()) return false;
  return MemoCache<LikePattern>::get(memo, pattern.view(), escape.has_value ? int{escape.value} : -1).matches(text);
}

}  // namespace usql
