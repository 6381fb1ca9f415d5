// Between JSON and the values of a script, by Json.NET's rules.
#pragma once

#include "runtime/abi/job.h"
#include "runtime/formats/json/document.h"

namespace usql::rt::json {

// Stores a node that is not null as a value of `type`, which may view the node's text. Returns false if it is none.
bool convert(const Node& node, ScalarType type, Arena& arena, void* value);

// For a message: `the string "abc"`, `an object`.
std::string describe(const Node& node);

// Appends a value that is not null.
void append_value(std::string& out, ScalarType type, const void* value);
void append_string(std::string& out, std::string_view text);

}  // namespace usql::rt::json
