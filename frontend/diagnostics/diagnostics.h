// Compile errors and warnings: collected during a run, and printed with their source lines.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "frontend/diagnostics/source.h"

namespace usql {

enum class Severity : uint8_t { kError, kWarning };

// A kind of message, declared beside its use. Tests name it by `id`.
struct Message {
  std::string_view id;
  std::string_view format;
  Severity severity = Severity::kError;
};

inline constexpr Message kNotSupported{"not-supported", "{} is valid U-SQL, but usqlc does not support it yet"};

struct Diagnostic {
  struct Note {
    std::optional<Span> span;
    std::string text;
  };

  Severity severity = Severity::kError;
  std::string_view id;
  Span span;
  std::string text;
  std::string replacement;  // Shown under the caret.
  std::vector<Note> notes;

  Diagnostic& fix_it(std::string new_text);
  Diagnostic& note(std::string note_text);
  Diagnostic& note(Span place, std::string note_text);
  // Where one of `candidates` is a near miss of `written`, offers it as a fix-it and in a note.
  Diagnostic& suggest(std::string_view written, std::span<const std::string> candidates);
};

class Diagnostics {
 public:
  explicit Diagnostics(const Sources& sources) : sources_(sources) {}

  template <class... Arguments>
  Diagnostic& report(Span span, const Message& message, const Arguments&... arguments) {
    return add(span, message, fmt::make_format_args(arguments...));
  }

  // A trial, as of one overload among several, drops what it reported.
  size_t count() const { return all_.size(); }
  void truncate(size_t count) { all_.resize(count); }

  Diagnostic& operator[](size_t index) { return all_[index]; }
  bool has_errors(size_t since = 0) const;
  const std::deque<Diagnostic>& all() const { return all_; }
  const Sources& sources() const { return sources_; }

  // All of them, in source order and without repeats.
  std::string render() const;

 private:
  Diagnostic& add(Span span, const Message& message, fmt::format_args arguments);

  const Sources& sources_;
  std::deque<Diagnostic> all_;
};

}  // namespace usql
