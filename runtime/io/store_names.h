// Which paths name an object store. The compiler and its cache ask too, to know whether a job needs the network.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "stdlib/text/ascii.h"

namespace usql::rt {

inline bool is_store_scheme(std::string_view scheme) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"s3", "wasb", "wasbs", "abfs", "abfss"},
                             [&](std::string_view known) { return ascii::equal_ignoring_case(known, scheme); });
}

// Whether a path that is put together from these texts may name a store.
inline bool may_name_store(std::span<const std::string> texts) {
  bool has_bare_scheme = false;
  bool has_separator = false;
  for (const std::string_view text : texts) {
    has_bare_scheme |= is_store_scheme(text);
    has_separator |= text.contains("://");
    for (size_t end = text.find(':'); end != std::string_view::npos; end = text.find(':', end + 1)) {
      size_t begin = end;
      while (begin != 0 && (ascii::is_letter(text[begin - 1]) || ascii::is_digit(text[begin - 1]))) --begin;
      if (is_store_scheme(text.substr(begin, end - begin))) return true;
    }
  }
  return has_bare_scheme && has_separator;
}

}  // namespace usql::rt
