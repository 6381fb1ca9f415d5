// What all generated functions of one module share, and what each has of its own.
#pragma once

#include <unordered_map>

#include "codegen/expressions/datum.h"
#include "codegen/expressions/places.h"
#include "frontend/plan/plan.h"
#include "runtime/abi/values.h"

namespace usql::codegen {

class Frame;

class Unit {
 public:
  // Names the thunk of a code-behind function, for a call with so many parameters.
  using ThunkNamer = std::function<std::string(const cxx::Member&, size_t)>;

  // `roots` are all the expressions that will be emitted.
  Unit(ir::Module& module, const plan::Plan& plan, const Library& library, const ExprList& roots,
       ThunkNamer user_thunk);

  // A function whose first parameter is the worker, and whose others are pointers.
  ir::Symbol define(const std::string& name, ir::Heat heat, ir::Type result, size_t pointers,
                    const std::function<void(Frame&)>& body);

  // The variables that the roots read, directly or not.
  const std::set<uint32_t>& used_variables() const { return used_variables_; }
  // A Slot.
  ir::Symbol variable(uint32_t id);
  // An rt::KeyFilter.
  ir::Symbol key_filter(uint32_t id);
  ir::Symbol type_info(TypeRef type);
  uint32_t site(Span span) { return places.site(span); }

  // Offsets into each worker's zeroed locals.
  uint64_t allocate_locals(size_t size);
  uint64_t memo_offset(const Expr& call) const { return sizeof(void*) * memos_.at(&call); }
  uint64_t memo_count() const { return memos_.size(); }
  uint64_t locals_size() const { return locals_size_; }

  // What emitting an expression needs to know of it as a whole.
  struct Traits {
    bool varies = false;      // It reads a column, or is impure, or jumps out.
    bool is_costly = false;   // It calls or allocates.
    bool mutates = false;     // It changes an object that an initialiser has finished.
    std::set<uint32_t> free;  // Locals.

    bool is_invariant() const { return !varies && free.empty(); }
  };
  const Traits& traits(const ExprPtr& expression);

  ir::Module& module;
  const plan::Plan& plan;
  const Library& library;
  const ThunkNamer user_thunk;
  Places places{module};
  // Each is generated once, however often its expression is emitted: a closure, or a constant and its place in locals.
  std::map<std::tuple<ExprPtr, bool, bool>, ir::Symbol> closures;
  std::map<ExprPtr, std::pair<ir::Symbol, uint64_t>> hoisted;

 private:
  void survey(const Expr& expression);

  std::set<uint32_t> used_variables_;
  std::unordered_map<uint32_t, ir::Symbol> variables_;
  std::unordered_map<uint32_t, ir::Symbol> key_filters_;
  std::unordered_map<TypeRef, ir::Symbol> type_infos_;
  std::unordered_map<const Expr*, size_t> memos_;
  std::unordered_map<ExprPtr, Traits> traits_;
  uint64_t locals_size_ = 0;
};

// One generated function.
class Frame {
 public:
  Frame(Unit& its_unit, ir::Builder& builder, ir::Value its_worker, ir::Value its_arena);

  // Where values made by expressions go.
  ir::Value arena();
  ir::Value local(uint64_t offset) const { return locals_ + offset; }
  // The line that the profile gives to the code from here on, while the result lives.
  ir::PlaceScope at(Span span) { return {b, unit.places.place_of(span, unit.module.place().operator_id)}; }
  // The place that an exception from here on is reported at.
  void set_site(Span span);
  void fail_if(ir::Value condition, rt::Fault fault, Span span);

  // Frees what `body` allocates. Unless `always`, only if some expression in it does.
  void releasing(const ir::Builder::Body& body, bool always = false);

  Unit& unit;
  ir::Builder& b;
  const ir::Value worker;

 private:
  ir::Value arena_;
  ir::Value locals_;
  size_t arena_uses_ = 0;
};

}  // namespace usql::codegen
