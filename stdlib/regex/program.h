// A regular expression that is ready to run, on one thread.
//
// PCRE2's JIT does the matching: as bytes when the text is ASCII, and otherwise as UTF-8 in which each half of a
// surrogate pair is a character of its own, as .NET sees it. Each form is compiled when it is first needed.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <optional>

#include "stdlib/regex/backtracker.h"
#include "stdlib/regex/recent_answers.h"

namespace usql::regex {

class Program {
 public:
  // Throws ArgumentException.
  Program(std::string_view source, RegexOptions options);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  const Pattern& pattern() const { return pattern_; }
  RecentAnswers& recent_answers() { return recent_answers_; }

  // The text comes from split_pairs. A runaway match throws RegexMatchTimeoutException.
  bool test(String text, bool ascii, size_t start) { return run(form(ascii, false), text, start); }
  bool search(String text, bool ascii, size_t start);

  // One for each group, after a search that succeeded.
  const Span* spans() const { return spans_.data(); }

  // All that a group captures in the match that a search from `start` finds.
  std::vector<Span> captures(String text, size_t start, int group);

 private:
  struct Form {
    bool is_ready = false;
    bool is_native = false;
    pcre2_code* code = nullptr;  // Null where the Backtracker serves.
    size_t reach = SIZE_MAX;
    std::vector<int> groups;
  };

  const Form& form(bool ascii, bool captures) {
    Form& found = forms_[ascii][captures];
    if (!found.is_ready) [[unlikely]]
      prepare(found, ascii, captures);
    return found;
  }

  bool run(const Form& form, String text, size_t start) {
    if (!form.is_native) [[unlikely]]
      return run_slowly(form, text, start);
    const size_t from = text.size - start > form.reach ? text.size - form.reach : start;
    const int status =
        pcre2_jit_match(form.code, reinterpret_cast<PCRE2_SPTR>(text.data), text.size, from, 0, data_, context_);
    return status < PCRE2_ERROR_NOMATCH ? run_slowly(form, text, start) : status >= 0;
  }

  void prepare(Form& form, bool ascii, bool captures);
  bool run_slowly(const Form& form, String text, size_t start);
  bool backtrack(String text, size_t start);
  [[noreturn]] void throw_runaway(String text) const;

  std::string source_;
  Pattern pattern_;
  std::vector<Span> spans_;
  Form forms_[2][2];
  RecentAnswers recent_answers_;
  std::optional<Backtracker> backtracker_;
  pcre2_match_data* data_;
  pcre2_match_context* context_;
  pcre2_jit_stack* stack_ = nullptr;
};

}  // namespace usql::regex
