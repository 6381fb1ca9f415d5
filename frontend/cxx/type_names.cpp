// Two mappings: the library's types carry their names in annotations; code-behind uses the standard containers.
#include "frontend/cxx/type_names.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/cxx/operators.h"

namespace usql::cxx {
namespace {

using clang::QualType;

constexpr const char* kString = "System.String";

const clang::ClassTemplateSpecializationDecl* as_instance(QualType type) {
  return llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
}

// For an instance, the template's own class, which has the annotations whether or not it was instantiated.
const clang::TagDecl* declared_tag(QualType type) {
  if (const auto* instance = as_instance(type)) return instance->getSpecializedTemplate()->getTemplatedDecl();
  return type->getAsTagDecl();
}

std::string generic_name(const std::string& name, const std::vector<std::string>& arguments) {
  if (llvm::is_contained(arguments, "")) return "";
  if (arguments.empty()) return name;
  return name == "[]" ? arguments[0] + "[]" : name + "<" + llvm::join(arguments, ",") + ">";
}

bool is_std(QualType type, llvm::StringRef name) { return is_class(type, "std", name); }

std::string or_null(QualType type, const std::string& name) {
  const bool is_value = type->isArithmeticType() || type->isEnumeralType() || is_class(type, "usql", "Decimal") ||
                        is_class(type, "usql", "DateTime") || is_class(type, "usql", "Guid");
  return is_value ? generic_name("System.Nullable", {name}) : name;
}

std::string user_container_name(QualType type, bool is_result) {
  const auto name_of = [&](QualType inner) {
    return holds_span(inner) && !is_result ? "" : user_type_name(inner, is_result);
  };
  const QualType first = template_argument(type, 0);
  if (is_std(type, "optional")) return is_std(first, "optional") ? "" : or_null(first, name_of(first));
  if (is_std(type, "map")) {
    const QualType value = template_argument(type, 1);
    const std::string key = name_of(first);
    // Scripts keep a map in its keys' own order, which is std::less for all but pointers.
    const bool is_ordered = is_std(template_argument(type, 2), "less") && !first->isPointerType();
    if (!is_ordered || is_std(first, "optional") || key.ends_with('>') || key.ends_with(']')) return "";
    return generic_name("Microsoft.Analytics.Types.Sql.SqlMap", {key, or_null(value, name_of(value))});
  }
  if (is_std(type, "span")) {
    const bool is_dynamic = as_instance(type)->getTemplateArgs()[1].getAsIntegral().isAllOnes();
    if (!is_result && !(is_dynamic && first.isConstQualified())) return "";
  }
  if (first->isStdByteType()) return "System.Byte[]";
  return generic_name("Microsoft.Analytics.Types.Sql.SqlArray", {name_of(first)});
}

}  // namespace

bool holds_span(QualType type) {
  return is_std(type, "span") ||
         ((is_std(type, "optional") || is_std(type, "vector")) && holds_span(template_argument(type, 0)));
}

std::optional<std::string> annotation(const clang::Decl& declaration, llvm::StringRef key) {
  for (const clang::Decl* each : declaration.redecls()) {
    for (const auto* attribute : each->specific_attrs<clang::AnnotateAttr>()) {
      llvm::StringRef text = attribute->getAnnotation();
      if (text.consume_front(key)) return text.str();
    }
  }
  return std::nullopt;
}

std::string dotted_scope(const clang::Decl& declaration) {
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope; scope = scope->getParent()) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(scope);
    if (named && named->getIdentifier() && !scope->isInlineNamespace()) return dotted_name(*named);
  }
  return "";
}

std::string dotted_name(const clang::NamedDecl& declaration) {
  const std::string scope = dotted_scope(declaration);
  return (scope.empty() ? "" : scope + ".") + declaration.getNameAsString();
}

bool is_class(QualType type, llvm::StringRef space, llvm::StringRef name) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && record->getName() == name && dotted_scope(*record) == space;
}

QualType template_argument(QualType type, unsigned index) {
  return as_instance(type)->getTemplateArgs()[index].getAsType();
}

std::string primitive_name(QualType type) {
  const auto* builtin = type->getAs<clang::BuiltinType>();
  switch (builtin ? builtin->getKind() : clang::BuiltinType::Void) {
    case clang::BuiltinType::Bool: return "System.Boolean";
    case clang::BuiltinType::SChar: return "System.SByte";
    case clang::BuiltinType::UChar: return "System.Byte";
    case clang::BuiltinType::Short: return "System.Int16";
    case clang::BuiltinType::UShort: return "System.UInt16";
    case clang::BuiltinType::Int: return "System.Int32";
    case clang::BuiltinType::UInt: return "System.UInt32";
    case clang::BuiltinType::Long:
    case clang::BuiltinType::LongLong: return "System.Int64";
    case clang::BuiltinType::ULong:
    case clang::BuiltinType::ULongLong: return "System.UInt64";
    case clang::BuiltinType::Float: return "System.Single";
    case clang::BuiltinType::Double: return "System.Double";
    case clang::BuiltinType::Char16: return "System.Char";
    default: return "";
  }
}

std::string library_type_name(QualType type, std::set<const clang::Decl*>& reference_types) {
  const auto name_of = [&](QualType inner) { return library_type_name(inner, reference_types); };
  const bool is_pointer = type->isPointerType();
  if (is_pointer) type = type->getPointeeType();
  const clang::TagDecl* tag = declared_tag(type);
  if (!tag) return is_pointer ? "" : primitive_name(type);

  std::vector<std::string> arguments;
  if (is_class(type, "usql", "Generic") && !is_pointer) {
    return "T" + std::to_string(as_instance(type)->getTemplateArgs()[0].getAsIntegral().getExtValue());
  }
  if (is_class(type, "usql", "Func") && !is_pointer) {
    const auto* signature = template_argument(type, 0)->castAs<clang::FunctionProtoType>();
    for (const QualType parameter : signature->param_types()) arguments.push_back(name_of(parameter));
    const QualType result = signature->getReturnType();
    arguments.push_back(result->isVoidType() ? "System.Void" : name_of(result));
    return generic_name("System.Func", arguments);
  }
  const std::optional<std::string> name = annotation(*tag, "usql.type:");
  if (!name) return "";
  if (is_pointer) reference_types.insert(tag->getCanonicalDecl());
  if (const auto* instance = as_instance(type)) {
    for (const clang::TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
      arguments.push_back(argument.getKind() == clang::TemplateArgument::Type ? name_of(argument.getAsType()) : "");
    }
  }
  return generic_name(*name, arguments);
}

std::string user_type_name(QualType type, bool is_result) {
  if (type->isStdByteType()) return "System.Byte";
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    return is_script_enum(*enumeration->getDecl()) ? dotted_name(*enumeration->getDecl()) : "";
  }
  const auto is_char = [](const clang::Type* element) {
    return element->isCharType() && primitive_name(QualType(element, 0)).empty();
  };
  if (type->isPointerType() || type->isArrayType()) {
    const clang::Type* element =
        type->isPointerType() ? type->getPointeeType().getTypePtr() : type->getArrayElementTypeNoTypeQual();
    return is_result && is_char(element) ? kString : "";
  }
  if (is_std(type, "basic_string") || is_std(type, "basic_string_view")) {
    return is_char(template_argument(type, 0).getTypePtr()) ? kString : "";
  }
  for (const char* name : {"Decimal", "DateTime", "Guid"}) {
    if (is_class(type, "usql", name)) return std::string("System.") + name;
  }
  for (const char* name : {"optional", "vector", "span", "map"}) {
    if (is_std(type, name)) return user_container_name(type, is_result);
  }
  if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
    return struct_fault(*record).empty() && !record->field_empty() ? dotted_name(*record) : "";
  }
  return primitive_name(type);
}

bool is_script_enum(const clang::EnumDecl& declaration) {
  const auto fits = [](const clang::EnumConstantDecl* each) {
    const llvm::APSInt& value = each->getInitVal();
    return value.isRepresentableByInt64() && llvm::isInt<32>(value.getExtValue());
  };
  return declaration.getIdentifier() && !declaration.isInStdNamespace() && declaration.isComplete() &&
         declaration.getAccess() != clang::AS_private && declaration.getAccess() != clang::AS_protected &&
         llvm::all_of(declaration.enumerators(), fits);
}

}  // namespace usql::cxx
