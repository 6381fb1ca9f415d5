#include "tools/usqlc/catalog_command.h"

#include <fmt/core.h>

#include "frontend/syntax/ast_catalog.h"
#include "frontend/syntax/parse.h"
#include "runtime/catalog/store.h"
#include "runtime/job/errors.h"

namespace usql {
namespace {

// Of one partition, or of all.
std::string contents(const std::vector<catalog::TableFile>& files, int64_t partition = 0) {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  uint64_t count = 0;
  for (const catalog::TableFile& file : files) {
    if (partition != 0 && file.partition != partition) continue;
    rows += file.row_count;
    bytes += file.size;
    ++count;
  }
  return fmt::format("{} in {}, {:.1f} MB", rt::counted(rows, "row"), rt::counted(count, "file"),
                     static_cast<double>(bytes) / 1e6);
}

// What the name may stand for, the likeliest first.
std::vector<catalog::Name> readings(const Options& options) {
  Sources sources;
  Diagnostics diagnostics(sources);
  const ast::Script script =
      parse_script(sources, sources.add("NAME", "DROP TABLE " + options.object_name + ";"), diagnostics);
  std::vector<std::string> parts{options.object_name};
  if (!diagnostics.has_errors() && script.statements.size() == 1) {
    parts.clear();
    for (const ast::Name& part :
         std::get<ast::Drop>(std::get<ast::Catalog>(script.statements[0].node).statement->node).name.parts)
      parts.emplace_back(part.text.empty() ? catalog::kDefaultSchema : part.text);
  }
  const std::string& here = options.database;
  if (parts.size() == 1)
    return {{here, std::string(catalog::kDefaultSchema), parts[0]}, {here, "", parts[0]}, {here, parts[0]}, {parts[0]}};
  if (parts.size() == 2) return {{here, parts[0], parts[1]}, {parts[0], "", parts[1]}, {parts[0], parts[1]}};
  return parts.size() == 3 ? std::vector{catalog::Name{parts[0], parts[1], parts[2]}} : std::vector<catalog::Name>{};
}

void list(catalog::Catalog& catalog, const catalog::Name& container) {
  for (const catalog::Object& object : catalog.objects_in(container)) {
    fmt::print("{:<15} {}{}\n", object.kind, rt::printable(object.name.text(), 1000),
               object.kind == catalog::kTable ? "  " + contents(catalog.files_of(object)) : "");
  }
}

void show_table(catalog::Catalog& catalog, const catalog::Object& table) {
  const std::vector<catalog::TableFile> files = catalog.files_of(table);
  fmt::print("// {}\n", contents(files));
  for (const std::vector<catalog::Cell>& partition : catalog.partitions_of(table)) {
    std::string label;
    for (size_t i = 1; i < partition.size(); ++i) label += (i == 1 ? "" : ", ") + partition[i].value_or("null");
    if (partition.size() > 1)
      fmt::print("// partition ({}): {}\n", rt::printable(label), contents(files, catalog::number_in(partition[0])));
  }
}

void require_data_root(const Options& options) {
  if (!rt::is_folder(options.data_root))
    throw UsageError("--data-root: there is no folder '" + options.data_root + "'");
}

}  // namespace

int list_catalog(const Options& options) {
  require_data_root(options);
  list(*catalog::Snapshot(options.data_root).open(), {});
  return 0;
}

int show_catalog_object(const Options& options) {
  require_data_root(options);
  const catalog::Snapshot snapshot(options.data_root);
  const std::unique_ptr<catalog::Catalog> catalog = snapshot.open();
  for (const catalog::Name& name : readings(options)) {
    const std::optional<catalog::Object> object = catalog->find(name);
    if (!object) continue;
    if (options.lists_files) {
      for (const catalog::TableFile& file : catalog->files_of(catalog->require(name, catalog::kTable)))
        fmt::print("{}\n", catalog::data_path(options.data_root, file.name));
    } else if (name.object.empty()) {
      list(*catalog, name);
    } else {
      fmt::print("{}\n", object->definition);
      if (object->kind == catalog::kTable) show_table(*catalog, *object);
      for (const catalog::Part& part : catalog->parts_of(*object)) {
        if (part.role == "file") fmt::print("\n// ---- {}\n{}", rt::printable(part.name), part.value);
      }
    }
    return 0;
  }
  throw std::runtime_error("the catalog has no '" + rt::printable(options.object_name) +
                           "'; `usqlc catalog list` shows what it has");
}

}  // namespace usql
