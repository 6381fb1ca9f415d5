// The formats of String.Format, such as "{0,-8:N2}", taken apart.
#pragma once

#include <string>
#include <vector>

#include "stdlib/core/exception.h"
#include "stdlib/text/ascii.h"

namespace usql {

// Holds a String outside any arena.
struct PaddedText {
  std::string bytes = std::string(kPadding, '\0');

  void operator+=(char byte) { bytes.insert(bytes.size() - kPadding, 1, byte); }
  String view() const { return {bytes.data(), bytes.size() - kPadding}; }
};

// A composite format as text, item, text, item and so on.
class CompositeFormat {
 public:
  struct Item {
    PaddedText before;
    int32_t index = -1;  // None for the text at the end.
    int32_t width = 0;
    PaddedText format;
  };

  CompositeFormat(std::string_view format, int) {
    for (ascii::Cursor in{format};;) {
      Item& item = items.emplace_back();
      read_text(in, item.before);
      if (in.at_end()) return;
      if (!read_item(in, item)) throw_format(format, "a composite format: check its braces");
    }
  }

  std::vector<Item> items;

 private:
  // Up to a brace that is not doubled.
  static void read_text(ascii::Cursor& in, PaddedText& text) {
    while (!in.at_end()) {
      if (ascii::is_one_of(in.peek(), "{}")) {
        if (in.peek(1) != in.peek()) return;
        in.next();
      }
      text += in.next();
    }
  }

  static bool read_item(ascii::Cursor& in, Item& item) {
    const auto skip_blanks = [&in] { in.take_while([](char c) { return c == ' '; }); };
    if (!in.take('{') || !in.take_number(1, 6, item.index)) return false;
    skip_blanks();
    if (in.take(',')) {
      skip_blanks();
      const bool left = in.take('-');
      if (!in.take_number(1, 6, item.width)) return false;
      if (left) item.width = -item.width;
      skip_blanks();
    }
    if (in.take(':')) read_text(in, item.format);
    return in.take('}');
  }
};

}  // namespace usql
