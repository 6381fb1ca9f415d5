// Matches one step of a file set's pattern against a name, and binds the virtual columns that it has.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "runtime/abi/files.h"
#include "runtime/io/paths.h"
#include "runtime/job/wire.h"

namespace usql::rt {

// What the steps so far say about one virtual column.
struct Binding {
  static constexpr int32_t kUnset = -1;

  std::optional<std::string> text;
  std::array<int32_t, kDatePartCount> parts{kUnset, kUnset, kUnset, kUnset, kUnset, kUnset};

  void pass(Wire& wire) { wire(text, parts); }

  std::optional<DateTime> date() const;
};

class NameMatcher {
 public:
  NameMatcher(std::span<const FileColumn> columns, bool ignore_case) : columns_(columns), ignore_case_(ignore_case) {}

  // Adds to `bindings` if the name matches, and leaves them as they were if not.
  bool match(const PathPattern& step, std::string_view name, std::vector<Binding>& bindings, bool is_last_step);

 private:
  bool match_from(size_t index, std::string_view rest);
  bool match_date_part(size_t index, std::string_view rest, Binding& binding);
  bool converts(const Column& column, std::string_view text);

  std::span<const FileColumn> columns_;
  bool ignore_case_;
  const PathPattern* step_ = nullptr;
  std::vector<Binding>* bindings_ = nullptr;
  bool is_last_step_ = false;
  uint64_t attempts_ = 0;
  Arena scratch_;
};

}  // namespace usql::rt
