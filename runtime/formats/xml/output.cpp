// XmlOutputter: one fragment for each row, with no root element.
#include "runtime/formats/columns.h"
#include "runtime/formats/xml/tree.h"
#include "runtime/formats/xml/xml.h"
#include "runtime/io/morsel_scan.h"
#include "runtime/io/utf8.h"
#include "runtime/job/job.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

std::string element_name(std::string_view name) {
  const auto is_letter = [](char c) { return c < 0 || c == '_' || c == ':' || std::isalpha(c) != 0; };
  const auto is_allowed = [&](char c) { return is_letter(c) || c == '-' || c == '.' || std::isdigit(c) != 0; };
  if (name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, is_allowed))
    fail("'", printable(name), "' cannot be the name of an XML element");
  return std::string(name);
}

class XmlOutput final : public ColumnOutput {
 public:
  XmlOutput(Job& job, const OutputRequest& request, String row_name, XmlNames renamed)
      : ColumnOutput(job, request, open_destination(job, request.files, {}, std::string(kByteOrderMark))),
        row_name_(element_name(row_name.view())) {
    for (const Field& field : fields()) {
      if (field.type->shape != TypeShape::kString)
        fail("column '", field.name, "' must be a string to be written as XML; call ToString() on it");
      const MapEntry* entry =
          std::ranges::find(renamed, field.name, [](const MapEntry& item) { return load<String>(&item.key).view(); });
      names_.push_back(element_name(entry == renamed.end() ? field.name : load<String>(&entry->value).view()));
    }
  }

 private:
  static void append_element(std::string& out, const std::string& name, const std::string& content) {
    out += content.empty() ? "<" + name + " />" : "<" + name + ">" + content + "</" + name + ">";
  }

  void encode(Worker&, const ColumnBatch& batch, Piece& piece) override {
    std::string text;
    for (size_t row = 0; row < batch.row_count; ++row) {
      std::string children;
      for (size_t field = 0; field < names_.size(); ++field) {
        const auto value = load<String>(batch.columns[field] + row * sizeof(String));
        if (value.is_null()) continue;
        const auto is_control = [](char c) { return c >= 0 && c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
        if (std::ranges::any_of(value.view(), is_control) || valid_utf8_prefix(value.view()) != value.size) {
          fail("column '", fields()[field].name,
               "' holds a character that XML does not allow: ", printable(value.view()));
        }
        std::string content;
        xml::append_escaped(content, value.view());
        append_element(children, names_[field], content);
      }
      append_element(text, row_name_, children);
    }
    text.copy(extend(piece, text.size()), text.size());
  }

  std::string row_name_;
  std::vector<std::string> names_;
};

class XmlOutputter final : public Outputter {
 public:
  XmlOutputter(String row_name, XmlNames renamed) : row_name_(row_name), renamed_(renamed) {}

  Sink& add_output(Job& job, const OutputRequest& request) const override {
    return job.add<XmlOutput>(job, request, row_name_, renamed_);
  }

 private:
  String row_name_;
  XmlNames renamed_;
};

}  // namespace

Outputter* XmlOutputterMembers::New(Arena& arena, String rowPath, XmlNames columnPaths) {
  return arena.make<XmlOutputter>(rowPath, columnPaths);
}

}  // namespace usql::rt
