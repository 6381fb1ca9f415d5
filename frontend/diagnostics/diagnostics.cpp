// Prints diagnostics with their source lines, and finds the name that a misspelling meant.
#include "frontend/diagnostics/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <tuple>

#include "frontend/diagnostics/unicode.h"

namespace usql {
namespace {

constexpr size_t kMaxShown = 100;
// How much of a long line is shown on each side of the caret.
constexpr size_t kBytesBefore = 100;
constexpr size_t kBytesAfter = 100;
constexpr size_t kLongestComparedName = 128;
constexpr size_t kShortestPrefix = 3;

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

// Insertions, deletions, replacements and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// Smaller is nearer: a slip of case or typing comes before a name that merely starts alike.
std::optional<std::pair<bool, size_t>> nearness(std::string_view written, std::string_view candidate) {
  if (written == candidate || std::max(written.size(), candidate.size()) > kLongestComparedName) return std::nullopt;
  const std::string a = lower_case(written), b = lower_case(candidate);
  const size_t distance = edit_distance(a, b);
  const size_t letters = a.size() - a.starts_with('@');
  if (distance <= letters / 3) return std::pair(false, distance);
  const bool shares_prefix = std::min(a.size(), b.size()) >= kShortestPrefix && (a.starts_with(b) || b.starts_with(a));
  if (shares_prefix) return std::pair(true, distance);
  return std::nullopt;
}

// Text that is safe for a terminal, and the same width in blanks (tabs stay tabs, so that both line up).
struct Shown {
  std::string text;
  std::string blanks;
};

Shown show(std::string_view text) {
  Shown shown;
  for (size_t offset = 0; offset < text.size();) {
    const int32_t c = next_code_point(text, offset);
    const bool is_printable = c == '\t' || (c >= ' ' && c < 0x7F) || c >= 0xA0;
    append_code_point(shown.text, is_printable ? c : 0xFFFD);
    shown.blanks += c == '\t' ? '\t' : ' ';
  }
  return shown;
}

size_t character_start(std::string_view text, size_t offset) {
  for (int step = 0; step < 3 && offset > 0 && offset < text.size() && U8_IS_TRAIL(text[offset]); ++step) --offset;
  return offset;
}

std::string heading(const Sources& sources, Span span) {
  const LineColumn at = sources.position(span);
  return fmt::format("{}:{}:{}", sources.name(span.file), at.line, at.column);
}

std::string excerpt(const Sources& sources, Span span, std::string_view replacement) {
  const uint32_t number = sources.position(span).line;
  const std::string_view line = sources.line(span.file, number);
  const size_t caret = std::min<size_t>(sources.text(span).data() - line.data(), line.size());
  const size_t first = character_start(line, caret - std::min(caret, kBytesBefore));
  const size_t last = character_start(line, std::min(line.size(), first + kBytesBefore + kBytesAfter));
  const Shown before = show((first > 0 ? "..." : "") + std::string(line.substr(first, caret - first)));
  const std::string_view rest = line.substr(caret, last - caret);
  const size_t width = show(rest.substr(0, span.end - span.begin)).blanks.size();

  const std::string gutter = fmt::format("{:5}", number);
  const std::string indent = std::string(gutter.size(), ' ') + " | " + before.blanks;
  std::string text = fmt::format("{} | {}{}{}\n{}^{}\n", gutter, before.text, show(rest).text,
                                 last < line.size() ? "..." : "", indent, std::string(width - (width > 0), '~'));
  if (!replacement.empty()) text += indent + show(replacement).text + "\n";
  return text;
}

std::string render_one(const Sources& sources, const Diagnostic& diagnostic) {
  std::string text =
      fmt::format("{}: {}: {} [{}]\n", heading(sources, diagnostic.span),
                  diagnostic.severity == Severity::kError ? "error" : "warning", diagnostic.text, diagnostic.id);
  text += excerpt(sources, diagnostic.span, diagnostic.replacement);
  for (const Diagnostic::Note& note : diagnostic.notes) {
    text += fmt::format("{}: note: {}\n", heading(sources, note.span.value_or(diagnostic.span)), note.text);
    if (note.span) text += excerpt(sources, *note.span, {});
  }
  return text;
}

}  // namespace

Diagnostic& Diagnostic::fix_it(std::string new_text) {
  replacement = std::move(new_text);
  return *this;
}

Diagnostic& Diagnostic::note(std::string note_text) {
  notes.push_back({std::nullopt, std::move(note_text)});
  return *this;
}

Diagnostic& Diagnostic::note(Span place, std::string note_text) {
  notes.push_back({place, std::move(note_text)});
  return *this;
}

Diagnostic& Diagnostic::suggest(std::string_view written, std::span<const std::string> candidates) {
  const std::string* best = nullptr;
  std::pair<bool, size_t> least;
  for (const std::string& candidate : candidates) {
    const auto distance = nearness(written, candidate);
    if (!distance || (best && *distance >= least)) continue;
    best = &candidate;
    least = *distance;
  }
  if (best) fix_it(*best).note(fmt::format("did you mean '{}'?", *best));
  return *this;
}

Diagnostic& Diagnostics::add(Span span, const Message& message, fmt::format_args arguments) {
  return all_.emplace_back(Diagnostic{message.severity, message.id, span, fmt::vformat(message.format, arguments)});
}

bool Diagnostics::has_errors(size_t since) const {
  return std::any_of(all_.begin() + static_cast<ptrdiff_t>(std::min(since, all_.size())), all_.end(),
                     [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::kError; });
}

std::string Diagnostics::render() const {
  std::set<std::tuple<uint32_t, uint32_t, std::string_view>> seen;
  std::vector<size_t> shown;
  for (size_t i = 0; i < all_.size(); ++i) {
    if (seen.emplace(all_[i].span.file, all_[i].span.begin, all_[i].text).second) shown.push_back(i);
  }
  const size_t left_out = shown.size() - std::min(shown.size(), kMaxShown);
  // Warnings must not crowd out the errors.
  std::ranges::sort(shown, {}, [&](size_t i) { return std::pair(all_[i].severity, i); });
  shown.resize(shown.size() - left_out);
  std::ranges::sort(shown, {}, [&](size_t i) { return std::tuple(all_[i].span.file, all_[i].span.begin, i); });

  std::string text;
  for (const size_t i : shown) text += render_one(sources_, all_[i]);
  if (left_out > 0) text += fmt::format("{} more messages are not shown\n", left_out);
  return text;
}

}  // namespace usql
