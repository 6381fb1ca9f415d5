// The syntax tree of the statements that define or change catalog objects, and of their script-bound forms.
#pragma once

#include "frontend/syntax/ast.h"

namespace usql::ast {

enum class ObjectKind : uint8_t {
  kDatabase,
  kSchema,
  kTable,
  kView,
  kType,
  kFunction,
  kProcedure,
  kPackage,
  kAssembly,
  kDataSource,
  kCredential,
  kStatistics,
};

// What a CREATE or DECLARE names. A script-bound object's name is one variable.
struct NewObject {
  ObjectName name;
  bool if_not_exists = false;
  bool is_script_bound = false;
};

// A database or a schema.
struct CreateContainer {
  ObjectKind kind;
  NewObject object;
};
struct Use {
  ObjectKind kind;
  ObjectName name;
};
struct Drop {
  ObjectKind kind;
  bool if_exists = false;
  ObjectName name;
  std::optional<ObjectName> table;  // Of statistics.
};

struct SortColumn {
  Name name;
  bool descending = false;
};
struct ClusteredIndex {
  Name name;
  std::vector<SortColumn> columns;
};
struct Distribution {
  enum class Kind : uint8_t { kHash, kRange, kDirectHash, kRoundRobin };
  Kind kind = Kind::kHash;
  std::vector<SortColumn> columns;
  ExpressionPtr buckets;  // May be null.
};
// The withdrawn spellings give the same tree as the current ones.
struct TableLayout {
  std::optional<ClusteredIndex> index;
  std::vector<Name> partition_columns;
  std::optional<Distribution> distribution;
};

struct CreateTable {
  NewObject object;
  std::vector<ColumnDefinition> columns;
  TableLayout layout;
  QueryPtr query;  // Set, in place of `columns`, by CREATE TABLE AS.
};
struct CreateIndex {
  ObjectName table;
  TableLayout layout;
};

struct PartitionLabel {
  std::vector<ExpressionPtr> values;
  Span span;
};

struct AlterPartitions {
  ObjectName table;
  bool is_add = true;
  bool is_conditional = false;  // IF NOT EXISTS for ADD, IF EXISTS for DROP.
  std::vector<PartitionLabel> partitions;
};
struct AddColumns {
  ObjectName table;
  std::vector<ColumnDefinition> columns;
};
struct DropColumns {
  ObjectName table;
  std::vector<Name> columns;
};
struct RebuildTable {
  ObjectName table;
};
struct TruncateTable {
  ObjectName table;
  std::vector<PartitionLabel> partitions;
};
struct RenameTable {
  bool if_exists = false;
  ObjectName table;
  NewObject renamed;
};
// UPDATE STATISTICS has no columns. `is_conditional` is IF NOT EXISTS for CREATE, and IF EXISTS for UPDATE.
struct Statistics {
  bool is_conditional = false;
  Name name;
  ObjectName table;
  std::vector<Name> columns;
};

struct Insert {
  // How rows find their partition. kPartition and kMoveViolations have a `label`.
  enum class Routing : uint8_t { kNone, kPartition, kIgnoreViolations, kMoveViolations };
  ObjectName table;
  std::vector<Name> columns;
  Routing routing = Routing::kNone;
  PartitionLabel label;
  QueryPtr query;  // Null where VALUES gives `rows`.
  std::vector<std::vector<ExpressionPtr>> rows;
};

struct TargetTable {
  ObjectName name;
  std::optional<Name> alias;
};
struct ColumnAssignment {
  Name column;
  ExpressionPtr value;
};
struct Update {
  TargetTable table;
  std::vector<ColumnAssignment> assignments;
  QueryPtr from;        // May be null.
  ExpressionPtr where;  // May be null.
};
struct Delete {
  TargetTable table;
  ExpressionPtr where;  // May be null.
};
struct Merge {
  struct Clause {
    enum class When : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
    enum class Action : uint8_t { kUpdate, kDelete, kInsert };
    When when = When::kMatched;
    ExpressionPtr condition;  // May be null.
    Action action = Action::kUpdate;
    std::vector<ColumnAssignment> assignments;  // Of UPDATE.
    std::vector<Name> columns;                  // Of INSERT, as are `values`.
    std::vector<ExpressionPtr> values;
  };
  TargetTable table;
  QueryPtr source;
  ExpressionPtr condition;
  std::vector<Clause> clauses;
};

struct CreateView {
  NewObject object;
  QueryPtr query;
};
struct CreateType {
  NewObject object;
  std::vector<ColumnDefinition> columns;
};

// A parameter or a result. A bare dotted name could be a C# type or a table type, so it sets both `type` and
// `table_type`. A result whose schema is inferred sets nothing.
struct RoutineVariable {
  Name name;
  std::optional<Type> type;
  std::optional<ObjectName> table_type;
  std::vector<ColumnDefinition> columns;  // Of TABLE ( ... ).
  ExpressionPtr default_value;            // May be null.
};
// A function, procedure or package.
struct CreateRoutine {
  ObjectKind kind;
  NewObject object;
  std::vector<RoutineVariable> parameters;
  std::vector<RoutineVariable> results;
  std::vector<Statement> body;
};
struct CallProcedure {
  FunctionCall call;
};
struct Return {};

struct ImportPackage {
  FunctionCall call;
  std::optional<Name> alias;
};
struct Export {
  std::variant<Declare, ReferenceAssembly> exported;
};

// A path, or the bytes of a `0x...` literal.
struct AssemblyFile {
  ExpressionPtr path;  // Null where `hex_digits` is given.
  std::string hex_digits;
  ExpressionPtr name;  // May be null.
};
struct CreateAssembly {
  NewObject object;
  AssemblyFile source;
  std::vector<AssemblyFile> additional_files;
};
struct DeployResource {
  std::vector<ExpressionPtr> paths;
};

struct DataSourceOption {
  Name name;
  std::variant<ExpressionPtr, ObjectName, std::vector<Type>> value;
};
// CREATE or ALTER of a data source or a credential.
struct DefineConnection {
  ObjectKind kind;
  bool is_alter = false;
  NewObject object;
  std::optional<Name> provider;
  std::vector<DataSourceOption> options;
};
struct CreateExternalTable {
  NewObject object;
  std::vector<ColumnDefinition> columns;
  ObjectName source;
  ExpressionPtr location;
};

struct CatalogStatement {
  std::variant<CreateContainer, Use, Drop, CreateTable, CreateIndex, AlterPartitions, AddColumns, DropColumns,
               RebuildTable, TruncateTable, RenameTable, Statistics, Insert, Update, Delete, Merge, CreateView,
               CreateType, CreateRoutine, CallProcedure, Return, ImportPackage, Export, CreateAssembly, DeployResource,
               DefineConnection, CreateExternalTable>
      node;
};

}  // namespace usql::ast
