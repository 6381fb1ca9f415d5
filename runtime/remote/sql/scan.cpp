// The source behind external tables and EXTERNAL. Workers take turns to fetch a batch, and run the pipeline in
// parallel.
//
// The driver fills an array for each column. A value too long for its place there is asked for again; where the driver
// cannot go back to a row, a result that may have such values is taken from it a row at a time.
#include "runtime/formats/row_collector.h"
#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/io/morsel_scan.h"
#include "runtime/job/job.h"
#include "runtime/remote/sql/databases.h"
#include "runtime/remote/sql/pushdown.h"
#include "stdlib/core/type_ops.h"
#include "stdlib/text/bytes.h"
#include "stdlib/text/utf16.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace sql {
namespace {

// In characters or bytes.
constexpr uint64_t kUsualLength = 255;
constexpr uint64_t kLongestBoundLength = 8000;
constexpr size_t kLargestValue = size_t{512} << 20;
// Servers do not say. This makes a table the build side against a large file, and not against a small one.
constexpr uint64_t kGuessedSize = uint64_t{16} << 20;

// One column of the result, on its way into one field.
struct Binding {
  size_t field;
  ScalarType type;  // The field's.
  RemoteColumn column;
  SQLUSMALLINT number;
  // PostgreSQL's driver turns infinity, and years before 1 or after 9999, into other dates without a word.
  bool is_moment_as_text;
  SQLSMALLINT c_type = SQL_C_CHAR;
  size_t width = 64;
  size_t terminator = 0;
  bool may_overflow = false;
  Buffer<> values;
  std::vector<SQLLEN> lengths;

  void choose_layout(bool can_revisit) {
    const auto fixed = [this](SQLSMALLINT kind, size_t size) { c_type = kind, width = size; };
    if (is_moment_as_text) {
      terminator = 1;
      return;
    }
    switch (column.type) {
      case ScalarType::kBool: return fixed(SQL_C_BIT, 1);
      case ScalarType::kFloat: return fixed(SQL_C_FLOAT, sizeof(float));
      case ScalarType::kDouble: return fixed(SQL_C_DOUBLE, sizeof(double));
      case ScalarType::kDateTime: return fixed(SQL_C_TYPE_TIMESTAMP, sizeof(SQL_TIMESTAMP_STRUCT));
      case ScalarType::kDecimal:
      case ScalarType::kGuid: terminator = 1; return;
      case ScalarType::kString:
      case ScalarType::kBytes: break;
      default: return fixed(SQL_C_SBIGINT, sizeof(int64_t));
    }
    const bool is_text = column.type == ScalarType::kString;
    const bool is_bounded = column.size != 0 && column.size <= (can_revisit ? kUsualLength : kLongestBoundLength);
    terminator = is_text ? sizeof(SQLWCHAR) : 0;
    // A character may be a surrogate pair.
    fixed(is_text ? SQL_C_WCHAR : SQL_C_BINARY,
          (is_bounded ? column.size : kUsualLength) * (is_text ? 2 * sizeof(SQLWCHAR) : 1) + terminator);
    may_overflow = !is_bounded;
  }

  bool is_cut(SQLLEN length) const {
    const bool has_length = terminator != 0 || c_type == SQL_C_BINARY;
    return has_length && length != SQL_NULL_DATA && (length < 0 || static_cast<size_t>(length) > width - terminator);
  }
};

bool store_moment(const SQL_TIMESTAMP_STRUCT& moment, void* to) {
  if (!is_valid_date(moment.year, moment.month, moment.day)) return false;
  if (!is_valid_time(moment.hour, moment.minute, moment.second)) return false;
  store(to, make_date_time(date_ticks(moment.year, moment.month, moment.day) +
                           time_ticks(moment.hour, moment.minute, moment.second) + moment.fraction / 100));
  return true;
}

// Returns false if the field's type has no such value.
bool store_value(const Binding& binding, char* from, size_t size, Arena& arena, void* to) {
  const std::string_view bytes(from, size);
  if (binding.is_moment_as_text && (bytes.find('-') != std::strlen("yyyy") || bytes.ends_with("BC"))) return false;
  switch (binding.c_type) {
    case SQL_C_BIT: store(to, *from != 0); return true;
    case SQL_C_DOUBLE: store(to, load<double>(from)); return true;
    case SQL_C_FLOAT:
      binding.type == ScalarType::kFloat ? store(to, load<float>(from)) : store<double>(to, load<float>(from));
      return true;
    case SQL_C_SBIGINT:
      if (binding.type != ScalarType::kDecimal) return store_integer(binding.type, load<int64_t>(from), false, to);
      store(to, Decimal{load<int64_t>(from)});
      return true;
    case SQL_C_TYPE_TIMESTAMP: return store_moment(load<SQL_TIMESTAMP_STRUCT>(from), to);
    case SQL_C_WCHAR:
      store(to, from_units(arena, {reinterpret_cast<char16_t*>(from), size / sizeof(char16_t)}));
      return true;
    case SQL_C_BINARY: store(to, copy(arena, bytes)); return true;
    default: return convert_text(binding.type, copy(arena, bytes), false, arena, to);
  }
}

class Scan final : public Source {
 public:
  Scan(Job& job, const RemoteRowset& rowset, const ScanRequest& request, Pipeline& pipeline)
      : Source(pipeline),
        job_(job),
        origin_{std::string(request.files.paths[0].view())},
        fields_(request.fields, request.fields + request.field_count),
        connection_(std::in_place, rowset) {
    const std::vector<RemoteColumn> columns = connection_->describe();
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (fields_[field].is_used == 0) continue;
      const ScalarType type = *scalar_type_of(*fields_[field].type);
      const size_t index = find_column(columns, fields_[field].name, type);
      bindings_.push_back({field, type, columns[index], static_cast<SQLUSMALLINT>(index + 1),
                           type == ScalarType::kDateTime && connection_->is_postgres()});
    }
    // Some drivers give values only from left to right.
    std::ranges::sort(bindings_, {}, &Binding::number);
    if (rowset.is_query) {
      if (std::ranges::any_of(bindings_, &Binding::is_moment_as_text)) select_from_query(rowset.text, columns.size());
      return;
    }
    for (const Comparison& comparison : std::span(request.comparisons, request.comparison_count)) {
      const auto binding = std::ranges::find(bindings_, comparison.field, &Binding::field);
      if (binding != bindings_.end() && (rowset.remotable >> static_cast<uint32_t>(binding->type) & 1) != 0)
        conditions_.add(*connection_, binding->column, comparison);
    }
    select(connection_->table() + conditions_.clause(), false);
  }

  uint64_t size() const override { return kGuessedSize; }

  void run() override {
    std::vector<std::optional<RowCollector>> collectors(job_.worker_count());
    Handover handover;
    job_.run_phase(pipeline(), Job::kUncounted, [&](Worker& worker, uint64_t task) {
      HandoverGuard guard(handover, task);
      std::optional<RowCollector>& rows = collectors[worker.index];
      if (!rows) rows.emplace(worker, fields_, pipeline(), [](uint64_t) { return 0; }).start_file(origin_);
      guard.wait();
      if (handover.has_failed) return;
      if (task == 0) execute();
      for (size_t count = 0; count < kBatchRows && !is_at_end_; count += batch_rows_) fetch(*rows);
      if (is_at_end_) job_.stop_claiming();
      guard.pass();
      rows->flush();
    });
    connection_.reset();
    bindings_.clear();
  }

 private:
  void check(SQLRETURN result) const { connection_->check(result); }
  SQLHSTMT statement() const { return connection_->statement(); }

  void select(const std::string& from, bool by_number) {
    std::string list;
    SQLUSMALLINT count = 0;
    for (Binding& binding : bindings_) {
      std::string value = by_number ? concat('c', binding.number) : connection_->quoted(binding.column.name);
      if (binding.is_moment_as_text) value = concat("CAST(CAST(", value, " AS timestamp) AS text)");
      list += concat(list.empty() ? "" : ", ", value);
      binding.number = ++count;
    }
    connection_->prepare(concat("SELECT ", list.empty() ? "1" : list, " FROM ", from));
  }

  void select_from_query(std::string_view query, size_t column_count) {
    std::string names = "c1";
    for (size_t number = 2; number <= column_count; ++number) names += concat(", c", number);
    select(concat('(', query.substr(0, query.find_last_not_of("; \t\r\n") + 1), "\n) AS q(", names, ')'), true);
  }

  void execute() {
    can_revisit_ = connection_->can_revisit_rows();
    for (Binding& binding : bindings_) binding.choose_layout(can_revisit_);
    is_bound_ = can_revisit_ || std::ranges::none_of(bindings_, &Binding::may_overflow);
    batch_rows_ = is_bound_ ? kBatchRows : 1;
    check(USQL_ODBC(SQLSetStmtAttrW)(statement(), SQL_ATTR_ROW_ARRAY_SIZE, as_attribute(batch_rows_), 0));
    check(USQL_ODBC(SQLSetStmtAttrW)(statement(), SQL_ATTR_ROWS_FETCHED_PTR, &fetched_, 0));
    statuses_.resize(batch_rows_);
    check(USQL_ODBC(SQLSetStmtAttrW)(statement(), SQL_ATTR_ROW_STATUS_PTR, statuses_.data(), 0));
    conditions_.bind(*connection_);
    check(USQL_ODBC(SQLExecute)(statement()));
    for (Binding& binding : bindings_) {
      binding.lengths.resize(batch_rows_);
      binding.values.reserve(batch_rows_ * binding.width);
      if (!is_bound_) continue;
      check(USQL_ODBC(SQLBindCol)(statement(), binding.number, binding.c_type, binding.values.data(),
                                  static_cast<SQLLEN>(binding.width), binding.lengths.data()));
    }
  }

  void fetch(RowCollector& rows) {
    const SQLRETURN result = USQL_ODBC(SQLFetch)(statement());
    is_at_end_ = result == SQL_NO_DATA;
    if (is_at_end_) return;
    check(std::ranges::contains(statuses_, SQL_ROW_ERROR) ? SQLRETURN{SQL_ERROR} : result);
    for (size_t row = 0; row < fetched_; ++row) {
      rows.start_row(++row_count_);
      for (Binding& binding : bindings_) take(binding, row, rows);
    }
  }

  void take(Binding& binding, size_t row, RowCollector& rows) {
    char* from = binding.values.data() + row * binding.width;
    SQLLEN length = binding.lengths[row];
    const auto refuse = [&](std::string_view what) {
      rows.fail_row(concat("in row ", row_count_, ", column '", printable(binding.column.name), "' ", what));
    };
    if (!is_bound_ || binding.is_cut(length)) {
      if (is_bound_ && !can_revisit_) refuse("is longer than the server said it could be");
      if (is_bound_) check(USQL_ODBC(SQLSetPos)(statement(), row + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
      length = read_whole(binding);
      from = whole_.data();
    }
    const TypeInfo& type = *fields_[binding.field].type;
    if (length == SQL_NULL_DATA) {
      if (!can_be_null(type)) refuse(concat("is null; declare it as ", type_name(type), '?'));
      return;
    }
    if (!store_value(binding, from, static_cast<size_t>(length), rows.arena(), rows.value(binding.field)))
      refuse(concat("has a value that ", type_name(type), " cannot hold"));
    rows.set_present(binding.field);
  }

  // Of the current row, into `whole_`. Returns its length, or SQL_NULL_DATA.
  SQLLEN read_whole(const Binding& binding) {
    for (size_t size = 0, room = binding.width;; room *= 2) {
      if (size > kLargestValue) fail("a value of column '", binding.column.name, "' is longer than a row may be");
      SQLLEN left = 0;
      char* to = whole_.reserve(size + room, size) + size;
      check(USQL_ODBC(SQLGetData)(statement(), binding.number, binding.c_type, to, static_cast<SQLLEN>(room), &left));
      if (left == SQL_NULL_DATA) return left;
      if (!binding.is_cut(left) || (left >= 0 && static_cast<size_t>(left) <= room - binding.terminator))
        return static_cast<SQLLEN>(size) + left;
      size += room - binding.terminator;
    }
  }

  Job& job_;
  InputFile origin_;  // It gives messages a name.
  std::vector<Field> fields_;
  std::vector<Binding> bindings_;
  Conditions conditions_;
  std::vector<SQLUSMALLINT> statuses_;
  SQLULEN fetched_ = 0;
  std::optional<Connection> connection_;  // After all that the driver points to.
  bool can_revisit_ = false;
  bool is_bound_ = false;
  bool is_at_end_ = false;
  size_t batch_rows_ = 0;
  uint64_t row_count_ = 0;
  Buffer<> whole_;
};

struct QueryExtractor final : Extractor {
  String source, credential, settings, text;
  uint32_t remotable = 0;
  bool is_query = false;

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    const auto owned = [](String value) { return std::string(value.view()); };
    job.add<Scan>(job,
                  RemoteRowset{owned(source), owned(credential), owned(settings), remotable, is_query, owned(text)},
                  request, pipeline);
  }
};

}  // namespace
}  // namespace sql

Extractor* Databases::Query(Arena& arena, String source, String credential, String settings, int32_t remotable,
                            bool execute, String text) {
  auto* extractor = arena.make<sql::QueryExtractor>();
  extractor->source = source;
  extractor->credential = credential;
  extractor->settings = settings;
  extractor->text = text;
  extractor->remotable = static_cast<uint32_t>(remotable);
  extractor->is_query = execute;
  return extractor;
}

}  // namespace usql::rt
