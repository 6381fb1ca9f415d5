// Overload resolution and type inference, by C#'s rules, for library members and code-behind alike.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kNoOverload{"no-overload", "no overload of '{}' takes ({})"};
constexpr Message kAmbiguousCall{"ambiguous-call",
                                 "this call could mean {} or {}; cast an argument, or write a lambda, to choose"};
constexpr Message kUnusableFunction{"unusable-function", "'{}' cannot be called from a script: {}"};
constexpr size_t kOverloadsShown = 8;

std::vector<TypeRef> parameters_of(TypeRef function) {
  return {function->arguments.begin(), function->arguments.end() - 1};
}

ExprPtr default_argument(const cxx::Constant& constant, TypeRef type, Span span) {
  if (const auto* text = std::get_if<std::string>(&constant)) return make_string(*text, span);
  if (std::holds_alternative<std::monostate>(constant)) return make_default(type, span);
  const auto* real = std::get_if<double>(&constant);
  const ExprPtr value =
      real ? make_real(type->core(), *real, span) : make_integer(type->core(), std::get<int64_t>(constant), span);
  return type == value->type ? value : make_nullable(value);
}

// How many places in a type are not type parameters. Of two equal matches, the more specific one wins.
size_t specificity(TypeRef type) {
  size_t count = type->kind == Type::kParameter ? 0 : 1;
  for (TypeRef argument : type->arguments) count += specificity(argument);
  return count;
}

}  // namespace

struct ExpressionChecker::Match {
  Signature signature;
  bool expanded = false;
  size_t defaults = 0;
  size_t specificity = 0;
  // For each operand.
  std::vector<size_t> places;
  std::vector<TypeRef> targets;
  ExprList converted;
};

void ExpressionChecker::unify(TypeRef pattern, TypeRef actual, std::vector<TypeRef>& bindings, size_t first_free) {
  if (actual == nullptr || actual->kind == Type::kNull || actual->kind == Type::kVoid) return;
  if (pattern->kind == Type::kParameter) {
    TypeRef& bound = bindings[pattern->parameter_index()];
    if (pattern->parameter_index() >= first_free && (!bound || conversions_.converts(bound, actual))) bound = actual;
  } else if (pattern->kind == Type::kSequence) {
    unify(pattern->arguments[0], conversions_.element_type(actual), bindings, first_free);
  } else if (pattern->name == actual->name && pattern->arguments.size() == actual->arguments.size()) {
    for (size_t i = 0; i < pattern->arguments.size(); ++i)
      unify(pattern->arguments[i], actual->arguments[i], bindings, first_free);
  }
}

bool ExpressionChecker::infer(Match& match, Operands& operands, std::vector<TypeRef>& bindings) {
  const size_t first_free = bindings.size();
  bindings.resize(std::max(first_free, match.signature.type_parameter_count()));
  if (bindings.size() == first_free) return true;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].value) unify(match.targets[i], operands[i].value->type, bindings, first_free);
  }
  // A lambda's result can fix the parameters of a later one, never of an earlier one, in all of LINQ.
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].value || operands[i].declares) continue;
    if (match.targets[i]->kind != Type::kFunc) return false;
    const std::vector<TypeRef> parameters = parameters_of(substitute(match.targets[i], bindings));
    if (std::ranges::any_of(parameters, has_type_parameters)) return false;
    const LambdaBody& body = lambda_body(operands[i], parameters);
    if (!body.body) return false;
    unify(match.targets[i]->arguments.back(), conversions_.common_type(body.results), bindings, first_free);
  }
  return !std::ranges::contains(bindings, nullptr);
}

ExprPtr ExpressionChecker::convert(Operand& operand, TypeRef to) {
  if (operand.declares) return make_default(to, operand.span);
  if (operand.is_out) return operand.value && operand.value->type == to ? operand.value : nullptr;
  if (operand.value) return conversions_.try_implicit(operand.value, to);
  if (to->kind != Type::kFunc) return nullptr;
  const LambdaBody& body = lambda_body(operand, parameters_of(to));
  return body.body ? finish_lambda(body, to, operand.span) : nullptr;
}

std::optional<ExpressionChecker::Match> ExpressionChecker::match(const Candidate& candidate, Operands& operands,
                                                                 bool expanded) {
  const std::vector<cxx::Parameter>& parameters = candidate.signature.member->parameters;
  std::vector<size_t> visible;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (is_operand(parameters[i])) visible.push_back(i);
  }
  Match match{.signature = candidate.signature, .expanded = expanded};
  for (size_t i = 0; i < operands.size(); ++i) {
    auto place = visible.begin() + static_cast<ptrdiff_t>(std::min(i, visible.size() - (expanded ? 1 : 0)));
    if (!operands[i].name.empty()) {
      place = std::ranges::find_if(visible, [&](size_t p) { return parameters[p].name == operands[i].name; });
    }
    if (place == visible.end() || operands[i].is_out != (parameters[*place].passing == cxx::Passing::kOut)) return {};
    const bool is_spread = expanded && *place == visible.back();
    if (!is_spread && std::ranges::contains(match.places, *place)) return {};
    TypeRef declared = match.signature.parameters[*place];
    match.places.push_back(*place);
    match.targets.push_back(is_spread ? declared->arguments[0] : declared);
    match.specificity += specificity(match.targets.back());
  }
  for (size_t place : visible) {
    if (std::ranges::contains(match.places, place) || (expanded && place == visible.back())) continue;
    const bool is_trailing = std::ranges::all_of(match.places, [&](size_t given) { return given < place; });
    if (!parameters[place].default_value && !(parameters[place].has_computed_default && is_trailing)) return {};
    ++match.defaults;
  }

  std::vector<TypeRef> bindings = candidate.bindings;
  if (!infer(match, operands, bindings)) return {};
  match.signature = match.signature.instantiate(bindings);
  for (size_t i = 0; i < operands.size(); ++i) {
    match.targets[i] = substitute(match.targets[i], bindings);
    match.converted.push_back(convert(operands[i], match.targets[i]));
    if (!match.converted.back()) return {};
  }
  return match;
}

// Positive where `left` is the better target for a value of type `source`.
int ExpressionChecker::compare_targets(TypeRef source, TypeRef left, TypeRef right) {
  if (left == right) return 0;
  if (source == left || source == right) return source == left ? 1 : -1;
  if (const int order = int{conversions_.converts(left, right)} - int{conversions_.converts(right, left)}) return order;
  if (!left->core()->is_integer() || !right->core()->is_integer()) return 0;
  return int{left->core()->is_signed()} - int{right->core()->is_signed()};
}

int ExpressionChecker::compare(const Match& left, const Match& right, Operands& operands) {
  bool left_wins = false;
  bool right_wins = false;
  // As in `Select(Convert.ToInt32)`, which could take each element's index as its base.
  bool means_other_methods = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    TypeRef a = left.targets[i];
    TypeRef b = right.targets[i];
    int order = 0;
    if (const ExprPtr& value = operands[i].value) {
      order = compare_targets(value->never_null && a->kind != Type::kNullable && b->kind != Type::kNullable
                                  ? value->type->core()
                                  : value->type,
                              a, b);
    } else if (!operands[i].declares && parameters_of(a) == parameters_of(b)) {
      TypeRef result = conversions_.common_type(lambda_body(operands[i], parameters_of(a)).results);
      order = compare_targets(result, a->arguments.back(), b->arguments.back());
    } else if (operands[i].methods) {
      means_other_methods = true;
    }
    left_wins |= order > 0;
    right_wins |= order < 0;
  }
  if (left_wins || right_wins || means_other_methods) return int{left_wins} - int{right_wins};
  const auto rank = [](const Match& match) {
    return std::tuple(!match.expanded, match.defaults == 0, match.specificity);
  };
  return int{rank(left) > rank(right)} - int{rank(left) < rank(right)};
}

ExprPtr ExpressionChecker::build_call(Match& match, Operands& operands, Span span) {
  const cxx::Member& member = *match.signature.member;
  if (!member.unusable_because.empty()) {
    context_.report(span, kUnusableFunction, member.name, member.unusable_because)
        .note("it is declared at " + member.place);
    return make_error(span);
  }
  ExprList values;
  for (size_t place = 0; place < match.signature.parameters.size(); ++place) {
    const cxx::Parameter& parameter = member.parameters[place];
    if (!is_operand(parameter)) continue;
    TypeRef type = match.signature.parameters[place];
    ExprList given;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (match.places[i] != place) continue;
      given.push_back(operands[i].declares ? declare_local(*operands[i].declares, type) : match.converted[i]);
    }
    if (match.expanded && parameter.passing == cxx::Passing::kParams) {
      values.push_back(make(Op::kNewArray, type, span, std::move(given)));
    } else if (!given.empty()) {
      values.push_back(given[0]);
    } else if (parameter.default_value) {
      values.push_back(default_argument(*parameter.default_value, type, span));
    } else {
      match.signature.parameters.resize(place);
    }
  }
  const ExprPtr call = make_call(std::move(match.signature), std::move(values), span);
  if (ExprPtr concatenation = try_concatenation(call)) return concatenation;
  check_constant_pattern(call);
  return call;
}

ExprPtr ExpressionChecker::try_overloads(const Candidates& candidates, Operands& operands, Span span) {
  std::vector<Match> matches;
  for (const Candidate& candidate : candidates) {
    std::optional<Match> found = match(candidate, operands, false);
    if (!found && candidate.signature.has(cxx::Passing::kParams)) found = match(candidate, operands, true);
    if (found) matches.push_back(std::move(*found));
  }
  if (matches.empty()) return nullptr;
  Match* best = matches.data();
  for (Match& other : matches) {
    if (compare(other, *best, operands) > 0) best = &other;
  }
  for (const Match& other : matches) {
    // A derived class may declare again what its base has.
    if (other.signature.member->owner != best->signature.member->owner &&
        other.targets.size() == best->targets.size() && compare(*best, other, operands) == 0) {
      continue;
    }
    if (&other != best && compare(*best, other, operands) <= 0) {
      return context_.fail(span, kAmbiguousCall, best->signature.spelling(), other.signature.spelling());
    }
  }
  return build_call(*best, operands, span);
}

ExprPtr ExpressionChecker::report_no_overload(const Candidates& candidates, Operands& operands, size_t receivers,
                                              Span span) {
  // A mistake inside a lambda makes every overload fail, and is the better thing to report.
  for (Operand& operand : operands) {
    const auto fits = [&](const auto& entry) {
      return !operand.lambda || operand.lambda->parameters.size() == entry.first.size();
    };
    if (std::ranges::any_of(operand.bodies, [](const auto& entry) { return entry.second.body != nullptr; })) continue;
    if (const auto trial = std::ranges::find_if(operand.bodies, fits); trial != operand.bodies.end()) {
      check_lambda(operand, trial->first);
      return make_error(span);
    }
  }
  std::string given;
  bool has_nullable = false;
  for (size_t i = receivers; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    has_nullable |= operand.value && operand.value->type->kind == Type::kNullable;
    given += fmt::format("{}{}{}{}", given.empty() ? "" : ", ", operand.name.empty() ? "" : operand.name + ": ",
                         operand.is_out ? "out " : "", operand.value ? operand.value->type->spelling() : "lambda");
  }
  const Signature& first = candidates[0].signature;
  Diagnostic& error = context_.report(span, kNoOverload, first.name(), given);
  if (has_nullable) error.note("a nullable value needs '?\?' or '.Value' to pass as a plain one");
  for (const Candidate& candidate : std::span(candidates).first(std::min(candidates.size(), kOverloadsShown))) {
    const cxx::Member& member = *candidate.signature.member;
    const std::string spelling = candidate.signature.instantiate(candidate.bindings).spelling();
    error.note("there is " +
               (member.unusable_because.empty() ? spelling : member.name + ", but " + member.unusable_because) +
               (member.place.empty() ? "" : " (" + member.place + ")"));
  }
  return make_error(span);
}

}  // namespace usql::check
