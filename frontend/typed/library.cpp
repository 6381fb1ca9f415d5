#include "frontend/typed/library.h"

#include <algorithm>
#include <stdexcept>

namespace usql {
namespace {

std::string key_of(std::string_view name, size_t arity) {
  return arity == 0 ? std::string(name) : std::string(name) + "`" + std::to_string(arity);
}

std::string key_of_owner(std::string_view owner) {
  if (owner.ends_with("[]")) return key_of("[]", 1);
  const size_t open = owner.find('<');
  if (open == std::string_view::npos) return std::string(owner);
  return key_of(owner.substr(0, open), 1 + static_cast<size_t>(std::ranges::count(owner, ',')));
}

size_t count_type_parameters(TypeRef type) {
  size_t count = type->kind == Type::kParameter ? type->parameter_index() + 1 : 0;
  for (TypeRef argument : type->arguments) count = std::max(count, count_type_parameters(argument));
  return count;
}

// Every other delegate type is a Func under another name. Null for a name that is none of them.
TypeRef delegate_result(const std::string& name, size_t arity) {
  if (name == "System.Action") return Type::of(Type::kVoid);
  if (name == "System.Predicate" && arity == 1) return Type::of(Type::kBool);
  if (name == "System.Comparison" && arity == 1) return Type::of(Type::kInt);
  if (name == "System.Text.RegularExpressions.MatchEvaluator" && arity == 0) return Type::of(Type::kString);
  return nullptr;
}

}  // namespace

bool has_type_parameters(TypeRef type) { return count_type_parameters(type) > 0; }

TypeRef substitute(TypeRef type, std::span<const TypeRef> bindings) {
  if (type->kind == Type::kParameter) {
    const size_t index = type->parameter_index();
    return index < bindings.size() && bindings[index] ? bindings[index] : type;
  }
  if (type->arguments.empty()) return type;
  std::vector<TypeRef> arguments;
  for (TypeRef argument : type->arguments) arguments.push_back(substitute(argument, bindings));
  return type->with_arguments(std::move(arguments));
}

bool Signature::has(cxx::Passing passing) const {
  return std::ranges::contains(member->parameters, passing, &cxx::Parameter::passing);
}

size_t Signature::type_parameter_count() const {
  size_t count = count_type_parameters(result);
  for (TypeRef parameter : parameters) count = std::max(count, count_type_parameters(parameter));
  return count;
}

Signature Signature::instantiate(std::span<const TypeRef> bindings) const {
  Signature instance{member, substitute(result, bindings), {}};
  for (TypeRef parameter : parameters) instance.parameters.push_back(substitute(parameter, bindings));
  return instance;
}

std::string Signature::name() const {
  return member->name != "New" ? member->name : member->is_user_code ? member->owner : result->spelling();
}

std::string Signature::spelling() const {
  std::string list;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const cxx::Parameter& parameter = member->parameters[i];
    if (!is_operand(parameter) || parameter.passing == cxx::Passing::kSelf) continue;
    if (!list.empty()) list += ", ";
    if (parameter.passing == cxx::Passing::kOut) list += "out ";
    if (parameter.passing == cxx::Passing::kParams) list += "params ";
    list += parameters[i]->spelling() + " " + parameter.name;
  }
  return (member->name == "New" ? "new " : "") + name() + "(" + list + ")";
}

void Library::add(const cxx::Declarations& declarations) {
  for (const cxx::TypeDeclaration& type : declarations.types) {
    types_[key_of(type.name, type.arity)] = &type;
    add_namespaces(type.name);
  }
  for (const cxx::Member& member : declarations.members) {
    const auto [owner, is_new] = owners_.try_emplace(key_of_owner(member.owner));
    if (is_new) add_namespaces(owner->first);
    owner->second.emplace(member.name, &member);
    if (member.is_extension) extensions_.emplace(member.name, &member);
  }
}

void Library::add_namespaces(const std::string& name) {
  for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
    namespaces_.insert(name.substr(0, dot));
  }
}

TypeRef Library::find_type(const std::string& name, std::vector<TypeRef> arguments) const {
  if (TypeRef result = delegate_result(name, arguments.size())) {
    if (name == "System.Comparison") arguments.push_back(arguments[0]);
    if (arguments.empty() && result->kind == Type::kString)
      arguments = {find_type("System.Text.RegularExpressions.Match")};
    arguments.push_back(result);
    return find_type("System.Func", std::move(arguments));
  }
  const std::string key = key_of(name, arguments.size());
  const bool exists = types_.contains(key) || owners_.contains(key) || (name == "System.Func" && !arguments.empty());
  return exists ? declared_type(name, std::move(arguments)) : nullptr;
}

TypeRef Library::declared_type(const std::string& name, std::vector<TypeRef> arguments) const {
  const auto found = types_.find(key_of(name, arguments.size()));
  const cxx::TypeDeclaration* declaration = found == types_.end() ? nullptr : found->second;
  if (declaration == nullptr || declaration->fields.empty())
    return Type::named(name, std::move(arguments), declaration);
  std::vector<TypeRef> types;
  for (const cxx::Field& field : declaration->fields) types.push_back(type_from(field.type));
  return Type::user_struct(*declaration, std::move(types));
}

std::vector<std::string> Library::names_in(const std::string& space) const {
  const std::string prefix = space.empty() ? "" : space + ".";
  std::set<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!name.starts_with(prefix)) return;
    names.insert(name.substr(prefix.size(), name.find_first_of(".`", prefix.size()) - prefix.size()));
  };
  for (const auto& [key, type] : types_) add(key);
  for (const auto& [key, members] : owners_) add(key);
  return {names.begin(), names.end()};
}

const cxx::TypeDeclaration* Library::declaration_of(TypeRef type) const {
  const auto found = types_.find(key_of(type->name, type->arity()));
  return found == types_.end() ? nullptr : found->second;
}

TypeRef Library::base_of(TypeRef type) const {
  if (type->declaration == nullptr || type->declaration->base.empty()) return nullptr;
  std::string_view text = type->declaration->base;
  return substitute(parse_type(text), type->arguments);
}

TypeRef Library::parse_type(std::string_view& text) const {
  while (text.starts_with(' ')) text.remove_prefix(1);
  const std::string name(text.substr(0, text.find_first_of("<>,[")));
  text.remove_prefix(name.size());
  std::vector<TypeRef> arguments;
  if (text.starts_with('<')) {
    while (!text.starts_with('>')) {
      text.remove_prefix(1);
      arguments.push_back(parse_type(text));
    }
    text.remove_prefix(1);
  }
  TypeRef type = declared_type(name, std::move(arguments));
  for (; text.starts_with("[]"); text.remove_prefix(2)) type = Type::collection(Type::kArray, type);
  return type;
}

std::vector<Signature> Library::signatures(const Members& members, const std::string& name) const {
  std::vector<Signature> found;
  for (auto [entry, end] = members.equal_range(name); entry != end; ++entry) {
    Signature& signature = found.emplace_back(Signature{entry->second, type_from(entry->second->result), {}});
    for (const cxx::Parameter& parameter : entry->second->parameters) {
      signature.parameters.push_back(type_from(parameter.type));
    }
  }
  return found;
}

std::vector<Signature> Library::members(TypeRef owner, const std::string& name) const {
  const auto found = owners_.find(key_of(owner->name, owner->arity()));
  return found == owners_.end() ? std::vector<Signature>{} : signatures(found->second, name);
}

std::vector<Signature> Library::extensions(const std::string& name) const { return signatures(extensions_, name); }

std::vector<std::string> Library::member_names(TypeRef owner) const {
  std::vector<std::string> names = owner->fields;
  if (owner->kind == Type::kEnum) {
    for (const cxx::Enumerator& enumerator : owner->declaration->enumerators) names.push_back(enumerator.name);
  }
  if (const auto found = owners_.find(key_of(owner->name, owner->arity())); found != owners_.end()) {
    for (const auto& [name, member] : found->second) {
      if (name.starts_with("op_") || name.starts_with("set_") || name == "New") continue;
      names.push_back(name.starts_with("get_") ? name.substr(4) : name);
    }
  }
  return names;
}

Signature Library::require(std::string_view owner, const std::string& name, size_t operand_count,
                           std::span<const TypeRef> bindings) const {
  if (const auto found = owners_.find(key_of_owner(owner)); found != owners_.end()) {
    for (const Signature& signature : signatures(found->second, name)) {
      const auto count = std::ranges::count_if(signature.member->parameters, is_operand);
      if (static_cast<size_t>(count) == operand_count && signature.type_parameter_count() == bindings.size()) {
        return signature.instantiate(bindings);
      }
    }
  }
  throw std::logic_error("the standard library lacks " + std::string(owner) + "." + name);
}

}  // namespace usql
