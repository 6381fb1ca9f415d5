#include "runtime/catalog/system_views.h"

#include <algorithm>
#include <vector>

namespace usql::catalog {
namespace {

// What the views' own queries build on. A type's Guid comes from its name.
constexpr const char* kCommon = R"(
WITH own AS (
  SELECT o.*, s.id AS schema_id, coalesce(o.modified, o.created) AS latest,
    CASE o.kind WHEN 'view' THEN 'V' WHEN 'function' THEN 'TF' WHEN 'type' THEN 'TT' ELSE 'U' END AS type,
    CASE o.kind WHEN 'view' THEN 'VIEW' WHEN 'function' THEN 'TABLE_VALUED_FUNCTION' WHEN 'type' THEN 'TABLE_TYPE'
      ELSE 'USER_TABLE' END AS type_desc
  FROM objects o JOIN objects s ON (s.database, s.schema, s.name) = (o.database, o.schema, '')
  WHERE o.database = ?1 AND o.kind IN ('table', 'external table', 'view', 'function', 'type')),
own_parts AS (SELECT parts.* FROM parts JOIN own ON object = id),
keys AS (
  SELECT k.*, c.position AS column_id FROM own_parts k
  JOIN parts c ON (c.object, c.role, c.name) = (k.object, 'column', k.name)),
own_statistics AS (
  SELECT s.*, guid_of(s.object || s.name) AS id, c.position AS column_id FROM statistics s
  JOIN own_parts c ON (c.object, c.role, c.name) = (s.object, 'column', s.column_name)),
own_partitions AS (
  SELECT p.*, guid_of(p.object || key) AS guid FROM partitions p JOIN own ON object = own.id WHERE key <> ''),
simple (name, qualified, size, digits, is_real) AS (VALUES
  ('bool', 'Boolean', 1, 1, 0), ('byte', 'Byte', 1, 3, 0), ('sbyte', 'SByte', 1, 3, 0), ('short', 'Int16', 2, 5, 0),
  ('ushort', 'UInt16', 2, 5, 0), ('int', 'Int32', 4, 10, 0), ('uint', 'UInt32', 4, 10, 0), ('long', 'Int64', 8, 19, 0),
  ('ulong', 'UInt64', 8, 20, 0), ('float', 'Single', 4, 7, 1), ('double', 'Double', 8, 15, 1),
  ('decimal', 'Decimal', 16, 29, 0), ('char', 'Char', 2, NULL, 0), ('DateTime', 'DateTime', 8, NULL, 0),
  ('Guid', 'Guid', 16, NULL, 0), ('string', 'String', -1, NULL, 0), ('byte[]', 'Byte[]', -1, NULL, 0)),
built_in AS (
  SELECT name, 'System.' || qualified AS qualified, size, digits, is_real FROM simple
  UNION ALL SELECT name || '?', 'System.' || qualified || '?', size, digits, is_real FROM simple WHERE size > 0)
)";

std::vector<SystemView> make_views() {
  const std::string object_columns =
      "object_id_guid Guid, name string, schema_id_guid Guid, type string, type_desc string, create_date DateTime?, "
      "modify_date DateTime?";
  const std::string object_values = "SELECT id, name, schema_id, type, type_desc, created, latest";
  std::vector<SystemView> views{
      {"databases", "database_id_guid Guid, name string, create_date DateTime?",
       "SELECT id, database, created FROM objects WHERE kind = 'database'"},
      {"schemas", "schema_id_guid Guid, name string, database_id_guid Guid",
       "SELECT s.id, s.schema, d.id FROM objects s, objects d "
       "WHERE (s.kind, s.database, d.kind, d.database) = ('schema', ?1, 'database', ?1)"},
      {"objects", object_columns, object_values + " FROM own"},
      {"tables", object_columns + ", is_external bool, data_source_id_guid Guid?",
       object_values + ", kind <> 'table', (SELECT value FROM parts WHERE (object, role) = (id, 'data source')) "
                       "FROM own WHERE type = 'U'"},
      {"views", object_columns + ", is_schema_inferred bool, definition string",
       object_values + ", 1, definition FROM own WHERE type = 'V'"},
      {"functions", object_columns + ", is_user_defined bool, definition string",
       object_values + ", 1, definition FROM own WHERE type = 'TF'"},
      {"columns", "name string, object_id_guid Guid, column_id int, type_id_guid Guid, max_length int?",
       "SELECT p.name, object, position, guid_of(value), coalesce(size, -1) FROM own_parts p "
       "LEFT JOIN built_in t ON t.name = value WHERE role = 'column'"},
      {"types",
       "type_id_guid Guid, name string, type_family string, qualified_name string, schema_id_guid Guid?, "
       "is_explicit_nullable bool?, is_user_defined bool, is_assembly_type bool, is_table_type bool, is_complex bool, "
       "precision int?, scale int?, is_nullable bool?, is_precise int?, is_foldable bool?, is_comparable bool?, "
       "is_real_number bool?",
       "SELECT guid_of(name), name, 'C#', qualified, NULL, name LIKE '%?', 0, 0, 0, 0, digits, "
       "iif(name LIKE 'decimal%', 28, NULL), name LIKE '%?' OR size < 0, NOT is_real, 1, 1, is_real FROM built_in "
       "UNION ALL SELECT DISTINCT guid_of(value), value, 'SQL', value, NULL, 0, 0, 0, 0, 1, NULL, NULL, 1, NULL, 0, 0, "
       "0 "
       "FROM own_parts WHERE role = 'column' AND value LIKE 'SQL.%' "
       "UNION ALL SELECT id, name, 'U-SQL', database || '.' || schema || '.' || name, schema_id, NULL, 1, 0, 1, 0, "
       "NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM own WHERE type = 'TT'"},
      {"indexes", "name string, object_id_guid Guid, index_id int, type int, type_desc string",
       "SELECT name, object, 1, 1, 'CLUSTERED' FROM own_parts WHERE role = 'index'"},
      {"index_columns",
       "object_id_guid Guid, index_id int, index_column_id int, column_id int, key_ordinal int, "
       "is_descending_key bool, is_included_column bool",
       "SELECT object, 1, position, column_id, position, value = 'DESC', 0 FROM keys WHERE role = 'index key'"},
      {"stats",
       "object_id_guid Guid, name string, stats_id_guid Guid, create_date DateTime?, update_date DateTime?, "
       "stat_data_byte long?",
       "SELECT object, name, id, created, coalesce(modified, created), 0 FROM own_statistics"},
      {"stats_columns", "object_id_guid Guid, stats_id_guid Guid, stats_column_id int, column_id int",
       "SELECT object, id, 1, column_id FROM own_statistics"},
      {"distributions",
       "object_id_guid Guid, index_id int, distribution_type int, distribution_type_desc string, distribution_count "
       "int?",
       "SELECT object, 1, CASE name WHEN 'HASH' THEN 2 WHEN 'RANGE' THEN 5 WHEN 'ROUND ROBIN' THEN 6 ELSE 17 END, "
       "name, nullif(value, '') FROM own_parts WHERE role = 'distribution'"},
      {"distribution_columns",
       "object_id_guid Guid, index_id int, distribution_column_id int, column_id int, is_descending_key bool",
       "SELECT object, 1, position, column_id, value = 'DESC' FROM keys WHERE role = 'distribution key'"},
      {"partitions", "partition_id_guid Guid, object_id_guid Guid, index_id int",
       "SELECT guid, object, 1 FROM own_partitions"},
      {"partition_parameters", "object_id_guid Guid, index_id int, parameter_id int, column_id int",
       "SELECT object, 1, position, column_id FROM keys WHERE role = 'partition key'"},
      {"partition_range_values", "partition_id_guid Guid, parameter_id int, value string",
       "SELECT guid, position, value FROM own_partitions JOIN partition_values ON partition = id"}};
  for (SystemView& view : views) view.sql.insert(0, kCommon);
  return views;
}

}  // namespace

std::span<const SystemView> system_views() {
  static const std::vector<SystemView> views = make_views();
  return views;
}

const SystemView* find_system_view(std::string_view name) {
  const auto found = std::ranges::find(system_views(), name, &SystemView::name);
  return found == system_views().end() ? nullptr : &*found;
}

}  // namespace usql::catalog
