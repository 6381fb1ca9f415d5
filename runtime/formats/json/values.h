// Between JSON and the values of a script, by Json.NET's rules.
#pragma once

#include "runtime/abi/job.h"
#include "runtime/formats/json/document.h"
#include "runtime/formats/text/scalars.h"
#include "stdlib/text/builder.h"

namespace usql::rt::json {

// Stores a node that is not null as a value of `type`, which may view the node's text. Returns false if it is none.
bool convert(const Node& node, ScalarType type, Arena& arena, void* value);

// For a message: `the string "abc"`, `an object`.
std::string describe(const Node& node);

// Appends a value that is not null.
void append_value(TextBuilder& out, ScalarType type, const void* value);
std::string quoted(std::string_view text);

// The commonest cases of `convert`, for a constant type. Returns false for all others.
USQL_INLINE inline bool convert_plain(const Node& node, ScalarType type, void* value) {
  const String text = node.text;
  if (type == ScalarType::kString) {
    store(value, text);
    // Either form of a date would be printed anew.
    return node.kind == Node::kString && text.data[0] != '/' && (text.data[10] != 'T' || text.size < 19);
  }
  if (text.size > words::kLongestNumber) return false;
  if (type != ScalarType::kDateTime) {
    return (node.kind == Node::kInteger || node.kind == Node::kReal) &&
           read_plain_number(type, text.data, static_cast<uint32_t>(text.size), value);
  }
  int64_t ticks = 0;
  if (node.kind != Node::kString || !words::read_date_time(text.data, static_cast<uint32_t>(text.size), ticks))
    return false;
  store(value, make_date_time(ticks));
  return true;
}

}  // namespace usql::rt::json
