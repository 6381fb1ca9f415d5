// The C++ that a script needs and no code-behind defines, for people who come from C#.
#pragma once

#include "frontend/check/context.h"

namespace usql::check {

// Parameters or fields. One with no name gets a number, and one with no type is `auto`.
using Declared = std::vector<std::pair<std::string, TypeRef>>;

// `name` is dotted, as the script writes it.
std::string function_declaration(const std::string& name, const Declared& parameters);
// `parameters` are the constructor's, or an aggregator's Accumulate's.
std::string operator_declaration(const std::string& name, cxx::Operator::Kind kind, const Declared& parameters,
                                 const std::vector<Declared>& inputs, const Declared& produced);
std::string porting_note(const Context& context, const std::string& declaration);

}  // namespace usql::check
