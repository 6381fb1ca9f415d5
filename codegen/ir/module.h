// The typed IR layer, which alone among the generators knows LLVM: a module's functions and data.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Constant;
class LLVMContext;
class Module;
}  // namespace llvm

namespace usql::ir {

class Builder;
class LineTables;

// A kBool is one byte in memory.
enum class Type : uint8_t { kVoid, kBool, kI8, kI16, kI32, kI64, kF32, kF64, kPtr };

constexpr Type integer_of_size(size_t bytes) {
  return bytes == 1 ? Type::kI8 : bytes == 2 ? Type::kI16 : bytes == 4 ? Type::kI32 : Type::kI64;
}

constexpr uint32_t size_of(Type type) {
  return type <= Type::kI8 ? 1 : type == Type::kI16 ? 2 : type == Type::kI32 || type == Type::kF32 ? 4 : 8;
}

template <class X>
consteval Type type_of() {
  if constexpr (std::is_void_v<X>) {
    return Type::kVoid;
  } else if constexpr (std::is_pointer_v<X>) {
    return Type::kPtr;
  } else if constexpr (std::is_floating_point_v<X>) {
    return sizeof(X) == 4 ? Type::kF32 : Type::kF64;
  } else {
    static_assert(std::is_integral_v<X> || std::is_enum_v<X>, "generated code passes only scalars and pointers");
    return std::is_same_v<X, bool> ? Type::kBool : integer_of_size(sizeof(X));
  }
}

// The address of a function or of data; or null.
struct Symbol {
  llvm::Constant* address = nullptr;
};

// Bytes to be placed in the executable, some of which are addresses.
struct Data {
  std::string bytes;
  std::map<size_t, Symbol> pointers;

  // Appends a struct whose pointers are null, and returns its offset.
  template <class X>
  size_t append(const X& value) {
    static_assert(std::has_unique_object_representations_v<X> || std::is_null_pointer_v<X>,
                  "padding would make the job's bytes differ from build to build");
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    return bytes.size() - sizeof value;
  }
};

enum class Heat : uint8_t {
  kHot,      // Runs for each row: its helpers are inlined.
  kInlined,  // Likewise, and it disappears into its caller.
  kCold,     // Runs once: it is compiled as quickly as possible.
};

// What the line tables say of some code. Line 0 is no line, and operator 0 is the job's start.
struct Place {
  uint32_t source = 0;
  uint32_t line = 0;
  uint32_t operator_id = 0;

  bool operator==(const Place&) const = default;
};

class Module {
 public:
  Module();
  ~Module();

  // Only "main" and functions named for it by `export_symbol` are visible to the linker.
  Symbol define(const std::string& name, Heat heat, Type result, const std::vector<Type>& parameters,
                const std::function<void(Builder&)>& body);
  void export_symbol(Symbol function);

  Symbol constant(const Data& data);
  // Ends in a zero byte, and is padded as a String must be.
  Symbol text(const std::string& text);
  Symbol zeroed(size_t size);
  // Data of the library.
  Symbol external(const std::string& name);

  // Functions have line tables once this has been called and given the script.
  LineTables& line_tables();
  // Of the code that is being generated. A function that is defined meanwhile starts there too.
  const Place& place() const { return place_; }

  llvm::LLVMContext& context() { return *context_; }
  llvm::Module& native() { return *module_; }
  std::pair<std::unique_ptr<llvm::LLVMContext>, std::unique_ptr<llvm::Module>> release();

 private:
  friend class Builder;

  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::unique_ptr<LineTables> line_tables_;
  Place place_;
  std::map<std::string, Symbol> texts_;
  size_t inlined_calls_ = 0;
};

// In IR this names the library's own copy of a function, which the bitcode's copy does not replace.
inline std::string native_name(const std::string& name) { return "\x01" + name; }

}  // namespace usql::ir
