// Sampling, and the flat form of values.
//
// A plain value is its bytes. Anything that can be null starts with a 32-bit count, which is zero for null and else
// one more than the number of its bytes, elements or entries; those follow, each in its own flat form.
#include "stdlib/core/intrinsics.h"

#include "stdlib/core/hash.h"
#include "stdlib/misc/guid.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

double to_fraction(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

void write_bytes(TextBuilder& out, const void* data, size_t size) {
  out.append(std::string_view(static_cast<const char*>(data), size));
}

void flatten(TextBuilder& out, const TypeInfo& type, const void* value) {
  if (!can_be_null(type)) return write_bytes(out, value, type.size);
  if (type.shape == TypeShape::kReference && type.ops->code != TypeCode::kRecord) {
    throw_not_supported(std::string("a ") + type.name + " cannot be stored in a row");
  }
  const bool has_size =
      type.shape == TypeShape::kString || type.shape == TypeShape::kArray || type.shape == TypeShape::kMap;
  const auto [data, size] = has_size ? load<String>(value) : String{};
  const auto count = static_cast<uint32_t>(is_null(type, value) ? 0 : size + 1);
  write_bytes(out, &count, sizeof count);
  if (count == 0) return;
  switch (type.shape) {
    case TypeShape::kNullable: return flatten(out, *type.arguments[0], value);
    case TypeShape::kString: return write_bytes(out, data, size);
    case TypeShape::kArray: {
      const TypeInfo& element = *type.arguments[0];
      if (!can_be_null(element)) return write_bytes(out, data, size * element.size);
      for (size_t i = 0; i < size; ++i) flatten(out, element, address_at(element, data, i));
      return;
    }
    case TypeShape::kMap:
      for (size_t i = 0; i < 2 * size; ++i) flatten(out, *type.arguments[i % 2], data + i * sizeof(Slot));
      return;
    default:
      for (uint64_t i = 0; i < type.argument_count; ++i) flatten(out, *type.arguments[i], load<const Slot*>(value) + i);
  }
}

// Writes `type.size` bytes to `value`, and moves `in` past the flat form.
void unflatten(Arena& arena, const TypeInfo& type, const char*& in, char* value) {
  const auto take = [&in](size_t size) { return std::exchange(in, in + size); };
  if (!can_be_null(type)) {
    std::memcpy(value, take(type.size), type.size);
    return;
  }
  std::memset(value, 0, type.size);
  const auto count = load<uint32_t>(take(sizeof(uint32_t)));
  if (count == 0) return;
  const size_t size = count - 1;
  // Reads values of the type arguments in turn, each into `width` bytes.
  const auto read_all = [&](size_t values, size_t width) {
    char* data = arena.allocate(values * width);
    for (size_t i = 0; i < values; ++i)
      unflatten(arena, *type.arguments[type.argument_count == 1 ? 0 : i % type.argument_count], in, data + i * width);
    return data;
  };
  switch (type.shape) {
    case TypeShape::kNullable:
      value[type.arguments[0]->size] = 1;
      return unflatten(arena, *type.arguments[0], in, value);
    case TypeShape::kString: return store(value, String{take(size), size});
    case TypeShape::kArray: {
      const size_t width = type.arguments[0]->size;
      const char* data = can_be_null(*type.arguments[0]) ? read_all(size, width)
                                                         : copy(arena, String{take(size * width), size * width}).data;
      return store(value, String{data, size});
    }
    case TypeShape::kMap: return store(value, String{read_all(2 * size, sizeof(Slot)), size});
    default: return store(value, read_all(type.argument_count, sizeof(Slot)));
  }
}

}  // namespace

double Intrinsics::Random() noexcept {
  thread_local uint64_t seed = 0;
  thread_local uint64_t drawn = 0;
  if (drawn++ == 0) seed = random_bits();
  return to_fraction(combine_hashes(drawn, seed));
}

double Intrinsics::HashFraction(Object value) noexcept {
  return to_fraction(combine_hashes(value.type == nullptr ? 0 : value.type->ops->hash(*value.type, value.value), 0));
}

String Intrinsics::Flatten(Arena& arena, TypeOf<T0> type, T0 value) {
  TextBuilder out(arena);
  flatten(out, *type.info, &value);
  return out.finish();
}

T0 Intrinsics::Unflatten(Arena& arena, TypeOf<T0> type, String bytes) noexcept {
  T0 value{};
  if (bytes.size != 0) unflatten(arena, *type.info, bytes.data, reinterpret_cast<char*>(&value));
  return value;
}

SqlArray<T0> Intrinsics::UnflattenAll(Arena& arena, TypeOf<T0> type, String bytes) noexcept {
  Growing<T0> items;
  for (const char* in = bytes.data; in != bytes.data + bytes.size;)
    unflatten(arena, *type.info, in, items.extend(arena, type.info->size));
  return {items.finish(arena)};
}

Map Intrinsics::MapOf(Arena& arena, TypeOf<T0> key_type, TypeOf<T1> value_type, SqlArray<T0> keys,
                      SqlArray<T1> values) {
  auto* entries = arena.allocate<MapEntry>(keys.size);
  for (size_t i = 0; i < keys.size; ++i)
    entries[i] = {element_at(key_type, keys.data, i), element_at(value_type, values.data, i)};
  return make_map(arena, *key_type.info, {entries, keys.size});
}

}  // namespace usql
