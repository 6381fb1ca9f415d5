// Going from match to match, and what Regex makes of the matches: objects, replacements and pieces.
#include "stdlib/regex/regex.h"

#include <algorithm>

#include "stdlib/collections/slots.h"
#include "stdlib/core/memo_cache.h"
#include "stdlib/regex/program.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

using regex::Pattern;
using regex::Program;
using regex::Span;

Program& program_of(Memo memo, const Regex& regex) {
  check_not_null("pattern", regex.pattern);
  return MemoCache<Program>::get(memo, regex.pattern.view(), regex.options);
}

// These members have no key, which generated code may report as a key that never changes.
Program& program_of(Memo memo, const RegexMatch& match) { return program_of({memo.kept, false}, match.regex); }

class Search {
 public:
  USQL_INLINE Search(Arena& arena, Memo memo, const Regex& regex, String text, int32_t startat)
      : arena_(arena), regex_(regex), program_(program_of(memo, regex)) {
    check_not_null("input", text);
    input_.is_ascii = is_ascii(text);
    input_.units = input_.is_ascii ? text : split_pairs(arena, text);
    position_ = is_backward() ? size() : 0;
    if (startat != kWholeText) position_ = size() - substring(arena, input_.units, startat).size;
  }

  // Goes on after a match.
  Search(Arena& arena, Memo memo, const RegexMatch& match)
      : arena_(arena), regex_(match.regex), program_(program_of(memo, match)), input_(match.input) {
    move_past({match.begin, match.end});
  }

  bool is_backward() const { return program_.pattern().right_to_left; }
  size_t size() const { return input_.units.size; }
  const Pattern& pattern() const { return program_.pattern(); }
  const RegexInput& input() const { return input_; }
  const Span* spans() const { return program_.spans(); }
  String part(Span span) const { return input_.part(arena_, span.begin, span.end); }

  bool test() { return program_.test(input_.units, input_.is_ascii, position_); }

  bool next() {
    start_ = position_;
    found_ = position_ <= size() && program_.search(input_.units, input_.is_ascii, position_);
    if (found_) move_past(spans()[0]);
    return found_;
  }

  // The text between the last match and `edge`, which then moves to the match's other side.
  String take_gap(size_t& edge) const {
    const Span match = spans()[0];
    return part(is_backward() ? Span{match.end, std::exchange(edge, match.begin)}
                              : Span{std::exchange(edge, match.end), match.begin});
  }
  String rest(size_t edge) const { return part(is_backward() ? Span{0, edge} : Span{edge, size()}); }

  RegexMatch* make_match() const {
    auto* match = arena_.allocate<RegexMatch>(1);
    const auto group_at = [&](size_t index) {
      const bool success = found_ && spans()[index].begin != kNotFound;
      const Span span = success ? spans()[index] : Span{0, 0};
      return RegexGroup{{match, span.begin, span.end}, static_cast<int32_t>(index), success};
    };
    const size_t count = found_ ? pattern().groups.size() - 1 : 0;
    auto* groups = arena_.allocate<RegexGroup>(count);
    for (size_t i = 0; i < count; ++i) groups[i] = group_at(i + 1);
    return new (match) RegexMatch{group_at(0), regex_, input_, start_, {groups, count}};
  }

 private:
  // After an empty match, the next search starts a character further on, which may be outside the text.
  void move_past(Span match) {
    position_ = is_backward() ? match.begin : match.end;
    if (match.begin != match.end) return;
    if (position_ == (is_backward() ? 0 : size())) {
      position_ = kNotFound;
    } else if (is_backward()) {
      previous_code(input_.units.data, position_);
    } else {
      next_code(input_.units.data, position_);
    }
  }

  Arena& arena_;
  const Regex& regex_;
  Program& program_;
  RegexInput input_{};
  size_t position_ = 0;
  size_t start_ = 0;
  bool found_ = false;
};

// Reads what follows a `$`. Returns false, with `in` anywhere, if that is no substitution.
template <class SpanOf>
bool take_substitution(ascii::Cursor& in, const Pattern& pattern, size_t size, SpanOf span_of, Span& span) {
  int group = -1;
  int32_t number = 0;
  if (in.take_number(1, 9, number)) {
    group = pattern.find_group(number);
  } else if (in.take('{')) {
    const std::string_view name = in.take_while([](char c) { return c != '}' && c != '$'; });
    ascii::Cursor digits{name};
    if (in.take('}'))
      group =
          digits.take_number(1, 9, number) && digits.at_end() ? pattern.find_group(number) : pattern.find_group(name);
  } else if (in.take('&')) {
    group = 0;
  } else if (in.take('+')) {
    group = static_cast<int>(pattern.groups.size()) - 1;
  } else {
    const char sign = in.next();
    span = {sign == '\'' ? span_of(0).end : 0, sign == '`' ? span_of(0).begin : size};
    return ascii::is_one_of(sign, "`'_");
  }
  if (group >= 0) span = span_of(group);
  return group >= 0;
}

template <class SpanOf>
void substitute(Arena& arena, TextBuilder& out, String replacement, const Pattern& pattern, const RegexInput& input,
                SpanOf span_of) {
  for (size_t at = find(replacement, '$'); at != kNotFound; at = find(replacement, '$')) {
    out.append(slice(replacement, 0, at));
    replacement = slice(replacement, at + 1);
    ascii::Cursor in{replacement.view()};
    Span span{};
    if (in.take('$')) {
      out.append('$');
    } else if (!take_substitution(in, pattern, input.units.size, span_of, span)) {
      out.append('$');
      continue;
    } else if (span.begin != kNotFound) {
      out.append(input.part(arena, span.begin, span.end));
    }
    replacement = slice(replacement, replacement.size - in.rest.size());
  }
  out.append(replacement);
}

template <class Write>
String replace(Arena& arena, Search& search, String input, int32_t count, Write write_replacement) {
  check_range("count", count, -1, INT32_MAX);
  int64_t left = count;
  const auto next = [&] { return left-- != 0 && search.next(); };
  if (!next()) return input;
  TextBuilder out(arena, input.size);
  size_t edge = search.is_backward() ? search.size() : 0;
  Growing<String> later;
  do {
    if (search.is_backward()) {
      TextBuilder piece(arena);
      write_replacement(piece);
      piece.append(search.take_gap(edge));
      later.push(arena, piece.finish());
    } else {
      out.append(search.take_gap(edge));
      write_replacement(out);
    }
  } while (next());
  out.append(search.rest(edge));
  for (size_t i = later.size; i-- > 0;) out.append(later.view().data[i]);
  return out.finish();
}

RegexGroup* group_at(Arena& arena, RegexMatch* match, int index) {
  if (index < 0 || static_cast<size_t>(index) > match->groups.size)
    return arena.make<RegexGroup>(RegexCapture{match, 0, 0}, -1, false);
  return index == 0 ? match : &match->groups.data[index - 1];
}

}  // namespace

Regex* RegexMembers::New(Arena& arena, Memo memo, String pattern, RegexOptions options, TimeSpan) {
  auto* regex = arena.make<Regex>(pattern, options);
  program_of(memo, *regex);
  return regex;
}

String RegexMembers::Escape(Arena& arena, String str) {
  check_not_null("str", str);
  constexpr std::string_view kSpecial = "\t\n\f\r #$()*+.?[\\^{|";
  return write_string(arena, 2 * str.size, [=](char* out) {
    for (char c : str.view()) {
      const size_t index = kSpecial.find(c);
      if (index != kNotFound) *out++ = '\\';
      *out++ = index < 4 ? "tnfr"[index] : c;
    }
    return out;
  });
}

String RegexMembers::Unescape(Arena& arena, String str) {
  check_not_null("str", str);
  std::u16string units = regex::unescape(str.view());
  return from_units(arena, {units.data(), units.size()});
}

Array<String> RegexMembers::GetGroupNames(Arena& arena, Memo memo, Regex* self) {
  Growing<String> names;
  for (const regex::GroupName& group : program_of(memo, *self).pattern().groups)
    names.push(arena, copy(arena, group.name));
  return names.view();
}

Array<int32_t> RegexMembers::GetGroupNumbers(Arena& arena, Memo memo, Regex* self) {
  Growing<int32_t> numbers;
  for (const regex::GroupName& group : program_of(memo, *self).pattern().groups) numbers.push(arena, group.number);
  return numbers.view();
}

int32_t RegexMembers::GroupNumberFromName(Memo memo, Regex* self, String name) {
  check_not_null("name", name);
  const Pattern& pattern = program_of(memo, *self).pattern();
  const int index = pattern.find_group(name.view());
  return index < 0 ? -1 : pattern.groups[index].number;
}

String RegexMembers::GroupNameFromNumber(Arena& arena, Memo memo, Regex* self, int32_t i) {
  const Pattern& pattern = program_of(memo, *self).pattern();
  const int index = pattern.find_group(i);
  return index < 0 ? ""_s : copy(arena, pattern.groups[index].name);
}

bool RegexMembers::IsMatch(Arena& arena, Memo memo, Regex* self, String input, int32_t startat) {
  const auto test = [&] { return Search(arena, memo, *self, input, startat).test(); };
  return startat == kWholeText ? program_of(memo, *self).recent_answers().get(input, test) : test();
}

RegexMatch* RegexMembers::Match(Arena& arena, Memo memo, Regex* self, String input, int32_t startat) {
  Search search(arena, memo, *self, input, startat);
  search.next();
  return search.make_match();
}

RegexMatches* RegexMembers::Matches(Arena& arena, Memo memo, Regex* self, String input, int32_t startat) {
  Growing<RegexMatch*> matches;
  for (Search search(arena, memo, *self, input, startat); search.next();) matches.push(arena, search.make_match());
  return arena.make<RegexMatches>(matches.view());
}

String RegexMembers::Replace(Arena& arena, Memo memo, Regex* self, String input, String replacement, int32_t count,
                             int32_t startat) {
  Search search(arena, memo, *self, input, startat);
  check_not_null("replacement", replacement);
  return replace(arena, search, input, count, [&](TextBuilder& out) {
    substitute(arena, out, replacement, search.pattern(), search.input(),
               [&](int group) { return search.spans()[group]; });
  });
}

String RegexMembers::Replace(Arena& arena, Memo memo, Regex* self, String input, MatchEvaluator evaluator,
                             int32_t count, int32_t startat) {
  Search search(arena, memo, *self, input, startat);
  return replace(arena, search, input, count, [&](TextBuilder& out) { out.append(evaluator(search.make_match())); });
}

Array<String> RegexMembers::Split(Arena& arena, Memo memo, Regex* self, String input, int32_t count, int32_t startat) {
  check_range("count", count, 0, INT32_MAX);
  Search search(arena, memo, *self, input, startat);
  Growing<String> pieces;
  size_t edge = search.is_backward() ? search.size() : 0;
  for (int64_t left = count; --left != 0 && search.next();) {
    pieces.push(arena, search.take_gap(edge));
    for (size_t group = 1; group < search.pattern().groups.size(); ++group) {
      if (search.spans()[group].begin != kNotFound) pieces.push(arena, search.part(search.spans()[group]));
    }
  }
  pieces.push(arena, search.rest(edge));
  if (search.is_backward()) std::reverse(pieces.view().begin(), pieces.view().end());
  return pieces.view();
}

String RegexGroupMembers::get_Name(Arena& arena, Memo memo, RegexGroup* self) {
  return self->index < 0 ? ""_s : copy(arena, program_of(memo, *self->match).pattern().groups[self->index].name);
}

// PCRE2 keeps only a group's last capture, so the match is made again.
RegexCaptures* RegexGroupMembers::get_Captures(Arena& arena, Memo memo, RegexGroup* self) {
  const RegexMatch& match = *self->match;
  Growing<RegexCapture*> captures;
  if (self->success && self->index == 0) {
    captures.push(arena, self);
  } else if (self->success) {
    for (const Span span : program_of(memo, match).captures(match.input.units, match.search_start, self->index)) {
      captures.push(arena, arena.make<RegexCapture>(&match, span.begin, span.end));
    }
  }
  return arena.make<RegexCaptures>(captures.view());
}

RegexMatch* RegexMatchMembers::NextMatch(Arena& arena, Memo memo, RegexMatch* self) {
  if (!self->success) return self;
  Search search(arena, memo, *self);
  search.next();
  return search.make_match();
}

String RegexMatchMembers::Result(Arena& arena, Memo memo, RegexMatch* self, String replacement) {
  check_not_null("replacement", replacement);
  if (!self->success) throw_not_supported("a failed match has no result");
  TextBuilder out(arena);
  substitute(arena, out, replacement, program_of(memo, *self).pattern(), self->input, [&](int index) {
    const RegexGroup* group = group_at(arena, self, index);
    return Span{group->begin, group->end};
  });
  return out.finish();
}

RegexGroup* RegexGroupsMembers::get_Item(Arena& arena, Memo memo, RegexGroups* self, int32_t groupnum) {
  return group_at(arena, self->match, program_of(memo, *self->match).pattern().find_group(groupnum));
}

RegexGroup* RegexGroupsMembers::get_Item(Arena& arena, Memo memo, RegexGroups* self, String groupname) {
  check_not_null("groupname", groupname);
  return group_at(arena, self->match, program_of(memo, *self->match).pattern().find_group(groupname.view()));
}

}  // namespace usql
