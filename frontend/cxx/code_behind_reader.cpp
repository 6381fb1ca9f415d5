// Reads the code-behind's functions, constants, enums, structs and operators.
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/cxx/walker.h"

namespace usql::cxx {
namespace {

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
      reading_.callees.back().name = spelling_of(context_.getCanonicalTagType(&record), context_);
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

Reading read_code_behind(clang::ASTUnit& unit) { return CodeBehindReader(unit).read(); }

}  // namespace usql::cxx
