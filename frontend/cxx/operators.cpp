#include "frontend/cxx/operators.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/QualTypeNames.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/cxx/type_names.h"

namespace usql::cxx {
namespace {

using clang::QualType;
using Kind = Operator::Kind;

// Larger states would crowd a table of groups out of the cache.
constexpr int64_t kLargestInlineState = 256;

QualType bare(QualType type) { return type.getNonReferenceType().getCanonicalType().getUnqualifiedType(); }

std::optional<Kind> kind_of(const clang::CXXRecordDecl& record, const clang::CXXMethodDecl& method) {
  if (!method.getIdentifier() || method.getAccess() != clang::AS_public || method.isTemplated()) return std::nullopt;
  const auto takes = [&](const char* name) {
    return method.getNumParams() != 0 && is_class(bare(method.parameters().back()->getType()), "usql", name);
  };
  for (const Kind kind :
       {Kind::kExtract, Kind::kProcess, Kind::kApply, Kind::kReduce, Kind::kCombine, Kind::kOutput, Kind::kAggregate}) {
    if (method.getName() != llvm::StringRef(method_name(kind))) continue;
    if (kind == Kind::kAggregate ? method.isInstance() && find_method(record, "Terminate")
                                 : takes(kind == Kind::kOutput ? "Sink" : "Emit"))
      return kind;
  }
  return std::nullopt;
}

Struct read_row(QualType type, std::string& fault) {
  type = bare(type);
  if (is_class(type, "usql", "Row")) return {.name = "usql::Row", .cxx_name = "::usql::Row", .is_dynamic = true};
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const std::string own = record ? struct_fault(*record) : "it is not a struct";
  if (own.empty()) return read_struct(*record);
  fault = "'" + type.getAsString() + "' cannot be a row: " + own;
  return {};
}

// Its own declarations, and those of its public bases that these do not hide.
std::vector<clang::NamedDecl*> members_of(const clang::CXXRecordDecl& record) {
  std::vector<clang::NamedDecl*> members;
  for (clang::Decl* each : record.decls()) {
    if (auto* named = llvm::dyn_cast<clang::NamedDecl>(each); named && named->getIdentifier()) members.push_back(named);
  }
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
    if (parent == nullptr || base.getAccessSpecifier() != clang::AS_public) continue;
    for (clang::NamedDecl* each : members_of(*parent)) {
      if (record.lookup(each->getDeclName()).empty()) members.push_back(each);
    }
  }
  return members;
}

// Such an object may point into itself, and so cannot be moved as bytes.
bool holds_pointer(QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::CXXRecordDecl* record = element->getAsCXXRecordDecl();
  if (record == nullptr) return element->isPointerType() || element->isReferenceType();
  return llvm::any_of(record->fields(), [](const auto* field) { return holds_pointer(field->getType()); }) ||
         llvm::any_of(record->bases(), [](const auto& base) { return holds_pointer(base.getType()); });
}

// Sets `fault` if the class has a method of this name that the job would never call.
void check_optional_method(const clang::CXXRecordDecl& record, const std::string& name, const std::string& parameter,
                           llvm::function_ref<bool(QualType)> fits, std::string& fault) {
  const auto is_callable = [&](const clang::NamedDecl* each) {
    const clang::FunctionDecl* method = each->getAsFunction();
    return each->getName() == name && each->getAccess() == clang::AS_public && method && method->getNumParams() == 1 &&
           (method->isTemplated() || fits(bare(method->getParamDecl(0)->getType())));
  };
  const std::vector<clang::NamedDecl*> members = members_of(record);
  if (llvm::any_of(members, [&](const auto* each) { return each->getName() == name; }) &&
      llvm::none_of(members, is_callable)) {
    fault = "its " + name + " must be public and take " + parameter;
  }
}

// A use that is not a call may stand for several.
int count_emits(const clang::Stmt* code, const clang::Decl* emit) {
  const auto is_emit = [&](const clang::Stmt* each) {
    const auto* name = llvm::dyn_cast_or_null<clang::DeclRefExpr>(each);
    return name && name->getDecl() == emit;
  };
  if (code == nullptr || is_emit(code)) return code == nullptr ? 0 : 2;
  int count = 0;
  for (const clang::Stmt* child : code->children()) {
    count += llvm::isa<clang::CXXOperatorCallExpr>(code) && is_emit(child) ? 1 : count_emits(child, emit);
  }
  return count;
}

bool is_splittable(const clang::CXXRecordDecl& record) {
  return llvm::any_of(members_of(record), [](const clang::Decl* each) {
    const auto* flag = llvm::dyn_cast<clang::VarDecl>(each);
    const clang::APValue* value = flag && flag->getIdentifier() && flag->getName() == "splittable" && flag->hasInit()
                                      ? flag->evaluateValue()
                                      : nullptr;
    return value && value->isInt() && value->getInt() != 0;
  });
}

void read_state(const clang::CXXRecordDecl& record, Operator& op, std::string& fault) {
  const clang::ASTContext& context = record.getASTContext();
  const clang::TypeInfoChars layout = context.getTypeInfoInChars(context.getCanonicalTagType(&record));
  const bool is_inline = record.isTriviallyCopyable() && !holds_pointer(context.getCanonicalTagType(&record)) &&
                         layout.Align.getQuantity() <= 8 && layout.Width.getQuantity() <= kLargestInlineState;
  op.state_size = static_cast<uint32_t>(sizeof(void*) + (is_inline ? (layout.Width.getQuantity() + 7) / 8 * 8 : 0));
  // A partial state may go to disk, which an object on the heap cannot.
  op.is_mergeable = is_inline && find_method(record, "Merge");
  check_optional_method(
      record, "Merge", "one of its own class",
      [&](QualType type) {
        const clang::CXXRecordDecl* other = type->getAsCXXRecordDecl();
        return other && (other->getCanonicalDecl() == record.getCanonicalDecl() || record.isDerivedFrom(other));
      },
      fault);
  if (!record.hasDefaultConstructor()) fault = "an aggregator needs a default constructor";
}

}  // namespace

std::string place_of(const clang::Decl& declaration) {
  const clang::PresumedLoc place =
      declaration.getASTContext().getSourceManager().getPresumedLoc(declaration.getLocation());
  return std::string(place.getFilename()) + ":" + std::to_string(place.getLine());
}

std::string spelling_of(QualType type, const clang::ASTContext& context) {
  clang::PrintingPolicy policy(context.getLangOpts());
  policy.SuppressUnwrittenScope = true;
  return clang::TypeName::getFullyQualifiedName(type.getCanonicalType(), context, policy, true);
}

std::vector<clang::CXXMethodDecl*> methods_of(const clang::CXXRecordDecl& record) {
  std::vector<clang::CXXMethodDecl*> methods;
  for (clang::NamedDecl* each : members_of(record)) {
    if (auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(each)) methods.push_back(method);
  }
  return methods;
}

const clang::CXXMethodDecl* find_method(const clang::CXXRecordDecl& record, llvm::StringRef name) {
  for (const clang::CXXMethodDecl* method : methods_of(record)) {
    if (method->getName() == name && method->getAccess() == clang::AS_public) return method;
  }
  return nullptr;
}

bool is_operator_class(const clang::CXXRecordDecl& record) {
  return record.hasDefinition() && llvm::any_of(methods_of(*record.getDefinition()), [&](const auto* method) {
           return kind_of(*record.getDefinition(), *method).has_value();
         });
}

std::string struct_fault(const clang::CXXRecordDecl& record) {
  // A struct that holds a vector of itself would have a type without end.
  static thread_local std::set<const clang::Decl*> open;
  if (!record.hasDefinition() || !record.getIdentifier() || record.getKind() != clang::Decl::CXXRecord ||
      record.isUnion() || record.isLocalClass() || record.isDependentType() || !record.isAggregate() ||
      record.getNumBases() != 0 || is_operator_class(record) ||
      record.getASTContext().getSourceManager().isInSystemHeader(record.getLocation())) {
    return "it is not a plain struct, with public fields and no base, constructor or template parameter";
  }
  for (const clang::Decl* scope = &record; llvm::isa<clang::CXXRecordDecl>(scope);
       scope = llvm::cast<clang::Decl>(scope->getDeclContext())) {
    if (scope->getAccess() == clang::AS_private || scope->getAccess() == clang::AS_protected) return "it is not public";
  }
  if (!open.insert(record.getCanonicalDecl()).second) return "it holds itself";
  std::string fault;
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->getIdentifier() && !holds_span(field->getType()) && !user_type_name(field->getType(), false).empty())
      continue;
    fault = "its field '" + field->getNameAsString() + "' has the type '" + field->getType().getAsString() +
            "', which a column cannot";
  }
  open.erase(record.getCanonicalDecl());
  return fault;
}

Struct read_struct(const clang::CXXRecordDecl& record) {
  const clang::ASTContext& context = record.getASTContext();
  Struct result{dotted_name(record), spelling_of(context.getCanonicalTagType(&record), context),
                place_of(*record.getDefinition())};
  for (const clang::FieldDecl* field : record.fields()) {
    result.fields.push_back({field->getNameAsString(), user_type_name(field->getType(), false),
                             spelling_of(bare(field->getType()), context), place_of(*field)});
  }
  return result;
}

std::optional<Operator> read_operator(const clang::CXXRecordDecl& record, const clang::CXXMethodDecl& method,
                                      std::string& fault) {
  const std::optional<Kind> kind = kind_of(record, method);
  if (!kind) return std::nullopt;
  Operator op{*kind, spelling_of(record.getASTContext().getCanonicalTagType(&record), record.getASTContext())};
  if (kind == Kind::kAggregate) return read_state(record, op, fault), op;
  op.is_splittable = is_splittable(record);
  const clang::FunctionDecl* body = method.getDefinition();
  op.emits_in_one_place = body && count_emits(body->getBody(), body->parameters().back()) == 1;
  if (method.getType()->castAs<clang::FunctionProtoType>()->isNothrow())
    fault = "it is noexcept, but the script's own errors pass through it";
  for (const char* name : {"Open", "Close"}) {
    if (kind == Kind::kOutput)
      check_optional_method(
          record, name, "a usql::Sink&", [](QualType type) { return is_class(type, "usql", "Sink"); }, fault);
  }
  const QualType first = method.getParamDecl(0)->getType();
  const size_t input_count = kind == Kind::kCombine ? 2 : 1;
  const char* wrapper = kind == Kind::kExtract                            ? "Input"
                        : kind == Kind::kReduce || kind == Kind::kCombine ? "Rows"
                                                                          : nullptr;
  for (size_t i = 0; i < input_count; ++i) {
    const QualType type =
        bare(method.getParamDecl(method.getNumParams() == input_count + 1 ? static_cast<unsigned>(i) : 0)->getType());
    if (method.getNumParams() != input_count + 1 || (wrapper && !is_class(type, "usql", wrapper))) {
      fault = "its parameters are not those of docs/code-behind.md";
    } else if (!wrapper && first->isLValueReferenceType() && !first.getNonReferenceType().isConstQualified()) {
      fault = "its row must be a value or a const reference";
    } else if (kind != Kind::kExtract) {
      op.inputs.push_back(read_row(wrapper ? template_argument(type, 0) : type, fault));
    }
  }
  if (kind != Kind::kOutput)
    op.output = read_row(template_argument(bare(method.parameters().back()->getType()), 0), fault);
  return op;
}

}  // namespace usql::cxx
