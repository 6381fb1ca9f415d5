#include "runtime/formats/xml/tree.h"

#include <expat.h>

#include <memory>
#include <utility>

#include "stdlib/core/exception.h"

namespace usql::rt::xml {

class Tree::Builder {
 public:
  Builder(Tree& tree, const std::map<std::string, std::string>& prefixes, const std::string* row_name,
          const Visit* visit, const char* encoding)
      : tree_(tree),
        prefixes_(prefixes),
        row_name_(row_name),
        visit_(visit),
        parser_(XML_ParserCreate(encoding), XML_ParserFree) {
    clear();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&Builder::start, const char*, const char**>,
                          handler<&Builder::end, const char*>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&Builder::characters, const char*, int>);
    XML_SetCdataSectionHandler(parser_.get(), handler<&Builder::start_cdata>, handler<&Builder::end_cdata>);
    XML_SetCommentHandler(parser_.get(), handler<&Builder::comment, const char*>);
    XML_SetStartDoctypeDeclHandler(parser_.get(),
                                   handler<&Builder::doctype, const char*, const char*, const char*, int>);
  }

  void run(const Read& read) {
    constexpr int kStep = 64 << 10;
    for (bool is_last = false; !is_last;) {
      auto* buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), kStep));
      if (buffer == nullptr) refuse("a tag is too large");
      const auto size = static_cast<int>(read(buffer, kStep));
      is_last = size < kStep;
      const XML_Status status = XML_ParseBuffer(parser_.get(), size, is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK)
        refuse(std::string("this is not well-formed XML in UTF-8, UTF-16 or its declared encoding: ") +
               XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
  }

 private:
  // An exception may not pass through Expat, which is C.
  template <auto kMethod, class... Arguments>
  static void handler(void* data, Arguments... arguments) {
    Builder& self = *static_cast<Builder*>(data);
    try {
      if (!self.failure_) (self.*kMethod)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  uint64_t line() const { return XML_GetCurrentLineNumber(parser_.get()); }
  [[noreturn]] void refuse(const std::string& cause) const { throw Malformed(cause, line()); }
  bool is_outside_rows() const { return row_name_ != nullptr && open_ == tree_.document_; }

  void clear() {
    tree_.document_.reset();
    tree_.written_names_.clear();
    open_ = tree_.document_;
  }

  void doctype(const char*, const char*, const char*, int) {
    refuse("a DOCTYPE is not allowed, since it could name other files; remove it");
  }

  // An attribute with no prefix is in no namespace.
  void rename(auto item, bool takes_default) {
    const std::string written = item.name();
    const size_t colon = written.find(':');
    const std::string declaration = colon == std::string::npos ? "xmlns" : "xmlns:" + written.substr(0, colon);
    pugi::xml_attribute space;
    for (pugi::xml_node scope = open_; scope && !space; scope = scope.parent())
      space = scope.attribute(declaration.c_str());
    if (*space.value() == '\0' || (colon == std::string::npos && !takes_default)) return;
    const auto prefix = prefixes_.find(space.value());
    tree_.written_names_[item.internal_object()] = written;
    item.set_name(
        ((prefix == prefixes_.end() ? "undeclared-namespace" : prefix->second) + ":" + written.substr(colon + 1))
            .c_str());
  }

  void start(const char* name, const char** attributes) {
    if (++depth_ > kDeepestNesting) refuse("elements nest deeper than " + std::to_string(kDeepestNesting));
    if (is_outside_rows() && name != *row_name_) return;
    if (is_outside_rows()) row_line_ = line();
    end_text(pugi::node_pcdata);
    open_ = open_.append_child(name);
    for (; *attributes != nullptr; attributes += 2) {
      open_.append_attribute(attributes[0]) = attributes[1];
      has_namespaces_ |= row_name_ == nullptr && std::string_view(attributes[0]).starts_with("xmlns");
    }
    if (!has_namespaces_) return;
    for (const pugi::xml_attribute attribute : open_.attributes()) rename(attribute, false);
    rename(open_, true);
  }

  void end(const char*) {
    --depth_;
    if (is_outside_rows()) return;
    end_text(pugi::node_pcdata);
    const pugi::xml_node closed = std::exchange(open_, open_.parent());
    if (!is_outside_rows()) return;
    (*visit_)(closed, row_line_);
    tree_.document_.remove_child(closed);
  }

  void characters(const char* text, int size) {
    if (!is_outside_rows()) text_.append(text, static_cast<size_t>(size));
  }
  void start_cdata() { end_text(pugi::node_pcdata); }
  void end_cdata() { end_text(pugi::node_cdata); }
  void comment(const char* text) {
    end_text(pugi::node_pcdata);
    if (!is_outside_rows()) open_.append_child(pugi::node_comment).set_value(text);
  }

  void end_text(pugi::xml_node_type type) {
    const bool is_dropped =
        row_name_ == nullptr && type == pugi::node_pcdata && text_.find_first_not_of(" \t\r\n") == std::string::npos;
    if (!text_.empty() && !is_dropped) open_.append_child(type).set_value(text_.c_str());
    text_.clear();
  }

  Tree& tree_;
  const std::map<std::string, std::string>& prefixes_;
  const std::string* row_name_;
  const Visit* visit_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  pugi::xml_node open_;
  std::string text_;
  size_t depth_ = 0;
  uint64_t row_line_ = 0;
  bool has_namespaces_ = false;
  std::exception_ptr failure_;
};

void Tree::load(const Read& read, const std::map<std::string, std::string>& prefixes) {
  Builder(*this, prefixes, nullptr, nullptr, nullptr).run(read);
}

// A string is UTF-8, whatever its declaration says.
void Tree::load(std::string_view text) {
  Builder(*this, {}, nullptr, nullptr, "UTF-8").run([&text](char* to, size_t size) {
    const size_t copied = text.copy(to, size);
    text.remove_prefix(copied);
    return copied;
  });
}

void Tree::stream(const Read& read, const std::string& row_name, const Visit& visit) {
  Builder(*this, {}, &row_name, &visit, nullptr).run(read);
}

const char* Tree::written_name(const auto& item) const {
  const auto found = written_names_.find(item.internal_object());
  return found == written_names_.end() ? item.name() : found->second.c_str();
}

void Tree::append_children(std::string& out, pugi::xml_node parent) const {
  for (const pugi::xml_node node : parent) {
    if (node.type() == pugi::node_pcdata) append_escaped(out, node.value());
    if (node.type() == pugi::node_cdata) out.append("<![CDATA[").append(node.value()).append("]]>");
    if (node.type() == pugi::node_comment) out.append("<!--").append(node.value()).append("-->");
    if (node.type() != pugi::node_element) continue;
    out.append("<").append(written_name(node));
    for (const pugi::xml_attribute attribute : node.attributes()) {
      append_escaped(out.append(" ").append(written_name(attribute)).append("=\""), attribute.value(), true);
      out += '"';
    }
    append_children(out += node.first_child() ? ">" : " />", node);
    if (node.first_child()) out.append("</").append(written_name(node)).append(">");
  }
}

std::string Tree::inner_xml(const pugi::xpath_node& match) const {
  std::string text;
  match.attribute() ? append_escaped(text, match.attribute().value()) : append_children(text, match.node());
  return text;
}

Query::Query(std::string_view text, int) try : path(std::string(text).c_str()) {
  if (path.return_type() != pugi::xpath_type_node_set)
    throw_exception("System.Xml.XPath.XPathException", in_quotes(text) + " selects no nodes");
} catch (const pugi::xpath_exception& error) {
  throw_exception("System.Xml.XPath.XPathException", in_quotes(text) + " is not XPath: " + error.what());
}

void append_escaped(std::string& out, std::string_view text, bool in_attribute) {
  for (const char c : text) {
    const char* entity = c == '&'                   ? "&amp;"
                         : c == '<'                 ? "&lt;"
                         : c == '>'                 ? "&gt;"
                         : c == '"' && in_attribute ? "&quot;"
                                                    : nullptr;
    entity != nullptr ? out += entity : out += c;
  }
}

}  // namespace usql::rt::xml
