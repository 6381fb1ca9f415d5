// Only generated code and code-behind have line tables, so a frame of the library passes its time to its caller.
#include "runtime/profile/symbols.h"

#include <backtrace.h>

#include <charconv>

#include "runtime/profile/names.h"

namespace usql::rt {
namespace {

// An address that the tables do not cover is no error here.
void ignore_error(void*, const char*, int) {}

}  // namespace

Symbols::Symbols(const Program& program, const std::vector<Report::Source>& sources)
    : program_(program),
      sources_(sources),
      tables_(backtrace_create_state("/proc/self/exe", 0, ignore_error, nullptr)) {
  for (const Report::Source& source : sources) source_numbers_.emplace(source.name, &source - sources.data());
}

const Symbols::Address& Symbols::look_up(uintptr_t address) {
  const auto [entry, is_new] = known_.try_emplace(address);
  if (!is_new || tables_ == nullptr) return entry->second;
  const auto add_frame = [](void* self, uintptr_t at, const char* path, int line, const char* function) {
    auto& symbols = *static_cast<Symbols*>(self);
    const auto source = symbols.source_numbers_.find(file_name(path != nullptr ? path : ""));
    if (source == symbols.source_numbers_.end()) return 0;
    // The tables do not name a function into which nothing was inlined.
    Address& found = symbols.known_[at];
    found.frames.push_back(
        {source->second, static_cast<uint32_t>(line), function != nullptr ? function : found.symbol});
    return 0;
  };
  const auto set_symbol = [](void* symbol, uintptr_t, const char* name, uintptr_t, uintptr_t) {
    if (name != nullptr) *static_cast<std::string*>(symbol) = plain_name(name);
  };
  backtrace_syminfo(tables_, address, set_symbol, ignore_error, &entry->second.symbol);
  backtrace_pcinfo(tables_, address, add_frame, ignore_error, this);
  return entry->second;
}

Report::Spot Symbols::locate(const Stack& stack) {
  Report::Spot spot{.symbol = look_up(stack.addresses.front()).symbol};
  // The only code that has no symbol is what PCRE2 generates as the job runs.
  if (spot.symbol.empty() && stack.addresses.size() == 1) spot.symbol = "compiled regex";
  for (const uintptr_t address : stack.addresses) {
    for (const Frame& frame : look_up(address).frames) {
      if (sources_[frame.source].is_code_behind) {
        if (!spot.function.empty()) continue;
        spot.function = frame.function;
        spot.function_source = frame.source;
        spot.function_line = frame.line;
        continue;
      }
      if (frame.function.starts_with(kOperatorPrefix)) {
        const std::string_view id = std::string_view(frame.function).substr(kOperatorPrefix.size());
        std::from_chars(id.data(), id.data() + id.size(), spot.operator_id);
      }
      // Code that the optimiser merged from several lines has none, so the next frame out speaks for it.
      if (frame.line == 0) continue;
      spot.source = frame.source;
      spot.line = frame.line;
      return spot;
    }
  }
  const Site& site = program_.sites[stack.site];
  spot.operator_id = site.operator_id;
  spot.source = site.source;
  spot.line = site.line;
  return spot;
}

}  // namespace usql::rt
