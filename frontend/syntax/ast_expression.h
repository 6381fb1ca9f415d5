// The syntax tree of expressions: C#, and what U-SQL adds to it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/diagnostics/source.h"

namespace usql::ast {

// Without brackets. A variable's name keeps its `@` or `@@`.
struct Name {
  std::string text;
  Span span;
};

// A C# keyword type is a one-part name, such as "int". `global::` is dropped.
struct Type {
  enum class Kind : uint8_t { kNamed, kNullable, kArray };
  Kind kind = Kind::kNamed;
  std::string name;             // With its dots: "SQL.ARRAY", "System.Int32".
  std::vector<Type> arguments;  // Type arguments, or the one type that is nullable or an element.
  Span span;
};

struct Expression;
using ExpressionPtr = std::unique_ptr<Expression>;
struct BlockStatement;
using BlockStatementPtr = std::unique_ptr<BlockStatement>;

struct Literal {
  enum class Kind : uint8_t { kNull, kBool, kInt, kUInt, kLong, kULong, kFloat, kDouble, kDecimal, kChar, kString };
  Kind kind = Kind::kNull;
  uint64_t integer = 0;  // Also a bool or a char. An integer has the first type that C# would give it.
  double real = 0;
  std::string text;  // A string's value as WTF-8; a decimal as written, without its suffix.
};

// A column, local, type keyword, namespace or variable. `is_global` follows `global::`.
struct Identifier {
  Name name;
  std::vector<Type> type_arguments;
  bool is_global = false;
};

// Also `@rowset.column` and `package.@variable`.
struct MemberAccess {
  ExpressionPtr object;
  Name name;
  std::vector<Type> type_arguments;
};

// `a?.b.c(d)` is {a, Receiver.b.c(d)}: `access` holds the whole chain that a null skips.
struct NullConditional {
  ExpressionPtr object;
  ExpressionPtr access;
};
struct Receiver {};

struct Argument {
  std::optional<Name> name;
  bool is_out = false;
  std::optional<Type> declared_type;  // `out int n`, `out var n`.
  ExpressionPtr value;                // Null for DEFAULT.
};

struct Call {
  ExpressionPtr callee;
  std::vector<Argument> arguments;
};

struct Index {
  ExpressionPtr object;
  std::vector<Argument> arguments;
};

// NOT is kNot.
enum class UnaryOperator : uint8_t { kPlus, kMinus, kNot, kComplement };
struct Unary {
  UnaryOperator op;
  ExpressionPtr operand;
};

// AND and OR are kAnd and kOr. `x IS [NOT] NULL` is a comparison with a null literal.
enum class BinaryOperator : uint8_t {
  kMultiply,
  kDivide,
  kRemainder,
  kAdd,
  kSubtract,
  kShiftLeft,
  kShiftRight,
  kLess,
  kGreater,
  kLessEqual,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  kBitAnd,
  kBitXor,
  kBitOr,
  kAnd,
  kOr,
  kCoalesce,
};
std::string_view spelling(BinaryOperator op);
struct Binary {
  BinaryOperator op;
  Span operator_span;
  ExpressionPtr left;
  ExpressionPtr right;
};

// Only inside a block. `x++` is `x += 1` with `yields_old_value`.
struct Assignment {
  std::optional<BinaryOperator> op;
  ExpressionPtr target;
  ExpressionPtr value;
  bool yields_old_value = false;
};

struct Conditional {
  ExpressionPtr condition;
  ExpressionPtr then;
  ExpressionPtr otherwise;
};

// `operand` is null for `default(T)` and `typeof(T)`.
struct TypeOperation {
  enum class Kind : uint8_t { kCast, kIs, kAs, kDefault, kTypeOf };
  Kind kind;
  Type type;
  ExpressionPtr operand;
};

struct Checked {
  bool is_checked;
  ExpressionPtr operand;
};

// `X = v` in an object initialiser has a name; `{a, b}` in a collection initialiser has several values.
struct Initializer {
  std::optional<Name> member;
  std::vector<ExpressionPtr> values;
};

// With no type, an anonymous object; the parser fills in each member's name.
struct New {
  std::optional<Type> type;
  std::vector<Argument> arguments;
  std::vector<Initializer> initializers;
};

struct NewArray {
  std::optional<Type> element;
  ExpressionPtr size;  // Null where only elements are given.
  std::vector<ExpressionPtr> elements;
};

struct InterpolatedString {
  // Text, followed by a hole unless `value` is null.
  struct Part {
    std::string text;
    ExpressionPtr value;
    ExpressionPtr alignment;
    std::optional<std::string> format;
  };
  std::vector<Part> parts;
};

// LINQ query syntax is parsed into the calls and lambdas that C# defines it by. A parameter that stands for several
// range variables has `is_transparent`: the members of its anonymous type are in scope by their own names.
struct Lambda {
  struct Parameter {
    Name name;
    std::optional<Type> type;
    bool is_transparent = false;
  };
  std::vector<Parameter> parameters;
  ExpressionPtr value;  // One of these two is set.
  BlockStatementPtr block;
};

// The negated forms of IN, BETWEEN and LIKE are wrapped in a Unary.
struct In {
  ExpressionPtr value;
  std::vector<ExpressionPtr> list;
};
struct Between {
  ExpressionPtr value;
  ExpressionPtr low;
  ExpressionPtr high;
};
struct Like {
  ExpressionPtr value;
  ExpressionPtr pattern;
  ExpressionPtr escape;  // May be null.
};

struct Case {
  ExpressionPtr subject;  // May be null.
  std::vector<std::pair<ExpressionPtr, ExpressionPtr>> branches;
  ExpressionPtr otherwise;  // May be null.
};

struct SortKey {
  ExpressionPtr value;
  bool descending = false;
};

struct FrameBound {
  enum class Kind : uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind = Kind::kCurrentRow;
  uint64_t rows = 0;
};

struct Over {
  std::vector<ExpressionPtr> partition;
  std::vector<SortKey> order;
  std::optional<std::pair<FrameBound, FrameBound>> frame;
  Span span;
};

// A built-in aggregate or window function, or AGG<T>. COUNT(*) has no arguments.
struct Aggregate {
  Name function;
  std::vector<Type> type_arguments;
  bool distinct = false;
  std::vector<ExpressionPtr> arguments;
  std::optional<SortKey> within_group;
  std::optional<Over> over;
};

// Parentheses and CSHARP(...) leave no node. `FILE.EXISTS(p)` and `PARTITION.EXISTS(t, v)` are ordinary Calls.
struct Expression {
  Span span;
  std::variant<Literal, Identifier, MemberAccess, NullConditional, Receiver, Call, Index, Unary, Binary, Assignment,
               Conditional, TypeOperation, Checked, New, NewArray, InterpolatedString, Lambda, In, Between, Like, Case,
               Aggregate>
      node;
};

// The statements of a lambda's block.
struct Block {
  std::vector<BlockStatementPtr> statements;
};
// `int a = 1, b;` is two of these, side by side in the enclosing Block. `var` has no type.
struct LocalDeclaration {
  std::optional<Type> type;
  Name name;
  ExpressionPtr value;  // May be null.
};
struct Evaluate {
  ExpressionPtr value;
};
struct Branch {
  ExpressionPtr condition;
  BlockStatementPtr then;
  BlockStatementPtr otherwise;  // May be null.
};
// `while`, `do` and `for`. A `for` is wrapped in a Block that starts with its initialisers.
struct Loop {
  ExpressionPtr condition;  // May be null.
  std::vector<ExpressionPtr> steps;
  BlockStatementPtr body;
  bool tests_first = true;
};
struct ForEach {
  std::optional<Type> type;
  Name name;
  ExpressionPtr items;
  BlockStatementPtr body;
};
struct Switch {
  struct Section {
    std::vector<ExpressionPtr> labels;  // A null one is `default`.
    std::vector<BlockStatementPtr> statements;
  };
  ExpressionPtr subject;
  std::vector<Section> sections;
};
struct Jump {
  enum class Kind : uint8_t { kReturn, kBreak, kContinue, kThrow };
  Kind kind;
  ExpressionPtr value;  // May be null.
};
struct Try {
  struct Catch {
    std::optional<Type> type;
    std::optional<Name> name;
    BlockStatementPtr body;
  };
  BlockStatementPtr body;
  std::vector<Catch> catches;
  BlockStatementPtr finally;  // May be null.
};

struct BlockStatement {
  Span span;
  std::variant<Block, LocalDeclaration, Evaluate, Branch, Loop, ForEach, Switch, Jump, Try> node;
};

}  // namespace usql::ast
