// What the methods of a user-defined operator take. Each can also be made from plain data, for a unit test.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "stdlib/core/values.h"

namespace usql {

// Stands in for a struct where an operator serves any schema of scalar columns.
class Row {
 public:
  // The first alternative is null.
  using Value =
      std::variant<std::monostate, bool, uint8_t, int8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                   float, double, Decimal, char16_t, DateTime, Guid, std::string, std::vector<std::byte>>;
  struct Column {
    const char* name;
    uint32_t type;  // The index in Value of the column's type.
    uint32_t nullable;
  };

  explicit Row(std::span<const Column> columns) : columns_(columns), values_(columns.size()) {}

  size_t size() const { return columns_.size(); }
  std::span<const Column> columns() const { return columns_; }
  // Throws std::out_of_range if there is no such column.
  size_t index_of(std::string_view name) const {
    const auto found =
        std::find_if(columns_.begin(), columns_.end(), [name](const Column& column) { return name == column.name; });
    if (found == columns_.end()) throw std::out_of_range("the row has no column '" + std::string(name) + "'");
    return static_cast<size_t>(found - columns_.begin());
  }

  Value& operator[](size_t index) { return values_.at(index); }
  const Value& operator[](size_t index) const { return values_.at(index); }
  Value& operator[](std::string_view name) { return values_[index_of(name)]; }
  const Value& operator[](std::string_view name) const { return values_[index_of(name)]; }

 private:
  std::span<const Column> columns_;
  std::vector<Value> values_;
};

// As a text file would hold it, with no quotes; empty for null.
std::string to_text(const Row::Value& value);

// Gives a row to the rest of the script, which uses or copies it before the call returns.
template <class Out>
class Emit {
 public:
  using Take = void (*)(void* taker, const Out& row);

  Emit(Take take, void* taker, std::span<const Row::Column> columns = {})
      : take_(take), taker_(taker), columns_(columns) {}
  explicit Emit(std::vector<Out>& rows, std::span<const Row::Column> columns = {})
      : Emit([](void* all, const Out& row) { static_cast<std::vector<Out>*>(all)->push_back(row); }, &rows, columns) {}

  void operator()(const Out& row) { take_(taker_, row); }
  // Where Out is Row: one with the produced columns, all null.
  Row row() const { return Row(columns_); }

 private:
  Take take_;
  void* taker_;
  std::span<const Row::Column> columns_;
};

// A range that can be walked once. An element, and what it views, lasts until the next.
template <class In>
class Rows {
 public:
  // Gives null at the end.
  using Next = const In* (*)(void* source);

  struct Iterator {
    using value_type = In;
    using difference_type = std::ptrdiff_t;

    Rows* rows;

    const In& operator*() const { return *rows->current_; }
    const In* operator->() const { return rows->current_; }
    Iterator& operator++() { return rows->current_ = rows->next_(rows->source_), *this; }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return rows->current_ == nullptr; }
  };

  Rows(Next next, void* source) : next_(next), source_(source) {}
  explicit Rows(std::span<const In> rows) : Rows(&take_first, &rest_) { rest_ = rows; }
  Rows(const Rows&) = delete;

  Iterator begin() {
    if (!std::exchange(has_begun_, true)) current_ = next_(source_);
    return {this};
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  static const In* take_first(void* source) {
    auto& rest = *static_cast<std::span<const In>*>(source);
    return rest.empty() ? nullptr : std::exchange(rest, rest.subspan(1)).data();
  }

  Next next_;
  void* source_;
  const In* current_ = nullptr;
  bool has_begun_ = false;
  std::span<const In> rest_;
};

// A file, decompressed; or for a splittable extractor, some whole lines of it.
class Input {
 public:
  explicit Input(std::string_view content = {}, std::string path = "", bool starts_file = true)
      : path_(std::move(path)), buffer_(content), end_(content.size()), starts_file_(starts_file) {}
  Input(const Input&) = delete;
  virtual ~Input() = default;

  const std::string& path() const { return path_; }

  // Less than `size` only at the end.
  size_t read(char* to, size_t size) {
    const size_t held = buffer_.copy(to, std::min(size, end_ - begin_), begin_);
    begin_ += held;
    return held + (held < size ? fill(to + held, size - held) : 0);
  }

  std::string read_all() {
    while (refill()) {
    }
    const size_t first = std::exchange(begin_, end_);
    return buffer_.substr(first, end_ - first);
  }

  // Without their CR LF, LF or CR, or a byte order mark.
  Rows<std::string_view> lines() {
    return {[](void* self) { return static_cast<Input*>(self)->next_line(); }, this};
  }
  uint64_t lines_read() const { return lines_read_; }

 protected:
  // Gives the bytes that follow `content`: fewer than `size` only at the end.
  virtual size_t fill(char* /*to*/, size_t /*size*/) { return 0; }

 private:
  bool refill() {
    constexpr size_t kLeast = size_t{128} << 10;
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    buffer_.resize(std::max({buffer_.size(), 2 * end_, kLeast}));
    const size_t added = fill(buffer_.data() + end_, buffer_.size() - end_);
    end_ += added;
    next_cr_ = 0;
    return added != 0;
  }

  size_t find(char byte) const { return std::min(std::string_view(buffer_.data(), end_).find(byte, begin_), end_); }

  const std::string_view* next_line() {
    size_t stop = 0;
    for (bool may_refill = true;; may_refill = refill()) {
      if (next_cr_ <= begin_) next_cr_ = find('\r');
      stop = std::min(std::string_view(buffer_.data(), next_cr_).find('\n', begin_), next_cr_);
      if (stop + 1 < end_ || !may_refill) break;
    }
    if (begin_ == end_) return nullptr;
    line_ = {buffer_.data() + begin_, stop - begin_};
    begin_ = std::min(stop + (stop + 1 < end_ && buffer_[stop] == '\r' && buffer_[stop + 1] == '\n' ? 2 : 1), end_);
    if (lines_read_++ == 0 && starts_file_ && line_.starts_with("\xEF\xBB\xBF")) line_.remove_prefix(3);
    return &line_;
  }

  std::string path_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool starts_file_;
  size_t next_cr_ = 0;
  std::string_view line_;
  uint64_t lines_read_ = 0;
};

// The file that an outputter writes.
class Sink {
 public:
  using Take = void (*)(void* taker, std::string_view bytes);

  Sink(Take take, void* taker) : take_(take), taker_(taker) {}
  explicit Sink(std::string& text)
      : Sink([](void* all, std::string_view bytes) { static_cast<std::string*>(all)->append(bytes); }, &text) {}

  void write(std::string_view bytes) { take_(taker_, bytes); }

 private:
  Take take_;
  void* taker_;
};

// The content of a file that the script names in DEPLOY RESOURCE, by its name without folders. Throws if there is none.
std::string_view resource(std::string_view name);

}  // namespace usql
