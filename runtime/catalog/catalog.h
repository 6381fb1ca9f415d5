// One state of the catalog, private to its holder, and the rules by which steps change it.
#pragma once

#include <set>
#include <stdexcept>

#include "runtime/catalog/database.h"

namespace usql::catalog {

inline constexpr int64_t kFormatVersion = 1;

// A step that the catalog's state does not allow.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse_conflict(const Name& table);

struct Object {
  std::string id;  // A Guid.
  Name name;
  std::string kind;
  std::string definition;
};

struct TableFile {
  int64_t id = 0;
  int64_t partition = 0;
  std::string name;  // In the catalog's folder of data.
  uint64_t size = 0;
  uint64_t row_count = 0;
  std::vector<Cell> label;
  std::vector<std::string> forgotten_columns;
};

class Catalog {
 public:
  // `image` is the content of the file at `path`, or empty for a new catalog. It must outlast this.
  Catalog(const std::string& path, std::string_view image);

  // Counts commits.
  int64_t generation() const { return generation_; }
  bool is_changed() const { return is_changed_; }

  std::optional<Object> find(const Name& name);
  // In the order of their names. A name with no parts holds everything.
  std::vector<Object> objects_in(const Name& container);
  std::vector<Part> parts_of(const Object& object);
  std::vector<TableFile> files_of(const Object& table);
  // Each is the partition's number and then its values.
  Rows partitions_of(const Object& table);
  // Throws a Refusal if there is none.
  Object require(const Name& name, std::string_view kind);
  Database& database() { return database_; }

  // For any step but those that list. Throws a Refusal.
  int64_t apply(const Step& step, const Label& label = {});

  // From now on, changing a table is refused if a commit after `generation` has changed it, unless both only append.
  void refuse_conflicts_since(int64_t generation) { conflicts_since_ = generation; }
  // Appends a file that was written for a partition of `origin`, where its table may have had another id.
  void add_file(const TableFile& file, Catalog& origin);
  void retire_file(int64_t id, Catalog& origin);
  // The files that no table holds any more, each with the first generation that is without it.
  std::vector<std::pair<std::string, int64_t>> retired_files();
  void forget_retired_file(const std::string& name);
  // The bytes of the next generation.
  std::string_view finish();

 private:
  int64_t create(const Step& step);
  int64_t drop(const Step& step);
  int64_t rename(const Step& step);
  int64_t change_partition(const Step& step, const Label& label);
  int64_t change_statistics(const Step& step);
  void expect(const Step& step);
  void store_parts(const Object& object, const std::vector<Part>& parts);
  void touch(const Object& table, bool only_appends);
  int64_t change(const char* sql, Database::Arguments arguments);

  Database database_;
  int64_t generation_ = 0;
  int64_t conflicts_since_ = INT64_MAX;
  std::set<std::string> touched_;  // The ids of tables.
  bool is_changed_ = false;
};

}  // namespace usql::catalog
