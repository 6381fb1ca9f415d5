// Walks Clang's declarations. Reader holds what the library and code-behind share; each has a subclass for which
// declarations count and how their parameters are passed.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Sema/Sema.h>

#include "frontend/cxx/operators.h"
#include "frontend/cxx/reader.h"
#include "frontend/cxx/type_names.h"

namespace usql::cxx {

using clang::QualType;
using llvm::dyn_cast;

inline bool is_public(const clang::Decl& declaration) {
  return declaration.getAccess() == clang::AS_public || declaration.getAccess() == clang::AS_none;
}

inline bool is_writable_reference(QualType type) {
  return type->isLValueReferenceType() && !type.getNonReferenceType().isConstQualified();
}

// Without the conversions that the compiler added.
inline const clang::Expr* as_written(const clang::Expr* value) { return value->IgnoreUnlessSpelledInSource(); }

// `{}`, `X()`, nullptr or std::nullopt.
inline bool is_nothing(const clang::Expr* value) {
  value = as_written(value);
  if (const auto* cast = dyn_cast<clang::CXXFunctionalCastExpr>(value)) return is_nothing(cast->getSubExpr());
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(value)) {
    if (construction->getNumArgs() == 0) return true;
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(value)) {
    return (list->getSyntacticForm() ? list->getSyntacticForm() : list)->getNumInits() == 0;
  }
  return value->getType()->isNullPtrType() || is_class(value->getType(), "std", "nullopt_t");
}

class Reader {
 public:
  explicit Reader(clang::ASTUnit& unit)
      : context_(unit.getASTContext()), sema_(unit.getSema()), policy_(context_.getLangOpts()) {
    policy_.SuppressUnwrittenScope = true;
    policy_.PrintAsCanonical = true;
  }
  virtual ~Reader() = default;

 protected:
  // Called with each public declaration of a namespace or plain class that is outside system headers.
  virtual void visit(clang::NamedDecl& declaration) = 0;
  // Sets the type, the passing and the default.
  virtual void read_parameter(const clang::ParmVarDecl& declared, Parameter& parameter, Member& member) = 0;
  virtual std::string result_name(QualType type) = 0;

  void walk(const clang::DeclContext& scope) {
    // Declarations that are not loaded yet belong to the precompiled header.
    for (clang::Decl* declaration : scope.noload_decls()) {
      const clang::SourceLocation location = declaration->getLocation();
      if (declaration->isImplicit() || context_.getSourceManager().isInSystemHeader(location)) continue;
      if (auto* named = dyn_cast<clang::NamedDecl>(declaration)) visit(*named);
      const bool is_class = declaration->getKind() == clang::Decl::CXXRecord;
      if (is_class || llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
        walk(*llvm::cast<clang::DeclContext>(declaration));
      }
    }
  }

  // Scripts can name functions that need no object, and constants.
  bool is_member(clang::NamedDecl& declaration) {
    if (!declaration.getIdentifier() || declaration.isImplicit() || !is_public(declaration)) return false;
    if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration)) {
      return variable->getKind() == clang::Decl::Var &&
             context_.getBaseElementType(variable->getType()).isConstQualified();
    }
    clang::FunctionDecl* function = declaration.getAsFunction();
    if (!function || function->isDeleted() || function->isCXXInstanceMember() || function->isMain()) return false;
    if (function->isTemplated()) return true;
    if (function->getTrailingRequiresClause()) {
      clang::ConstraintSatisfaction satisfaction;
      if (sema_.CheckFunctionConstraints(function, satisfaction) || !satisfaction.IsSatisfied) return false;
    }
    if (function->getReturnType()->isUndeducedType()) sema_.DeduceReturnType(function, function->getLocation(), false);
    return true;
  }

  // Where scripts cannot use the member, `unusable_because` says why.
  Member& add_member(const std::string& owner, clang::NamedDecl& declaration) {
    Member& member = reading_.declarations.members.emplace_back(Member{owner, declaration.getNameAsString()});
    Callee& callee = reading_.callees.emplace_back(Callee{&declaration, qualified_name(declaration)});
    member.place = place_of(declaration);
    member.is_impure = annotation(declaration, "usql.impure").has_value();

    const clang::FunctionDecl* function = declaration.getAsFunction();
    if (function && (function->isTemplated() || function->isVariadic())) {
      member.result = "System.Object";
      member.unusable_because = function->isTemplated() ? "it is a template" : "it takes '...'";
      return member;
    }
    const QualType result = function ? function->getReturnType() : llvm::cast<clang::VarDecl>(declaration).getType();
    callee.result = spelling(result.getNonReferenceType().getUnqualifiedType());
    member.result = result_name(result.getNonReferenceType());
    require_type(member.result, "its result", result, member);
    if (!function) {
      member.name = "get_" + member.name;
      member.can_throw = false;
      callee.is_constant = true;
      return member;
    }

    const auto* type =
        sema_.ResolveExceptionSpec(function->getLocation(), function->getType()->castAs<clang::FunctionProtoType>());
    member.can_throw = !type || !type->isNothrow();
    member.throws_only_for_null = annotation(*function, "usql.throws_for_null").has_value();
    for (const clang::ParmVarDecl* declared : function->parameters()) {
      Parameter parameter{parameter_name(*function, declared->getFunctionScopeIndex())};
      parameter.is_key = annotation(*declared, "usql.key").has_value();
      read_parameter(*declared, parameter, member);
      require_type(parameter.type, "its parameter '" + parameter.name + "'", declared->getType(), member);
      member.parameters.push_back(std::move(parameter));
      callee.parameters.push_back(spelling(declared->getType().getUnqualifiedType()));
    }
    return member;
  }

  TypeDeclaration& add_enum(std::string name, const clang::EnumDecl& declaration) {
    TypeDeclaration type{std::move(name), 0, TypeKind::kEnum, sizeof(int32_t)};
    for (const clang::EnumConstantDecl* each : declaration.enumerators()) {
      type.enumerators.push_back({each->getNameAsString(), static_cast<int32_t>(each->getInitVal().getExtValue())});
    }
    return reading_.declarations.types.emplace_back(std::move(type));
  }

  static const clang::Expr* default_of(const clang::ParmVarDecl& declared) {
    if (declared.hasUninstantiatedDefaultArg()) return declared.getUninstantiatedDefaultArg();
    return declared.hasDefaultArg() ? declared.getDefaultArg() : nullptr;
  }

  std::optional<Constant> evaluate_number(const clang::Expr& value, QualType type) const {
    clang::Expr::EvalResult result;
    if (!(type->isArithmeticType() || type->isEnumeralType()) || value.isValueDependent() ||
        !value.EvaluateAsRValue(result, context_) || result.HasSideEffects) {
      return std::nullopt;
    }
    if (result.Val.isFloat() && !primitive_name(type).empty()) return result.Val.getFloat().convertToDouble();
    if (!result.Val.isInt()) return std::nullopt;
    const auto bits = static_cast<int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue());
    return type->isFloatingType() ? Constant(static_cast<double>(bits)) : Constant(bits);
  }

  std::string spelling(QualType type) const { return type.getCanonicalType().getAsString(policy_); }

  static void require_type(std::string& name, const std::string& what, QualType type, Member& member) {
    if (!name.empty()) return;
    name = "System.Object";
    if (!member.unusable_because.empty()) return;
    member.unusable_because = what + " has the type '" + type.getAsString() + "', which scripts do not have";
  }

  clang::ASTContext& context_;
  clang::Sema& sema_;
  Reading reading_;

 private:
  // Any declaration of the function may be the one that names it.
  static std::string parameter_name(const clang::FunctionDecl& function, unsigned index) {
    for (const clang::FunctionDecl* each : function.redecls()) {
      if (each->getParamDecl(index)->getIdentifier()) return each->getParamDecl(index)->getNameAsString();
    }
    return "argument" + std::to_string(index + 1);
  }

  std::string qualified_name(const clang::NamedDecl& declaration) const {
    std::string name = "::";
    llvm::raw_string_ostream stream(name);
    declaration.printQualifiedName(stream, policy_);
    return name;
  }

  clang::PrintingPolicy policy_;
};

Reading read_library(clang::ASTUnit& unit);
Reading read_code_behind(clang::ASTUnit& unit);

}  // namespace usql::cxx
