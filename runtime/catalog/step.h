// What a script asks of the catalog. The compiler tries each step on its own snapshot, and the job takes them for real.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace usql::catalog {

inline constexpr std::string_view kDefaultDatabase = "master";
inline constexpr std::string_view kDefaultSchema = "dbo";
inline constexpr std::string_view kSystemSchema = "usql";

// Kinds of object that the catalog itself treats specially. Any other word is a kind too.
inline constexpr std::string_view kDatabase = "database";
inline constexpr std::string_view kSchema = "schema";
inline constexpr std::string_view kTable = "table";

// A database has only the first part and a schema the first two. What a database holds directly has no `schema`.
struct Name {
  std::string database;
  std::string schema;
  std::string object;

  auto operator<=>(const Name&) const = default;

  // Of a database, a name with no parts.
  Name container() const;
  // Whether dropping this removes `other`.
  bool covers(const Name& other) const;
  // "shop.dbo.Orders".
  std::string text() const;
};

// In brackets, where a script would need them.
std::string quoted_name(std::string_view name);

// A fact about an object that the `usql` views show, or a file of an assembly. docs/catalog-format.md lists the roles.
struct Part {
  std::string role;
  std::string name;
  std::string value;
};

enum class Action : uint8_t {
  // These change definitions. A conditional one gives 0 where it had nothing to do, and else 1.
  kCreate,
  kCreateToFill,  // The job's work depends on whether this made the table.
  kDrop,
  kReplace,
  kRename,  // To `text`, within the schema.
  // These change a table's contents. Those with a label give the partition's number.
  kForgetColumn,  // The files so far no longer supply the column `text`.
  kAddPartition,
  kDropPartition,
  kTruncate,
  kCreateStatistics,  // Named `text`.
  kUpdateStatistics,
  kDropStatistics,
  // These change nothing.
  kExpect,  // Fails unless the definition is `text`; or, with no kind, unless there is no such object.
  kFindPartition,
  kPartitionExists,
  kListFiles,  // This and the next two give a handle for runtime/catalog/tables.h.
  kListPartitions,
  kListSystemView,  // Named `text`.
};

struct Step {
  Action action = Action::kExpect;
  std::string kind;
  Name name;
  std::string text;
  bool is_conditional = false;
  std::vector<Part> parts;

  bool changes_definitions() const { return action <= Action::kRename; }
  bool changes_anything() const { return action < Action::kExpect; }

  // "drop table shop.dbo.Orders", for a step that changes anything.
  std::string describe() const;
  // As a job carries it.
  std::string encode() const;
  static Step decode(std::string_view bytes);
};

// A value as text, or null.
using Cell = std::optional<std::string>;
using Rows = std::vector<std::vector<Cell>>;

// The values of a partition's columns: first each as it is to be read back, then each in a form that is the same for
// equal values.
using Label = std::vector<Cell>;

}  // namespace usql::catalog
