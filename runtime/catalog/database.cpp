#include "runtime/catalog/database.h"

#include <sqlite3.h>
#include <sys/random.h>
#include <xxhash.h>

#include <cstring>

#include "runtime/job/errors.h"
#include "stdlib/misc/guid_text.h"

namespace usql::catalog {
namespace {

std::string text_of(Guid guid) {
  char text[kGuidSize + kPadding];
  return {text, write_guid(text, guid)};
}

std::string_view view_of(const void* bytes, int size) {
  return {static_cast<const char*>(bytes), static_cast<size_t>(size)};
}

void call_guid_of(sqlite3_context* context, int, sqlite3_value** arguments) {
  const void* text = sqlite3_value_text(arguments[0]);
  sqlite3_result_text(context, guid_of(view_of(text, sqlite3_value_bytes(arguments[0]))).c_str(), -1, SQLITE_TRANSIENT);
}

}  // namespace

Database::Database(std::string name, std::string_view image) : name_(std::move(name)) {
  check(sqlite3_open(":memory:", &connection_));
  check(sqlite3_create_function(connection_, "guid_of", 1, SQLITE_UTF8, nullptr, call_guid_of, nullptr, nullptr));
  check(sqlite3_exec(connection_, "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr));
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(image.data()));
  check(sqlite3_deserialize(connection_, "main", bytes, std::ssize(image), std::ssize(image),
                            SQLITE_DESERIALIZE_READONLY));
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  throw rt::JobError(
      rt::concat(rt::printable(name_), ": error: cannot use the catalog: ", sqlite3_errmsg(connection_)));
}

void Database::make_writable() {
  if (std::exchange(is_writable_, true)) return;
  for (const auto& [sql, statement] : std::exchange(statements_, {})) sqlite3_finalize(statement);
  const std::string_view bytes = image();
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(bytes.size() + 1));
  if (copy == nullptr) throw std::bad_alloc();
  bytes.copy(reinterpret_cast<char*>(copy), bytes.size());
  check(sqlite3_deserialize(connection_, "main", copy, std::ssize(bytes), std::ssize(bytes),
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
  // What is deleted does not linger in the file, and a failed job needs no undoing.
  run_script("PRAGMA secure_delete = ON; PRAGMA journal_mode = MEMORY");
}

Rows Database::query(const char* sql, Arguments arguments) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) check(sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(statement, sqlite3_reset);
  sqlite3_clear_bindings(statement);
  for (int index = 0; const Argument& argument : arguments) {
    if (++index > sqlite3_bind_parameter_count(statement)) break;
    if (const auto* number = std::get_if<int64_t>(&argument)) check(sqlite3_bind_int64(statement, index, *number));
    if (const auto* text = std::get_if<std::string_view>(&argument))
      check(sqlite3_bind_text64(statement, index, text->empty() ? "" : text->data(), text->size(), SQLITE_STATIC,
                                SQLITE_UTF8));
  }
  Rows rows;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<Cell>& row = rows.emplace_back(sqlite3_column_count(statement));
    for (int column = 0; column < std::ssize(row); ++column) {
      if (const void* text = sqlite3_column_text(statement, column))
        row[column] = view_of(text, sqlite3_column_bytes(statement, column));
    }
  }
  check(status);
  return rows;
}

int64_t Database::number(const char* sql, Arguments arguments) {
  const Rows rows = query(sql, arguments);
  return rows.empty() ? 0 : number_in(rows[0][0]);
}

int64_t Database::change(const char* sql, Arguments arguments) {
  make_writable();
  return number(sql, arguments);
}

void Database::run_script(const char* sql) {
  make_writable();
  check(sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr));
}

std::string_view Database::image() const {
  sqlite3_int64 size = 0;
  const auto* bytes = sqlite3_serialize(connection_, "main", &size, SQLITE_SERIALIZE_NOCOPY);
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)};
}

int64_t number_in(const Cell& cell) { return cell ? std::strtoll(cell->c_str(), nullptr, 10) : 0; }

std::string guid_of(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return text_of({hash.high64, hash.low64});
}

std::string random_guid() {
  Guid guid;
  if (getentropy(&guid, sizeof guid) != 0) rt::fail_on_file("getentropy", "get random bytes");
  return text_of(guid);
}

}  // namespace usql::catalog
