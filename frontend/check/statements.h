// The type checker of statements: one for the script, and one for each call of a body.
#pragma once

#include "frontend/check/definitions.h"
#include "frontend/check/queries.h"

namespace usql::check {

class StatementChecker {
 public:
  explicit StatementChecker(Context& context) : context_(context) {}

  // statements.cpp
  void check_all(const std::vector<ast::Statement>& statements);
  void apply(const ast::Set& node);
  void warn_of_unused_rowsets();

  // The variables that a package's body has exported.
  const std::set<std::string>& exports() const { return exports_; }

 private:
  struct Outcome {
    ExprPtr guard;
    Scope scope;
    std::vector<size_t> changed_definitions;
  };

  // A rowset after an IF: the rows of the branches that assigned it, and those from before where `is_kept` holds.
  struct Merged {
    ExprPtr guard;  // Of the IF itself.
    Rowset assigned;
    const plan::Node* before = nullptr;
    ExprPtr is_kept;  // Null if every branch assigned it.
  };

  ExpressionChecker expressions() { return ExpressionChecker(context_); }
  Definitions& definitions() { return *context_.definitions; }

  // statements.cpp
  void check_node(const ast::Set& node, Span span);
  void check_node(const ast::Declare& node, Span span);
  void check_node(const ast::AssignRowset& node, Span span);
  void check_node(const ast::Output& node, Span span);
  void check_node(const ast::Raise& node, Span span);
  void check_node(const ast::Using& node, Span span);

  // branches.cpp
  void check_node(const ast::If& node, Span span);
  ExprPtr check_condition(const ast::If::Branch& branch, bool is_decided);
  void skip(const ast::If::Branch& branch);
  void merge_scalars(const std::vector<Outcome>& outcomes);
  void merge_rowsets(const std::vector<Outcome>& outcomes, const Scope& before, Span span);
  Rowset merge_rowset(const std::vector<Outcome>& outcomes, std::vector<Rowset> inputs, Rowset before, Span span);
  void merge_definitions(const std::vector<Outcome>& outcomes);

  // catalog_statements.cpp
  void check_catalog(const ast::Catalog& node, const ast::Statement& statement);
  void run(const ast::CreateContainer& node, const ast::Statement& statement);
  void run(const ast::Use& node, const ast::Statement& statement);
  void run(const ast::Drop& node, const ast::Statement& statement);
  void run(const ast::CreateView& node, const ast::Statement& statement);
  void run(const ast::CreateType& node, const ast::Statement& statement);
  void run(const ast::CreateRoutine& node, const ast::Statement& statement);
  void run(const ast::CallProcedure& node, const ast::Statement& statement);
  void run(const ast::Return& node, const ast::Statement& statement);
  void run(const ast::ImportPackage& node, const ast::Statement& statement);
  void run(const ast::Export& node, const ast::Statement& statement);

  // assemblies.cpp
  void check_node(const ast::ReferenceAssembly& node, Span span);
  void run(const ast::CreateAssembly& node, const ast::Statement& statement);
  void run(const ast::DeployResource& node, const ast::Statement& statement);
  static bool is_built_in_assembly(const ast::ObjectName& name);

  Context& context_;
  std::set<std::string> unmerged_;  // Variables that only some branches of an IF declared.
  std::vector<std::pair<const ast::Name*, const plan::Node*>> assigned_;
  std::vector<plan::Node*> maybe_read_;
  std::map<const plan::Node*, Merged> merged_;
  std::set<std::string> exports_;
  const ExprPtr entry_guard_ = context_.guard;
  int depth_ = 0;
  bool has_returned_ = false;
};

}  // namespace usql::check
