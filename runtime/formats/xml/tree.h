// XML as a tree. Expat parses, since it checks that a document is well-formed and streams; pugixml holds the tree and
// evaluates XPath. No external entity or DTD is ever read.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <pugixml.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace usql::rt::xml {

inline constexpr size_t kDeepestNesting = 512;

struct Malformed : std::runtime_error {
  Malformed(const std::string& cause, uint64_t at_line) : std::runtime_error(cause), line(at_line) {}
  uint64_t line;
};

class Tree {
 public:
  // Fills a buffer, and returns how much it wrote: less than all only at the end.
  using Read = std::function<size_t(char* to, size_t size)>;
  using Visit = std::function<void(pugi::xml_node row, uint64_t line)>;

  // Loads a whole document, less its blank text. For XPath, a name in a namespace takes the prefix that `prefixes` has
  // for that namespace. Throws Malformed.
  void load(const Read& read, const std::map<std::string, std::string>& prefixes = {});
  void load(std::string_view text);
  // Holds only one outermost element of this name at a time, and calls `visit` with each. Throws Malformed.
  void stream(const Read& read, const std::string& row_name, const Visit& visit);

  pugi::xml_node root() const { return document_; }
  // As .NET's InnerXml: markup and escapes stay.
  std::string inner_xml(const pugi::xpath_node& match) const;

 private:
  class Builder;

  void append_children(std::string& out, pugi::xml_node parent) const;
  const char* written_name(const auto& item) const;

  pugi::xml_document document_;
  std::unordered_map<const void*, std::string> written_names_;  // Where XPath sees another.
};

// Throws a .NET exception for bad syntax, or if the path selects no nodes.
struct Query {
  explicit Query(std::string_view text, int = 0);
  pugi::xpath_query path;
};

void append_escaped(std::string& out, std::string_view text, bool in_attribute = false);

}  // namespace usql::rt::xml
