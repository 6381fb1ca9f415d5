// Parses .NET's regular expression syntax.
//
// Named groups are numbered after all unnamed ones, and what `\12` means depends on the groups there are, so the
// pattern is read twice: once to find the groups, and once with them known.
#include "stdlib/regex/syntax.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "stdlib/text/unicode.h"

namespace usql::regex {
namespace {

constexpr int kDeepestNesting = 200;
constexpr uint32_t kAllCategories = (1U << kCategoryNames.size() / 2) - 1;

// Those whose name starts with `prefix`.
constexpr uint32_t categories_named(std::string_view prefix) {
  uint32_t mask = 0;
  for (size_t i = 0; i < kCategoryNames.size() / 2; ++i)
    mask |= uint32_t{kCategoryNames.substr(2 * i, 2).starts_with(prefix)} << i;
  return prefix.empty() ? 0 : mask;
}

constexpr uint32_t kWordCategories =
    categories_named("L") | categories_named("Mn") | categories_named("Nd") | categories_named("Pc");
constexpr uint32_t kCasedCategories = categories_named("Lu") | categories_named("Ll") | categories_named("Lt");

bool has_category(uint32_t categories, char16_t unit) {
  return categories != 0 && (categories >> static_cast<int>(category_of(unit)) & 1) != 0;
}

// `part` has categories or sorted ranges, not both.
void add_class(CharSet& set, const CharSet& part, bool complement) {
  if (part.categories != 0) {
    set.categories |= complement ? kAllCategories & ~part.categories : part.categories;
  } else if (!complement) {
    set.ranges.append_range(part.ranges);
  } else {
    int next = 0;
    for (const auto& [first, last] : part.ranges) {
      if (next < first) set.ranges.emplace_back(next, first - 1);
      next = last + 1;
    }
    if (next <= 0xFFFF) set.ranges.emplace_back(next, 0xFFFF);
  }
}

CharSet block_named(const std::string& name) {
  constexpr int kBlockStep = 16;
  const int32_t block = u_getPropertyValueEnum(UCHAR_BLOCK, name.c_str());
  CharSet set;
  for (int code = 0; code <= 0xFFFF && block > 0; code += kBlockStep) {
    if (ublock_getCode(code) != block) continue;
    if (set.ranges.empty()) set.ranges.emplace_back(code, code);
    set.ranges[0].second = static_cast<char16_t>(code + kBlockStep - 1);
  }
  return set;
}

// The pieces of a pattern that do not depend on its structure.
class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source) {
    const std::string padded = std::string(source) + std::string(kPadding, '\0');
    for (UnitReader units({padded.data(), source.size()}); !units.at_end();) text_ += units.next();
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw_argument("the pattern " + in_quotes(source_) + " is not valid: " + why + " (at offset " +
                   std::to_string(at_) + ")");
  }

  bool at_end() const { return at_ >= text_.size(); }
  char16_t peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : u'\0'; }

  char16_t next() {
    if (at_end()) fail("it ends too soon");
    return text_[at_++];
  }

  bool take(std::u16string_view word) {
    const bool found = std::u16string_view(text_).substr(at_).starts_with(word);
    if (found) at_ += word.size();
    return found;
  }

  void expect(char16_t unit) {
    if (!take({&unit, 1})) fail(std::string("a '") + static_cast<char>(unit) + "' is missing");
  }

  // -1 if there are no digits.
  int take_number() {
    int64_t value = -1;
    while (ascii::is_digit(peek())) {
      value = std::max<int64_t>(value, 0) * 10 + (next() - '0');
      if (value > INT32_MAX) fail("a number is too large");
    }
    return static_cast<int>(value);
  }

  std::string take_name(bool with_hyphens = false) {
    std::string name;
    while (has_category(kWordCategories, peek()) || (with_hyphens && peek() == '-')) {
      char bytes[4];
      name.append(bytes, write_code(bytes, next()));
    }
    return name;
  }

  // What follows a backslash and stands for one character.
  char16_t take_escaped() {
    constexpr std::u16string_view kLetters = u"abefnrtv";
    const char16_t unit = next();
    if (const size_t index = kLetters.find(unit); index != kNotFound) return u"\a\b\x1B\f\n\r\t\v"[index];
    if (unit == 'x' || unit == 'u') return take_hex(unit == 'x' ? 2 : 4);
    if (unit == 'c') {
      const int control = change_case(next(), Case::kUpper, true) - '@';
      if (control < 0 || control >= ' ') fail("there is no such control character");
      return static_cast<char16_t>(control);
    }
    if (unit >= '0' && unit <= '7') {
      int value = unit - '0';
      for (int i = 0; i < 2 && peek() >= '0' && peek() <= '7'; ++i) value = value * 8 + (next() - '0');
      return static_cast<char16_t>(value & 0xFF);
    }
    if (has_category(kWordCategories, unit)) fail("there is no such escape");
    return unit;
  }

 protected:
  size_t at_ = 0;

 private:
  char16_t take_hex(int digits) {
    int value = 0;
    while (digits-- > 0) {
      const int digit = peek() < 0x80 ? ascii::hex_value(static_cast<char>(next())) : -1;
      if (digit < 0) fail("a hex digit is missing");
      value = value * 16 + digit;
    }
    return static_cast<char16_t>(value);
  }

  std::string_view source_;
  std::u16string text_;
};

class Parser : Scanner {
 public:
  // `known` is null on the first reading.
  Parser(std::string_view source, RegexOptions options, const Pattern* known)
      : Scanner(source), options_(options), known_(known) {}

  Node read_all() {
    Node root = read_choice();
    if (!at_end()) fail("a ')' closes nothing");
    return root;
  }

  std::vector<GroupName> groups() const {
    std::vector<GroupName> all;
    for (int number = 0; number <= unnamed_count_; ++number) all.push_back({number, std::to_string(number)});
    const auto add = [&all](int number, const std::string& name) {
      const auto place = std::partition_point(all.begin(), all.end(),
                                              [number](const GroupName& group) { return group.number < number; });
      const bool is_free = place == all.end() || place->number != number;
      if (is_free) all.insert(place, {number, name});
      return is_free;
    };
    for (int number : numbers_) add(number, std::to_string(number));
    int number = unnamed_count_;
    for (const std::string& name : names_) {
      while (!add(++number, name)) {
      }
    }
    return all;
  }

 private:
  using enum RegexOptions;

  bool has(RegexOptions option) const { return has_flag(options_, option); }

  Node set_node(CharSet set) const {
    set.ignore_case = has(IgnoreCase);
    return {.kind = NodeKind::kSet, .set = std::move(set)};
  }
  Node literal(char16_t unit) const { return set_node({{{unit, unit}}}); }
  static Node anchor(Anchor which) { return {.kind = NodeKind::kAnchor, .anchor = which}; }

  void descend() {
    if (++depth_ > kDeepestNesting) fail("it nests more than " + std::to_string(kDeepestNesting) + " deep");
  }

  void skip_comments() {
    for (;;) {
      if (take(u"(?#")) {
        while (next() != ')') {
        }
      } else if (has(IgnorePatternWhitespace) && take(u"#")) {
        while (!at_end() && peek() != '\n') next();
      } else if (has(IgnorePatternWhitespace) && ascii::is_space(peek())) {
        next();
      } else {
        return;
      }
    }
  }

  Node read_choice() {
    Node choice{NodeKind::kChoice};
    do {
      Node& sequence = choice.children.emplace_back();
      for (skip_comments(); !at_end() && peek() != '|' && peek() != ')'; skip_comments()) {
        if (!take_options(')')) sequence.children.push_back(read_repeat());
      }
    } while (take(u"|"));
    return choice;
  }

  // `(?imnsx-imnsx` and then `last`.
  bool take_options(char16_t last) {
    // Each letter is at the number of its option's bit.
    constexpr std::u16string_view kLetters = u"imn sx";
    const size_t start = at_;
    auto options = static_cast<int32_t>(options_);
    bool on = true;
    if (peek(2) == ')' || !take(u"(?")) return false;
    for (char16_t unit = next(); unit != last; unit = next()) {
      const size_t bit = ascii::is_letter(unit) ? kLetters.find(unit | 0x20) : kNotFound;
      if (unit == '-' || unit == '+') {
        on = unit == '+';
      } else if (bit != kNotFound) {
        options = on ? options | 1 << bit : options & ~(1 << bit);
      } else {
        at_ = start;
        return false;
      }
    }
    options_ = static_cast<RegexOptions>(options);
    return true;
  }

  bool take_quantifier(Node& repeat) {
    if (peek() == '*' || peek() == '+' || peek() == '?') {
      repeat.least = peek() == '+' ? 1 : 0;
      repeat.most = next() == '?' ? 1 : kUnbounded;
      return true;
    }
    const size_t start = at_;
    if (take(u"{") && ascii::is_digit(peek())) {
      repeat.least = repeat.most = take_number();
      if (take(u",")) repeat.most = ascii::is_digit(peek()) ? take_number() : kUnbounded;
      if (take(u"}")) return true;
    }
    at_ = start;
    return false;
  }

  Node read_repeat() {
    Node repeat{NodeKind::kRepeat};
    if (take_quantifier(repeat)) fail("a quantifier has nothing to repeat");
    Node atom = read_atom();
    skip_comments();
    if (!take_quantifier(repeat)) return atom;
    if (repeat.least > repeat.most) fail("a quantifier's minimum is above its maximum");
    skip_comments();
    repeat.lazy = take(u"?");
    repeat.children.push_back(std::move(atom));
    return repeat;
  }

  Node read_atom() {
    if (peek() == '(') return read_group(true);
    switch (const char16_t unit = next()) {
      case '[': return set_node(read_set());
      case '\\': return read_escape();
      case '^': return anchor(has(Multiline) ? Anchor::kLineStart : Anchor::kStart);
      case '$': return anchor(has(Multiline) ? Anchor::kLineEnd : Anchor::kEndOrLastNewline);
      case '.': return set_node(has(Singleline) ? CharSet{.negated = true} : CharSet{{{'\n', '\n'}}, 0, true});
      default: return literal(unit);
    }
  }

  Node read_group(bool may_capture) {
    const RegexOptions outer = options_;
    descend();
    Node group = open_group(may_capture);
    Node body = read_choice();
    expect(')');
    --depth_;
    options_ = outer;
    if (group.kind == NodeKind::kSequence) return body;
    if (group.kind != NodeKind::kIfGroup && group.kind != NodeKind::kIfLook) {
      group.children.push_back(std::move(body));
      return group;
    }
    if (body.children.size() > 2) fail("a condition has more than two branches");
    body.children.resize(2);
    group.children.insert(group.children.begin(), std::move_iterator(body.children.begin()),
                          std::move_iterator(body.children.end()));
    return group;
  }

  // A kSequence stands for plain parentheses.
  Node open_group(bool may_capture) {
    if (take_options(':')) return {};
    next();
    if (!take(u"?")) {
      if (!may_capture || has(ExplicitCapture)) return {};
      return {.kind = NodeKind::kCapture, .group = ++unnamed_count_};
    }
    if (take(u">")) return {NodeKind::kAtomic};
    if (peek() == '(') return open_condition();
    const bool behind = peek() == '<' && (peek(1) == '=' || peek(1) == '!') && take(u"<");
    if (peek() == '=' || peek() == '!') return {.kind = NodeKind::kLook, .behind = behind, .negated = next() == '!'};
    if (peek() != '<' && peek() != '\'') fail("there is no such kind of group");
    const char16_t close = next() == '<' ? '>' : '\'';
    Node capture{NodeKind::kCapture};
    if (peek() != '-') capture.group = define_group();
    if (take(u"-")) capture.popped = required(take_reference());
    expect(close);
    return capture;
  }

  Node open_condition() {
    const size_t start = at_++;
    const bool is_number = ascii::is_digit(peek());
    const int group = take_reference();
    if ((is_number || group >= 0) && take(u")")) return {.kind = NodeKind::kIfGroup, .group = required(group)};
    at_ = start;
    Node test = read_group(false);
    if (test.kind != NodeKind::kLook) test = {NodeKind::kLook, {Node{NodeKind::kChoice, {std::move(test)}}}};
    return {NodeKind::kIfLook, {std::move(test)}};
  }

  int define_group() {
    const size_t start = at_;
    if (const int number = take_number(); number > 0) {
      numbers_.push_back(number);
    } else if (const std::string name = take_name(); number == 0 || name.empty()) {
      fail("a group needs a name, or a number above zero");
    } else if (std::find(names_.begin(), names_.end(), name) == names_.end()) {
      names_.push_back(name);
    }
    at_ = start;
    return take_reference();
  }

  // A group's number or name. On the first reading, every group is taken to exist.
  int take_reference() {
    const int number = take_number();
    const std::string name = number < 0 ? take_name() : "";
    if (known_ == nullptr) return number < 0 && name.empty() ? -1 : 0;
    return number < 0 ? known_->find_group(name) : known_->find_group(number);
  }

  int required(int group) const {
    if (group < 0) fail("it refers to a group that does not exist");
    return group;
  }

  Node backreference(int group) const {
    return {.kind = NodeKind::kBackreference, .set = {.ignore_case = has(IgnoreCase)}, .group = required(group)};
  }

  Node read_escape() {
    // In the order of Anchor.
    constexpr std::u16string_view kLetters = u"A^zZ$GbB";
    if (const size_t index = kLetters.find(peek()); index != kNotFound && ascii::is_letter(peek())) {
      Node node = anchor(static_cast<Anchor>(index));
      next();
      node.set = class_named('w');
      if (!has(ECMAScript)) node.set.ranges = {{0x200C, 0x200D}};
      return node;
    }
    if (CharSet set; take_class(set)) return set_node(std::move(set));
    const size_t start = at_;
    const bool has_k = take(u"k");
    if (peek() == '<' || peek() == '\'') {
      const char16_t close = next() == '<' ? '>' : '\'';
      const size_t name_at = at_;
      const int group = take_reference();
      if (at_ != name_at && take({&close, 1})) return backreference(group);
    } else if (!has_k && peek() != '0' && ascii::is_digit(peek())) {
      const int group = take_reference();
      if (group >= 0 || at_ == start + 1) return backreference(group);
    }
    at_ = start;
    return literal(take_escaped());
  }

  CharSet class_named(char16_t letter) const {
    if (has(ECMAScript)) {
      if (letter == 's') return {{{'\t', '\r'}, {' ', ' '}}};
      return letter == 'd' ? CharSet{{{'0', '9'}}} : CharSet{{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}};
    }
    if (letter != 's') return {.categories = letter == 'd' ? categories_named("Nd") : kWordCategories};
    CharSet spaces;
    for (char16_t unit = 0; unit <= 0x3000; ++unit) {
      if (is_white_space(unit)) spaces.ranges.emplace_back(unit, unit);
    }
    return spaces;
  }

  CharSet read_property() {
    expect('{');
    const std::string name = take_name(true);
    expect('}');
    CharSet set = name.starts_with("Is") ? block_named(name.substr(2)) : CharSet{.categories = categories_named(name)};
    if (set.categories == 0 && set.ranges.empty()) fail("there is no property " + in_quotes(name));
    if (has(IgnoreCase) && (set.categories & kCasedCategories) != 0) set.categories |= kCasedCategories;
    return set;
  }

  // \d, \s, \w, \p{..} and their capitals, after the backslash.
  bool take_class(CharSet& set) {
    const char16_t letter = peek() | 0x20;
    if (!ascii::is_letter(peek()) || !ascii::is_one_of(static_cast<char>(letter), "dswp")) return false;
    const bool complement = next() != letter;
    add_class(set, letter == 'p' ? read_property() : class_named(letter), complement);
    return true;
  }

  // After the opening bracket.
  CharSet read_set() {
    descend();
    CharSet set{.negated = take(u"^"), .ignore_case = has(IgnoreCase)};
    for (bool is_first = true; is_first || !take(u"]"); is_first = false) {
      if (!is_first && take(u"-[")) {
        set.excluded = std::make_shared<CharSet>(read_set());
        if (peek() != ']') fail("a subtraction must come last in its class");
        continue;
      }
      const bool is_escaped = take(u"\\");
      if (is_escaped && take_class(set)) continue;
      const char16_t first = is_escaped ? take_escaped() : next();
      char16_t last = first;
      if (peek() == '-' && peek(1) != ']' && peek(1) != '[' && !(is_escaped && first == '-')) {
        next();
        last = take(u"\\") ? take_escaped() : next();
        if (last < first) fail("a range runs backwards");
      }
      set.ranges.emplace_back(first, last);
    }
    --depth_;
    return set;
  }

  RegexOptions options_;
  const Pattern* known_;
  int depth_ = 0;
  int unnamed_count_ = 0;
  std::vector<int> numbers_;
  std::vector<std::string> names_;
};

}  // namespace

bool CharSet::contains(char16_t unit) const {
  const auto in_ranges = [this](char16_t probe) {
    return std::any_of(ranges.begin(), ranges.end(),
                       [probe](auto range) { return probe >= range.first && probe <= range.second; });
  };
  const bool listed = in_ranges(unit) || has_category(categories, unit) ||
                      (ignore_case && (in_ranges(change_case(unit, Case::kLower, true)) ||
                                       in_ranges(change_case(unit, Case::kUpper, true))));
  return listed != negated && (excluded == nullptr || !excluded->contains(unit));
}

int Pattern::find_group(int number) const {
  const auto found =
      std::find_if(groups.begin(), groups.end(), [number](const GroupName& group) { return group.number == number; });
  return found == groups.end() ? -1 : static_cast<int>(found - groups.begin());
}

int Pattern::find_group(std::string_view name) const {
  const auto found =
      std::find_if(groups.begin(), groups.end(), [name](const GroupName& group) { return group.name == name; });
  return found == groups.end() ? -1 : static_cast<int>(found - groups.begin());
}

Pattern parse(std::string_view pattern, RegexOptions options) {
  check_range("options", static_cast<int32_t>(options), 0, 1023);
  Parser survey(pattern, options, nullptr);
  survey.read_all();
  Pattern result{.groups = survey.groups(), .right_to_left = has_flag(options, RegexOptions::RightToLeft)};
  result.root = Parser(pattern, options, &result).read_all();
  return result;
}

std::u16string unescape(std::string_view text) {
  std::u16string result;
  for (Scanner in(text); !in.at_end();) result += in.take(u"\\") ? in.take_escaped() : in.next();
  return result;
}

}  // namespace usql::regex
