// System.Text.RegularExpressions.
//
// A Regex is only its pattern and options. Each call site compiles that into its own Memo, so objects can be shared
// between workers and a match outlives the program that found it.
#pragma once

#include "stdlib/core/generics.h"
#include "stdlib/core/memo.h"
#include "stdlib/regex/options.h"
#include "stdlib/text/utf16.h"

namespace usql {

struct USQL_TYPE("System.Text.RegularExpressions.Regex") Regex {
  String pattern;
  RegexOptions options;

  String text(Arena&) const { return pattern; }
};

// The text that is searched, from split_pairs.
struct RegexInput {
  String units;
  bool is_ascii;

  String part(Arena& arena, size_t begin, size_t end) const {
    return is_ascii ? slice(units, begin, end) : join_pairs(arena, slice(units, begin, end));
  }
};

struct RegexMatch;

struct USQL_TYPE("System.Text.RegularExpressions.Capture") RegexCapture {
  const RegexMatch* match;
  size_t begin;
  size_t end;

  String text(Arena& arena) const;
};

struct USQL_TYPE("System.Text.RegularExpressions.Group") USQL_BASE("System.Text.RegularExpressions.Capture") RegexGroup
    : RegexCapture {
  int32_t index;  // -1 for a group that the pattern lacks.
  bool success;
};

struct USQL_TYPE("System.Text.RegularExpressions.Match") USQL_BASE("System.Text.RegularExpressions.Group") RegexMatch
    : RegexGroup {
  Regex regex;
  RegexInput input;
  size_t search_start;
  Array<RegexGroup> groups;  // All but the whole match.
};

inline String RegexCapture::text(Arena& arena) const { return match->input.part(arena, begin, end); }

struct USQL_TYPE("System.Text.RegularExpressions.GroupCollection") RegexGroups {
  RegexMatch* match;
};
struct USQL_TYPE("System.Text.RegularExpressions.MatchCollection") RegexMatches {
  Array<RegexMatch*> items;
};
struct USQL_TYPE("System.Text.RegularExpressions.CaptureCollection") RegexCaptures {
  Array<RegexCapture*> items;
};

using MatchEvaluator = Func<String(RegexMatch*)>;

// As a `startat`: the start of the text, or for RightToLeft its end.
inline constexpr int32_t kWholeText = INT32_MIN;

// The static form of an instance member. A timeout is accepted, and a limit on steps stands in for it.
#define USQL_STATIC_REGEX(Result, Name)                                                                         \
  static Result Name(Arena& arena, Memo memo, String input, USQL_KEY String pattern, RegexOptions options = {}, \
                     [[maybe_unused]] TimeSpan matchTimeout = {}) {                                             \
    Regex regex{pattern, options};                                                                              \
    return Name(arena, memo, &regex, input);                                                                    \
  }

struct USQL_MEMBERS("System.Text.RegularExpressions.Regex") RegexMembers {
  static Regex* New(Arena& arena, Memo memo, USQL_KEY String pattern, RegexOptions options = {},
                    TimeSpan matchTimeout = {});
  static RegexOptions get_Options(Regex* self) noexcept { return self->options; }
  static bool get_RightToLeft(Regex* self) noexcept { return has_flag(self->options, RegexOptions::RightToLeft); }
  static String Escape(Arena& arena, String str);
  static String Unescape(Arena& arena, String str);
  static Array<String> GetGroupNames(Arena& arena, Memo memo, USQL_KEY Regex* self);
  static Array<int32_t> GetGroupNumbers(Arena& arena, Memo memo, USQL_KEY Regex* self);
  static int32_t GroupNumberFromName(Memo memo, USQL_KEY Regex* self, String name);
  static String GroupNameFromNumber(Arena& arena, Memo memo, USQL_KEY Regex* self, int32_t i);

  static bool IsMatch(Arena& arena, Memo memo, USQL_KEY Regex* self, String input, int32_t startat = kWholeText);
  static RegexMatch* Match(Arena& arena, Memo memo, USQL_KEY Regex* self, String input, int32_t startat = kWholeText);
  static RegexMatches* Matches(Arena& arena, Memo memo, USQL_KEY Regex* self, String input,
                               int32_t startat = kWholeText);
  static String Replace(Arena& arena, Memo memo, USQL_KEY Regex* self, String input, String replacement,
                        int32_t count = -1, int32_t startat = kWholeText);
  static String Replace(Arena& arena, Memo memo, USQL_KEY Regex* self, String input, MatchEvaluator evaluator,
                        int32_t count = -1, int32_t startat = kWholeText);
  static Array<String> Split(Arena& arena, Memo memo, USQL_KEY Regex* self, String input, int32_t count = 0,
                             int32_t startat = kWholeText);

  USQL_STATIC_REGEX(bool, IsMatch)
  USQL_STATIC_REGEX(RegexMatch*, Match)
  USQL_STATIC_REGEX(RegexMatches*, Matches)
  USQL_STATIC_REGEX(Array<String>, Split)

  static String Replace(Arena& arena, Memo memo, String input, USQL_KEY String pattern, String replacement,
                        RegexOptions options = {}, [[maybe_unused]] TimeSpan matchTimeout = {}) {
    Regex regex{pattern, options};
    return Replace(arena, memo, &regex, input, replacement);
  }
  static String Replace(Arena& arena, Memo memo, String input, USQL_KEY String pattern, MatchEvaluator evaluator,
                        RegexOptions options = {}, [[maybe_unused]] TimeSpan matchTimeout = {}) {
    Regex regex{pattern, options};
    return Replace(arena, memo, &regex, input, evaluator);
  }
};

#undef USQL_STATIC_REGEX

struct USQL_MEMBERS("System.Text.RegularExpressions.Capture") RegexCaptureMembers {
  static String get_Value(Arena& arena, RegexCapture* self) noexcept { return self->text(arena); }
  static int32_t get_Index(RegexCapture* self) noexcept {
    return utf16_length(slice(self->match->input.units, 0, self->begin));
  }
  static int32_t get_Length(RegexCapture* self) noexcept {
    return utf16_length(slice(self->match->input.units, self->begin, self->end));
  }
};

struct USQL_MEMBERS("System.Text.RegularExpressions.Group") RegexGroupMembers {
  static bool get_Success(RegexGroup* self) noexcept { return self->success; }
  static String get_Name(Arena& arena, Memo memo, RegexGroup* self);
  static RegexCaptures* get_Captures(Arena& arena, Memo memo, RegexGroup* self);
};

struct USQL_MEMBERS("System.Text.RegularExpressions.Match") RegexMatchMembers {
  static RegexGroups* get_Groups(Arena& arena, RegexMatch* self) noexcept { return arena.make<RegexGroups>(self); }
  static RegexMatch* NextMatch(Arena& arena, Memo memo, RegexMatch* self);
  static String Result(Arena& arena, Memo memo, RegexMatch* self, String replacement);
};

struct USQL_MEMBERS("System.Text.RegularExpressions.GroupCollection") RegexGroupsMembers {
  static int32_t get_Count(RegexGroups* self) noexcept { return static_cast<int32_t>(self->match->groups.size) + 1; }
  static RegexGroup* get_Item(Arena& arena, Memo memo, RegexGroups* self, int32_t groupnum);
  static RegexGroup* get_Item(Arena& arena, Memo memo, RegexGroups* self, String groupname);
  USQL_INLINE static bool GetEnumerator(Yield<RegexGroup*> yield, RegexGroups* self) {
    for (size_t i = 0; i <= self->match->groups.size; ++i) {
      if (!yield(i == 0 ? self->match : &self->match->groups.data[i - 1])) return false;
    }
    return true;
  }
};

template <class Owner, class Item>
struct RegexCollectionMembers {
  static int32_t get_Count(Owner* self) noexcept { return static_cast<int32_t>(self->items.size); }
  static Item* get_Item(Owner* self, int32_t i) {
    check_index(i, self->items.size);
    return self->items.data[i];
  }
  USQL_INLINE static bool GetEnumerator(Yield<Item*> yield, Owner* self) {
    for (Item* item : self->items) {
      if (!yield(item)) return false;
    }
    return true;
  }
};

struct USQL_MEMBERS("System.Text.RegularExpressions.MatchCollection") RegexMatchesMembers
    : RegexCollectionMembers<RegexMatches, RegexMatch> {};
struct USQL_MEMBERS("System.Text.RegularExpressions.CaptureCollection") RegexCapturesMembers
    : RegexCollectionMembers<RegexCaptures, RegexCapture> {};

}  // namespace usql
