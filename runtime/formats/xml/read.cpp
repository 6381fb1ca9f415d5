// The XML extractors, the applier and the XPath functions.
#include <atomic>

#include "runtime/formats/row_collector.h"
#include "runtime/formats/xml/tree.h"
#include "runtime/formats/xml/xml.h"
#include "runtime/io/input.h"
#include "runtime/job/job.h"
#include "stdlib/core/exception.h"
#include "stdlib/core/memo_cache.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

// A column that the map does not name is its own path.
std::string path_of(std::string_view column, XmlNames paths) {
  for (const MapEntry& entry : paths) {
    if (load<String>(&entry.value).view() == column) return std::string(load<String>(&entry.key).view());
  }
  return std::string(column);
}

String inner_xml(const xml::Tree& tree, const pugi::xpath_node& match, Arena& arena) {
  return match ? copy(arena, std::string_view(tree.inner_xml(match))) : String{};
}

pugi::xpath_node_set select(const xml::Query& query, pugi::xml_node from) {
  pugi::xpath_node_set matches = query.path.evaluate_node_set(from);
  matches.sort();
  return matches;
}

pugi::xml_node root_element(const xml::Tree& tree) {
  return tree.root().find_child([](pugi::xml_node node) { return node.type() == pugi::node_element; });
}

// The last element of this name that is not inside another of them.
pugi::xml_node last_named(pugi::xml_node parent, const std::string& name) {
  for (pugi::xml_node child = parent.last_child(); child; child = child.previous_sibling()) {
    if (const pugi::xml_node found = child.name() == name ? child : last_named(child, name)) return found;
  }
  return {};
}

class XmlExtractor final : public Extractor {
 public:
  XmlExtractor(bool streams, String row_path, XmlNames column_paths, XmlNames namespaces)
      : streams_(streams), row_path_(row_path), column_paths_(column_paths), namespaces_(namespaces) {
    check_not_null("rowPath", row_path);
  }

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    const auto scan = std::make_shared<Scan>();
    for (size_t i = 0; i < request.field_count; ++i) {
      const Field& field = request.fields[i];
      if (field.type->shape != TypeShape::kString)
        fail("column '", field.name, "' must be a string to be read from XML; convert it in a SELECT");
      if (field.is_used != 0) scan->paths.emplace_back(i, path_of(field.name, column_paths_));
    }
    require_rows(job, pipeline, row_path_.view(), request.files.site,
                 [scan] { return scan->has_files && !scan->has_rows; });
    add_whole_file_scan(job, request, pipeline, [this, scan](const InputFile& file, RowCollector& rows) {
      const std::unique_ptr<Input> input = open_input(file, {});
      uint64_t offset = 0;
      const auto read = [&](char* to, size_t size) {
        input->forget_before(offset);
        size = input->read(offset, to, size);
        offset += size;
        return size;
      };
      scan->has_files = true;
      try {
        streams_ ? stream(*scan, read, rows) : load(*scan, read, rows);
      } catch (const xml::Malformed& error) {
        rows.fail_at(error.line, error.what());
      }
    });
  }

 private:
  struct Scan {
    std::vector<std::pair<size_t, std::string>> paths;  // Of the used fields.
    std::atomic<bool> has_files = false;
    std::atomic<bool> has_rows = false;
  };

  void stream(Scan& scan, const xml::Tree::Read& read, RowCollector& rows) const {
    xml::Tree tree;
    tree.stream(read, std::string(row_path_.view()), [&](pugi::xml_node row, uint64_t line) {
      if (!scan.has_rows) scan.has_rows = true;
      rows.start_row(line);
      for (const auto& [field, name] : scan.paths)
        store(rows.value(field), inner_xml(tree, last_named(row, name), rows.arena()));
    });
  }

  void load(Scan& scan, const xml::Tree::Read& read, RowCollector& rows) const {
    std::map<std::string, std::string> prefixes;
    for (const MapEntry& entry : namespaces_)
      prefixes.emplace(usql::load<String>(&entry.value).view(), usql::load<String>(&entry.key).view());
    std::vector<xml::Query> queries;
    for (const auto& [field, path] : scan.paths) queries.emplace_back(path);
    xml::Tree tree;
    tree.load(read, prefixes);
    for (const pugi::xpath_node& row : select(xml::Query(row_path_.view()), root_element(tree))) {
      if (!scan.has_rows) scan.has_rows = true;
      rows.start_row(0);
      for (size_t i = 0; i < queries.size(); ++i)
        store(rows.value(scan.paths[i].first), inner_xml(tree, queries[i].path.evaluate_node(row), rows.arena()));
    }
  }

  bool streams_;
  String row_path_;
  XmlNames column_paths_;
  XmlNames namespaces_;
};

template <class Element>
SqlArray<Element> build_array(Arena& arena, const auto& items, const auto& convert) {
  SqlArray<Element> array{{arena.allocate<Element>(static_cast<size_t>(items.end() - items.begin())), 0}};
  for (const auto& item : items) array.data[array.size++] = convert(item);
  return array;
}

void load_text(xml::Tree& tree, String text) try { tree.load(text.view()); } catch (const xml::Malformed& error) {
  throw_exception("System.Xml.XmlException",
                  concat(error.what(), ", at line ", error.line, " of ", in_quotes(text.view())));
}

const xml::Query& query(Memo memo, std::string_view path) {
  return MemoCache<xml::Query>::get({memo.kept, false}, path, 0);
}

// `as_values` gives what text nodes and attributes hold, and nothing at all if any match is something else.
SqlArray<SqlArray<String>> find_all(Arena& arena, Memo memo, String text, Array<String> paths, bool as_values) {
  xml::Tree tree;
  if (text.size != 0) load_text(tree, text);
  return build_array<SqlArray<String>>(arena, paths, [&](String path) {
    pugi::xpath_node_set matches =
        text.size == 0 ? pugi::xpath_node_set() : select(query(memo, path.view()), tree.root());
    const auto has_value = [](const pugi::xpath_node& match) {
      return match.attribute() || match.node().type() == pugi::node_pcdata;
    };
    if (as_values && !std::all_of(matches.begin(), matches.end(), has_value)) matches = {};
    return build_array<String>(arena, matches, [&](const pugi::xpath_node& match) {
      return as_values
                 ? copy(arena, std::string_view(match.attribute() ? match.attribute().value() : match.node().value()))
                 : inner_xml(tree, match, arena);
    });
  });
}

}  // namespace

Extractor* XmlExtractorMembers::New(Arena& arena, String rowPath, XmlNames columnPaths) {
  return arena.make<XmlExtractor>(true, rowPath, columnPaths, XmlNames{});
}

Extractor* XmlDomExtractorMembers::New(Arena& arena, String rowPath, XmlNames columnPaths, XmlNames namespaceDecls) {
  return arena.make<XmlExtractor>(false, rowPath, columnPaths, namespaceDecls);
}

SqlArray<SqlArray<String>> XmlApplierMembers::Apply(Arena& arena, Memo memo, XmlApplier* self, String input,
                                                    Params<String> columns) {
  check_not_null("input", input);
  xml::Tree tree;
  load_text(tree, input);
  return build_array<SqlArray<String>>(
      arena, select(query(memo, self->row_path.view()), root_element(tree)), [&](const pugi::xpath_node& row) {
        return build_array<String>(arena, columns, [&](String column) {
          return inner_xml(tree, query(memo, path_of(column.view(), self->column_paths)).path.evaluate_node(row),
                           arena);
        });
      });
}

SqlArray<String> XPathMembers::FindNodes(Arena& arena, Memo memo, String xml, String xpath) {
  return *find_all(arena, memo, xml, {&xpath, 1}, false).data;
}

SqlArray<SqlArray<String>> XPathMembers::FindNodes(Arena& arena, Memo memo, String xml, Params<String> xpaths) {
  return find_all(arena, memo, xml, xpaths, false);
}

SqlArray<String> XPathMembers::Evaluate(Arena& arena, Memo memo, String xml, String xpath) {
  return *find_all(arena, memo, xml, {&xpath, 1}, true).data;
}

SqlArray<SqlArray<String>> XPathMembers::Evaluate(Arena& arena, Memo memo, String xml, Params<String> xpaths) {
  return find_all(arena, memo, xml, xpaths, true);
}

}  // namespace usql::rt
