// A connection through unixODBC, with one statement on it. It only reads: whatever it did is rolled back at the end.
#pragma once

#include <sql.h>
#include <sqlext.h>

#include "runtime/remote/sql/rowset.h"

namespace usql::rt::sql {

void* find_odbc_function(const char* name);

// The function of that name in the driver manager.
#define USQL_ODBC(name)                                                                               \
  ([] {                                                                                               \
    static const auto function = reinterpret_cast<decltype(&::name)>(sql::find_odbc_function(#name)); \
    return function;                                                                                  \
  }())

using WideText = std::vector<SQLWCHAR>;
WideText widen(std::string_view text);

// ODBC passes a number where it declares a pointer.
inline SQLPOINTER as_attribute(SQLULEN value) { return reinterpret_cast<SQLPOINTER>(value); }

class Connection {
 public:
  explicit Connection(const RemoteRowset& rowset);

  SQLHSTMT statement() const { return handles_.statement; }
  bool is_postgres() const { return product_ == "PostgreSQL"; }
  // Whether a value that was too long for its buffer can be had from a batch afterwards.
  bool can_revisit_rows() const;

  // Throws what the driver says, unless `result` is a success.
  void check(SQLRETURN result) const;
  void prepare(const std::string& sql) const;
  // Of the rowset, without running anything.
  std::vector<RemoteColumn> describe() const;

  std::string quoted(std::string_view name) const;
  // The rowset's table, with each part of its name quoted.
  std::string table() const;

 private:
  struct Handles {
    SQLHENV environment = nullptr;
    SQLHDBC connection = nullptr;
    SQLHSTMT statement = nullptr;
    bool is_connected = false;

    Handles() = default;
    Handles(const Handles&) = delete;
    ~Handles();
  };

  void connect();
  std::string text_info(SQLUSMALLINT what) const;
  RemoteColumn describe_column(SQLUSMALLINT number) const;

  RemoteRowset rowset_;
  Handles handles_;
  std::string product_;
  std::string quote_;
};

}  // namespace usql::rt::sql
