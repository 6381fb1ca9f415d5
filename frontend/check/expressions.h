// The type checker of C# expressions. Each group of methods has a source file of its own.
#pragma once

#include "frontend/check/conversions.h"

namespace usql::check {

// A lambda's body, checked for one list of parameter types. Its returns are not converted yet.
struct LambdaBody {
  std::vector<Local> parameters;
  ExprPtr body;  // Null where it has errors.
  ExprList results;
};

// An argument. A lambda or a method group has no value until it meets a parameter.
struct Operand {
  ExprPtr value;
  std::string name;
  Span span;
  const ast::Lambda* lambda = nullptr;
  std::optional<Meaning> methods;
  bool is_out = false;
  const ast::Name* declares = nullptr;  // `out var x`.
  std::map<std::vector<TypeRef>, LambdaBody> bodies;
};
using Operands = std::vector<Operand>;

Operands operands_of(const ExprList& values);

// Members that a call might mean, with the type arguments that are already known.
struct Candidate {
  Signature signature;
  std::vector<TypeRef> bindings;
};
using Candidates = std::vector<Candidate>;

class ExpressionChecker {
 public:
  using AggregateHandler = std::function<ExprPtr(const ast::Aggregate&, Span)>;

  // Without `on_aggregate`, aggregates and windows are errors.
  explicit ExpressionChecker(Context& context, std::span<const NamedColumn> columns = {},
                             AggregateHandler on_aggregate = nullptr)
      : context_(context), conversions_(context), columns_(columns), on_aggregate_(std::move(on_aggregate)) {}

  // expressions.cpp. A whole expression, converted to `type` if one is given.
  ExprPtr check(const ast::Expression& expression, TypeRef type = nullptr);

  // texts.cpp. `format` may be null.
  ExprPtr to_text(const ExprPtr& value, const ExprPtr& format = nullptr);

  // names.cpp
  TypeRef type_of(const ast::Type& type);
  Meaning resolve_dotted(const ast::Type& name);
  ExprPtr read_column(const NamedColumn& column, Span span) const;

  // members.cpp
  ExprPtr property(const ExprPtr& object, const std::string& name, Span span);
  ExprPtr call_static(std::string_view owner, const std::string& name, const ExprList& arguments, Span span);
  ExprPtr call_method(const ExprPtr& object, const std::string& name, const ExprList& arguments, Span span);

  // operators.cpp
  ExprPtr binary(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span);

  Conversions& conversions() { return conversions_; }

  // Asked first about each part of an expression that sees no local; gives its value, or null to have it checked.
  std::function<ExprPtr(const ast::Expression&)> known_value;

 private:
  struct Match;
  struct NamedLocal {
    std::string name;
    ExprPtr value;
    // Of a stored query: the locals that its lambdas read. It has already run, so they must not change.
    std::vector<Local> captures;
  };
  // Where `break` and `continue` go.
  struct Labels {
    uint32_t exit = 0;
    uint32_t next = 0;
  };
  // Takes back the names declared during its life, and collects their locals.
  class LocalScope;

  // expressions.cpp
  ExprPtr value(const ast::Expression& expression);
  ExprPtr value_as(const ast::Expression& expression, TypeRef type);
  ExprPtr check_node(const ast::Literal& node, Span span);
  ExprPtr check_node(const ast::NullConditional& node, Span span);
  ExprPtr check_node(const ast::Receiver& node, Span span);
  ExprPtr check_node(const ast::Conditional& node, Span span);
  ExprPtr check_node(const ast::TypeOperation& node, Span span);
  ExprPtr check_node(const ast::Checked& node, Span span);
  ExprPtr check_node(const ast::Lambda& node, Span span);
  ExprPtr check_node(const ast::Aggregate& node, Span span);
  ExprPtr type_test(const ExprPtr& operand, TypeRef type, bool is_as, Span span);

  // names.cpp
  Meaning meaning(const ast::Expression& expression);
  Meaning resolve(const ast::Identifier& node, Span span);
  Meaning resolve(const ast::MemberAccess& node, Span span);
  Meaning resolve_root(const std::string& name, std::vector<TypeRef> type_arguments, Span span);
  Meaning resolve_inside(const Meaning& outer, const ast::Name& name, std::vector<TypeRef> type_arguments, Span span);
  std::optional<Meaning> find_in_namespace(const std::string& space, const std::string& name,
                                           const std::vector<TypeRef>& type_arguments, Span span) const;
  ExprPtr find_local(const std::string& name, Span span) const;
  ExprPtr find_column(std::span<const ast::Name> qualifier, const ast::Name& name);
  ExprPtr find_qualified_column(const ast::MemberAccess& node, Span span);
  ExprPtr job_info();
  ExprPtr read_variable(const ast::Name& name);
  ExprPtr value_of(const Meaning& meaning);
  std::vector<TypeRef> types_of(const std::vector<ast::Type>& types);
  std::vector<std::string> visible_names() const;

  // members.cpp
  Meaning member(const Meaning& outer, const ast::Name& name, std::vector<TypeRef> type_arguments, Span span);
  ExprPtr builtin_property(const ExprPtr& object, const std::string& name, Span span);
  ExprPtr nullable_method(const Meaning& methods, Operands& operands, Span span);
  Candidates candidates(TypeRef type, const std::string& name, bool is_instance,
                        const std::vector<TypeRef>& type_arguments = {}) const;
  ExprPtr call(const Meaning& methods, Operands operands, Span span);
  ExprPtr report_unknown_member(TypeRef type, bool is_instance, const ast::Name& name);

  // calls.cpp
  ExprPtr check_node(const ast::Call& node, Span span);
  ExprPtr check_node(const ast::Index& node, Span span);
  Operand operand(const ast::Expression& expression);
  Operands operands(const std::vector<ast::Argument>& arguments);
  ExprPtr invoke(const ExprPtr& function, Operands& operands, Span span);
  ExprPtr file_fact(const ast::Name& fact, Operands& operands, Span span);
  ExprPtr index(const ExprPtr& object, Operands operands, Span span);
  ExprPtr report_unknown_function(const Meaning& name, const Operands& operands);
  void check_constant_pattern(const ExprPtr& call);

  // texts.cpp
  ExprPtr check_node(const ast::InterpolatedString& node, Span span);
  ExprPtr aligned(const ExprPtr& text, int64_t width, Span span);
  // Null unless it is a String.Format whose literal format names each scalar argument once, in order.
  ExprPtr try_concatenation(const ExprPtr& call);

  // overloads.cpp
  ExprPtr try_overloads(const Candidates& candidates, Operands& operands, Span span);
  ExprPtr report_no_overload(const Candidates& candidates, Operands& operands, size_t receivers, Span span);
  std::optional<Match> match(const Candidate& candidate, Operands& operands, bool expanded);
  bool infer(Match& match, Operands& operands, std::vector<TypeRef>& bindings);
  void unify(TypeRef pattern, TypeRef actual, std::vector<TypeRef>& bindings, size_t first_free);
  ExprPtr convert(Operand& operand, TypeRef to);
  int compare(const Match& left, const Match& right, Operands& operands);
  int compare_targets(TypeRef source, TypeRef left, TypeRef right);
  ExprPtr build_call(Match& match, Operands& operands, Span span);

  // operators.cpp
  ExprPtr check_node(const ast::Unary& node, Span span);
  ExprPtr check_node(const ast::Binary& node, Span span);
  ExprPtr unary_on_values(ast::UnaryOperator op, const ExprPtr& operand, Span span);
  ExprPtr binary_on_values(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span);
  ExprPtr enum_operator(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span);
  ExprPtr declared_operator(const std::string& name, const ExprList& values, Span span);
  ExprPtr equality(const ExprPtr& left, const ExprPtr& right, Span span);
  ExprPtr coalesce(const ExprPtr& left, const ExprPtr& right);
  ExprPtr three_valued(BinaryOperator op, const ExprPtr& left, const ExprPtr& right);
  TypeRef promoted_type(const ExprPtr& left, const ExprPtr& right);

  // predicates.cpp
  ExprPtr check_node(const ast::In& node, Span span);
  ExprPtr check_node(const ast::Between& node, Span span);
  ExprPtr check_node(const ast::Like& node, Span span);
  ExprPtr check_node(const ast::Case& node, Span span);
  ExprPtr at_most(const ExprPtr& left, const ExprPtr& right, Span span);

  // construction.cpp
  ExprPtr check_node(const ast::New& node, Span span);
  ExprPtr check_node(const ast::NewArray& node, Span span);
  ExprPtr anonymous_object(const ast::New& node, Span span);
  ExprPtr construct(TypeRef type, Operands operands, Span span);
  TypeRef without_kept_func(TypeRef type, Span span);
  bool may_hold(const Expr& target, const Expr& function) const;
  ExprPtr user_struct(TypeRef type, const ast::New& node, Span span);
  ExprPtr sql_collection(TypeRef type, const ast::New& node, Span span);
  ExprPtr initialize(const ExprPtr& object, const ast::Initializer& initializer, Span span);

  // lambdas.cpp
  const LambdaBody& lambda_body(Operand& operand, const std::vector<TypeRef>& parameters);
  LambdaBody check_lambda(Operand& operand, const std::vector<TypeRef>& parameters);
  ExprPtr finish_lambda(const LambdaBody& body, TypeRef type, Span span);
  ExprPtr report_bad_lambda(Operand& operand, TypeRef type);
  ExprPtr declare_local(const ast::Name& name, TypeRef type);
  void open_transparent(const ExprPtr& record);

  // blocks.cpp
  ExprPtr statement(const ast::BlockStatement& statement);
  ExprPtr check_node(const ast::Assignment& node, Span span);
  ExprPtr check_statement(const ast::Block& node, Span span);
  ExprPtr check_statement(const ast::LocalDeclaration& node, Span span);
  ExprPtr check_statement(const ast::Evaluate& node, Span span);
  ExprPtr check_statement(const ast::Branch& node, Span span);
  ExprPtr check_statement(const ast::Loop& node, Span span);
  ExprPtr check_statement(const ast::ForEach& node, Span span);
  ExprPtr check_statement(const ast::Switch& node, Span span);
  ExprPtr check_statement(const ast::Jump& node, Span span);
  ExprPtr check_statement(const ast::Try& node, Span span);
  ExprPtr handler(const ast::Try::Catch& node);
  ExprPtr rethrow(const ExprPtr& exception, Span span);
  ExprPtr with_finally(const ExprPtr& body, const ast::BlockStatement& last, Span span);
  ExprPtr loop_body(const ast::BlockStatement& body, Labels labels);
  ExprPtr assign(const ast::Assignment& node, const ExprPtr& current,
                 const std::function<ExprPtr(const ExprPtr&)>& store, Span span);

  Context& context_;
  Conversions conversions_;
  std::span<const NamedColumn> columns_;
  AggregateHandler on_aggregate_;
  std::vector<NamedLocal> locals_;
  std::vector<Local> declared_;  // Not yet owned by a block.
  ExprPtr receiver_;             // Of the innermost `?.`.
  ExprPtr exception_;            // Of the innermost `catch`.
  Labels labels_;
  uint32_t lambda_start_ = 0;    // The locals of the innermost lambda have later ids.
  ExprList* results_ = nullptr;  // Of the innermost lambda.
  bool checked_ = false;
};

class ExpressionChecker::LocalScope {
 public:
  explicit LocalScope(ExpressionChecker& checker)
      : checker_(checker), names_(checker.locals_.size()), outer_(std::exchange(checker.declared_, {})) {}
  ~LocalScope() {
    checker_.locals_.resize(names_);
    checker_.declared_ = std::move(outer_);
  }
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;

  std::vector<Local> take_locals() { return std::exchange(checker_.declared_, {}); }
  // A block of `steps` that owns the locals and has the last step's value.
  ExprPtr block(ExprList steps, Span span, uint32_t label = 0) {
    if (steps.size() == 1 && label == 0 && (checker_.declared_.empty() || failed(steps[0]))) return steps[0];
    TypeRef type = steps.empty() || label != 0 ? Type::of(Type::kVoid) : steps.back()->type;
    return make({.op = Op::kBlock,
                 .type = type,
                 .span = span,
                 .operands = std::move(steps),
                 .id = label,
                 .locals = take_locals()});
  }

 private:
  ExpressionChecker& checker_;
  size_t names_;
  std::vector<Local> outer_;
};

}  // namespace usql::check
