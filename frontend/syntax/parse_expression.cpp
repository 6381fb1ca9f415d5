// Operators: C#'s, with U-SQL's NOT, AND and OR below them and its predicates among the comparisons.
#include "frontend/syntax/parser.h"

namespace usql {
namespace {

using Op = ast::BinaryOperator;

enum Precedence : uint8_t {
  kSqlOr,
  kSqlAnd,
  kCoalesce,
  kLogicalOr,
  kLogicalAnd,
  kBitOr,
  kBitXor,
  kBitAnd,
  kEquality,
  kRelational,
  kShift,
  kAdditive,
  kMultiplicative,
};

struct Infix {
  std::string_view spelling;
  Op op;
  Precedence precedence;
};

// The first spelling of an operator is the one that messages show. `=` and `<>` are mistakes.
constexpr Infix kInfixes[] = {
    {"*", Op::kMultiply, kMultiplicative},
    {"/", Op::kDivide, kMultiplicative},
    {"%", Op::kRemainder, kMultiplicative},
    {"+", Op::kAdd, kAdditive},
    {"-", Op::kSubtract, kAdditive},
    {"<<", Op::kShiftLeft, kShift},
    {">>", Op::kShiftRight, kShift},
    {"<", Op::kLess, kRelational},
    {">", Op::kGreater, kRelational},
    {"<=", Op::kLessEqual, kRelational},
    {">=", Op::kGreaterEqual, kRelational},
    {"==", Op::kEqual, kEquality},
    {"=", Op::kEqual, kEquality},
    {"!=", Op::kNotEqual, kEquality},
    {"<>", Op::kNotEqual, kEquality},
    {"&", Op::kBitAnd, kBitAnd},
    {"^", Op::kBitXor, kBitXor},
    {"|", Op::kBitOr, kBitOr},
    {"&&", Op::kAnd, kLogicalAnd},
    {"||", Op::kOr, kLogicalOr},
    {"??", Op::kCoalesce, kCoalesce},
    {"AND", Op::kAnd, kSqlAnd},
    {"OR", Op::kOr, kSqlOr},
};

}  // namespace

std::string_view ast::spelling(BinaryOperator op) { return std::ranges::find(kInfixes, op, &Infix::op)->spelling; }

namespace syntax {
namespace {

constexpr Message kSingleEquals{"single-equals", "'=' does not compare in U-SQL: write '=='"};
constexpr Message kSqlNotEqual{"sql-not-equal", "U-SQL has no '<>': write '!='"};
constexpr Message kAssignmentOutsideBlock{"assignment-outside-block",
                                          "'{}' assigns, which only the {{ ... }} body of a lambda may do"};

const Infix* find_infix(const Token& token) {
  const Infix* found = std::ranges::find_if(kInfixes, [&](const Infix& i) { return token.is_any_case(i.spelling); });
  return found == std::end(kInfixes) ? nullptr : found;
}

// Whether `(name)` is a cast whatever follows it.
bool is_surely_type(const ast::Type& type) {
  const Token name{.text = std::string_view(type.name).substr(type.name.starts_with("System.") ? 7 : 0)};
  return !type.arguments.empty() ||
         name.is_one_of("bool byte sbyte short ushort int uint long ulong float double decimal char string object");
}

// Whether `(name)[x]` casts a quoted name, rather than indexes a value.
bool is_likely_type(const ast::Type& type) {
  return type.name.starts_with("System.") ||
         Token{.text = type.name}.is_one_of(
             "Boolean Byte SByte Int16 UInt16 Int32 UInt32 Int64 UInt64 Single Double Decimal Char String DateTime "
             "DateTimeOffset TimeSpan Guid DayOfWeek");
}

}  // namespace

ast::ExpressionPtr Parser::expression() {
  const Override colons(awaited_colons_, 0);
  return conditional();
}

ast::ExpressionPtr Parser::parenthesized_expression() {
  expect("(");
  ExpressionPtr result = expression();
  expect(")");
  return result;
}

std::vector<ast::ExpressionPtr> Parser::expression_row() { return parenthesized_list(&Parser::expression); }

ast::ExpressionPtr Parser::conditional() {
  const Override nested = nest();
  if (ExpressionPtr lambda = try_lambda()) return lambda;
  if (at_linq_query()) return linq_query();
  const uint32_t begin = token().begin;
  ExpressionPtr first = binary(kSqlOr);
  if (!accept("?")) return assignment(begin, std::move(first));

  ast::Conditional result{std::move(first)};
  {
    const Override colons(awaited_colons_, awaited_colons_ + 1);
    result.then = conditional();
  }
  expect(":");
  result.otherwise = conditional();
  return make_expression(begin, std::move(result));
}

ast::ExpressionPtr Parser::assignment(uint32_t begin, ExpressionPtr target) {
  Token op = operator_token();
  if (!op.is_one_of("= += -= *= /= %= &= |= ^= <<= >>=")) return target;
  if (block_depth_ == 0) fail(span_of(op), kAssignmentOutsideBlock, op.text);
  move_to(op.end);
  op.text.remove_suffix(1);
  const std::optional<Op> combined = op.text.empty() ? std::nullopt : std::optional(find_infix(op)->op);
  return make_expression(begin, ast::Assignment{combined, std::move(target), conditional()});
}

// The current token, with `>` joined to what follows it.
Token Parser::operator_token() const {
  Token op = token();
  if (!op.is(">")) return op;
  op.end += text_.substr(op.end).starts_with('>');
  op.end += text_.substr(op.end).starts_with('=');
  op.text = text_.substr(op.begin, op.end - op.begin);
  return op;
}

ast::ExpressionPtr Parser::binary(int least_precedence) {
  const uint32_t begin = token().begin;
  const Chain chain(*this);
  ExpressionPtr left = unary();
  for (;; add_link()) {
    if (least_precedence <= kRelational && at_predicate()) {
      left = token().is_one_of("is as") ? type_test(begin, std::move(left)) : predicate(begin, std::move(left));
      continue;
    }
    const Token op = operator_token();
    const Infix* infix = find_infix(op);
    if (!infix || infix->precedence < least_precedence || (op.is("=") && block_depth_ > 0)) return left;
    if (op.is("=")) diagnostics_.report(span_of(op), kSingleEquals).fix_it("==");
    if (op.is("<>")) diagnostics_.report(span_of(op), kSqlNotEqual).fix_it("!=");
    if (!accept(infix->spelling)) move_to(op.end);

    const Override nested = nest();
    ExpressionPtr right = binary(infix->precedence + (infix->op != Op::kCoalesce));
    left = make_expression(begin, ast::Binary{infix->op, span_of(op), std::move(left), std::move(right)});
  }
}

bool Parser::at_predicate() const {
  if (token().kind != TokenKind::kWord) return false;
  const Token word = at("NOT") ? peek() : token();
  return at("IS") || token().is("as") || word.is_any_case("IN") || word.is_any_case("BETWEEN") ||
         word.is_any_case("LIKE");
}

ast::ExpressionPtr Parser::predicate(uint32_t begin, ExpressionPtr value) {
  const Token first = token();
  if (accept_exactly("is") || accept("IS")) {
    const bool is_negated = accept_exactly("not") || accept("NOT");
    const uint32_t null_begin = token().begin;
    if (!accept_exactly("null")) expect("NULL");
    return make_expression(begin, ast::Binary{is_negated ? Op::kNotEqual : Op::kEqual, span_from(first.begin),
                                              std::move(value), make_expression(null_begin, ast::Literal{})});
  }
  const bool is_negated = accept("NOT");
  if (accept("IN")) {
    value = make_expression(begin, ast::In{std::move(value), expression_row()});
  } else if (accept("BETWEEN")) {
    ExpressionPtr low = binary(kShift);
    expect("AND");
    value = make_expression(begin, ast::Between{std::move(value), std::move(low), binary(kShift)});
  } else {
    expect("LIKE");
    value = make_expression(begin,
                            ast::Like{std::move(value), binary(kShift), accept("ESCAPE") ? binary(kShift) : nullptr});
  }
  if (!is_negated) return value;
  return make_expression(begin, ast::Unary{ast::UnaryOperator::kNot, std::move(value)});
}

ast::ExpressionPtr Parser::type_test(uint32_t begin, ExpressionPtr value) {
  if (token().is("is") && (peek().is_any_case("NULL") || peek().is_any_case("NOT"))) {
    return predicate(begin, std::move(value));
  }
  const Token op = advance();
  ast::Type tested = type();
  // In `x is int ? a : b`, the question mark is not the type's.
  if (tested.kind == ast::Type::Kind::kNullable && (starts_operand(token()) || token().is_one_of("+ - ["))) {
    tested = ast::Type(std::move(tested.arguments[0]));
    move_to(tested.span.end);
  }
  if (op.is("as")) last_as_ = span_from(op.begin);
  const auto kind = op.is("is") ? ast::TypeOperation::Kind::kIs : ast::TypeOperation::Kind::kAs;
  return make_expression(begin, ast::TypeOperation{kind, std::move(tested), std::move(value)});
}

ast::ExpressionPtr Parser::unary() {
  const Token first = token();
  if (accept_exactly("NOT") || (linq_depth_ == 0 && accept_instead_of_name("NOT"))) {
    const Override nested = nest();
    return make_expression(first.begin, ast::Unary{ast::UnaryOperator::kNot, binary(kCoalesce)});
  }
  if (first.is_one_of("+ - ! ~ ++ --")) {
    const Override nested = nest();
    advance();
    ExpressionPtr operand = unary();
    if (first.text.size() == 2) return increment(first.begin, first, std::move(operand));
    const auto op = static_cast<ast::UnaryOperator>(std::string_view("+-!~").find(first.text[0]));
    return make_expression(first.begin, ast::Unary{op, std::move(operand)});
  }
  if (std::optional<ast::Type> target = try_cast()) {
    const Override nested = nest();
    return make_expression(first.begin,
                           ast::TypeOperation{ast::TypeOperation::Kind::kCast, std::move(*target), unary()});
  }
  const Chain chain(*this);
  return postfix(first.begin, primary());
}

ast::ExpressionPtr Parser::increment(uint32_t begin, const Token& op, ExpressionPtr target) {
  if (block_depth_ == 0) fail(span_of(op), kAssignmentOutsideBlock, op.text);
  ExpressionPtr one = make_expression(op.begin, ast::Literal{ast::Literal::Kind::kInt, 1});
  return make_expression(begin, ast::Assignment{op.is("++") ? Op::kAdd : Op::kSubtract, std::move(target),
                                                std::move(one), op.begin != begin});
}

std::optional<ast::Type> Parser::try_cast() {
  const Cursor start = cursor_;
  if (!accept("(")) return std::nullopt;
  std::optional<ast::Type> target = try_type();
  if (target && accept(")")) {
    const bool is_sure = is_surely_type(*target) && text_[target->span.begin] != '[';
    if (starts_operand(token()) || (at("[") && (is_sure || is_likely_type(*target))) ||
        (is_sure && (token().is_name() || token().is_one_of("+ - ++ --")))) {
      return target;
    }
  }
  cursor_ = start;
  return std::nullopt;
}

// Whether the token begins an operand, and could not also continue one.
bool Parser::starts_operand(const Token& token) const {
  if (token.kind != TokenKind::kWord) {
    return token.is_literal() || token.kind == TokenKind::kVariable || token.is_one_of("( ! ~");
  }
  if (linq_depth_ > 0 &&
      token.is_one_of("from let where join on equals into orderby ascending descending select group by")) {
    return false;
  }
  return token.is_one_of("NULL CASE") || (token.is_name() && !token.is_one_of("as is in and or"));
}

ast::ExpressionPtr Parser::postfix(uint32_t begin, ExpressionPtr object) {
  for (;; add_link()) {
    if (accept(".")) {
      ast::Name member = token().kind == TokenKind::kVariable ? variable() : word_or_name();
      object = make_expression(begin, ast::MemberAccess{std::move(object), std::move(member), member_type_arguments()});
    } else if (at("(")) {
      object = make_expression(begin, ast::Call{std::move(object), arguments()});
    } else if (accept("[")) {
      ast::Index index{std::move(object), comma_list(&Parser::argument)};
      expect("]");
      object = make_expression(begin, std::move(index));
    } else if (at_null_conditional()) {
      const Override nested = nest();
      advance();
      ExpressionPtr access = postfix(begin, make_expression(begin, ast::Receiver{}));
      object = make_expression(begin, ast::NullConditional{std::move(object), std::move(access)});
    } else if (token().is_one_of("++ --")) {
      object = increment(begin, advance(), std::move(object));
    } else {
      return object;
    }
  }
}

// `a?[i]` indexes, but `a?[b]:c` chooses a quoted name. A colon that no other `?` claims tells them apart.
bool Parser::at_null_conditional() const {
  constexpr int kFarthestLook = 200;
  if (!at("?")) return false;
  Token next = peek();
  if (!next.is("[") || next.begin != token().end) return next.is(".");
  int64_t colons = 0;
  for (int depth = 0, seen = 0; seen < kFarthestLook && next.kind != TokenKind::kEnd; ++seen, next = after(next)) {
    depth += next.is_one_of("( [ {") - next.is_one_of(") ] }");
    if (depth < 0 || (depth == 0 && next.is_one_of(", ; AS FROM"))) break;
    if (depth == 0) colons += next.is(":") - (next.is("?") && !after(next).is_one_of(". ["));
    if (colons > awaited_colons_) return false;
  }
  return true;
}

std::vector<ast::Type> Parser::member_type_arguments() {
  const Cursor start = cursor_;
  std::optional<std::vector<ast::Type>> result = try_type_arguments();
  if (result && token().is_one_of("( ) ] } : ; , . ? == !=")) return std::move(*result);
  cursor_ = start;
  return {};
}

ast::Argument Parser::argument() {
  ast::Argument result;
  if (at_name() && after_name(token()).is(":")) {
    result.name = name();
    advance();
  }
  if (token().is("DEFAULT") && peek().is_one_of(", )")) {
    advance();
    return result;
  }
  if (token().is("ref") && peek().is_name()) fail(span_of(token()), kNotSupported, "a ref argument");
  result.is_out = token().is("out") && peek().is_name() && accept_exactly("out");
  if (result.is_out) result.declared_type = try_declared_type();
  result.value = expression();
  return result;
}

std::vector<ast::Argument> Parser::arguments() { return parenthesized_list(&Parser::argument, true); }

}  // namespace syntax
}  // namespace usql
