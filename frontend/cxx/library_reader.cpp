// Reads what is annotated as in stdlib/core/declare.h.
#include "frontend/cxx/walker.h"

namespace usql::cxx {
namespace {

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
      reading_.type_names.push_back(spelling(context_.getCanonicalTagType(tag)));
      if (size_of(context_.getCanonicalTagType(tag)) != sizeof(int32_t))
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
    QualType instance = context_.getCanonicalTagType(&record);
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
    return sema_.CheckTemplateIdType(clang::ElaboratedTypeKeyword::None, clang::TemplateName(&generic), location, list,
                                     nullptr, false);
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

}  // namespace

Reading read_library(clang::ASTUnit& unit) { return LibraryReader(unit).read(); }

}  // namespace usql::cxx
