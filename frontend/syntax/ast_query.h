// The syntax tree of queries. Hints are parsed and dropped, since they never change a result.
#pragma once

#include "frontend/syntax/ast_expression.h"

namespace usql::ast {

// One node serves for queries and for the sources of a FROM clause.
struct Query;
using QueryPtr = std::unique_ptr<Query>;

// `db..t` has an empty middle part. The last part may be a variable, as in `package.@f`.
struct ObjectName {
  std::vector<Name> parts;
  Span span;
};

struct ColumnDefinition {
  Name name;
  std::optional<Type> type;
};

struct Order {
  std::vector<SortKey> keys;
  ExpressionPtr offset;  // Either may be null.
  ExpressionPtr fetch;
  Span span;
};

// A rowset variable, table or view.
struct Reference {
  ObjectName name;
};
struct FunctionCall {
  ObjectName name;
  std::vector<Argument> arguments;
};
struct Aliased {
  QueryPtr input;
  Name alias;
};

// As a source, or as the right side of an Apply. It carries its own alias.
struct Values {
  std::vector<std::vector<ExpressionPtr>> rows;
  Name alias;
  std::vector<ColumnDefinition> columns;
};

struct Sampling {
  enum class Kind : uint8_t { kAny, kUniform, kUniverse, kDistinct };
  Kind kind;
  std::vector<ExpressionPtr> arguments;
  std::vector<Name> keys;
  std::optional<Name> weight;
  Span span;
};

struct Select {
  // With no value, `*` or `qualifier.*`.
  struct Item {
    ExpressionPtr value;
    std::optional<Name> alias;
    std::optional<ObjectName> qualifier;
    Span span;
  };
  bool distinct = false;
  std::vector<Item> items;
  QueryPtr from;
  ExpressionPtr where;  // May be null, as may `having`.
  std::vector<ExpressionPtr> group_by;
  ExpressionPtr having;
  std::optional<Sampling> sampling;
};

// READONLY or REQUIRED: `*`, NONE, or columns with the outputs that each serves.
struct ColumnUse {
  bool all = false;
  std::vector<std::pair<Name, std::vector<Name>>> columns;
  Span span;
};

// The clauses that operators share.
struct Operator {
  std::vector<ColumnDefinition> produce;
  std::vector<SortKey> sorted_by;
  std::optional<ColumnUse> readonly;
  std::optional<ColumnUse> required;
  ExpressionPtr object;
};

struct Extract {
  // One of: a type; a value, as in `uri = FILE.URI()`; a table type, as in `Row.*`.
  struct Column {
    Name name;
    std::optional<Type> type;
    ExpressionPtr value;
    std::optional<ObjectName> table_type;
  };
  std::vector<Column> columns;
  std::vector<ExpressionPtr> paths;
  Operator extractor;
};

struct Join {
  enum class Kind : uint8_t {
    kInner,
    kLeftOuter,
    kRightOuter,
    kFullOuter,
    kLeftSemi,
    kLeftAnti,
    kRightSemi,
    kRightAnti,
  };
  Kind kind;
  QueryPtr left;
  QueryPtr right;
  ExpressionPtr condition;  // Null for CROSS JOIN.
};

struct Explode {
  ExpressionPtr items;
  Name alias;
  std::vector<ColumnDefinition> columns;
};
struct Applier {
  Name alias;
  Operator applier;
};
struct Apply {
  QueryPtr input;
  bool outer = false;
  std::variant<Explode, Values, Applier> applied;
};

struct Pivot {
  QueryPtr input;
  ExpressionPtr aggregate;
  ExpressionPtr column;
  std::vector<std::pair<ExpressionPtr, Name>> cases;
  Name alias;
};
struct Unpivot {
  QueryPtr input;
  bool include_nulls = false;
  Name value_column;
  Name name_column;
  std::vector<ExpressionPtr> columns;
  Name alias;
};

// A run of operators of one kind and form is one node, so that thousands of UNIONs do not nest.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kOuterUnion, kIntersect, kExcept };
  Kind kind;
  bool all = false;
  bool by_name = false;
  bool has_on = false;
  bool on_star = false;
  std::vector<Name> on;
  std::vector<QueryPtr> inputs;
};

struct Ordered {
  QueryPtr input;
  Order order;
};
struct Sample {
  QueryPtr input;
  Sampling sampling;
};

struct Process {
  QueryPtr input;
  Operator processor;
};
struct Reduce {
  QueryPtr input;
  std::vector<SortKey> presort;
  std::vector<Name> keys;  // Empty for ALL.
  Operator reducer;
};
struct Combine {
  QueryPtr left;
  QueryPtr right;
  std::vector<SortKey> left_presort;
  std::vector<SortKey> right_presort;
  ExpressionPtr condition;
  Operator combiner;
};

// EXTERNAL source LOCATION "table", or EXECUTE "query".
struct External {
  ObjectName source;
  bool is_execute = false;
  ExpressionPtr text;
};

struct Query {
  Span span;
  std::variant<Reference, FunctionCall, Aliased, Values, Select, Extract, Join, Apply, Pivot, Unpivot, SetOperation,
               Ordered, Sample, Process, Reduce, Combine, External>
      node;
};

}  // namespace usql::ast
