// A table or query on a database server, and its columns. The compiler asks about them too.
//
// unixODBC is loaded at the first connection, so nothing else needs it to be installed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/abi/job.h"

namespace usql::rt::sql {

struct RemoteRowset {
  std::string source;      // The data source's name, for messages.
  std::string credential;  // A name; the secret is in the environment.
  std::string settings;    // Part of an ODBC connection string.
  uint32_t remotable = 0;  // A bit for each ScalarType whose comparisons may go to the server.
  bool is_query = false;
  std::string text;  // A query, or the name of a table.
};

struct RemoteColumn {
  std::string name;
  ScalarType type;
  bool is_nullable;
  // As the server has it.
  std::string type_name;
  uint64_t size;
  int32_t scale;
};

// "key=value;", with a key in lower case and a value that has lost its quotes or braces.
struct Setting {
  std::string key;
  std::string value;
};

// Reads the connection strings of ODBC and of ADO.NET, in which `quotes` are "{" and "\"'". Throws if it is malformed.
std::vector<Setting> parse_settings(std::string_view text, std::string_view quotes);
std::string write_settings(std::span<const Setting> settings);

// The environment variable that holds a credential's secret.
std::string credential_variable(std::string_view credential);

// These throw std::runtime_error, whose message holds nothing of the credential.
std::vector<RemoteColumn> describe(const RemoteRowset& rowset);
// The column that a script's column reads: by name, or else by a name in another letter case if only one has that.
size_t find_column(std::span<const RemoteColumn> columns, const std::string& name, ScalarType type);

}  // namespace usql::rt::sql
