#include "runtime/formats/json/path.h"

#include <algorithm>
#include <charconv>

#include "stdlib/core/exception.h"

namespace usql::rt::json {

class Path::Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

  Path whole_path() {
    if (!take("$.") && (rest_ == "$" || rest_.starts_with("$["))) take("$");
    if (whole_.starts_with("$..")) rest_ = whole_.substr(1);
    Path path = steps(".[");
    return rest_.empty() ? path : (refuse(), path);
  }

 private:
  [[noreturn]] void refuse() const {
    throw_exception("Newtonsoft.Json.JsonException", "the path " + in_quotes(whole_) + " is malformed at character " +
                                                         std::to_string(whole_.size() - rest_.size() + 1));
  }

  bool take(std::string_view token) { return rest_.starts_with(token) && (rest_.remove_prefix(token.size()), true); }
  bool take_word(std::string_view token) {
    while (take(" ")) {
    }
    return take(token);
  }
  std::string until(std::string_view stops) {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  // A name ends at one of `stops`, and so does the path unless that is a dot or a bracket.
  Path steps(std::string_view stops) {
    Path path;
    while (!rest_.empty()) {
      if (take("[")) {
        path.steps_.push_back(bracket());
        continue;
      }
      const bool descends = take("..");
      const bool has_dot = descends || take(".");
      if (has_dot && !descends && rest_.starts_with('[')) continue;
      const std::string name = until(stops);
      if (name.empty() && !has_dot) break;
      if (name.empty()) refuse();
      const bool is_any = name == "*";
      path.steps_.push_back({descends ? Step::kDescendants
                             : is_any ? Step::kMembers
                                      : Step::kNames,
                             is_any ? std::vector<std::string>{} : std::vector{name}});
    }
    return path;
  }

  // After its opening quote.
  std::string quoted() {
    std::string text;
    while (!take("'")) {
      if (take("\\"); rest_.empty()) refuse();
      text += rest_[0];
      rest_.remove_prefix(1);
    }
    return text;
  }

  std::optional<int64_t> integer() {
    take_word("");
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    return error == std::errc() ? std::optional(value) : std::nullopt;
  }

  Test test() {
    if (!take_word("@") || ++depth_ > kDeepestNesting) refuse();
    Test test{std::make_shared<Path>(steps(".[ =!<>&|)"))};
    --depth_;
    for (const char* relation : {"==", "!=", "<>", "<=", ">=", "<", ">"}) {
      if (test.relation.empty() && take_word(relation)) test.relation = relation;
    }
    if (test.relation.empty()) return test;
    if (take_word("'")) return {test.subject, test.relation, Node::kString, quoted()};
    test.literal = until(" &|)");
    test.kind = test.literal == "null"    ? Node::kNull
                : test.literal == "true"  ? Node::kTrue
                : test.literal == "false" ? Node::kFalse
                                          : Node::kReal;
    if (test.kind == Node::kReal &&
        (test.literal.empty() || test.literal.find_first_not_of("+-.0123456789eE") != std::string::npos))
      refuse();
    return test;
  }

  Step bracket() {
    Step step{Step::kSlice};
    if (take_word("?(")) {
      step.kind = Step::kFilter;
      do {
        step.alternatives.emplace_back();
        do step.alternatives.back().push_back(test());
        while (take_word("&&"));
      } while (take_word("||"));
      if (!take_word(")")) refuse();
    } else if (take("'")) {
      step.kind = Step::kNames;
      do step.names.push_back(quoted());
      while (take_word(",") && take_word("'"));
    } else if (!take("*")) {
      step.numbers = {integer()};
      while (step.numbers.size() < 3 && take_word(":")) step.numbers.push_back(integer());
      if (step.numbers.size() == 1) step.kind = Step::kIndexes;
      while (step.kind == Step::kIndexes && take_word(",")) step.numbers.push_back(integer());
      if (step.kind == Step::kIndexes &&
          std::ranges::any_of(step.numbers, [](auto index) { return index.value_or(-1) < 0; }))
        refuse();
    }
    if (step.kind == Step::kSlice) step.numbers.resize(3);
    if (!take_word("]") || (step.kind == Step::kSlice && step.numbers[2] == 0)) refuse();
    return step;
  }

  std::string_view whole_;
  std::string_view rest_;
  size_t depth_ = 0;
};

Path::Path(std::string_view text) : Path(Parser(text).whole_path()) {}

Path Path::without_first_step() const {
  Path rest;
  rest.steps_.assign(steps_.begin() + 1, steps_.end());
  return rest;
}

bool Path::holds(const Test& test, const Node& node) {
  std::vector<const Node*> subjects;
  test.subject->select(node, subjects);
  return std::ranges::any_of(subjects, [&](const Node* subject) {
    if (test.relation.empty()) return true;
    if (subject->is_container()) return false;
    const Node::Kind kind = subject->kind == Node::kInteger ? Node::kReal : subject->kind;
    const auto number = [](std::string_view text) { return std::strtod(std::string(text).c_str(), nullptr); };
    std::partial_ordering order =
        kind == test.kind ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
    if (kind == test.kind && kind == Node::kString) order = subject->text.view() <=> test.literal;
    if (kind == test.kind && kind == Node::kReal) order = number(subject->text.view()) <=> number(test.literal);
    if (test.relation == "!=" || test.relation == "<>") return order != 0;
    return (order == 0 && test.relation.ends_with('=')) || (order < 0 && test.relation[0] == '<') ||
           (order > 0 && test.relation[0] == '>');
  });
}

std::vector<const Node*> Path::pick(const Step& step, const Node& array) {
  std::vector<const Node*> all;
  for (const Node& element : array) all.push_back(&element);
  const int64_t count = std::ssize(all);
  std::vector<const Node*> picked;
  if (step.kind == Step::kIndexes) {
    for (const std::optional<int64_t>& index : step.numbers) {
      if (*index < count) picked.push_back(all[static_cast<size_t>(*index)]);
    }
    return picked;
  }
  const int64_t stride = std::clamp(step.numbers[2].value_or(1), -count - 1, count + 1);
  const auto bound = [&](std::optional<int64_t> given, int64_t otherwise) {
    const int64_t least = stride > 0 ? 0 : -1;
    return given ? std::clamp(*given < 0 ? *given + count : *given, least, count + least) : otherwise;
  };
  const int64_t end = bound(step.numbers[1], stride > 0 ? count : -1);
  for (int64_t at = bound(step.numbers[0], stride > 0 ? 0 : count - 1); stride > 0 ? at < end : at > end;
       at += stride) {
    picked.push_back(all[static_cast<size_t>(at)]);
  }
  return picked;
}

void Path::select(const Node& node, size_t index, std::vector<const Node*>& matches) const {
  if (index == steps_.size()) return matches.push_back(&node);
  const Step& step = steps_[index];
  const auto go_on = [&](const Node& next) { select(next, index + 1, matches); };
  if (step.kind == Step::kNames) {
    for (const std::string& name : step.names) {
      if (const Node* member = node.find(name)) go_on(*member);
    }
  } else if (step.kind == Step::kDescendants) {
    for (const Node* inner = &node + 1; inner != &node + node.size; ++inner) {
      if (step.names.empty() || (inner->up()->kind == Node::kObject && inner->name().view() == step.names[0]))
        go_on(*inner);
    }
  } else if (step.kind == Step::kMembers || step.kind == Step::kFilter) {
    for (const Node& child : node) {
      const auto all_hold = [&](const std::vector<Test>& tests) {
        return std::ranges::all_of(tests, [&](const Test& test) { return holds(test, child); });
      };
      if (step.kind == Step::kMembers ? node.kind == Node::kObject : std::ranges::any_of(step.alternatives, all_hold))
        go_on(child);
    }
  } else if (node.kind == Node::kArray) {
    for (const Node* element : pick(step, node)) go_on(*element);
  }
}

std::string path_of(const Node& node) {
  const Node* parent = node.up();
  if (parent == nullptr) return "";
  const std::string above = path_of(*parent);
  if (parent->kind == Node::kArray) return above + '[' + std::to_string(node.name_size) + ']';
  const std::string name(node.name().view());
  if (name.find_first_of(". []()") != std::string::npos) return above + "['" + name + "']";
  return above.empty() ? name : above + '.' + name;
}

}  // namespace usql::rt::json
