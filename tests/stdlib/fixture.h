// What generated code would supply to a member: an arena, a Memo and padded strings.
#pragma once

#include <doctest/doctest.h>

#include <string>

#include "stdlib/core/exception.h"
#include "stdlib/core/generics.h"
#include "stdlib/text/bytes.h"

namespace usql {

struct Fixture {
  String s(std::string_view text) { return copy(arena, text); }

  Arena arena;
};

inline std::string str(String text) { return text.is_null() ? "(null)" : std::string(text.view()); }

// The text that `run` gives, or the short name of the .NET exception that it throws.
template <class Run>
std::string outcome(Run run) {
  try {
    return run();
  } catch (const DotNetException& error) {
    const std::string_view what = error.what();
    const std::string_view type = what.substr(0, what.find(':'));
    return std::string(type.substr(type.rfind('.') + 1));
  }
}

#define CHECK_RAISES(expression, type) \
  CHECK(outcome([&] { return static_cast<void>(expression), std::string(); }) == type)

// Joins by '|' what an iterator of strings yields.
template <class Run>
std::string joined(Run run) {
  std::string text;
  const auto add = [](void* to, const Slot* item) {
    *static_cast<std::string*>(to) += "|" + str(load<String>(item));
    return true;
  };
  run(ArrayYield<String>{{add, &text}});
  return text.empty() ? "(none)" : text.substr(1);
}

inline std::string joined(Array<String> items) {
  return joined([items](Yield<String> yield) {
    for (const String item : items) yield(item);
  });
}

}  // namespace usql
