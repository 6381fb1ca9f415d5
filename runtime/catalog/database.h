// A SQLite database in memory. It starts as a view of a file's bytes, and is copied when it is first changed.
#pragma once

#include <map>
#include <memory>
#include <variant>

#include "runtime/catalog/step.h"

struct sqlite3;
struct sqlite3_stmt;

namespace usql::catalog {

class Database {
 public:
  using Argument = std::variant<int64_t, std::string_view, std::nullopt_t>;
  using Arguments = std::initializer_list<Argument>;

  // `image` must outlast this. `name` is for messages.
  Database(std::string name, std::string_view image);
  Database(const Database&) = delete;
  ~Database();

  // Statements have the SQL function guid_of(text), which gives the same Guid for the same text.
  Rows query(const char* sql, Arguments arguments = {});
  // The first cell, or 0 where there is none.
  int64_t number(const char* sql, Arguments arguments = {});
  // Like `number`, for a statement that writes.
  int64_t change(const char* sql, Arguments arguments = {});
  void run_script(const char* sql);

  // The bytes of a database file. They last until the next change.
  std::string_view image() const;

 private:
  void make_writable();
  void check(int status) const;

  std::string name_;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
  bool is_writable_ = false;
};

int64_t number_in(const Cell& cell);
std::string guid_of(std::string_view text);
std::string random_guid();

}  // namespace usql::catalog
