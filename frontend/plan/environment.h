// What the frontend needs from outside itself.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

// A constant expression, or the exception that evaluating it threw.
struct Evaluation {
  ExprPtr value;
  std::string exception;
};

class Environment {
 public:
  virtual ~Environment() = default;

  // Evaluates an expression that reads no column and calls no user code. Parameters have their values as built. The
  // result has a value only if its type is a string or holds no pointer.
  virtual Evaluation evaluate(const Plan& plan, const ExprPtr& expression) = 0;
  // The bytes that a path or file set holds now, where that can be known.
  virtual std::optional<uint64_t> input_size(const std::string& path) = 0;
  // Throws std::runtime_error with the cause.
  virtual Resource read_resource(const std::string& path) = 0;
  // A private copy of the catalog, as it was when first asked for.
  virtual std::unique_ptr<catalog::Catalog> open_catalog() = 0;
};

// How early an expression's value is known.
enum class Binding : uint8_t {
  kCompile,
  kJobStart,  // It reads a parameter, the clock or the state of a file.
  kUserCode,  // Also at job start, but the compiler cannot try it.
  kRow,
};

Binding binding_of(const Plan& plan, const Expr& expression);

// Like Environment::evaluate, but literals and concatenation need no generated code.
Evaluation evaluate(Environment& environment, const Plan& plan, const ExprPtr& expression);

}  // namespace usql::plan
