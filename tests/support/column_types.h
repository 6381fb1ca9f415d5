// The descriptors that generated code would hold for the types of columns.
#pragma once

#include <deque>
#include <vector>

#include "runtime/abi/job.h"
#include "stdlib/core/type_ops.h"

namespace usql::test {

class ColumnTypes {
 public:
  ColumnTypes() {
    add_scalar<bool>("System.Boolean");
    add_scalar<uint8_t>("System.Byte");
    add_scalar<int8_t>("System.SByte");
    add_scalar<int16_t>("System.Int16");
    add_scalar<uint16_t>("System.UInt16");
    add_scalar<int32_t>("System.Int32");
    add_scalar<uint32_t>("System.UInt32");
    add_scalar<int64_t>("System.Int64");
    add_scalar<uint64_t>("System.UInt64");
    add_scalar<float>("System.Single");
    add_scalar<double>("System.Double");
    add_scalar<Decimal>("System.Decimal");
    add_scalar<char16_t>("System.Char");
    add_scalar<DateTime>("System.DateTime");
    add_scalar<Guid>("System.Guid");
    add_scalar<String>("System.String", TypeShape::kString);
    scalars_.push_back(add("System.Byte[]", sizeof(String), TypeShape::kArray, {of(rt::ScalarType::kByte)}));
  }

  const std::vector<const TypeInfo*>& scalars() const { return scalars_; }
  const TypeInfo* of(rt::ScalarType type) const { return scalars_[static_cast<size_t>(type)]; }
  const TypeInfo* or_null(const TypeInfo* type) {
    if (type->shape != TypeShape::kPlain) return type;
    return add("System.Nullable", type->size + std::min(type->size, 8U), TypeShape::kNullable, {type});
  }
  const TypeInfo* array(const TypeInfo* item) { return add("SqlArray", sizeof(String), TypeShape::kArray, {item}); }
  const TypeInfo* map(const TypeInfo* key, const TypeInfo* value) {
    return add("SqlMap", sizeof(String), TypeShape::kMap, {key, value});
  }

 private:
  template <class X>
  void add_scalar(const char* name, TypeShape shape = TypeShape::kPlain) {
    static constexpr TypeOps kOps = make_ops<X>();
    scalars_.push_back(&types_.emplace_back(TypeInfo{&kOps, name, sizeof(X), shape}));
  }
  const TypeInfo* add(const char* name, uint32_t size, TypeShape shape, std::vector<const TypeInfo*> arguments) {
    const auto& kept = arguments_.emplace_back(std::move(arguments));
    return &types_.emplace_back(TypeInfo{nullptr, name, size, shape, kept.size(), kept.data()});
  }

  std::deque<TypeInfo> types_;
  std::deque<std::vector<const TypeInfo*>> arguments_;
  std::vector<const TypeInfo*> scalars_;
};

}  // namespace usql::test
