// Tokens, read on demand from any offset.
//
// What a character means depends on the grammar: `[` opens an indexer or a quoted name, `>>` is a shift or two
// closing brackets, and an interpolated string holds expressions. So the lexer keeps no state and reports nothing.
// `[`, `>` and `?` are tokens by themselves, and the parser reads on from them as its context requires.
#pragma once

#include <cstdint>
#include <string_view>

namespace usql::syntax {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,
  kVariable,
  kNumber,
  kString,
  kCharacter,
  kInterpolatedString,  // It reaches to the first closing quote, which may be inside a hole.
  kSymbol,
  kUnterminated,  // A string or a comment.
  kStray,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  bool starts_line = false;
  uint32_t begin = 0;
  uint32_t end = 0;
  std::string_view text;

  bool is(std::string_view spelling) const { return text == spelling; }
  // `keyword` is in capitals.
  bool is_any_case(std::string_view keyword) const;
  // `spellings` are separated by single blanks.
  bool is_one_of(std::string_view spellings) const;
  // A U-SQL keyword that cannot be a name unless it is quoted or follows a dot.
  bool is_reserved() const;
  bool is_name() const { return kind == TokenKind::kWord && !is_reserved(); }
  bool is_literal() const;
};

// The first token at or after `offset`.
Token scan_token(std::string_view text, uint32_t offset);

}  // namespace usql::syntax
