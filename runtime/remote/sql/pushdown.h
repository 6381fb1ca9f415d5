// The WHERE clause of a remote table's scan.
//
// The pipeline still tests every row. So a condition may be sent wherever the server keeps at least the rows that the
// script would: a collation that ignores case does no harm to an equality, but would to an ordering.
#pragma once

#include "runtime/abi/formats.h"
#include "runtime/remote/sql/odbc.h"

namespace usql::rt::sql {

class Conditions {
 public:
  // Does nothing where the server's meaning could differ.
  void add(const Connection& connection, const RemoteColumn& column, const Comparison& comparison);

  // Empty, or " WHERE ...", with a marker for each value.
  const std::string& clause() const { return clause_; }
  // This object must then last until the statement has run.
  void bind(const Connection& connection);

 private:
  struct Parameter {
    SQLSMALLINT c_type;
    SQLSMALLINT sql_type;
    std::string bytes;
    SQLLEN length = 0;
  };

  void append(const std::string& test, Parameter parameter);
  void add_moment(const std::string& name, Relation relation, DateTime value);

  std::string clause_;
  std::vector<Parameter> parameters_;
};

}  // namespace usql::rt::sql
