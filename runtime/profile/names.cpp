// Names of functions and of sources.
#include "runtime/profile/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace usql::rt {

std::string plain_name(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      std::string_view(symbol).starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (demangled == nullptr) return symbol;
  constexpr size_t kLongestName = 200;
  std::string name = demangled.get();
  for (const std::string_view noise : {"(anonymous namespace)::", "[abi:cxx11]"}) {
    for (size_t at = 0; (at = name.find(noise)) != std::string::npos;) name.erase(at, noise.size());
  }
  return name.substr(0, std::min(kLongestName, name.find('(')));
}

std::string unique_name(const std::vector<Report::Source>& sources, std::string_view path) {
  std::string name(file_name(path));
  for (int number = 2; std::ranges::contains(sources, name, &Report::Source::name); ++number)
    name = std::string(file_name(path)) + " (" + std::to_string(number) + ")";
  return name;
}

}  // namespace usql::rt
