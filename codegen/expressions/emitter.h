// Generates the code of typed expressions. Each group of methods has a source file of its own.
#pragma once

#include "codegen/expressions/unit.h"

namespace usql::codegen {

// Where a column's value lies for as long as its row lasts.
struct Home {
  TypeRef type;
  ir::Value area;
  size_t offset;

  Datum value() const { return load(*area.builder, type, area + offset); }
  // The value at another offset, which is of the same type.
  Datum at(ir::Value other) const { return load(*area.builder, type, area + other); }
};

// The columns of the current row. Each is computed where it is first read, so a column that a filter does not need
// costs nothing for the rows that the filter removes. Read a column only where the rest of the row's code follows.
class Row {
 public:
  void set(ColumnId column, Datum value) { cells_[column] = std::make_shared<Cell>(Cell{std::move(value), nullptr}); }
  void defer(ColumnId column, std::function<Datum()> compute) {
    cells_[column] = std::make_shared<Cell>(Cell{{}, std::move(compute)});
  }
  // It is computed wherever it is read, which may be on one branch only.
  void repeat(ColumnId column, std::function<Datum()> compute) {
    cells_[column] = std::make_shared<Cell>(Cell{{}, std::move(compute), std::nullopt, true});
  }
  // The column is loaded wherever it is read. `fill` is called before that, and must do its work only once; so where
  // columns share one, reading any of them counts as the first read of all.
  void house(ColumnId column, const Home& home, std::function<void()> fill = nullptr);
  void alias(ColumnId column, const Row& source, ColumnId original) { cells_[column] = source.cells_.at(original); }

  Datum get(ColumnId column) const;
  std::vector<Datum> get(const plan::Columns& columns) const;
  const std::optional<Home>& home_of(ColumnId column) const { return cells_.at(column)->home; }

 private:
  struct Cell {
    Datum value;
    std::function<Datum()> compute;
    std::optional<Home> home;
    bool is_repeated = false;
  };

  std::unordered_map<ColumnId, std::shared_ptr<Cell>> cells_;
};

Datum evaluate(Frame& frame, const ExprPtr& expression, const Row& row = {});
// Calls a member of the library that takes only plain values.
Datum call_member(Frame& frame, const Signature& callee, const std::vector<Datum>& arguments);
// C#'s `==`; or, `as_keys`, the equality of GROUP BY.
ir::Value equal(ir::Builder& b, const Datum& left, const Datum& right, bool as_keys);

class Emitter {
 public:
  // Unless `may_share`, something may change an array or object, and each evaluation must make its own.
  Emitter(Frame& frame, const Row& row, bool may_share)
      : frame_(frame), b_(frame.b), row_(row), may_share_(may_share) {}

  // emitter.cpp
  Datum emit(const ExprPtr& expression);

  // calls.cpp. `argument` gives the pointer for the operand with this index.
  Datum call_thunk(const Signature& callee, const Expr* call, const std::function<ir::Value(size_t)>& argument,
                   ir::Value yield = {});

 private:
  // emitter.cpp
  Datum emit_node(const ExprPtr& expression);
  bool should_hoist(const ExprPtr& expression);
  Datum hoisted(const ExprPtr& expression);
  Datum choose(TypeRef type, ir::Value condition, const std::function<Datum()>& then,
               const std::function<Datum()>& otherwise);
  Datum block(const Expr& node);
  void attempt(const Expr& node);
  ir::Value address_of(const Expr& target);

  // arithmetic.cpp
  ir::Value binary(const Expr& node, ir::Value left, ir::Value right);
  ir::Value divide(const Expr& node, ir::Value left, ir::Value right);
  ir::Value convert(const Expr& node, ir::Value value);
  ir::Value truncate_real(const Expr& node, ir::Value value);

  // objects.cpp
  Datum new_array(const Expr& node, bool on_stack);
  Datum allocate_array(const Expr& node);
  Datum new_record(const Expr& node);
  Datum box(const Expr& node);
  Datum unbox(const Expr& node);
  ir::Value type_info(TypeRef type);

  // calls.cpp
  Datum call(const ExprPtr& expression);
  Datum call_with(const Expr& node, ir::Value yield);
  Datum concat(const Expr& node);
  Datum invoke(const Expr& node);
  ir::Value argument(const Expr& call, size_t index, cxx::Passing passing);

  // closures.cpp
  Datum lambda(const ExprPtr& expression);
  Datum each(const ExprPtr& sequence);
  Datum closure(const ExprPtr& expression, ir::Type result, size_t pointers, const std::function<void(Emitter&)>& body);
  void iterate(const ExprPtr& sequence, ir::Value yield);

  Frame& frame_;
  ir::Builder& b_;
  const Row& row_;
  bool may_share_;
  std::unordered_map<uint32_t, ir::Value> locals_;  // Their addresses.
  std::unordered_map<uint32_t, ir::Label> labels_;
  ir::Value result_;  // Where a lambda's value goes.
  TypeRef result_type_ = nullptr;
};

}  // namespace usql::codegen
