// The plan: a whole script as one graph of relational operators, and the values that are settled at job start.
//
// Columns are known by an id that is unique in the plan, never by position. A node that several others read is
// computed once.
#pragma once

#include <deque>
#include <variant>

#include "frontend/syntax/ast_query.h"
#include "frontend/typed/expression.h"
#include "runtime/abi/formats.h"
#include "runtime/catalog/catalog.h"

namespace usql::plan {

struct Column {
  std::string name;
  TypeRef type;
};

using Columns = std::vector<ColumnId>;

// The arguments of a text extractor or outputter. The expressions are evaluated at job start.
struct TextFormat {
  ExprPtr delimiter;
  ExprPtr row_delimiter;
  ExprPtr escape_character;
  ExprPtr null_escape;
  ExprPtr date_time_format;
  ExprPtr skip_first_rows;
  ExprPtr output_header;
  int32_t code_page = 65001;
  uint32_t flags = 0;  // rt::TextFlags.
};

// Of a scan of the catalog, whose one path is then only a name.
struct TableFacts {
  std::vector<catalog::TableFile> files;  // When the script was compiled.
  bool is_listing = false;                // It gives what the catalog itself knows.
};

struct Scan {
  struct FileColumn {
    ColumnId id;
    rt::FileColumnKind kind;
  };
  // Every row that the consumers want has `fields[field] RELATION value`, unless the value is null.
  struct Comparison {
    size_t field;
    rt::Relation relation;
    ExprPtr value;
  };
  ExprList paths;
  TextFormat format;
  ExprPtr extractor;  // An IExtractor, in place of `format`.
  std::vector<Comparison> comparisons;
  bool takes_tests = false;
  ExprList tests;  // Safe predicates over the fields, which the scan itself applies.
  Columns fields;  // All of the file's, used or not.
  std::vector<FileColumn> file_columns;
  ExprList file_filters;  // Over the file columns alone.
  ExprPtr enabled;
  std::optional<TableFacts> table;
};

struct SingleRow {};

// The predicates are tested in order.
struct Filter {
  ExprList predicates;
};

// One value for each of the node's columns.
struct Project {
  ExprList values;
};

// Repeats each row for each index of some arrays of one length. If `outer`, no elements give one row of nulls.
struct Explode {
  ExprList arrays;
  Columns elements;
  bool outer = false;
  ExprPtr repeats;  // In place of arrays: how many copies of the row to give, as a long.
};

// The primitive aggregates, from which the checker composes the language's. Nulls are skipped where it matters.
enum class Fold : uint8_t {
  kCount,
  kSum,
  kMin,  // Like kMax, meaningless for no values.
  kMax,
  kSquares,  // The sum of squared differences from the mean.
  kAny,
  kCollect,
  kUser,
};

struct FoldCall {
  Fold fold;
  ColumnId result;
  std::optional<ColumnId> argument;
  std::optional<ColumnId> condition;        // Only rows where this is true count.
  const cxx::Member* aggregator = nullptr;  // For kUser, with its arguments.
  Columns arguments;
  Span span;

  Columns inputs() const;
};

struct Aggregate {
  Columns keys;
  std::vector<FoldCall> calls;
};

using JoinKind = ast::Join::Kind;

// Rows match where their keys are equal and the conditions hold. The side without a match has default values.
struct Join {
  // The rows of `side` may meet an Op::kMayMatch with this id on their way here.
  struct FilteredKey {
    uint32_t id;
    size_t side;
    size_t key;
    // Whether, once it has dropped a row, it must go on to drop what later operators make of the others.
    bool is_relied_on = false;
  };
  // The conditions hold only where each side's row `may_match`, and its `low` is at most the other's `high`.
  struct Bounds {
    ExprPtr may_match;
    ExprPtr low;
    ExprPtr high;
  };
  JoinKind kind = JoinKind::kInner;
  ExprList left_keys;
  ExprList right_keys;
  ExprList conditions;
  std::vector<Bounds> bounds;  // One for each side, or none.
  std::vector<FilteredKey> filtered_keys;

  const ExprList& keys(size_t side) const { return side == 0 ? left_keys : right_keys; }
  // Whether a row of this side that matches nothing has no effect.
  bool drops_unmatched(size_t side) const;
};

struct SortKey {
  ColumnId column;
  bool descending = false;

  bool operator==(const SortKey&) const = default;
};

// `offset` and `limit` are longs that are settled at job start, or null.
struct Sort {
  std::vector<SortKey> keys;
  ExprPtr offset;
  ExprPtr limit;
};

// Offsets from the current row, both included; none is unbounded.
struct Frame {
  std::optional<int64_t> first;
  std::optional<int64_t> last;

  bool operator==(const Frame&) const = default;
};

// What a window can know of a row's place in its partition. The checker composes the language's functions from these.
enum class Place : uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kLastPeer,  // The row number of the last row that ties with this one.
  kRowCount,
};

struct WindowCall {
  // A column of the row with this number, which depends on earlier calls; null outside the partition.
  struct Lookup {
    ColumnId column;
    ExprPtr row_number;
  };
  struct Framed {
    FoldCall call;
    Frame frame;
  };
  ColumnId result;
  std::variant<Place, Lookup, Framed> function;
};

struct Window {
  Columns partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
  ExprPtr limit;  // Only the rows whose `limited` place is at most this are wanted. A long, or null.
  Place limited = Place::kRowNumber;
  // All rows of a partition would come to the same, so its first is enough.
  bool gives_one_row = false;
};

// An operator of the code-behind. The node's other columns pass it by.
struct UserOperator {
  ExprPtr object;
  const cxx::Member* method = nullptr;
  Columns inputs[2];  // One for each field of the method's rows, as are `outputs`.
  Columns outputs;
  std::vector<TypeRef> output_types;  // As the method gives them; under `outer` the columns also hold null.
  std::vector<std::string> names[3];  // For a usql::Row: of the inputs, then of the outputs.
  Columns partition;
  std::vector<SortKey> order;
  std::optional<ColumnId> side;  // True in the rows of the second input.
  bool outer = false;

  bool is_grouped() const { return method->op->kind >= cxx::Operator::Kind::kReduce; }
};

// For each input, the columns that become the node's.
struct Union {
  std::vector<Columns> sources;
};

struct Output {
  ExprPtr path;
  TextFormat format;
  ExprPtr outputter;  // An IOutputter, in place of `format`.
  Columns fields;
  Columns path_columns;
  std::vector<std::string> names;  // Of the fields, then of the path columns.
  ExprPtr enabled;
  bool is_to_catalog = false;  // The path is then a table's name, or empty.
};

struct Node {
  using Operator = std::variant<Scan, SingleRow, Filter, Project, Explode, Aggregate, Join, Sort, Window, UserOperator,
                                Union, Output>;

  Operator op;
  std::vector<Node*> inputs;
  Columns columns;
  Span span;

  template <class X>
  X* as() {
    return std::get_if<X>(&op);
  }
  template <class X>
  const X* as() const {
    return std::get_if<X>(&op);
  }
};

struct Variable {
  std::string name;
  ExprPtr value;
  ExprPtr guard;  // The value is computed only where this is true.
  // A parameter: --param replaces the value.
  bool is_external = false;
  std::string default_text;
  std::optional<std::string> built_value;
};

struct Raise {
  ExprPtr message;
  ExprPtr guard;
  bool is_error = true;
  size_t variables_before = 0;
};

// A file of DEPLOY RESOURCE.
struct Resource {
  std::string name;
  std::string path;
  std::string bytes;
};

// The job takes it when it computes the variable.
struct CatalogStep {
  catalog::Step step;
  uint32_t variable;
};

struct Plan {
  std::vector<Column> columns;
  std::vector<Variable> variables;  // Each depends only on earlier ones.
  std::vector<Raise> raises;
  std::vector<Node*> outputs;
  std::vector<Resource> resources;
  std::vector<CatalogStep> steps;
  // What shaped the plan besides the script.
  std::vector<std::string> files_read;
  std::set<catalog::Name> consulted;
  // Set where an IF was decided by the state of a file, so that the same script may compile differently next time.
  bool depends_on_files = false;
  std::deque<Node> nodes;

  ColumnId add_column(std::string name, TypeRef type);
  TypeRef type_of(ColumnId column) const { return columns[column].type; }
  ExprPtr read(ColumnId column, Span span = {}) const { return make(Op::kColumn, type_of(column), span, {}, column); }

  Node* add(Node::Operator op, std::vector<Node*> inputs, Columns node_columns, Span span);
  Node* filter(Node* input, ExprList predicates);
  // Keeps the input's columns, and appends the ids of those that hold `values` to `ids`.
  Node* extend(Node* input, const ExprList& values, Columns& ids);

  // Keeps only these columns.
  Node* narrow(Node* input, const Columns& kept);

  // The nodes that outputs depend on, each after its inputs.
  std::vector<Node*> live_nodes() const;
  // Every expression that the job evaluates, but for the values of variables.
  ExprList roots() const;
};

// These nodes and all that they depend on, each after its inputs.
std::vector<Node*> with_inputs(const std::vector<Node*>& nodes);

// Without repeats, in the order of first appearance.
Columns unique(const Columns& columns);
Columns concat(Columns left, const Columns& right);

// Calls `visit` with each expression of a node.
void for_each_expression(Node& node, const std::function<void(ExprPtr&)>& visit);

}  // namespace usql::plan
