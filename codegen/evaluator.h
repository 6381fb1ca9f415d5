// The values that the frontend must know, from the same generated code that the job would run.
#pragma once

#include "frontend/plan/environment.h"
#include "frontend/typed/library.h"

namespace usql::codegen {

class Jit;

class Evaluator : public plan::Environment {
 public:
  Evaluator(const Library& library, std::string data_root);
  ~Evaluator() override;

  plan::Evaluation evaluate(const plan::Plan& plan, const ExprPtr& expression) override;
  std::optional<uint64_t> input_size(const std::string& path) override;
  plan::Resource read_resource(const std::string& path) override;

  // What --param gave, read as the job would. Throws rt::UsageError if it is not of the parameter's type.
  static ExprPtr built_value(const plan::Variable& parameter);

 private:
  ExprPtr file_fact(const plan::Plan& plan, const Expr& node);

  const Library& library_;
  std::string data_root_;
  std::unique_ptr<Jit> jit_;
  size_t evaluations_ = 0;
};

}  // namespace usql::codegen
