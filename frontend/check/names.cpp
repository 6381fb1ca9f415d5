// What a name stands for: a local, a column, a variable, a type or a namespace, tried in that order.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kUnknownColumn{"unknown-column", "there is no column '{}' here"};
constexpr Message kUnknownName{"unknown-name", "'{}' is not declared"};
constexpr Message kUnknownQualifiedColumn{"unknown-column", "'{}' has no column '{}'"};
constexpr Message kAmbiguousColumn{"ambiguous-column", "more than one column is named '{}'"};
constexpr Message kUnknownVariable{"unknown-variable", "variable '{}' is not declared"};
constexpr Message kRowsetAsValue{"rowset-as-value", "'{}' is a rowset, and a single value is needed here"};
constexpr Message kUnknownType{"unknown-type", "there is no type '{}'"};
constexpr Message kUnknownInNamespace{"unknown-name", "usqlc knows no '{}' in '{}'"};
constexpr Message kAbsentClass{"unknown-name", "the .NET type '{}' is not built in"};
constexpr Message kNotAValue{"not-a-value", "'{}' is a {}, and a value is needed here"};
constexpr Message kNullableReference{"nullable-reference", "'{}' can already be null, so it takes no '?'"};
constexpr Message kMapValueType{"map-value-type", "the values of a SQL.MAP must be nullable: write '{}'"};
constexpr Message kMapKeyType{"map-key-type", "'{}' cannot be the key of a SQL.MAP"};

constexpr std::string_view kLibraryNote =
    "docs/library.md lists what is built in; anything else can be written as C++ code-behind";

// Those that scripts name without a namespace, and that would otherwise be taken for a misspelt column.
bool is_absent_class(std::string_view name) {
  constexpr std::string_view kClasses[] = {"TimeZoneInfo", "Random",           "UriBuilder", "Console", "SortedSet",
                                           "SortedList",   "SortedDictionary", "LinkedList", "Queue",   "Stack",
                                           "IList",        "IDictionary"};
  return std::ranges::contains(kClasses, name);
}

Meaning value_meaning(ExprPtr value) {
  const Span span = value->span;
  return {.kind = Meaning::kValue, .value = std::move(value), .span = span};
}

ExprPtr at(const ExprPtr& value, Span span) {
  Expr copy = *value;
  copy.span = span;
  return make(std::move(copy));
}

ExprPtr make_record(std::vector<std::string> names, const ExprList& values) {
  std::vector<TypeRef> types;
  for (const ExprPtr& value : values) types.push_back(value->type);
  return make(Op::kNewRecord, Type::anonymous(std::move(names), std::move(types)), {}, values);
}

// A name that SQL users write, and what it is here.
std::string_view sql_type_hint(std::string name) {
  static const std::map<std::string, std::string_view> kHints = {
      {"varchar", "string"}, {"nvarchar", "string"}, {"text", "string"},   {"integer", "int"},
      {"bigint", "long"},    {"boolean", "bool"},    {"date", "DateTime"}, {"timestamp", "DateTime"}};
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return kHints.contains(name) ? kHints.at(name) : "";
}

}  // namespace

Meaning ExpressionChecker::meaning(const ast::Expression& expression) {
  if (const auto* node = std::get_if<ast::Identifier>(&expression.node)) return resolve(*node, expression.span);
  if (const auto* node = std::get_if<ast::MemberAccess>(&expression.node)) return resolve(*node, expression.span);
  return value_meaning(value(expression));
}

Meaning ExpressionChecker::resolve(const ast::Identifier& node, Span span) {
  const std::string& name = node.name.text;
  if (!node.is_global && node.type_arguments.empty()) {
    if (ExprPtr local = find_local(name, span)) return value_meaning(local);
    if (ExprPtr column = find_column({}, node.name)) return value_meaning(column);
    if (name.starts_with('@')) return value_meaning(read_variable(node.name));
  }
  return resolve_root(name, types_of(node.type_arguments), span);
}

Meaning ExpressionChecker::resolve(const ast::MemberAccess& node, Span span) {
  const auto* root = std::get_if<ast::Identifier>(&node.object->node);
  if (root && context_.is_variable(node.name))
    return value_meaning(read_variable({root->name.text + "." + node.name.text, span}));
  if (ExprPtr column = find_qualified_column(node, span)) return value_meaning(column);
  return resolve_inside(meaning(*node.object), node.name, types_of(node.type_arguments), span);
}

std::optional<Meaning> ExpressionChecker::find_in_namespace(const std::string& space, const std::string& name,
                                                            const std::vector<TypeRef>& type_arguments,
                                                            Span span) const {
  std::string full = space.empty() ? name : space + "." + name;
  if (full == "SQL.ARRAY" || full == "SQL.MAP") full = full == "SQL.MAP" ? kSqlMapName : kSqlArrayName;
  if (TypeRef type = context_.library.find_type(full, type_arguments)) {
    return Meaning{.kind = Meaning::kType, .type = type, .name = full, .span = span};
  }
  if (context_.library.is_namespace(full) || full == "SQL") {
    return Meaning{.kind = Meaning::kNamespace, .name = full, .span = span};
  }
  return std::nullopt;
}

Meaning ExpressionChecker::resolve_root(const std::string& name, std::vector<TypeRef> type_arguments, Span span) {
  if (TypeRef type = Type::of_keyword(name))
    return {.kind = Meaning::kType, .type = type, .name = type->name, .span = span};
  if (const auto alias = context_.scope.aliases.find(name); alias != context_.scope.aliases.end()) {
    Meaning found = alias->second;
    found.span = span;
    return found;
  }
  for (const std::string& space : context_.scope.usings) {
    const std::optional<Meaning> found = find_in_namespace(space, name, type_arguments, span);
    if (found && name != "Internal") return *found;
    // A free function of the code-behind.
    TypeRef owner = context_.library.find_type(space);
    if (owner && !(candidates(owner, name, false).empty() && candidates(owner, "get_" + name, false).empty())) {
      return member({.kind = Meaning::kType, .type = owner}, {name, span}, std::move(type_arguments), span);
    }
  }
  if (is_absent_class(name)) {
    context_.report(span, kAbsentClass, name).note(std::string(kLibraryNote));
    return value_meaning(make_error(span));
  }
  return {.kind = Meaning::kUnknown, .name = name, .span = span};
}

Meaning ExpressionChecker::resolve_inside(const Meaning& outer, const ast::Name& name,
                                          std::vector<TypeRef> type_arguments, Span span) {
  if (outer.kind == Meaning::kUnknown) {
    return {.kind = Meaning::kUnknown, .name = outer.name + "." + name.text, .span = span};
  }
  if (outer.kind == Meaning::kNamespace || outer.kind == Meaning::kType) {
    if (std::optional<Meaning> found = find_in_namespace(outer.name, name.text, type_arguments, span)) return *found;
  }
  if (outer.kind != Meaning::kNamespace) return member(outer, name, std::move(type_arguments), span);
  if (!outer.name.starts_with("System")) {
    return {.kind = Meaning::kUnknown, .name = outer.name + "." + name.text, .span = span};
  }
  context_.report(name.span, kUnknownInNamespace, name.text, outer.name)
      .suggest(name.text, context_.library.names_in(outer.name))
      .note(std::string(kLibraryNote));
  return value_meaning(make_error(span));
}

ExprPtr ExpressionChecker::find_local(const std::string& name, Span span) const {
  const auto found =
      std::find_if(locals_.rbegin(), locals_.rend(), [&](const NamedLocal& local) { return local.name == name; });
  return found == locals_.rend() ? nullptr : at(found->value, span);
}

ExprPtr ExpressionChecker::read_column(const NamedColumn& column, Span span) const {
  if (column.is_bare_null) return make_default(Type::of(Type::kNull), span);
  TypeRef type = context_.plan.type_of(column.id);
  return make({.op = Op::kColumn, .type = type, .span = span, .id = column.id, .never_null = column.never_null});
}

ExprPtr ExpressionChecker::find_column(std::span<const ast::Name> qualifier, const ast::Name& name) {
  const NamedColumn* found = nullptr;
  for (const NamedColumn& column : columns_) {
    if (column.name != name.text || (qualifier.empty() ? column.needs_qualifier : !column.is_qualified_by(qualifier)))
      continue;
    if (found) {
      const auto told_apart = [&](const NamedColumn& one) {
        return one.source && found->qualifier == column.qualifier ? one.source->text() : one.qualifier;
      };
      context_.report(name.span, kAmbiguousColumn, name.text)
          .note(fmt::format("write {0}.{2} or {1}.{2}", told_apart(*found), told_apart(column), name.text));
      return make_error(name.span);
    }
    found = &column;
  }
  return found ? read_column(*found, name.span) : nullptr;
}

// Null where what stands before the dot names nothing in FROM.
ExprPtr ExpressionChecker::find_qualified_column(const ast::MemberAccess& node, Span span) {
  const std::vector<ast::Name> qualifier = object_name_in(*node.object);
  const auto is_meant = [&](const NamedColumn& column) { return column.is_qualified_by(qualifier); };
  if (qualifier.empty() || find_local(qualifier[0].text, span) || std::ranges::none_of(columns_, is_meant))
    return nullptr;
  // `a.b.c` is first of all a member of column `b` of `a`.
  const auto is_object = [&](const NamedColumn& column) {
    return column.qualifier == qualifier[0].text && column.name == qualifier[1].text;
  };
  if (qualifier.size() > 1 && std::ranges::any_of(columns_, is_object)) return nullptr;
  if (const ExprPtr column = find_column(qualifier, node.name)) return at(column, span);
  if (std::ranges::contains(columns_, qualifier[0].text, &NamedColumn::name)) return nullptr;
  context_.report(node.name.span, kUnknownQualifiedColumn, qualifier.back().text, node.name.text)
      .suggest(node.name.text, names_of(columns_));
  return make_error(span);
}

ExprPtr ExpressionChecker::job_info() {
  if (context_.job_info) return context_.job_info;
  const ExprPtr no_text = make_default(Type::of(Type::kString), {});
  const ExprPtr no_number = make_default(Type::of(Type::kInt)->or_null(), {});
  const ExprPtr id = make_nullable(call_static("System.Guid", "NewGuid", {}, {}));
  const ExprPtr now = make_nullable(call_static("System.DateTime", "get_UtcNow", {}, {}));
  const ExprPtr info = make_record({"Id", "Name", "Priority", "Allocation", "Account", "Submit"},
                                   {id, make_string(context_.diagnostics.sources().name(0), {}), no_number, no_number,
                                    make_record({"Name"}, {no_text}), make_record({"Alias", "Date"}, {no_text, now})});
  context_.job_info = context_.add_variable("@@JobInfo", info);
  context_.plan.variables.back().guard = nullptr;
  return context_.job_info;
}

ExprPtr ExpressionChecker::read_variable(const ast::Name& name) {
  const Scope& scope = context_.scope;
  if (const auto found = scope.scalars.find(name.text); found != scope.scalars.end())
    return at(found->second, name.span);
  if (name.text == "@@JobInfo" || name.text == "@@JOBINFO") return at(job_info(), name.span);
  if (scope.rowsets.contains(name.text)) {
    context_.report(name.span, kRowsetAsValue, name.text).note("CROSS JOIN a rowset of one row to use its values");
  } else if (name.text.starts_with("@@")) {
    context_.report(name.span, kNotSupported, "'" + name.text + "'");
  } else {
    context_.report(name.span, kUnknownVariable, name.text)
        .suggest(name.text, keys_of(scope.scalars))
        .note(!name.text.starts_with('@') ? "it must be exported by a package that is imported with this alias"
              : context_.call_depth > 0   ? "a stored body does not see its caller's variables; pass it as an argument"
                                          : "DECLARE it, or pass --param " + name.text.substr(1) + "=VALUE");
  }
  return make_error(name.span);
}

std::vector<std::string> ExpressionChecker::visible_names() const {
  std::vector<std::string> names = names_of(columns_);
  for (const NamedLocal& local : locals_) names.push_back(local.name);
  for (const NamedColumn& column : columns_) names.push_back(column.qualifier);
  for (const std::string& space : context_.scope.usings)
    std::ranges::move(context_.library.names_in(space), std::back_inserter(names));
  return names;
}

ExprPtr ExpressionChecker::value_of(const Meaning& meaning) {
  switch (meaning.kind) {
    case Meaning::kValue: return meaning.value;
    case Meaning::kType: return context_.fail(meaning.span, kNotAValue, meaning.type->spelling(), "type");
    case Meaning::kNamespace: return context_.fail(meaning.span, kNotAValue, meaning.name, "namespace");
    case Meaning::kMethods:
      context_.report(meaning.span, kNotAValue, meaning.name, "method").note("call it: " + meaning.name + "()");
      return make_error(meaning.span);
    case Meaning::kUnknown: break;
  }
  const std::string root = meaning.name.substr(0, meaning.name.find('.'));
  Span span = meaning.span;
  if (root != meaning.name) span.end = span.begin + static_cast<uint32_t>(root.size());
  context_.report(span, columns_.empty() || root != meaning.name ? kUnknownName : kUnknownColumn, root)
      .suggest(root, visible_names());
  return make_error(meaning.span);
}

std::vector<TypeRef> ExpressionChecker::types_of(const std::vector<ast::Type>& types) {
  std::vector<TypeRef> resolved;
  for (const ast::Type& type : types) resolved.push_back(type_of(type));
  return resolved;
}

Meaning ExpressionChecker::resolve_dotted(const ast::Type& name) {
  Meaning found;
  for (size_t begin = 0; begin <= name.name.size();) {
    const size_t end = std::min(name.name.find('.', begin), name.name.size());
    const std::string part = name.name.substr(begin, end - begin);
    std::vector<TypeRef> arguments = end == name.name.size() ? types_of(name.arguments) : std::vector<TypeRef>{};
    if (std::ranges::any_of(arguments, &Type::is_error)) return value_meaning(make_error(name.span));
    if (begin != 0 && found.kind == Meaning::kValue) return found;
    found = begin == 0 ? resolve_root(part, std::move(arguments), name.span)
                       : find_in_namespace(found.name, part, arguments, name.span)
                             .value_or(Meaning{.kind = Meaning::kUnknown, .name = found.name + "." + part});
    begin = end + 1;
  }
  return found;
}

TypeRef ExpressionChecker::type_of(const ast::Type& type) {
  TypeRef error = Type::of(Type::kError);
  if (type.kind == ast::Type::Kind::kArray)
    return without_kept_func(Type::collection(Type::kArray, type_of(type.arguments[0])), type.span);
  if (type.kind == ast::Type::Kind::kNullable) {
    TypeRef core = type_of(type.arguments[0]);
    if (core->is_error() || !core->accepts_null()) return core->or_null();
    context_.report(type.span, kNullableReference, core->spelling()).fix_it(core->spelling());
    return core;
  }
  const Meaning found = resolve_dotted(type);
  if (found.kind == Meaning::kValue && failed(found.value)) return error;
  // A class with no values of its own may still have a constructor, which gives an object of its base.
  if (found.kind != Meaning::kType ||
      (found.type->kind == Type::kStatic && context_.library.members(found.type, "New").empty())) {
    Diagnostic& unknown = context_.report(type.span, kUnknownType, type.name);
    std::vector<std::string> names = visible_names();
    names.insert(names.begin(),
                 {"string", "int", "long", "double", "float", "decimal", "bool", "short", "byte", "char"});
    if (const std::string_view hint = sql_type_hint(type.name); !hint.empty()) {
      unknown.fix_it(std::string(hint));
    } else {
      unknown.suggest(type.name, names);
    }
    return error;
  }
  if (found.type->kind != Type::kSqlMap) return without_kept_func(found.type, type.span);
  const std::vector<TypeRef>& parts = found.type->arguments;
  if (!parts[0]->is_scalar()) return context_.fail(type.span, kMapKeyType, parts[0]->spelling())->type;
  if (!parts[1]->accepts_null()) return context_.fail(type.span, kMapValueType, parts[1]->or_null()->spelling())->type;
  return found.type;
}

}  // namespace usql::check
