// Typed expressions: what remains of C# once names, overloads, conversions and lifting are resolved.
//
// Nodes are immutable and may be shared. They have one shape, so that a pass needs no case for what it ignores.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "frontend/syntax/ast_expression.h"
#include "frontend/typed/library.h"

namespace usql {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using ExprList = std::vector<ExprPtr>;
using ColumnId = uint32_t;
using BinaryOperator = ast::BinaryOperator;

enum class Op : uint8_t {
  kConstant,
  kColumn,    // `id` is a ColumnId.
  kVariable,  // `id` indexes Plan::variables.
  kLocal,
  kNegate,
  kNot,
  kComplement,
  kBinary,  // On primitives of one type; a shift's count is an int.
  kEqual,   // On two values of one type: C#'s ==, with null equal to null.
  kAnd,
  kOr,
  kConditional,
  kConvert,  // Between primitives.
  kRetype,   // To a type with the same layout.
  kWrap,     // T to T?.
  kUnwrap,   // T? to T; throws for null if `checked`, else gives default(T).
  kIsNull,
  kBox,
  kUnbox,
  kIsType,  // Whether an object holds a `subject`.
  kConcat,  // Of strings.
  kCall,
  kLambda,  // `locals` are the parameters. The body ends every path with a kReturn.
  kInvoke,  // A Func, and its arguments.
  kNewArray,
  kAllocateArray,
  kElement,
  kNewRecord,
  kField,        // `id` is its index.
  kFileFact,     // `id` is an rt::FileFact.
  kCatalogStep,  // `id` indexes Plan::steps, and the operands are its label.
  kMayMatch,     // Whether the rt::KeyFilter with this `id` passes a value. It may always be true instead.
  kBlock,        // Declares `locals`, runs the operands, and has the value of the last. `id` labels it for kBreak.
  kAssign,       // To a kLocal or kElement; it has no value.
  kLoop,         // Repeats its operand until a kBreak.
  kBreak,
  kReturn,
  kThrow,  // The exception's name is the constant; the operand is the message. Or the operand is a call that throws.
  kTry,    // A body, then one handler for each of `caught`.
};

struct Local {
  uint32_t id;
  TypeRef type;
};

// A value of a type with no pointers, in its own layout; or a string. With neither, null.
struct Constant {
  std::array<uint64_t, 3> words{};
  std::optional<std::string> text;

  bool operator==(const Constant&) const = default;
};

struct Expr {
  Op op;
  TypeRef type;
  Span span;
  ExprList operands;
  uint32_t id = 0;
  BinaryOperator binary = BinaryOperator::kAdd;
  bool checked = false;
  // Of a T? that is never null, such as COUNT(*): it converts to T without a cast.
  bool never_null = false;
  // Of the constructor call and the steps of an object or collection initialiser.
  bool initializes = false;
  TypeRef subject = nullptr;
  Constant constant;
  Signature callee;
  std::vector<Local> locals;
  std::vector<std::string> caught;
};

ExprPtr make(Expr expression);
ExprPtr make(Op op, TypeRef type, Span span, ExprList operands = {}, uint32_t id = 0);
ExprPtr make_error(Span span);
// Null, or default(T).
ExprPtr make_default(TypeRef type, Span span);
// Also for a bool, char or enum, and for a real or decimal with that value.
ExprPtr make_integer(TypeRef type, int64_t value, Span span);
ExprPtr make_real(TypeRef type, double value, Span span);
ExprPtr make_string(std::string text, Span span);
ExprPtr make_bool(bool value, Span span);
ExprPtr make_call(Signature callee, ExprList operands, Span span);
ExprPtr make_binary(BinaryOperator binary, ExprPtr left, ExprPtr right, Span span, bool checked = false);
ExprPtr make_conditional(ExprPtr condition, ExprPtr then, ExprPtr otherwise);
// kNot, kAnd, kOr, kEqual or kIsNull.
ExprPtr make_test(Op op, ExprList operands);
// To T? where `value` is a T.
ExprPtr make_nullable(ExprPtr value);
// From T? to T, unchecked.
ExprPtr make_core(ExprPtr value);
// Joins the terms with kAnd or kOr, in a balanced tree.
ExprPtr make_chain(Op op, std::span<const ExprPtr> terms);

// The value of an integer constant, if it fits.
std::optional<int64_t> integer_value(const Expr& expression);

// Rebuilds from the top: where `replace` gives a node, that stands for the whole subtree.
ExprPtr rewrite(const ExprPtr& expression, const std::function<ExprPtr(const ExprPtr&)>& replace);
bool any_node(const Expr& expression, const std::function<bool(const Expr&)>& test);
void collect_columns(const Expr& expression, std::set<ColumnId>& columns);
// The locals that it uses and does not declare.
std::vector<Local> free_locals(const Expr& expression);
void split_conjuncts(const ExprPtr& expression, ExprList& conjuncts);

// The same but for spans and the numbering of locals.
bool equivalent(const Expr& left, const Expr& right);
bool can_throw(const Expr& expression);
// Whether what follows the statement can run.
bool reaches_end(const Expr& statement);
// Of this node alone: it gives the same value whenever its operands do, and changes nothing.
bool is_pure_node(const Expr& expression);
bool is_pure(const Expr& expression);

}  // namespace usql
