// Walks Clang's declarations. Reader holds what the library and code-behind share; each has a subclass for which
// declarations count and how their parameters are passed.
#include "frontend/cxx/reader.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Sema/Sema.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/cxx/operators.h"
#include "frontend/cxx/type_names.h"

namespace usql::cxx {
namespace {

using clang::QualType;
using llvm::dyn_cast;

bool is_public(const clang::Decl& declaration) {
  return declaration.getAccess() == clang::AS_public || declaration.getAccess() == clang::AS_none;
}

bool is_writable_reference(QualType type) {
  return type->isLValueReferenceType() && !type.getNonReferenceType().isConstQualified();
}

// Without the conversions that the compiler added.
const clang::Expr* as_written(const clang::Expr* value) { return value->IgnoreUnlessSpelledInSource(); }

// `{}`, `X()`, nullptr or std::nullopt.
bool is_nothing(const clang::Expr* value) {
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
    policy_.PrintCanonicalTypes = true;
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

class LibraryReader : public Reader {
 public:
  using Reader::Reader;

  Reading read() && {
    const clang::ASTContext& c = context_;
    for (const QualType type : {c.BoolTy, c.SignedCharTy, c.UnsignedCharTy, c.ShortTy, c.UnsignedShortTy, c.IntTy,
                                c.UnsignedIntTy, c.LongTy, c.UnsignedLongTy, c.FloatTy, c.DoubleTy, c.Char16Ty}) {
      reading_.declarations.types.push_back({primitive_name(type), 0, TypeKind::kValue, size_of(type)});
      reading_.type_names.push_back(spelling(type));
    }
    walk(*context_.getTranslationUnitDecl());
    // Only now is it known which classes are used through pointers.
    for (clang::CXXRecordDecl* record : classes_) add_class(*record);
    for (TypeDeclaration& type : reading_.declarations.types) {
      type.ops_symbol = "usql_ops_" + symbol_part(type.name) + std::to_string(type.arity);
    }
    return std::move(reading_);
  }

 private:
  static constexpr uint32_t kLargestValue = 16;

  static std::string symbol_part(std::string text) {
    llvm::replace_copy_if(text, text.begin(), [](char c) { return !llvm::isAlnum(c); }, '_');
    return text + "_";
  }

  void visit(clang::NamedDecl& declaration) override {
    auto* generic = dyn_cast<clang::ClassTemplateDecl>(&declaration);
    if (generic && generic->getName() == "Generic") generic_ = generic;
    auto* tag = generic ? generic->getTemplatedDecl() : dyn_cast<clang::TagDecl>(&declaration);
    if (!tag || !tag->isThisDeclarationADefinition() || llvm::isa<clang::ClassTemplateSpecializationDecl>(tag)) return;

    auto* record = dyn_cast<clang::CXXRecordDecl>(tag);
    if (const std::optional<std::string> name = annotation(*tag, "usql.type:"); name && record) {
      classes_.push_back(record);
    } else if (name) {
      add_enum(*name, *llvm::cast<clang::EnumDecl>(tag));
      reading_.type_names.push_back(spelling(context_.getTagDeclType(tag)));
      if (size_of(context_.getTagDeclType(tag)) != sizeof(int32_t))
        reading_.faults.push_back(*name + " is not an int32_t");
    }
    for (const bool is_extension : {false, true}) {
      const std::optional<std::string> owner = annotation(*tag, is_extension ? "usql.extensions:" : "usql.members:");
      if (owner && (generic || !record)) reading_.faults.push_back("the members of " + *owner + " need a plain struct");
      std::set<std::string> seen;
      if (owner && record && !generic) add_members(*owner, is_extension, *record, seen);
    }
  }

  // A member hides one of a base that has the same name and parameters.
  void add_members(const std::string& owner, bool is_extension, const clang::CXXRecordDecl& record,
                   std::set<std::string>& seen) {
    for (clang::Decl* each : record.decls()) {
      auto* declaration = dyn_cast<clang::NamedDecl>(each);
      if (!declaration || !is_member(*declaration)) continue;
      Member& member = add_member(owner, *declaration);
      if (!seen.insert(member.name + "(" + llvm::join(reading_.callees.back().parameters, ",")).second) {
        reading_.declarations.members.pop_back();
        reading_.callees.pop_back();
        continue;
      }
      if (!member.unusable_because.empty()) {
        reading_.faults.push_back(member.place + ": " + owner + "." + member.name + ": " + member.unusable_because);
      }
      const bool is_conversion = member.name.starts_with("op_Implicit") || member.name.starts_with("op_Explicit");
      member.name.resize(is_conversion ? strlen("op_Implicit") : std::min(member.name.find("__"), member.name.size()));
      member.is_extension = is_extension;
      // Owners that share a base share its thunks. Overloads are numbered, so that other members keep their symbols.
      std::string& symbol = symbols_[declaration];
      if (symbol.empty()) {
        symbol = "usql_" + symbol_part(owner) + member.name + "_";
        symbol += std::to_string(overloads_[symbol]++);
      }
      member.symbol = symbol;
    }
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      if (base.getAccessSpecifier() != clang::AS_public) continue;
      add_members(owner, is_extension, *base.getType()->getAsCXXRecordDecl(), seen);
    }
  }

  void add_class(clang::CXXRecordDecl& record) {
    TypeDeclaration type{*annotation(record, "usql.type:")};
    type.base = annotation(record, "usql.base:").value_or("");
    QualType instance = context_.getRecordType(&record);
    if (clang::ClassTemplateDecl* generic = record.getDescribedClassTemplate()) {
      std::vector<clang::TemplateArgument> arguments;
      for (; type.arity < generic->getTemplateParameters()->size(); ++type.arity) {
        const clang::TemplateArgument index(context_, context_.MakeIntValue(type.arity, context_.IntTy),
                                            context_.IntTy);
        arguments.emplace_back(instantiate(*generic_, index));
      }
      instance = instantiate(*generic, arguments);
    }
    if (instance.isNull() || !sema_.isCompleteType(record.getLocation(), instance)) {
      reading_.faults.push_back(type.name + " cannot be instantiated with T0, T1 and so on");
      return;
    }
    // A generic's size says nothing of its kind, since Slots stand in for its arguments.
    const bool is_reference = reference_types_.contains(record.getCanonicalDecl()) || !type.base.empty() ||
                              record.isPolymorphic() || (type.arity == 0 && size_of(instance) > kLargestValue);
    type.kind = is_reference ? TypeKind::kReference : TypeKind::kValue;
    type.size = is_reference ? sizeof(void*) : size_of(instance);
    reading_.declarations.types.push_back(std::move(type));
    reading_.type_names.push_back(spelling(instance) + (is_reference ? "*" : ""));
  }

  QualType instantiate(clang::ClassTemplateDecl& generic, llvm::ArrayRef<clang::TemplateArgument> arguments) {
    const clang::SourceLocation location = generic.getLocation();
    clang::TemplateArgumentListInfo list(location, location);
    for (const clang::TemplateArgument& each : arguments) {
      list.addArgument(sema_.getTrivialTemplateArgumentLoc(each, QualType(), location));
    }
    return sema_.CheckTemplateIdType(clang::TemplateName(&generic), location, list);
  }

  uint32_t size_of(QualType type) const { return context_.getTypeSizeInChars(type).getQuantity(); }
  std::string name_of(QualType type) { return library_type_name(type, reference_types_); }
  std::string result_name(QualType type) override { return type->isVoidType() ? "System.Void" : name_of(type); }

  void read_parameter(const clang::ParmVarDecl& declared, Parameter& parameter, Member& member) override {
    const QualType type = declared.getType().getNonReferenceType();
    const auto is = [&](const char* name) { return is_class(type, "usql", name); };
    if (is("Arena") || is("Memo")) {
      parameter.passing = is("Arena") ? Passing::kArena : Passing::kMemo;
      parameter.type = "System.Void";
    } else if (is("TypeOf") || is("Yield") || is("ArrayYield") || is("Params") || is("Each")) {
      parameter.type = name_of(template_argument(type, 0));
      if (parameter.type.empty()) return;
      const bool is_array = is("ArrayYield") || is("Params");
      std::string many =
          is_array ? parameter.type + "[]" : "System.Collections.Generic.IEnumerable<" + parameter.type + ">";
      if (is("TypeOf")) {
        parameter.passing = Passing::kTypeOf;
      } else if (is("Params") || is("Each")) {
        parameter.passing = is_array ? Passing::kParams : Passing::kEach;
        parameter.type = std::move(many);
      } else {
        parameter.passing = is_array ? Passing::kArrayYield : Passing::kYield;
        if (member.result != "System.Boolean") member.unusable_because = "an iterator returns bool";
        member.result = std::move(many);
      }
    } else {
      parameter.type = name_of(type);
      if (is_writable_reference(declared.getType())) parameter.passing = Passing::kOut;
      if (parameter.name == "self") parameter.passing = Passing::kSelf;
    }
    if (const clang::Expr* value = default_of(declared)) {
      parameter.default_value = is_nothing(value) ? Constant() : evaluate_number(*value, type);
      if (!parameter.default_value) member.unusable_because = "the default of '" + parameter.name + "' is no constant";
    }
  }

  clang::ClassTemplateDecl* generic_ = nullptr;
  std::vector<clang::CXXRecordDecl*> classes_;
  std::set<const clang::Decl*> reference_types_;
  std::map<const clang::Decl*, std::string> symbols_;
  std::map<std::string, int> overloads_;
};

class CodeBehindReader : public Reader {
 public:
  using Reader::Reader;

  Reading read() && {
    walk(*context_.getTranslationUnitDecl());
    // The class of a field is complete before the class that holds it.
    llvm::sort(classes_, [&](const clang::Decl* left, const clang::Decl* right) {
      return context_.getSourceManager().isBeforeInTranslationUnit(left->getEndLoc(), right->getEndLoc());
    });
    for (clang::CXXRecordDecl* record : classes_) add_class(*record);
    return std::move(reading_);
  }

 private:
  void visit(clang::NamedDecl& declaration) override {
    const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
    if (function && function->doesThisDeclarationHaveABody() && function->isExternallyVisible() &&
        !function->isTemplated()) {
      reading_.definitions.push_back(function);
    }
    auto* record = dyn_cast<clang::CXXRecordDecl>(&declaration);
    if (record && record->getKind() == clang::Decl::CXXRecord && record->isThisDeclarationADefinition() &&
        record->getIdentifier() && !record->isDependentType() && is_reachable(*record)) {
      classes_.push_back(record);
    }
    // The newest declaration has all the default arguments.
    if (&declaration != declaration.getMostRecentDecl() || !is_reachable(declaration)) return;
    if (const auto* enumeration = dyn_cast<clang::EnumDecl>(&declaration)) {
      if (is_script_enum(*enumeration))
        add_enum(dotted_name(declaration), *enumeration).ops_symbol = kUserEnumOpsSymbol;
      return;
    }
    if (!is_member(declaration) || (function && function->isFunctionTemplateSpecialization())) return;
    add_function(declaration);
  }

  void add_class(clang::CXXRecordDecl& record) {
    const llvm::SaveAndRestore scope(is_in_operator_, is_operator_class(record));
    if (is_in_operator_) return add_operator(record);
    if (!struct_fault(record).empty()) return;
    const Struct& declared = reading_.structs.emplace_back(read_struct(record));
    if (declared.fields.empty()) return;
    reading_.declarations.types.push_back({.name = declared.name,
                                           .kind = TypeKind::kReference,
                                           .size = sizeof(void*),
                                           .ops_symbol = kAnonymousOpsSymbol,
                                           .fields = declared.fields});
    for (clang::CXXMethodDecl* method : record.methods()) {
      if (!method->isConst() || !method->getIdentifier() || !is_public(*method) || method->isDeleted()) continue;
      Member& member = add_function(*method);
      const bool has_arena = !member.parameters.empty() && member.parameters[0].passing == Passing::kArena;
      member.parameters.insert(member.parameters.begin() + (has_arena ? 1 : 0),
                               {"this", declared.name, Passing::kSelf});
      member.can_throw = true;
      std::vector<std::string>& types = reading_.callees.back().parameters;
      types.insert(types.begin(), declared.cxx_name);
    }
  }

  void add_operator(clang::CXXRecordDecl& record) {
    const std::string owner = dotted_name(record);
    for (clang::CXXMethodDecl* method : methods_of(record)) {
      std::string fault;
      const std::optional<Operator> op = read_operator(record, *method, fault);
      if (!op) continue;
      Member& member = add_member(owner, *method);
      if (op->kind == Operator::Kind::kAggregate) {
        const QualType result = find_method(record, "Terminate")->getReturnType();
        member.result = result_name(result.getNonReferenceType());
        member.unusable_because.clear();
        require_type(member.result, "the result of Terminate", result, member);
        if (llvm::count_if(member.parameters, [](const Parameter& each) { return each.type == "System.Object"; }) !=
            0) {
          fault = "a parameter of Accumulate has a type that scripts do not have";
        }
        if (fault.empty()) fault = member.unusable_because;
      }
      member.name = "op_" + member.name;
      member.unusable_because = fault;
      member.is_user_code = true;
      member.op = std::make_shared<Operator>(*op);
      // Any of its methods may run, so the search for writable globals starts from the whole class.
      reading_.callees.back().declaration = &record;
    }
    for (clang::NamedDecl* each : sema_.LookupConstructors(&record)) {
      auto* constructor = dyn_cast<clang::CXXConstructorDecl>(each);
      if (!constructor || constructor->isCopyOrMoveConstructor() || constructor->isDeleted() ||
          !is_public(*constructor))
        continue;
      Member& member = add_member(owner, *constructor);
      member.name = "New";
      member.result = kOperatorHandle;
      member.is_user_code = member.is_impure = member.can_throw = true;
      member.parameters.insert(member.parameters.begin(), {"memo", "System.Void", Passing::kMemo});
      reading_.callees.back().declaration = &record;
      reading_.callees.back().name = spelling_of(context_.getRecordType(&record), context_);
    }
  }

  Member& add_function(clang::NamedDecl& declaration) {
    Member& member = add_member(dotted_scope(declaration), declaration);
    member.is_user_code = true;
    const auto is_copied = [&](const std::string& type) {
      return type == "System.String" || type.ends_with("[]") || type.starts_with("Microsoft.Analytics.") ||
             struct_names_.contains(type);
    };
    if (is_copied(member.result))
      member.parameters.insert(member.parameters.begin(), {"arena", "System.Void", Passing::kArena});
    // Converting a string or a container may fail, whatever the function itself promises.
    member.can_throw |= is_copied(member.result) ||
                        llvm::any_of(member.parameters, [&](const Parameter& each) { return is_copied(each.type); });
    return member;
  }

  static bool is_reachable(const clang::Decl& declaration) {
    const auto* outer = dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext());
    return is_public(declaration) &&
           (!outer || (outer->getIdentifier() && !outer->isDependentType() && is_reachable(*outer)));
  }

  std::string result_name(QualType type) override {
    return type->isVoidType() && is_in_operator_ ? "System.Void" : name_of(type, true);
  }

  std::string name_of(QualType type, bool is_result) {
    std::string name = user_type_name(type, is_result);
    if (!name.empty() && !name.starts_with("System.") && type->isRecordType()) struct_names_.insert(name);
    return name;
  }

  void read_parameter(const clang::ParmVarDecl& declared, Parameter& parameter, Member& /*member*/) override {
    const QualType type = declared.getType().getNonReferenceType();
    if (!is_writable_reference(declared.getType())) parameter.type = name_of(type, false);
    const clang::Expr* value = default_of(declared);
    if (!value) return;
    const auto* text = dyn_cast<clang::StringLiteral>(as_written(value));
    if (text && text->isOrdinary() && parameter.type == "System.String") {
      parameter.default_value = text->getString().split('\0').first.str();
    } else if (is_class(type, "std", "optional") && is_nothing(value)) {
      parameter.default_value.emplace();
    } else {
      parameter.default_value = evaluate_number(*value, type);
    }
    parameter.has_computed_default = !parameter.default_value;
  }

  std::vector<clang::CXXRecordDecl*> classes_;
  std::set<std::string> struct_names_;
  bool is_in_operator_ = false;
};

}  // namespace

struct Unit::Log {
  std::string text;
  llvm::raw_string_ostream stream{text};
  clang::TextDiagnosticPrinter printer{stream, new clang::DiagnosticOptions};
};

Unit::Unit(const std::string& path, const std::string& text, const std::vector<std::string>& flags)
    : log_(std::make_unique<Log>()),
      ast_(clang::tooling::buildASTFromCodeWithArgs(
          text, flags, path, USQL_CLANG, std::make_shared<clang::PCHContainerOperations>(),
          clang::tooling::getClangStripDependencyFileAdjuster(), {}, &log_->printer)) {
  // Reading may instantiate templates, which can give messages.
  if (ast_) log_->printer.BeginSourceFile(ast_->getLangOpts(), &ast_->getPreprocessor());
}

Unit::Unit(Unit&&) noexcept = default;
Unit::~Unit() = default;

bool Unit::has_errors() const { return !ast_ || log_->printer.getNumErrors() > 0; }

const std::string& Unit::messages() const { return log_->text; }

Reading Unit::read_library() { return LibraryReader(*ast_).read(); }

Reading Unit::read_code_behind() { return CodeBehindReader(*ast_).read(); }

std::vector<std::string> Unit::included_files() const {
  const clang::SourceManager& sources = ast_->getSourceManager();
  std::set<std::string> paths;
  for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
    const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
    if (!entry.isFile() || isSystem(entry.getFile().getFileCharacteristic())) continue;
    const clang::SourceLocation directive = entry.getFile().getIncludeLoc();
    if (directive.isInvalid() || sources.isWrittenInBuiltinFile(directive)) continue;
    if (const auto file = entry.getFile().getContentCache().OrigEntry) paths.insert(file->getName().str());
  }
  return {paths.begin(), paths.end()};
}

}  // namespace usql::cxx
