// Connecting, describing and quoting. Text crosses as UTF-16, the one encoding that no locale affects.
#include "runtime/remote/sql/odbc.h"

#include <dlfcn.h>

#include <algorithm>

#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/utf16.h"

namespace usql::rt::sql {
namespace {

constexpr SQLULEN kLoginSeconds = 10;
constexpr SQLSMALLINT kLongestText = 1024;

std::string narrow(SQLWCHAR* units, SQLSMALLINT count) {
  Arena arena;
  const size_t size = std::clamp<SQLSMALLINT>(count, 0, kLongestText - 1);
  return std::string(from_units(arena, {reinterpret_cast<char16_t*>(units), size}).view());
}

struct Diagnosis {
  std::string state;
  std::string text;

  Diagnosis(SQLSMALLINT kind, SQLHANDLE handle) {
    SQLWCHAR code[SQL_SQLSTATE_SIZE + 1] = {};
    SQLWCHAR message[kLongestText] = {};
    SQLINTEGER native = 0;
    SQLSMALLINT size = 0;
    if (!SQL_SUCCEEDED(USQL_ODBC(SQLGetDiagRecW)(kind, handle, 1, code, &native, message, kLongestText, &size))) return;
    state = narrow(code, SQL_SQLSTATE_SIZE);
    text = narrow(message, size);
  }

  bool says(std::string_view words) const { return text.contains(words); }

  // Here a driver's own words name the host and the user, and its state is often the same whatever the cause.
  const char* connection_fault() const {
    if (state.starts_with("IM") || says("Can't open lib")) return "its ODBC driver is not installed";
    if (says("Cannot open database") || (says("database") && says("does not exist")))
      return "there is no such database";
    if (state == "28000" || says("authentication") || says("password")) return "the server refused the credentials";
    if (says("SSL") || says("certificate")) return "no trusted, encrypted connection could be made";
    return "the server does not answer";
  }
};

// The data source's settings, then the credential's, then defaults. The first to give a key wins.
std::string connection_string(const RemoteRowset& rowset) {
  const std::string variable = credential_variable(rowset.credential);
  const char* secret = std::getenv(variable.c_str());
  if (secret == nullptr || *secret == '\0') {
    fail("the credential '", rowset.credential, "' is not in the environment; set ", variable,
         " to an ODBC connection string, as Driver={...};Server=...;Uid=...;Pwd=...");
  }
  std::vector<Setting> settings = parse_settings(rowset.settings, "{");
  const auto add = [&settings](std::string_view text) {
    for (Setting& setting : parse_settings(text, "{")) {
      if (!std::ranges::contains(settings, setting.key, &Setting::key)) settings.push_back(std::move(setting));
    }
  };
  try {
    add(secret);
  } catch (const std::runtime_error& error) {
    fail(variable, " is not an ODBC connection string: ", error.what());
  }
  // A driver passes over keys that it does not know. Without the second line, PostgreSQL's holds a whole result in
  // memory and gives text for a boolean.
  add("Encrypt=yes;TrustServerCertificate=no");
  if (!std::string_view(secret).contains("SQL Server"))
    add("UseDeclareFetch=1;Fetch=8192;BoolsAsChar=0;ByteaAsLongVarBinary=1;LFConversion=0;CommLog=0");
  return write_settings(settings);
}

// What has no counterpart is read as the server's text for it.
ScalarType type_for(SQLSMALLINT type, std::string_view name) {
  switch (type) {
    case SQL_BIT: return ScalarType::kBool;
    case SQL_TINYINT: return ScalarType::kByte;
    case SQL_SMALLINT: return ScalarType::kShort;
    case SQL_INTEGER: return name == "oid" || name == "xid" ? ScalarType::kLong : ScalarType::kInt;
    case SQL_BIGINT: return ScalarType::kLong;
    case SQL_REAL: return ScalarType::kFloat;
    // PostgreSQL's money comes as text in the server's locale, though its driver calls it a float.
    case SQL_FLOAT:
    case SQL_DOUBLE: return name == "money" ? ScalarType::kString : ScalarType::kDouble;
    case SQL_DECIMAL:
    case SQL_NUMERIC: return ScalarType::kDecimal;
    case SQL_TYPE_DATE:
    case SQL_TYPE_TIMESTAMP: return ScalarType::kDateTime;
    case SQL_GUID: return ScalarType::kGuid;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return ScalarType::kBytes;
    default: return ScalarType::kString;
  }
}

}  // namespace

void* find_odbc_function(const char* name) {
  static void* const library = dlopen("libodbc.so.2", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) fail("federated queries need unixODBC (libodbc.so.2), which is not installed");
  return function;
}

WideText widen(std::string_view text) {
  Arena arena;
  const Array<char16_t> units = to_units(arena, copy(arena, text));
  WideText wide(units.begin(), units.end());
  wide.push_back(0);
  return wide;
}

Connection::Handles::~Handles() {
  if (statement != nullptr) USQL_ODBC(SQLFreeHandle)(SQL_HANDLE_STMT, statement);
  if (is_connected) {
    USQL_ODBC(SQLEndTran)(SQL_HANDLE_DBC, connection, SQL_ROLLBACK);
    USQL_ODBC(SQLDisconnect)(connection);
  }
  if (connection != nullptr) USQL_ODBC(SQLFreeHandle)(SQL_HANDLE_DBC, connection);
  if (environment != nullptr) USQL_ODBC(SQLFreeHandle)(SQL_HANDLE_ENV, environment);
}

Connection::Connection(const RemoteRowset& rowset) : rowset_(rowset) {
  if (rowset.text.contains('\0')) fail("a remote name or query cannot hold a NUL character");
  connect();
  product_ = text_info(SQL_DBMS_NAME);
  quote_ = ascii::trim(text_info(SQL_IDENTIFIER_QUOTE_CHAR));
  if (quote_.size() != 1) fail("the server of data source '", rowset.source, "' has no way to quote names");
  if (!SQL_SUCCEEDED(USQL_ODBC(SQLSetConnectAttrW)(handles_.connection, SQL_ATTR_AUTOCOMMIT, nullptr, 0)) ||
      !SQL_SUCCEEDED(USQL_ODBC(SQLAllocHandle)(SQL_HANDLE_STMT, handles_.connection, &handles_.statement))) {
    fail("the driver of data source '", rowset.source, "' cannot open a transaction");
  }
  if (!is_postgres()) return;
  for (const char* command : {"SET TRANSACTION READ ONLY", "SET TIME ZONE 'UTC'"})
    check(USQL_ODBC(SQLExecDirectW)(statement(), widen(command).data(), SQL_NTS));
}

void Connection::connect() {
  WideText settings = widen(connection_string(rowset_));
  if (!SQL_SUCCEEDED(USQL_ODBC(SQLAllocHandle)(SQL_HANDLE_ENV, nullptr, &handles_.environment)) ||
      !SQL_SUCCEEDED(
          USQL_ODBC(SQLSetEnvAttr)(handles_.environment, SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0)) ||
      !SQL_SUCCEEDED(USQL_ODBC(SQLAllocHandle)(SQL_HANDLE_DBC, handles_.environment, &handles_.connection))) {
    fail("unixODBC could not start");
  }
  USQL_ODBC(SQLSetConnectAttrW)(handles_.connection, SQL_ATTR_LOGIN_TIMEOUT, as_attribute(kLoginSeconds), 0);
  handles_.is_connected = SQL_SUCCEEDED(USQL_ODBC(SQLDriverConnectW)(
      handles_.connection, nullptr, settings.data(), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
  if (handles_.is_connected) return;
  const Diagnosis diagnosis(SQL_HANDLE_DBC, handles_.connection);
  fail("cannot connect to data source '", rowset_.source, "': ", diagnosis.connection_fault(), " (SQLSTATE ",
       diagnosis.state, "); check ", credential_variable(rowset_.credential));
}

std::string Connection::text_info(SQLUSMALLINT what) const {
  SQLWCHAR text[kLongestText] = {};
  SQLSMALLINT bytes = 0;
  USQL_ODBC(SQLGetInfoW)(handles_.connection, what, text, sizeof text, &bytes);
  return narrow(text, static_cast<SQLSMALLINT>(bytes / sizeof(SQLWCHAR)));
}

bool Connection::can_revisit_rows() const {
  constexpr SQLUINTEGER kNeeded = SQL_GD_BLOCK | SQL_GD_BOUND;
  SQLUINTEGER extensions = 0;
  USQL_ODBC(SQLGetInfoW)(handles_.connection, SQL_GETDATA_EXTENSIONS, &extensions, sizeof extensions, nullptr);
  // SQL Server's driver positions only within server cursors, and a plain result is not one.
  return is_postgres() && (extensions & kNeeded) == kNeeded;
}

void Connection::check(SQLRETURN result) const {
  if (SQL_SUCCEEDED(result)) return;
  const Diagnosis diagnosis(SQL_HANDLE_STMT, statement());
  const bool is_lost = diagnosis.state.starts_with("08") || diagnosis.state.starts_with("HYT");
  fail("data source '", rowset_.source, "' failed (SQLSTATE ", diagnosis.state, "): ",
       is_lost ? "the connection was lost" : printable(diagnosis.text.substr(0, diagnosis.text.find(";\n")), 1000));
}

void Connection::prepare(const std::string& sql) const {
  check(USQL_ODBC(SQLPrepareW)(statement(), widen(sql).data(), SQL_NTS));
}

std::vector<RemoteColumn> Connection::describe() const {
  prepare(rowset_.is_query ? rowset_.text : "SELECT * FROM " + table());
  SQLSMALLINT count = 0;
  check(USQL_ODBC(SQLNumResultCols)(statement(), &count));
  if (count <= 0) fail("the query for data source '", rowset_.source, "' gives no columns");
  std::vector<RemoteColumn> columns;
  for (SQLSMALLINT index = 0; index < count; ++index) columns.push_back(describe_column(index + 1));
  return columns;
}

RemoteColumn Connection::describe_column(SQLUSMALLINT number) const {
  SQLWCHAR text[kLongestText] = {};
  SQLSMALLINT length = 0, type = 0, scale = 0, nullable = 0;
  SQLULEN size = 0;
  check(USQL_ODBC(SQLDescribeColW)(statement(), number, text, kLongestText, &length, &type, &size, &scale, &nullable));
  std::string name = narrow(text, length);
  check(USQL_ODBC(SQLColAttributeW)(statement(), number, SQL_DESC_TYPE_NAME, text, sizeof text, &length, nullptr));
  const std::string type_name = narrow(text, static_cast<SQLSMALLINT>(length / sizeof(SQLWCHAR)));
  // PostgreSQL's driver goes by the table that a column comes from, even through an outer join.
  const bool is_nullable = nullable != SQL_NO_NULLS || (rowset_.is_query && is_postgres());
  return {std::move(name), type_for(type, type_name), is_nullable, type_name, size, scale};
}

std::string Connection::quoted(std::string_view name) const {
  std::string text = quote_;
  for (const char c : name) text.append(c == quote_.front() ? 2 : 1, c);
  return text + quote_;
}

std::string Connection::table() const {
  SQLUSMALLINT letter_case = 0;
  USQL_ODBC(SQLGetInfoW)(handles_.connection, SQL_IDENTIFIER_CASE, &letter_case, sizeof letter_case, nullptr);
  const auto refuse = [this] { fail("'", rowset_.text, "' is not the name of a table, such as schema.[my table]"); };
  std::string table;
  ascii::Cursor cursor{rowset_.text};
  do {
    std::string part;
    if (const char closing = cursor.take('[') ? ']' : cursor.take('"') ? '"' : '\0') {
      while (!cursor.take(closing) || cursor.peek() == closing) {
        if (cursor.at_end()) refuse();
        part += cursor.next();
      }
    } else {
      // Quoting would keep the server from folding a bare name.
      part = cursor.take_while([](char c) { return c != '.'; });
      if (letter_case == SQL_IC_LOWER) std::ranges::transform(part, part.begin(), ascii::to_lower);
      if (letter_case == SQL_IC_UPPER) std::ranges::transform(part, part.begin(), ascii::to_upper);
    }
    if (part.empty()) refuse();
    table += concat(table.empty() ? "" : ".", quoted(part));
  } while (cursor.take('.'));
  if (!cursor.at_end()) refuse();
  return table;
}

std::vector<RemoteColumn> describe(const RemoteRowset& rowset) { return Connection(rowset).describe(); }

}  // namespace usql::rt::sql
