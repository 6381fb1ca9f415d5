// Boost.JSON parses. A value that it refuses is rewritten from Json.NET's lenient spellings, and parsed again.
#include "runtime/formats/json/document.h"

#include <boost/json/basic_parser_impl.hpp>
#include <charconv>

#include "runtime/formats/json/skeleton.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::json {
namespace {

using boost::json::error_code;
using boost::json::string_view;

struct Builder {
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = UINT32_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  NodeList nodes;
  Arena arena;
  std::string_view source;
  std::string parts;
  String name;
  size_t open = SIZE_MAX;

  // Text with an escape comes in parts, from a buffer of the parser's.
  String whole(string_view last) {
    const auto offset = reinterpret_cast<uintptr_t>(last.data()) - reinterpret_cast<uintptr_t>(source.data());
    if (parts.empty() && offset < source.size()) [[likely]]
      return {last.data(), last.size()};
    return copy(arena, std::string_view(std::exchange(parts, {}).append(last)));
  }
  bool add_part(string_view part) { return parts.append(part), true; }
  bool add(Node::Kind kind, String text = {}) {
    const auto parent = static_cast<uint32_t>(open == SIZE_MAX ? 0 : nodes.size - open);
    // While an array is open, the size of its text counts its elements.
    const size_t name_size = parent != 0 && nodes[open].kind == Node::kArray ? nodes[open].text.size++ : name.size;
    *nodes.reserve(1) = {kind, 1, parent, static_cast<uint32_t>(name_size), name.data, text};
    ++nodes.size;
    return true;
  }
  bool enter(Node::Kind kind) {
    add(kind);
    open = nodes.size - 1;
    return true;
  }
  bool leave() {
    Node& node = nodes[open];
    node.size = static_cast<uint32_t>(nodes.size - open);
    node.text = {};
    open = node.parent == 0 ? SIZE_MAX : open - node.parent;
    return true;
  }

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_comment_part(string_view, error_code&) { return true; }
  static bool on_comment(string_view, error_code&) { return true; }
  bool on_object_begin(error_code&) { return enter(Node::kObject); }
  bool on_object_end(size_t, error_code&) { return leave(); }
  bool on_array_begin(error_code&) { return enter(Node::kArray); }
  bool on_array_end(size_t, error_code&) { return leave(); }
  bool on_key_part(string_view part, size_t, error_code&) { return add_part(part); }
  bool on_key(string_view last, size_t, error_code&) { return name = whole(last), true; }
  bool on_string_part(string_view part, size_t, error_code&) { return add_part(part); }
  bool on_string(string_view last, size_t, error_code&) { return add(Node::kString, whole(last)); }
  bool on_number_part(string_view part, error_code&) { return add_part(part); }
  bool on_int64(int64_t, string_view last, error_code&) { return add(Node::kInteger, whole(last)); }
  bool on_uint64(uint64_t, string_view last, error_code&) { return add(Node::kInteger, whole(last)); }
  bool on_double(double, string_view last, error_code&) {
    const String text = whole(last);
    const bool is_whole = text.size > 18 && text.view().find_first_of(".eE") == std::string_view::npos;
    return add(is_whole ? Node::kInteger : Node::kReal, text);
  }
  bool on_bool(bool value, error_code&) { return add(value ? Node::kTrue : Node::kFalse); }
  bool on_null(error_code&) { return add(Node::kNull); }
};

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c < 0 || std::strchr("_$+-.", c) != nullptr;
}

// Returns the end of the string that starts at `at`.
size_t rewrite_string(std::string_view text, size_t at, std::string& out) {
  const char quote = text[at++];
  for (out += '"'; at < text.size() && text[at] != quote; ++at) {
    const char c = text[at];
    if (c == '\\' && at + 1 < text.size()) {
      out += text[++at] == '\'' ? "'" : std::string{c, text[at]};
    } else if (c == '"' || c == '\t') {
      out += c == '"' ? "\\\"" : "\\t";
    } else {
      out += c;
    }
  }
  if (at < text.size()) out += '"';
  return std::min(at + 1, text.size());
}

std::string rewrite_word(std::string_view word, bool is_name) {
  if (is_name || word == "NaN" || word == "Infinity" || word == "-Infinity") return '"' + std::string(word) + '"';
  if (word == "undefined") return "null";
  const bool is_hex = word.starts_with("0x") || word.starts_with("0X");
  uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(word.data() + (is_hex ? 2 : 0), word.data() + word.size(), number, is_hex ? 16 : 8);
  return word.starts_with('0') && error == std::errc() && end == word.data() + word.size() ? std::to_string(number)
                                                                                           : std::string(word);
}

// Appends the first value of `text` in standard spelling and with the same line breaks; returns where it ended.
size_t rewrite(std::string_view text, std::string& out) {
  size_t at = 0;
  for (int64_t depth = 0; at < text.size();) {
    const char c = text[at];
    const size_t begin = at;
    if (const size_t next = skip_blank(text, at); next != at) {
      out.append(static_cast<size_t>(std::count(&text[at], text.data() + next, '\n')), '\n') += ' ';
      at = next;
      continue;
    }
    if (c == '"' || c == '\'') {
      at = rewrite_string(text, at, out);
    } else if (c != '\0' && is_word_character(c)) {
      while (at < text.size() && text[at] != '\0' && is_word_character(text[at])) ++at;
      const size_t next = skip_blank(text, at);
      // More text may yet make a name of it.
      if (depth > 0 && next == text.size()) return next;
      out += rewrite_word(text.substr(begin, at - begin), next < text.size() && text[next] == ':');
    } else {
      depth += int{c == '{' || c == '['} - int{c == '}' || c == ']'};
      out += text[at++];
    }
    if (depth <= 0 || depth > static_cast<int64_t>(kDeepestNesting)) break;
  }
  return at;
}

}  // namespace

struct Document::Parser {
  boost::json::basic_parser<Builder> reader;
  Arena::Mark empty = reader.handler().arena.mark();
  Skeletons skeletons;

  Parser()
      : reader([] {
          boost::json::parse_options options;
          options.max_depth = kDeepestNesting;
          options.allow_trailing_commas = true;
          return options;
        }()) {}

  Outcome parse(std::string_view text) {
    Builder& builder = reader.handler();
    const size_t before = builder.nodes.size;
    builder.source = text;
    builder.open = SIZE_MAX;
    builder.parts.clear();
    reader.reset();
    error_code error;
    const size_t consumed = reader.write_some(false, text.data(), text.size(), error);
    if (!error) {
      skeletons.offer(text.substr(0, consumed), {&builder.nodes[before], builder.nodes.size - before}, builder.arena);
      return {Outcome::kParsed, consumed, {}};
    }
    builder.nodes.size = before;
    if (error == boost::json::error::incomplete) return {Outcome::kCutShort, text.size(), {}};
    const bool is_bytes = consumed < text.size() && text[consumed] < 0;
    return {Outcome::kMalformed, consumed,
            error == boost::json::error::too_deep ? "values nest deeper than " + std::to_string(kDeepestNesting)
            : is_bytes                            ? "the bytes are not UTF-8"
                                                  : error.message()};
  }
};

const Node* Node::find(std::string_view wanted) const {
  const Node* found = nullptr;
  for (const Node& member : *this) {
    if (kind == kObject && member.name().view() == wanted) found = &member;
  }
  return found;
}

size_t skip_blank(std::string_view text, size_t at) {
  while (at < text.size()) {
    const char c = text[at];
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
      ++at;
      continue;
    }
    if (c != '/' || (at + 1 < text.size() && text[at + 1] != '/' && text[at + 1] != '*')) break;
    const std::string_view closing = text.substr(at).starts_with("/*") ? "*/" : "\n";
    const size_t end = text.find(closing, at + 2);
    at = end == std::string_view::npos ? text.size() : end + closing.size();
  }
  return at;
}

Document::Document() : parser_(std::make_unique<Parser>()) {}

Document::~Document() = default;

std::span<const Node> Document::nodes() const {
  const NodeList& nodes = parser_->reader.handler().nodes;
  return {nodes.room.data(), nodes.size};
}

Arena& Document::arena() { return parser_->reader.handler().arena; }

void Document::clear() {
  parser_->reader.handler().nodes.size = 0;
  arena().release(parser_->empty);
}

Document::Outcome Document::parse(std::string_view text, bool is_utf8) {
  if (const size_t size = parser_->skeletons.match(text, is_utf8, parser_->reader.handler().nodes, arena()))
    return {Outcome::kParsed, size, {}};
  Outcome outcome = parser_->parse(text);
  if (outcome.status != Outcome::kMalformed) [[likely]]
    return outcome;
  std::string standard;
  const size_t consumed = rewrite(text, standard);
  outcome = parser_->parse(copy(arena(), std::string_view(standard)).view());
  if (outcome.status != Outcome::kMalformed) return {outcome.status, consumed, {}};
  // The fault lies on the same line of the original.
  size_t line_start = 0;
  for (auto lines = std::count(standard.data(), standard.data() + outcome.consumed, '\n'); lines > 0; --lines) {
    line_start = text.find('\n', line_start) + 1;
  }
  return {outcome.status, line_start, outcome.cause};
}

}  // namespace usql::rt::json
