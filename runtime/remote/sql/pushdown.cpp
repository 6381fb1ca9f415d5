#include "runtime/remote/sql/pushdown.h"

#include <algorithm>
#include <cmath>

#include "runtime/job/errors.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"

namespace usql::rt::sql {
namespace {

// SQL Server takes 2,100 parameters, and text of 4,000 characters.
constexpr size_t kMostParameters = 1000;
constexpr size_t kLongestText = 4000;
constexpr SQLULEN kTimestampSize = 19;

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

bool is_whole(ScalarType type) {
  using enum ScalarType;
  return type == kByte || type == kShort || type == kInt || type == kLong;
}

int64_t whole_value(const Comparison& comparison) {
  switch (comparison.type) {
    case ScalarType::kByte: return load<uint8_t>(&comparison.value);
    case ScalarType::kShort: return load<int16_t>(&comparison.value);
    case ScalarType::kInt: return load<int32_t>(&comparison.value);
    default: return load<int64_t>(&comparison.value);
  }
}

// Padded and special types compare by rules of their own, and a server's encoding may lack any character but these.
bool compares_as_text(const Connection& connection, const RemoteColumn& column, std::string_view value) {
  const bool is_text = column.type_name == "varchar" || column.type_name == "nvarchar" ||
                       (column.type_name == "text" && connection.is_postgres());
  return is_text && value.size() <= kLongestText &&
         std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

void Conditions::add(const Connection& connection, const RemoteColumn& column, const Comparison& comparison) {
  if (parameters_.size() >= kMostParameters) return;
  if (column.type != comparison.type && !(is_whole(column.type) && is_whole(comparison.type))) return;
  constexpr const char* kRelations[] = {" < ", " > ", " <= ", " >= ", " = "};
  const std::string name = connection.quoted(column.name);
  const std::string test = name + kRelations[static_cast<size_t>(comparison.relation)];
  const bool is_equality = comparison.relation == Relation::kEqual;
  const Slot* value = &comparison.value;
  char text[64];
  if (is_whole(column.type))
    return append(test + "CAST(? AS BIGINT)", {SQL_C_SBIGINT, SQL_BIGINT, bytes_of(whole_value(comparison))});
  switch (column.type) {
    case ScalarType::kBool:
      if (is_equality) append(test + '?', {SQL_C_BIT, SQL_BIT, bytes_of(load<bool>(value))});
      return;
    case ScalarType::kFloat:
    case ScalarType::kDouble: {
      const double real = column.type == ScalarType::kFloat ? load<float>(value) : load<double>(value);
      if (real == 0 || std::isnormal(real))
        append(test + "CAST(? AS FLOAT)", {SQL_C_DOUBLE, SQL_DOUBLE, bytes_of(real)});
      return;
    }
    case ScalarType::kDecimal: {
      // A longer number is rounded when it is read, and may so become equal to the value.
      const bool is_exact =
          column.size < kMaxDecimalScale && column.scale >= 0 && column.scale < int32_t{kMaxDecimalScale};
      if (!is_exact && comparison.relation != Relation::kLess && comparison.relation != Relation::kGreater) return;
      const auto number = load<Decimal>(value);
      return append(concat(test, "CAST(? AS DECIMAL(29, ", scale_of(number), "))"),
                    {SQL_C_CHAR, SQL_VARCHAR, {text, write_decimal(text, number)}});
    }
    case ScalarType::kDateTime: return add_moment(name, comparison.relation, load<DateTime>(value));
    case ScalarType::kGuid:
      if (is_equality) append(test + '?', {SQL_C_CHAR, SQL_VARCHAR, {text, write_guid(text, load<Guid>(value))}});
      return;
    case ScalarType::kString:
      if (is_equality && compares_as_text(connection, column, load<String>(value).view()))
        append(test + '?', {SQL_C_CHAR, SQL_VARCHAR, std::string(load<String>(value).view())});
      return;
    default: return;
  }
}

// Servers round fractions of a second in their own ways, so the bounds are whole seconds on either side.
void Conditions::add_moment(const std::string& name, Relation relation, DateTime value) {
  const int32_t year = civil_from_ticks(value.ticks()).year;
  // SQL Server's datetime starts in 1753.
  if (year <= 1753 || year >= 9999) return;
  const auto bound = [&](const char* test, int64_t ticks) {
    const CivilDate date = civil_from_ticks(ticks);
    const int32_t second = second_of_day(ticks);
    const auto part = [](int32_t number) { return static_cast<SQLUSMALLINT>(number); };
    const SQL_TIMESTAMP_STRUCT moment{static_cast<SQLSMALLINT>(date.year),
                                      part(date.month),
                                      part(date.day),
                                      part(second / 3600),
                                      part(second / 60 % 60),
                                      part(second % 60),
                                      0};
    append(name + test, {SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP, bytes_of(moment)});
  };
  if (relation != Relation::kLess && relation != Relation::kLessEqual) bound(" >= ?", value.ticks() - kTicksPerSecond);
  if (relation != Relation::kGreater && relation != Relation::kGreaterEqual)
    bound(" <= ?", value.ticks() + 2 * kTicksPerSecond);
}

void Conditions::append(const std::string& test, Parameter parameter) {
  clause_ += concat(clause_.empty() ? " WHERE " : " AND ", test);
  parameters_.push_back(std::move(parameter));
}

void Conditions::bind(const Connection& connection) {
  SQLUSMALLINT number = 0;
  for (Parameter& parameter : parameters_) {
    parameter.length = std::ssize(parameter.bytes);
    const SQLULEN size = parameter.sql_type == SQL_TYPE_TIMESTAMP ? kTimestampSize : parameter.bytes.size() + 1;
    connection.check(USQL_ODBC(SQLBindParameter)(connection.statement(), ++number, SQL_PARAM_INPUT, parameter.c_type,
                                                 parameter.sql_type, size, 0, parameter.bytes.data(), parameter.length,
                                                 &parameter.length));
  }
}

}  // namespace usql::rt::sql
