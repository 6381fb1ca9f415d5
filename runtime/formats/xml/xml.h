// XML, under the names of the sample library that scripts use for it.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

// For the readers, from a path to a column's name; for the outputter, from a column's name to an element's.
using XmlNames = SqlMap<String, String>;

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Xml.XmlExtractor") XmlExtractorMembers {
  static Extractor* New(Arena& arena, String rowPath, XmlNames columnPaths = {});
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Xml.XmlDomExtractor") XmlDomExtractorMembers {
  static Extractor* New(Arena& arena, String rowPath, XmlNames columnPaths = {}, XmlNames namespaceDecls = {});
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Xml.XmlOutputter") XmlOutputterMembers {
  static Outputter* New(Arena& arena, String rowPath, XmlNames columnPaths = {});
};

struct USQL_TYPE("Microsoft.Analytics.Samples.Formats.Xml.XmlApplier") XmlApplier {
  String column;
  String row_path;
  XmlNames column_paths;
};

// The checker turns APPLY with any object that has these two members into an EXPLODE of Apply's rows.
struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Xml.XmlApplier") XmlApplierMembers {
  static XmlApplier* New(Arena& arena, String xmlColumnName, String rowPath, XmlNames columnPaths = {}) noexcept {
    return arena.make<XmlApplier>(xmlColumnName, rowPath, columnPaths);
  }
  static String get_InputColumn(XmlApplier* self) noexcept { return self->column; }
  static SqlArray<SqlArray<String>> Apply(Arena& arena, Memo memo, XmlApplier* self, String input,
                                          Params<String> columns);
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Xml.XPath") XPathMembers {
  static SqlArray<String> FindNodes(Arena& arena, Memo memo, String xml, String xpath);
  static SqlArray<SqlArray<String>> FindNodes(Arena& arena, Memo memo, String xml, Params<String> xpaths);
  static SqlArray<String> Evaluate(Arena& arena, Memo memo, String xml, String xpath);
  static SqlArray<SqlArray<String>> Evaluate(Arena& arena, Memo memo, String xml, Params<String> xpaths);
};

}  // namespace usql::rt
