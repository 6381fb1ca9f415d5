// The values that the frontend must know, from the same generated code that the job would run.
#pragma once

#include "frontend/plan/environment.h"
#include "frontend/typed/library.h"
#include "runtime/catalog/store.h"

namespace usql::codegen {

class Jit;

class Evaluator : public plan::Environment {
 public:
  Evaluator(const Library& library, std::string data_root);
  ~Evaluator() override;

  plan::Evaluation evaluate(const plan::Plan& plan, const ExprPtr& expression) override;
  std::optional<uint64_t> input_size(const std::string& path) override;
  plan::Resource read_resource(const std::string& path) override;
  std::unique_ptr<catalog::Catalog> open_catalog() override;

  // What --param gave, read as the job would. Throws rt::UsageError if it is not of the parameter's type.
  static ExprPtr built_value(const plan::Variable& parameter);

 private:
  ExprPtr file_fact(const plan::Plan& plan, const Expr& node);
  ExprPtr catalog_step(const plan::Plan& plan, const Expr& node);

  const Library& library_;
  std::string data_root_;
  std::unique_ptr<Jit> jit_;
  size_t evaluations_ = 0;
  std::optional<catalog::Snapshot> snapshot_;
  // The catalog after the first steps of the plan, as the job would take them now, and their results.
  std::unique_ptr<catalog::Catalog> stepped_;
  std::vector<int64_t> results_;
};

}  // namespace usql::codegen
