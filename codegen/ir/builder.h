// The typed IR layer: values, structured control flow, and calls that are checked against their C++ declarations.
//
// A generator has the shape of the code that it emits. A C++ `if` decides while compiling the script, and
// `b.if_` decides when the job runs.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "codegen/ir/module.h"

namespace llvm {
class BasicBlock;
class Function;
class Value;
}  // namespace llvm

namespace usql::ir {

enum class Operation : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kAnd,
  kOr,
  kXor,
  kLess,
  kGreater,
  kLessEqual,
  kGreaterEqual,
  kEqual,
  kNotEqual,
};

enum class Sign : uint8_t { kUnsigned, kSigned };

// The operators take integers as signed. Adding to a pointer counts bytes.
struct Value {
  Builder* builder = nullptr;
  llvm::Value* native = nullptr;
  Type type = Type::kVoid;

  Value apply(Operation operation, Value right, Sign sign = Sign::kSigned) const;
  Value apply(Operation operation, int64_t right, Sign sign = Sign::kSigned) const;
  Value operator+(auto right) const { return apply(Operation::kAdd, right); }
  Value operator-(auto right) const { return apply(Operation::kSubtract, right); }
  Value operator*(auto right) const { return apply(Operation::kMultiply, right); }
  Value operator&(auto right) const { return apply(Operation::kAnd, right); }
  Value operator|(auto right) const { return apply(Operation::kOr, right); }
  Value operator<(auto right) const { return apply(Operation::kLess, right); }
  Value operator>(auto right) const { return apply(Operation::kGreater, right); }
  Value operator>=(auto right) const { return apply(Operation::kGreaterEqual, right); }
  Value equals(auto right) const { return apply(Operation::kEqual, right); }
  Value differs(auto right) const { return apply(Operation::kNotEqual, right); }
  Value operator!() const { return apply(Operation::kXor, -1); }

  // `sign` is that of whichever side is an integer; of the source, if both are. A real must fit.
  Value to(Type target, Sign sign = Sign::kUnsigned) const;
};

// A scalar member of a C++ struct.
struct Field {
  size_t offset;
  Type type;
};
#define USQL_FIELD(Struct, member)                                                                                \
  ::usql::ir::Field {                                                                                             \
    offsetof(Struct, member), ::usql::ir::type_of<std::remove_cvref_t<decltype(std::declval<Struct>().member)>>() \
  }

// An extern "C" function of the runtime, with its type.
template <class Signature>
struct Helper {
  const char* name;
};
#define USQL_HELPER(function) \
  ::usql::ir::Helper<decltype(::usql::rt::function)> { #function }

// A mutable scalar of the function being built.
struct Variable {
  Value address;
  Type type;

  Value get() const;
  void set(Value value) const;
};

// A place to jump to.
struct Label {
  llvm::BasicBlock* block = nullptr;
};

enum class Odds : uint8_t { kUnknown, kLikely, kUnlikely };

// Where a callee's code comes from.
enum class Origin : uint8_t {
  kLibrary,  // The archives have it; so may the bitcode, from which hot code inlines it.
  kModule,   // It is linked into this module, as code-behind is.
};

class Builder {
 public:
  using Body = std::function<void()>;

  Builder(Module& module, llvm::Function* function, Heat heat);
  ~Builder();

  Module& module() { return module_; }
  Heat heat() const { return heat_; }
  void move_to(const Place& place);
  Value parameter(size_t index, Type type = Type::kPtr);

  // A real is given by its bits. Zero is null for a pointer.
  Value constant(Type type, uint64_t bits);
  Value real(Type type, double value);
  Value i64(int64_t value) { return constant(Type::kI64, static_cast<uint64_t>(value)); }
  Value boolean(bool value) { return constant(Type::kBool, value ? 1 : 0); }
  Value null() { return constant(Type::kPtr, 0); }
  Value address(Symbol symbol);

  Value apply(Operation operation, Value left, Value right, Sign sign);
  // The result of adding, subtracting or multiplying, and whether it overflowed.
  std::pair<Value, Value> apply_checked(Operation operation, Value left, Value right, Sign sign);
  Value negate(Value value);
  Value convert(Value value, Type target, Sign sign);
  Value select(Value condition, Value then, Value otherwise);
  Value min(Value left, Value right) { return select(left < right, left, right); }
  Value max(Value left, Value right) { return select(left < right, right, left); }

  // Memory needs no alignment.
  Value load(Type type, Value address);
  void store(Value address, Value value);
  Value load(Value object, Field field) { return load(field.type, object + field.offset); }
  void store(Value object, Field field, const auto& value) { store(object + field.offset, coerce(value, field.type)); }
  void clear(Value address, Value size);
  void copy(Value to, Value from, size_t size);
  // Room in the function's frame.
  Value stack(size_t size);
  Variable variable(Value initial);

  void if_(Value condition, const Body& then, Odds odds = Odds::kUnknown) { if_(condition, then, nullptr, odds); }
  void if_(Value condition, const Body& then, const Body& otherwise, Odds odds = Odds::kUnknown);
  // Jumping to the label continues after `body`.
  void block(const std::function<void(Label exit)>& body);
  // Repeats until a jump leaves it.
  void loop(const Body& body);
  void while_(const std::function<Value()>& condition, const Body& body);
  void for_(Value count, const std::function<void(Value index)>& body);
  // `handler` gets the unwinder's exception object for whatever `body` throws.
  void try_(const Body& body, const std::function<void(Value exception)>& handler);
  void jump(Label label);
  void jump_if(Value condition, Label label, Odds odds = Odds::kUnknown) {
    if_(condition, [&] { jump(label); }, odds);
  }
  void return_(std::optional<Value> value = std::nullopt);
  void unreachable();

  template <class Result, class... Parameters, class... Arguments>
  Value call(Helper<Result(Parameters...)> helper, const Arguments&... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments));
    return call(helper.name, Origin::kLibrary, type_of<Result>(), {coerce(arguments, type_of<Parameters>())...});
  }
  Value call(const std::string& name, Origin origin, Type result, const std::vector<Value>& arguments);
  Value call(Value function, Type result, const std::vector<Value>& arguments);
  // For a path that is rarely taken: in `body`, library functions are called and not inlined.
  void rarely(const Body& body) {
    const bool outer = std::exchange(outlining_, true);
    body();
    outlining_ = outer;
  }

 private:
  struct State;

  Value coerce(Value value, Type type);
  Value coerce(Symbol symbol, Type type) { return coerce(address(symbol), type); }
  template <class X>
    requires std::is_integral_v<X> || std::is_enum_v<X>
  Value coerce(X value, Type type) {
    return constant(type, static_cast<uint64_t>(value));
  }

  Value wrap(llvm::Value* value, Type type) { return {this, value, type}; }
  Label new_label();
  void place(Label label);

  Module& module_;
  Heat heat_;
  std::unique_ptr<State> state_;
  size_t inlined_calls_ = 0;
  bool outlining_ = false;
};

// While it lives, the builder's code is placed there in the line tables.
class [[nodiscard]] PlaceScope {
 public:
  PlaceScope(Builder& builder, const Place& place) : builder_(builder), outer_(builder.module().place()) {
    if (place != outer_) builder.move_to(place);
  }
  PlaceScope(const PlaceScope&) = delete;
  ~PlaceScope() {
    if (builder_.module().place() != outer_) builder_.move_to(outer_);
  }

 private:
  Builder& builder_;
  Place outer_;
};

}  // namespace usql::ir
