// Compiling with PCRE2, and the matches that its first attempt does not settle.
#include "stdlib/regex/program.h"

#include <algorithm>

#include "stdlib/core/exception.h"
#include "stdlib/regex/translate.h"

namespace usql::regex {
namespace {

// The stack is reserved address space, of which a match touches what it needs.
constexpr size_t kSmallestStack = size_t{64} << 10;
constexpr size_t kLargestStack = size_t{256} << 20;

}  // namespace

Program::Program(std::string_view source, RegexOptions options)
    : source_(source),
      pattern_(parse(source, options)),
      spans_(pattern_.groups.size()),
      data_(pcre2_match_data_create(static_cast<uint32_t>(spans_.size()), nullptr)),
      context_(pcre2_match_context_create(nullptr)) {
  if (data_ == nullptr || context_ == nullptr) throw std::bad_alloc();
}

Program::~Program() {
  for (auto& pair : forms_) {
    for (Form& form : pair) pcre2_code_free(form.code);
  }
  pcre2_jit_stack_free(stack_);
  pcre2_match_context_free(context_);
  pcre2_match_data_free(data_);
}

void Program::prepare(Form& form, bool ascii, bool captures) {
  form.is_ready = true;
  Translation translation = translate(pattern_, ascii, captures);
  if (translation.text.empty()) return;
  pcre2_compile_context* settings = pcre2_compile_context_create(nullptr);
  if (settings == nullptr) throw std::bad_alloc();
  pcre2_set_newline(settings, PCRE2_NEWLINE_LF);
  pcre2_set_compile_extra_options(settings, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  int error = 0;
  size_t offset = 0;
  form.code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translation.text.data()), translation.text.size(),
                    PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX | (ascii ? 0 : PCRE2_UTF), &error, &offset, settings);
  pcre2_compile_context_free(settings);
  form.is_native = form.code != nullptr && pcre2_jit_compile(form.code, PCRE2_JIT_COMPLETE) == 0;
  form.groups = std::move(translation.groups);
  if (const int reach = reach_from_end(pattern_); ascii && reach != kUnbounded) form.reach = static_cast<size_t>(reach);
}

bool Program::search(String text, bool ascii, size_t start) {
  const Form& chosen = form(ascii, true);
  if (!run(chosen, text, start)) return false;
  if (chosen.code == nullptr) return true;
  const size_t* offsets = pcre2_get_ovector_pointer(data_);
  spans_[0] = {offsets[0], offsets[1]};
  for (int group : chosen.groups) {
    offsets += 2;
    spans_[group] = {offsets[0], offsets[1]};
  }
  return true;
}

// Tries again with a large stack and the full limit. PCRE2's interpreter runs where the system forbids a JIT.
bool Program::run_slowly(const Form& form, String text, size_t start) {
  if (form.code == nullptr) return backtrack(text, start);
  if (form.is_native && stack_ == nullptr) {
    stack_ = pcre2_jit_stack_create(kSmallestStack, kLargestStack, nullptr);
    pcre2_jit_stack_assign(context_, nullptr, stack_);
  }
  pcre2_set_match_limit(context_, static_cast<uint32_t>(std::min<uint64_t>(step_limit(text), UINT32_MAX)));
  pcre2_set_heap_limit(context_, kLargestStack >> 10);
  const int status = pcre2_match(form.code, reinterpret_cast<PCRE2_SPTR>(text.data), text.size, start,
                                 PCRE2_NO_UTF_CHECK, data_, context_);
  if (status < PCRE2_ERROR_NOMATCH) throw_runaway(text);
  return status >= 0;
}

bool Program::backtrack(String text, size_t start) {
  if (!backtracker_) backtracker_.emplace(pattern_);
  const Outcome outcome = backtracker_->search(text, start, spans_.data());
  if (outcome == Outcome::kRunaway) throw_runaway(text);
  return outcome == Outcome::kMatch;
}

std::vector<Span> Program::captures(String text, size_t start, int group) {
  return backtrack(text, start) ? backtracker_->captures(group) : std::vector<Span>{};
}

void Program::throw_runaway(String text) const {
  throw_exception("System.Text.RegularExpressions.RegexMatchTimeoutException",
                  "the pattern " + in_quotes(source_) + " backtracks too much on " + in_quotes(text.view()));
}

}  // namespace usql::regex
