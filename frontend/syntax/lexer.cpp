// Finds where the next token starts and ends.
#include "frontend/syntax/lexer.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <unordered_set>

#include "frontend/diagnostics/unicode.h"

namespace usql::syntax {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kLongSymbols[] = {"<<=", "==", "!=", "<=", "<<", "<>", "&&", "||", "??", "=>", "::",
                                             "++",  "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
constexpr std::string_view kShortSymbols = "()[]{}.,:;+-*/%&|^!~=<>?";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }
char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

bool is_blank(int32_t c) { return c == 0xFEFF || c == 0x1A || (c >= 0 && u_isUWhiteSpace(c)); }
bool starts_word(int32_t c) { return c == '_' || (c >= 0 && (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_NL_MASK))); }
bool continues_word(int32_t c) {
  constexpr uint32_t kMask = U_GC_ND_MASK | U_GC_PC_MASK | U_GC_MN_MASK | U_GC_MC_MASK | U_GC_CF_MASK;
  return starts_word(c) || (c >= 0 && (U_GET_GC_MASK(c) & kMask));
}

size_t skip_while(std::string_view text, size_t offset, bool (*accepts)(int32_t)) {
  for (size_t next = offset; next < text.size() && accepts(next_code_point(text, next));) offset = next;
  return offset;
}

// Stops at a block comment that has no end.
size_t skip_blanks_and_comments(std::string_view text, size_t offset) {
  for (;;) {
    offset = skip_while(text, offset, is_blank);
    const std::string_view rest = text.substr(offset);
    if (rest.starts_with("//")) {
      offset += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (const size_t close = rest.starts_with("/*") ? rest.find("*/", 2) : kNone; close != kNone) {
      offset += close + 2;
    } else {
      return offset;
    }
  }
}

struct Extent {
  TokenKind kind;
  size_t size;
};

// `open` is the offset of the opening quote.
Extent scan_quoted(std::string_view rest, size_t open, TokenKind kind) {
  const bool verbatim = rest.substr(0, open).find('@') != kNone;
  size_t i = open + 1;
  for (; i < rest.size() && (verbatim || !is_line_end(rest[i])); ++i) {
    const bool has_next = i + 1 < rest.size() && !is_line_end(rest[i + 1]);
    if (has_next && (verbatim ? rest[i] == '"' && rest[i + 1] == '"' : rest[i] == '\\')) {
      ++i;
    } else if (rest[i] == rest[open]) {
      return {kind, i + 1};
    }
  }
  return {TokenKind::kUnterminated, i};
}

// Letters that follow belong to the number, so that `12ab` is one bad literal.
size_t scan_number(std::string_view rest) {
  const bool is_hex = rest.starts_with("0x") || rest.starts_with("0X");
  size_t size = skip_while(rest, 0, continues_word);
  const auto take_digits_after = [&](std::string_view marks) {
    if (!is_hex && size + 1 < rest.size() && marks.find(rest[size]) != kNone && is_digit(rest[size + 1])) {
      size = skip_while(rest, size + 1, continues_word);
    }
  };
  take_digits_after(".");
  if (upper_case(rest[size - 1]) == 'E') take_digits_after("+-");
  return size;
}

Extent scan(std::string_view rest) {
  if (rest.empty()) return {TokenKind::kEnd, 0};
  if (rest.starts_with("/*")) return {TokenKind::kUnterminated, rest.size()};
  if (rest[0] == '\'') return scan_quoted(rest, 0, TokenKind::kCharacter);
  for (const std::string_view opening : {"\"", "@\"", "$\"", "$@\"", "@$\""}) {
    if (!rest.starts_with(opening)) continue;
    const bool has_holes = opening.find('$') != kNone;
    return scan_quoted(rest, opening.size() - 1, has_holes ? TokenKind::kInterpolatedString : TokenKind::kString);
  }
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {TokenKind::kNumber, scan_number(rest)};
  }
  if (rest[0] == '@') {
    const size_t marks = rest.starts_with("@@") ? 2 : 1;
    const size_t size = skip_while(rest, marks, continues_word);
    return {size > marks ? TokenKind::kVariable : TokenKind::kStray, size};
  }
  size_t first = 0;
  if (starts_word(next_code_point(rest, first))) return {TokenKind::kWord, skip_while(rest, first, continues_word)};
  for (const std::string_view symbol : kLongSymbols) {
    if (symbol[0] == rest[0] && rest.starts_with(symbol)) return {TokenKind::kSymbol, symbol.size()};
  }
  return {kShortSymbols.find(rest[0]) != kNone ? TokenKind::kSymbol : TokenKind::kStray, first};
}

}  // namespace

bool Token::is_any_case(std::string_view keyword) const { return std::ranges::equal(text, keyword, {}, upper_case); }

bool Token::is_one_of(std::string_view spellings) const {
  for (size_t start = 0; start < spellings.size();) {
    const size_t blank = std::min(spellings.find(' ', start), spellings.size());
    if (spellings.substr(start, blank - start) == text) return true;
    start = blank + 1;
  }
  return false;
}

bool Token::is_reserved() const {
  // clang-format off
  static const std::unordered_set<std::string_view> kReserved = {
      "ALTER", "AND", "ANTISEMIJOIN", "APPLY", "AS", "ASC", "BEGIN", "BETWEEN", "BY", "CASE", "COMBINE", "CREATE",
      "CROSS", "DECLARE", "DEPLOY", "DESC", "DISTINCT", "DROP", "ELSE", "ELSEIF", "END", "ESCAPE", "EXCEPT", "EXTRACT",
      "FETCH", "FROM", "FULL", "GROUP", "HAVING", "IF", "IN", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "JOIN",
      "LEFT", "LIKE", "NOT", "NULL", "OFFSET", "ON", "OPTION", "OR", "ORDER", "OUTER", "OUTPUT", "OVER", "PIVOT",
      "PRESORT", "PROCESS", "PRODUCE", "RAISE", "READONLY", "REDUCE", "REFERENCE", "REQUIRED", "RIGHT", "ROWS",
      "SAMPLE", "SELECT", "SEMIJOIN", "SET", "SORTED", "THEN", "TO", "TRUNCATE", "UNION", "UNPIVOT", "USE", "USING",
      "VALUES", "WHEN", "WHERE", "WITH"};
  // clang-format on
  return kind == TokenKind::kWord && kReserved.contains(text);
}

bool Token::is_literal() const {
  return kind == TokenKind::kNumber || kind == TokenKind::kString || kind == TokenKind::kCharacter ||
         kind == TokenKind::kInterpolatedString;
}

Token scan_token(std::string_view text, uint32_t offset) {
  const auto begin = static_cast<uint32_t>(skip_blanks_and_comments(text, offset));
  const auto [kind, size] = scan(text.substr(begin));
  return {kind, std::ranges::any_of(text.substr(offset, begin - offset), is_line_end), begin,
          static_cast<uint32_t>(begin + size), text.substr(begin, size)};
}

}  // namespace usql::syntax
