// Thrift's compact protocol, as far as Parquet's metadata uses it.
#pragma once

#include "runtime/formats/parquet/bytes.h"

namespace usql::rt::parquet {

enum class Wire : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct
};

// Each call reads the current value, after checking its type. A value that no call reads is skipped.
class ThriftReader {
 public:
  explicit ThriftReader(ByteReader& bytes) : bytes_(bytes) {}

  // Calls `visit(id)` for each field of a struct.
  template <class Visit>
  void fields(Visit visit) {
    enter(Wire::kStruct);
    int16_t id = 0;
    for (uint8_t head = bytes_.byte(); head != 0; head = bytes_.byte()) {
      id = static_cast<int16_t>(head < 16 ? bytes_.zigzag() : id + (head >> 4));
      current_ = static_cast<Wire>(head & 15);
      visit(id);
      skip();
    }
    --depth_;
  }

  template <class Visit>
  void elements(Visit visit) {
    enter(current_ == Wire::kSet ? Wire::kSet : Wire::kList);
    const uint8_t head = bytes_.byte();
    for (uint64_t count = head >> 4 == 15 ? bytes_.varint() : head >> 4; count != 0; --count) {
      current_ = element_type(head);
      visit();
      skip();
    }
    --depth_;
  }

  bool boolean() {
    const bool value = current_ == Wire::kTrue;
    expect(value ? Wire::kTrue : Wire::kFalse);
    return value;
  }
  // These two refuse a negative number.
  uint32_t i32() { return static_cast<uint32_t>(number(Wire::kI32, INT32_MAX)); }
  uint64_t i64() { return number(Wire::kI64, INT64_MAX); }
  uint32_t bits32() {
    expect(Wire::kI32);
    return static_cast<uint32_t>(bytes_.zigzag());
  }
  uint8_t byte() {
    expect(Wire::kByte);
    return bytes_.byte();
  }
  std::string_view binary() {
    expect(Wire::kBinary);
    return bytes_.view(bytes_.varint());
  }

 private:
  static constexpr int kDeepest = 32;

  // An element always takes a byte, even a bool, so that no count can outlast the input.
  static Wire element_type(int bits) { return std::max(static_cast<Wire>(bits & 15), Wire::kByte); }

  void expect(Wire type) {
    if (std::exchange(current_, Wire::kStop) != type) damaged("a field of its metadata has the wrong type");
  }
  void enter(Wire type) {
    expect(type);
    if (++depth_ > kDeepest) damaged("its metadata is nested too deeply");
  }
  uint64_t number(Wire type, uint64_t most) {
    expect(type);
    const auto value = static_cast<uint64_t>(bytes_.zigzag());
    if (value > most) damaged("a number in its metadata is out of range");
    return value;
  }

  void skip() {
    switch (current_) {
      case Wire::kStop:
      case Wire::kTrue:
      case Wire::kFalse: break;
      case Wire::kByte: bytes_.take(1); break;
      case Wire::kI16:
      case Wire::kI32:
      case Wire::kI64: bytes_.varint(); break;
      case Wire::kDouble: bytes_.take(sizeof(double)); break;
      case Wire::kBinary: binary(); break;
      case Wire::kList:
      case Wire::kSet: elements([] {}); break;
      case Wire::kStruct: fields([](int) {}); break;
      default: damaged("a field of its metadata has an unknown type");
    }
    current_ = Wire::kStop;
  }

  ByteReader& bytes_;
  Wire current_ = Wire::kStruct;
  int depth_ = 0;
};

// Fields are written in rising order. The id kElement stands for an element of a list, or for the outermost struct.
class ThriftWriter {
 public:
  static constexpr int kElement = 0;

  explicit ThriftWriter(ByteWriter& out) : out_(out) {}

  template <class Body>
  void structure(int id, Body body) {
    head(id, Wire::kStruct);
    const int outer = std::exchange(last_id_, 0);
    body();
    out_.put(Wire::kStop);
    last_id_ = outer;
  }
  void empty(int id) {
    structure(id, [] {});
  }
  // The elements follow.
  void list(int id, Wire type, size_t count) {
    head(id, Wire::kList);
    out_.put(static_cast<uint8_t>(std::min<size_t>(count, 15) << 4 | static_cast<uint8_t>(type)));
    if (count >= 15) out_.varint(count);
  }

  void boolean(int id, bool value) { head(id, value ? Wire::kTrue : Wire::kFalse); }
  void i32(int id, auto value) {
    head(id, Wire::kI32);
    out_.zigzag(static_cast<int32_t>(value));
  }
  void i64(int id, uint64_t value) {
    head(id, Wire::kI64);
    out_.zigzag(static_cast<int64_t>(value));
  }
  void binary(int id, std::string_view value) {
    head(id, Wire::kBinary);
    out_.varint(value.size());
    out_.append(value);
  }

 private:
  // No step between the ids that we write is more than 15.
  void head(int id, Wire type) {
    if (id != kElement)
      out_.put(static_cast<uint8_t>((id - std::exchange(last_id_, id)) << 4 | static_cast<uint8_t>(type)));
  }

  ByteWriter& out_;
  int last_id_ = 0;
};

}  // namespace usql::rt::parquet
