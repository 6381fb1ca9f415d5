// Values as bytes, for processes of one executable. A type lists its members once, for both directions.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>

#include "runtime/job/errors.h"

namespace usql::rt {

class Wire {
 public:
  template <class... Values>
  static std::string encode(Values&... values) {
    Wire wire;
    wire(values...);
    return std::move(wire.out_);
  }

  template <class... Values>
  static void decode(std::string_view bytes, Values&... values) {
    Wire wire;
    wire.in_ = bytes;
    wire.is_reading_ = true;
    wire(values...);
  }

  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

 private:
  template <class Value>
  void pass(Value& value) {
    if constexpr (requires { value.pass(*this); }) {
      value.pass(*this);
    } else if constexpr (requires { value.resize(0); }) {
      uint64_t size = value.size();
      pass(size);
      require(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        pass_bytes(value.data(), size * sizeof value[0]);
      } else {
        for (auto& element : value) pass(element);
      }
    } else if constexpr (requires { value.has_value(); }) {
      bool has_value = value.has_value();
      pass(has_value);
      if (has_value) pass(is_reading_ ? value.emplace() : *value);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else {
      static_assert(std::is_trivially_copyable_v<Value>);
      pass_bytes(&value, sizeof value);
    }
  }

  void require(uint64_t size) const {
    if (is_reading_ && size > in_.size()) fail("a file in the job's shared folder is damaged");
  }

  void pass_bytes(void* bytes, size_t size) {
    if (size == 0) return;
    if (!is_reading_) return void(out_.append(static_cast<const char*>(bytes), size));
    require(size);
    in_.remove_prefix(in_.copy(static_cast<char*>(bytes), size));
  }

  std::string out_;
  std::string_view in_;
  bool is_reading_ = false;
};

}  // namespace usql::rt
