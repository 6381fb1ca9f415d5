// A search of everything that a function names. To name a function counts as calling it, and to construct an object
// as calling its destructor and virtual methods, which covers calls through pointers.
#include "frontend/cxx/globals.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/cxx/type_names.h"

namespace usql::cxx {
namespace {

using llvm::dyn_cast;

bool is_in_system_header(const clang::Decl& declaration) {
  return declaration.getASTContext().getSourceManager().isInSystemHeader(declaration.getLocation());
}

bool is_atomic(clang::QualType type) {
  return type->isAtomicType() || is_class(type, "std", "atomic") || is_class(type, "std", "atomic_flag");
}

bool is_writable_global(const clang::VarDecl& variable) {
  if (!variable.hasGlobalStorage() || variable.getTLSKind() != clang::VarDecl::TLS_None ||
      is_in_system_header(variable)) {
    return false;
  }
  clang::QualType type = variable.getType().getNonReferenceType();
  if (is_class(type, "std", "array") && !type.isConstQualified()) type = template_argument(type, 0);
  type = variable.getASTContext().getBaseElementType(type);
  return !type.isConstQualified() && !type->isFunctionType() && !is_atomic(type);
}

class Search {
 public:
  explicit Search(std::span<const clang::FunctionDecl* const> definitions) : definitions_(definitions) {}

  bool run(const clang::Decl& start) {
    reach(&start);
    if (const auto* record = dyn_cast<clang::CXXRecordDecl>(&start)) reach_whole(*record);
    while (!found_ && !pending_.empty()) visit(*pending_.pop_back_val());
    return found_;
  }

 private:
  void add(const clang::Stmt* statement) {
    if (statement) pending_.push_back(statement);
  }

  void reach_whole(const clang::CXXRecordDecl& record) {
    for (const clang::CXXMethodDecl* method : record.methods()) reach(method);
    for (const clang::FieldDecl* field : record.fields()) add(field->getInClassInitializer());
    for (const clang::CXXBaseSpecifier& base : record.bases()) reach_whole(*base.getType()->getAsCXXRecordDecl());
  }

  void visit(const clang::Stmt& statement) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&statement)) {
      if (name->isNonOdrUse() != clang::NOUR_Unevaluated) reach(name->getDecl());
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&statement)) {
      reach(member->getMemberDecl());
    } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&statement)) {
      reach(construction->getConstructor());
    } else if (const auto* inherited = dyn_cast<clang::CXXInheritedCtorInitExpr>(&statement)) {
      reach(inherited->getConstructor());
    } else if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(&statement)) {
      add(argument->getExpr());
    } else if (const auto* initializer = dyn_cast<clang::CXXDefaultInitExpr>(&statement)) {
      add(initializer->getExpr());
    } else if (const auto* list = dyn_cast<clang::InitListExpr>(&statement)) {
      reach(list->getType().isNull() ? nullptr : list->getType()->getAsCXXRecordDecl());
    }
    for (const clang::Stmt* child : statement.children()) add(child);
  }

  void reach(const clang::Decl* declaration) {
    if (!declaration || !seen_.insert(declaration).second) return;
    if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration)) {
      reach_function(*function);
    } else if (const auto* binding = dyn_cast<clang::BindingDecl>(declaration)) {
      reach(binding->getDecomposedDecl());
    } else if (const auto* variable = dyn_cast<clang::VarDecl>(declaration); variable && variable->hasGlobalStorage()) {
      found_ |= is_writable_global(*variable);
      // A constant may hold the address of a function or of another variable.
      add(variable->getAnyInitializer());
    } else if (const auto* record = dyn_cast<clang::CXXRecordDecl>(declaration); record && record->hasDefinition()) {
      reach(record->getDestructor());
      for (const clang::CXXMethodDecl* method : record->methods()) {
        if (method->isVirtual()) reach(method);
      }
    }
  }

  void reach_function(const clang::FunctionDecl& function) {
    if (annotation(function, "usql.thread_safe")) return;
    // Only a template of the system can call back into the user's code.
    if (is_in_system_header(function) && !function.isTemplateInstantiation()) return;
    const clang::FunctionDecl* definition = function.getDefinition();
    if (!definition) {
      // Overloads are not told apart, which errs towards one thread.
      const std::string name = dotted_name(function);
      for (const clang::FunctionDecl* each : definitions_) {
        if (dotted_name(*each) == name) reach(each);
      }
      return;
    }
    add(definition->getBody());
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
      reach(constructor->getParent());
      for (const clang::CXXCtorInitializer* each : constructor->inits()) add(each->getInit());
    }
    // A call from a script may leave out any of these.
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (parameter->hasInit()) add(parameter->getInit());
    }
  }

  std::span<const clang::FunctionDecl* const> definitions_;
  llvm::SmallVector<const clang::Stmt*> pending_;
  llvm::DenseSet<const clang::Decl*> seen_;
  bool found_ = false;
};

}  // namespace

bool reaches_writable_global(const clang::NamedDecl& start, std::span<const clang::FunctionDecl* const> definitions) {
  return Search(definitions).run(start);
}

}  // namespace usql::cxx
