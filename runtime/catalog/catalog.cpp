// docs/catalog-format.md describes the tables below. A change to them needs a new kFormatVersion and a migration.
#include "runtime/catalog/catalog.h"

#include <algorithm>

#include "runtime/job/errors.h"

namespace usql::catalog {
namespace {

using rt::concat;

constexpr int64_t kApplicationId = 0x5553514C;  // "USQL".

constexpr std::string_view kReservedSchema = "the schema 'usql' holds the catalog's own views, which can only be read";

constexpr const char* kNewCatalog = R"(
PRAGMA page_size = 1024;
PRAGMA application_id = 0x5553514C;
PRAGMA user_version = 1;
CREATE TABLE state (generation INTEGER NOT NULL);
INSERT INTO state VALUES (0);
CREATE TABLE objects (
  id TEXT NOT NULL UNIQUE, database TEXT NOT NULL, schema TEXT NOT NULL, name TEXT NOT NULL,
  kind TEXT NOT NULL, definition TEXT NOT NULL,
  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')), modified TEXT,
  changed INTEGER NOT NULL DEFAULT 0, rewritten INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (database, schema, name));
INSERT INTO objects (id, database, schema, name, kind, definition)
  VALUES (guid_of('master'), 'master', '', '', 'database', ''), (guid_of('master.dbo'), 'master', 'dbo', '', 'schema', '');
CREATE TABLE parts (
  object TEXT NOT NULL REFERENCES objects (id) ON DELETE CASCADE, role TEXT NOT NULL, position INTEGER NOT NULL,
  name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (object, role, position));
CREATE TABLE statistics (
  object TEXT NOT NULL REFERENCES objects (id) ON DELETE CASCADE, name TEXT NOT NULL, column_name TEXT NOT NULL,
  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')), modified TEXT, PRIMARY KEY (object, name));
CREATE TABLE partitions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT NOT NULL REFERENCES objects (id) ON DELETE CASCADE,
  key TEXT NOT NULL, UNIQUE (object, key));
CREATE TABLE partition_values (
  partition INTEGER NOT NULL REFERENCES partitions ON DELETE CASCADE, position INTEGER NOT NULL, value TEXT,
  PRIMARY KEY (partition, position));
CREATE TABLE files (
  id INTEGER PRIMARY KEY AUTOINCREMENT, partition INTEGER NOT NULL REFERENCES partitions ON DELETE CASCADE,
  name TEXT NOT NULL, size INTEGER NOT NULL, row_count INTEGER NOT NULL);
CREATE INDEX files_by_partition ON files (partition);
CREATE TABLE forgotten_columns (
  file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, name TEXT NOT NULL, PRIMARY KEY (file, name));
CREATE TABLE retired_files (name TEXT PRIMARY KEY, generation INTEGER NOT NULL);
CREATE TRIGGER retire AFTER DELETE ON files
  BEGIN INSERT INTO retired_files SELECT old.name, generation + 1 FROM state; END;
)";

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Refusal(concat(parts...));
}

std::string described(std::string_view kind, const Name& name) { return concat(kind, " '", name.text(), "'"); }

std::string with_article(std::string_view kind) {
  return concat(kind.find_first_of("aeiou") == 0 ? "an " : "a ", kind);
}

std::string text_in(const Cell& cell) { return cell.value_or(""); }

Object object_in(const std::vector<Cell>& row) {
  return {text_in(row[0]), {text_in(row[1]), text_in(row[2]), text_in(row[3])}, text_in(row[4]), text_in(row[5])};
}

std::string key_of(const Label& label) {
  std::string key;
  for (size_t index = label.size() / 2; index < label.size(); ++index) {
    const Cell& value = label[index];
    key += value ? concat(value->size(), ':', *value) : "-";
  }
  return key;
}

std::string described(const Label& label) {
  std::string text;
  for (size_t index = 0; index < label.size() / 2; ++index)
    text += (index == 0 ? "" : ", ") + label[index].value_or("null");
  return concat("partition (", text, ')');
}

}  // namespace

void refuse_conflict(const Name& table) {
  refuse("another job changed ", described(kTable, table),
         " while this one ran, so this one has changed nothing; run it again");
}

Catalog::Catalog(const std::string& path, std::string_view image) : database_(path, image) {
  if (image.empty()) database_.run_script(kNewCatalog);
  const int64_t version = database_.number("PRAGMA user_version");
  if (database_.number("PRAGMA application_id") != kApplicationId || version < 1)
    throw rt::JobError(rt::printable(path) + ": error: this file is not a catalog of usqlc");
  if (version > kFormatVersion) {
    throw rt::JobError(concat(rt::printable(path), ": error: the catalog has format version ", version,
                              ", and this release reads up to version ", kFormatVersion,
                              "; use a newer usqlc, and build the job again with it"));
  }
  generation_ = database_.number("SELECT generation FROM state");
}

std::optional<Object> Catalog::find(const Name& name) {
  const Rows rows = database_.query(
      "SELECT id, database, schema, name, kind, definition FROM objects WHERE (database, schema, name) = (?, ?, ?)",
      {name.database, name.schema, name.object});
  return rows.empty() ? std::nullopt : std::optional(object_in(rows[0]));
}

std::vector<Object> Catalog::objects_in(const Name& container) {
  std::vector<Object> objects;
  for (const auto& row : database_.query("SELECT id, database, schema, name, kind, definition FROM objects "
                                         "WHERE ?1 IN ('', database) AND ?2 IN ('', schema) ORDER BY 2, 3, 4",
                                         {container.database, container.schema})) {
    objects.push_back(object_in(row));
  }
  return objects;
}

std::vector<Part> Catalog::parts_of(const Object& object) {
  std::vector<Part> parts;
  for (const auto& row :
       database_.query("SELECT role, name, value FROM parts WHERE object = ? ORDER BY role, position", {object.id}))
    parts.push_back({text_in(row[0]), text_in(row[1]), text_in(row[2])});
  return parts;
}

Rows Catalog::partitions_of(const Object& table) {
  Rows partitions;
  for (const auto& row : database_.query("SELECT id, position, value FROM partitions LEFT JOIN partition_values "
                                         "ON partition = id WHERE object = ? ORDER BY id, position",
                                         {table.id})) {
    if (partitions.empty() || partitions.back()[0] != row[0]) partitions.push_back({row[0]});
    if (row[1]) partitions.back().push_back(row[2]);
  }
  return partitions;
}

std::vector<TableFile> Catalog::files_of(const Object& table) {
  std::vector<TableFile> files;
  for (const auto& partition : partitions_of(table)) {
    const int64_t number = number_in(partition[0]);
    for (const auto& row : database_.query("SELECT id, files.name, size, row_count, forgotten_columns.name FROM files "
                                           "LEFT JOIN forgotten_columns ON file = id WHERE partition = ? ORDER BY id",
                                           {number})) {
      if (files.empty() || files.back().id != number_in(row[0])) {
        files.push_back({number_in(row[0]),
                         number,
                         text_in(row[1]),
                         static_cast<uint64_t>(number_in(row[2])),
                         static_cast<uint64_t>(number_in(row[3])),
                         {partition.begin() + 1, partition.end()}});
      }
      if (row[4]) files.back().forgotten_columns.push_back(text_in(row[4]));
    }
  }
  return files;
}

Object Catalog::require(const Name& name, std::string_view kind) {
  std::optional<Object> found = find(name);
  if (found && found->kind == kind) return std::move(*found);
  if (found) refuse("'", name.text(), "' is ", with_article(found->kind), ", not ", with_article(kind));
  if (name.schema == kSystemSchema) refuse(kReservedSchema);
  const Name container = name.container();
  if (!container.database.empty()) require(container, container.schema.empty() ? kDatabase : kSchema);
  refuse("there is no ", described(kind, name));
}

int64_t Catalog::change(const char* sql, Database::Arguments arguments) {
  is_changed_ = true;
  return database_.change(sql, arguments);
}

void Catalog::touch(const Object& table, bool only_appends) {
  if (table.kind != kTable) return;
  if (database_.number("SELECT iif(?2, rewritten, changed) BETWEEN ?3 + 1 AND ?4 FROM objects WHERE id = ?1",
                       {table.id, only_appends, std::min(conflicts_since_, generation_), generation_}) != 0) {
    refuse_conflict(table.name);
  }
  change(
      "UPDATE objects SET rewritten = iif(?2, rewritten, ?3), modified = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE id = ?1",
      {table.id, only_appends, generation_ + 1});
  touched_.insert(table.id);
}

void Catalog::store_parts(const Object& object, const std::vector<Part>& parts) {
  change("DELETE FROM parts WHERE object = ?", {object.id});
  std::map<std::string, int64_t> counts;
  for (const Part& part : parts)
    change("INSERT INTO parts VALUES (?, ?, ?, ?, ?)",
           {object.id, part.role, ++counts[part.role], part.name, part.value});
  if (object.kind != kTable) return;
  // A table that is not partitioned keeps its files in one partition with no values.
  if (counts.contains("partition key")) {
    change("DELETE FROM partitions WHERE object = ? AND key = ''", {object.id});
  } else {
    change("INSERT OR IGNORE INTO partitions (object, key) VALUES (?, '')", {object.id});
  }
}

int64_t Catalog::create(const Step& step) {
  const Name& name = step.name;
  if (const std::optional<Object> namesake = find(name)) {
    if (step.is_conditional && namesake->kind == step.kind) return 0;
    refuse(described(namesake->kind, name), " already exists");
  }
  if (name.schema == kSystemSchema) refuse(kReservedSchema);
  if (step.kind != kDatabase) require(name.container(), name.container().schema.empty() ? kDatabase : kSchema);
  const Object object{random_guid(), name, step.kind};
  change("INSERT INTO objects (id, database, schema, name, kind, definition) VALUES (?, ?, ?, ?, ?, ?)",
         {object.id, name.database, name.schema, name.object, step.kind, step.text});
  store_parts(object, step.parts);
  touch(object, true);
  if (step.kind == kDatabase)
    create({Action::kCreate, std::string(kSchema), {name.database, std::string(kDefaultSchema)}});
  return 1;
}

int64_t Catalog::drop(const Step& step) {
  if (step.is_conditional && !find(step.name)) return 0;
  const Object dropped = require(step.name, step.kind);
  if (step.name == Name{std::string(kDefaultDatabase)} || (step.kind == kSchema && step.name.schema == kDefaultSchema))
    refuse(described(step.kind, step.name), " cannot be dropped");
  for (const Object& object : step.name.object.empty() ? objects_in(step.name) : std::vector{dropped}) {
    touch(object, false);
    change("DELETE FROM objects WHERE id = ?", {object.id});
  }
  return 1;
}

int64_t Catalog::rename(const Step& step) {
  const Object table = require(step.name, step.kind);
  const Name renamed{step.name.database, step.name.schema, step.text};
  if (const std::optional<Object> namesake = find(renamed))
    refuse(described(namesake->kind, renamed), " already exists");
  touch(table, false);
  change("UPDATE objects SET name = ? WHERE id = ?", {step.text, table.id});
  return 1;
}

int64_t Catalog::change_partition(const Step& step, const Label& label) {
  const Object table = require(step.name, kTable);
  const std::string key = key_of(label);
  int64_t partition = database_.number("SELECT id FROM partitions WHERE object = ? AND key = ?", {table.id, key});
  if (step.action == Action::kPartitionExists) return partition;
  if (step.action == Action::kAddPartition) {
    if (partition != 0 && step.is_conditional) return partition;
    if (partition != 0) refuse(described(kTable, step.name), " already has ", described(label));
    touch(table, true);
    partition = change("INSERT INTO partitions (object, key) VALUES (?, ?) RETURNING id", {table.id, key});
    for (int64_t index = 0; index < std::ssize(label) / 2; ++index) {
      const Cell& value = label[index];
      change("INSERT INTO partition_values VALUES (?, ?, ?)",
             {partition, index + 1, value ? Database::Argument(*value) : std::nullopt});
    }
    return partition;
  }
  const bool is_whole_table = step.action == Action::kTruncate && label.empty();
  if (partition == 0 && !is_whole_table) {
    if (step.is_conditional) return 0;
    refuse(described(kTable, step.name), " has no ", described(label), "; ALTER TABLE ... ADD PARTITION makes one");
  }
  if (step.action == Action::kFindPartition) return partition;
  touch(table, false);
  change("DELETE FROM files WHERE partition IN (SELECT id FROM partitions WHERE object = ? AND (? OR id = ?))",
         {table.id, is_whole_table, partition});
  if (step.action == Action::kDropPartition) change("DELETE FROM partitions WHERE id = ?", {partition});
  return partition;
}

int64_t Catalog::change_statistics(const Step& step) {
  const Object table = require(step.name, kTable);
  const bool exists =
      database_.number("SELECT 1 FROM statistics WHERE object = ? AND name = ?", {table.id, step.text}) != 0;
  if (exists == (step.action == Action::kCreateStatistics)) {
    if (step.is_conditional) return 0;
    refuse(described(kTable, step.name), exists ? " already has" : " has no", " statistics '", step.text, "'");
  }
  if (!exists) {
    change("INSERT INTO statistics (object, name, column_name) VALUES (?, ?, ?)",
           {table.id, step.text, step.parts.at(0).name});
  } else if (step.action == Action::kDropStatistics) {
    change("DELETE FROM statistics WHERE object = ? AND name = ?", {table.id, step.text});
  } else {
    change("UPDATE statistics SET modified = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE object = ? AND name = ?",
           {table.id, step.text});
  }
  return 1;
}

void Catalog::expect(const Step& step) {
  const std::optional<Object> found = find(step.name);
  if (step.kind.empty() && found)
    refuse(described(found->kind, step.name), " was made after this job was built; rebuild the job");
  if (step.kind.empty()) return;
  if (!found)
    refuse("this job was built against ", described(step.kind, step.name), ", which the catalog does not have");
  if (found->kind != step.kind || found->definition != step.text)
    refuse(described(step.kind, step.name), " has changed since this job was built; rebuild the job");
}

int64_t Catalog::apply(const Step& step, const Label& label) {
  switch (step.action) {
    case Action::kCreate:
    case Action::kCreateToFill: return create(step);
    case Action::kDrop: return drop(step);
    case Action::kRename: return rename(step);
    case Action::kReplace: {
      const Object object = require(step.name, step.kind);
      touch(object, false);
      change("UPDATE objects SET definition = ?, modified = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE id = ?",
             {step.text, object.id});
      store_parts(object, step.parts);
      return 1;
    }
    case Action::kForgetColumn: {
      const Object table = require(step.name, kTable);
      change(
          "INSERT OR IGNORE INTO forgotten_columns SELECT files.id, ? FROM files JOIN partitions "
          "ON partition = partitions.id WHERE object = ?",
          {step.text, table.id});
      change("DELETE FROM statistics WHERE column_name = ? AND object = ?", {step.text, table.id});
      return 1;
    }
    case Action::kCreateStatistics:
    case Action::kUpdateStatistics:
    case Action::kDropStatistics: return change_statistics(step);
    case Action::kExpect: expect(step); return 1;
    default: return change_partition(step, label);
  }
}

void Catalog::add_file(const TableFile& file, Catalog& origin) {
  const std::vector<Cell> row = origin.database_
                                    .query(
                                        "SELECT objects.id, database, schema, name, kind, definition, key, changed "
                                        "FROM partitions JOIN objects ON object = objects.id WHERE partitions.id = ?",
                                        {file.partition})
                                    .at(0);
  const Object meant = object_in(row);
  const bool was_stored = number_in(row[7]) != 0;
  const std::optional<Object> table = find(meant.name);
  if (!table || table->definition != meant.definition || (was_stored && table->id != meant.id))
    refuse_conflict(meant.name);
  touch(*table, true);
  if (change("INSERT INTO files (partition, name, size, row_count) SELECT id, ?, ?, ? FROM partitions "
             "WHERE object = ? AND key = ? RETURNING 1",
             {file.name, static_cast<int64_t>(file.size), static_cast<int64_t>(file.row_count), table->id,
              text_in(row[6])}) == 0) {
    refuse_conflict(meant.name);
  }
}

void Catalog::retire_file(int64_t id, Catalog& origin) {
  const Rows rows = origin.database_.query(
      "SELECT objects.id, database, schema, objects.name, kind, definition FROM files JOIN partitions "
      "ON partition = partitions.id JOIN objects ON object = objects.id WHERE files.id = ?",
      {id});
  // A later statement of the script may have removed the file.
  if (rows.empty()) return;
  const Object table = object_in(rows[0]);
  touch(table, false);
  if (change("DELETE FROM files WHERE id = ? RETURNING 1", {id}) == 0) refuse_conflict(table.name);
}

std::vector<std::pair<std::string, int64_t>> Catalog::retired_files() {
  std::vector<std::pair<std::string, int64_t>> files;
  for (const auto& row : database_.query("SELECT name, generation FROM retired_files"))
    files.emplace_back(text_in(row[0]), number_in(row[1]));
  return files;
}

void Catalog::forget_retired_file(const std::string& name) {
  change("DELETE FROM retired_files WHERE name = ?", {name});
}

std::string_view Catalog::finish() {
  for (const std::string& id : touched_) change("UPDATE objects SET changed = ? WHERE id = ?", {generation_ + 1, id});
  change("UPDATE state SET generation = generation + 1", {});
  return database_.image();
}

}  // namespace usql::catalog
