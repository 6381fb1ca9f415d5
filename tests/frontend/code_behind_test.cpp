// Code-behind: its signatures, its globals, and that a thunk compiles for each usable member.
// The script tests run the thunks.
#include "codegen/cxx/code_behind.h"

#include <doctest/doctest.h>
#include <llvm/IR/Module.h>

#include "tests/support/scratch_folder.h"
#include "tests/support/signatures.h"

namespace usql {
namespace {

using test::signatures;

constexpr const char* kEveryType = R"(
#include <usql/usql.h>
namespace A::B {
enum class Level : uint8_t { Low, High = 7 };
constexpr char kName[] = "x";
inline const std::vector<std::string> kWords{"a"};
int counter;
std::string_view Cut(std::string_view text, std::optional<std::string_view> other = std::nullopt, int width = 2 + 3,
                     const std::string& fill = ".", double share = 1, long seed = counter);
std::string_view Cut(std::string_view text, std::optional<std::string_view>, int, const std::string&, double, long) { return text; }
struct Maths {
  static std::optional<usql::Decimal> Half(usql::Decimal value, Level) noexcept { return value / usql::Decimal{2}; }
  int Instance();
 private:
  static int Secret();
};
std::vector<std::byte> Bytes(std::span<const std::byte> data, std::span<const std::string> words, std::vector<bool>&& flags);
std::map<std::string, int> Count(const std::map<usql::Guid, std::optional<std::vector<Level>>>& table);
std::span<const int> Same(std::span<const int> items, std::map<int, std::string>) { return items; }
void Nothing();
int Writes(int& out);
template <class X> X Generic(X x) { return x; }
}
const char* Global(char16_t) { return nullptr; }
int main() {}
)";

TEST_CASE("code-behind has the script's types, and each usable member gets a thunk that names no processor") {
  const test::ScratchFolder folder;
  CodeBehind code({folder.write("job.usql.cpp", kEveryType)}, {}, "x86-64-v3");
  REQUIRE(code.read());
  const cxx::Declarations& found = code.declarations();
  CHECK(signatures(found, "Cut") ==
        "String A.B.Cut(arena Void arena, String text, String other=null, Int32 width=5, String fill='.', Double "
        "share=1.000000, Int64 seed=?)");
  CHECK(signatures(found, "Half") == "Nullable<Decimal> A.B.Maths.Half(Decimal value, A.B.Level argument2) noexcept");
  CHECK(signatures(found, "Bytes") ==
        "Byte[] A.B.Bytes(arena Void arena, Byte[] data, SqlArray<String> words, SqlArray<Boolean> flags)");
  CHECK(signatures(found, "Count") ==
        "SqlMap<String,Nullable<Int32>> A.B.Count(arena Void arena, SqlMap<Guid,SqlArray<A.B.Level>> table)");
  CHECK(signatures(found, "get_kName") == "String A.B.get_kName(arena Void arena)");
  CHECK(signatures(found, "Global") == "String .Global(arena Void arena, Char argument1)");
  for (const char* name : {"Instance", "Secret", "get_counter", "main"}) CHECK(signatures(found, name) == "");
  for (const char* name : {"Nothing", "Writes", "Generic"}) CHECK(signatures(found, name).ends_with(" unusable"));
  CHECK(found.types.at(0).enumerators.at(1).value == 7);

  std::vector<std::pair<std::string, size_t>> thunks;
  for (const cxx::Member& member : found.members) {
    const size_t count = member.name == "Cut" ? 3 : member.parameters.size();
    if (member.unusable_because.empty()) thunks.emplace_back(code.thunk_for(member, count), count);
  }
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = code.compile(context);
  CHECK(module->getFunction("main") == nullptr);
  for (const auto& [symbol, count] : thunks) {
    const llvm::Function* thunk = module->getFunction(symbol);
    REQUIRE(thunk != nullptr);
    CHECK(thunk->arg_size() == count + 1);
    CHECK_FALSE(thunk->hasFnAttribute("target-features"));
  }
}

TEST_CASE("writable globals are found through calls, templates, objects and other files") {
  const test::ScratchFolder folder;
  const std::string header = folder.write("inc/shared.h", "int Elsewhere(); inline int Inline() { return 1; }");
  const std::string other =
      folder.write("other.cpp", "#include <shared.h>\nint Elsewhere() { static int n; return ++n; }");
  const std::string source = folder.write("job.usql.cpp", R"(
    #include <atomic>
    #include <shared.h>
    int count; const int fixed = 1; thread_local int own; std::atomic<int> safe; int* const pointer = &count;
    struct Base { virtual int Get() const = 0; };
    struct Derived : Base { int Get() const override { return count; } };
    struct Key { bool operator<(Key) const { return ++count; } };
    struct Guard { ~Guard() { ++count; } };
    USQL_THREAD_SAFE int SafeMarked() { return ++count; }
    int SafeKinds(int n) { static const std::string text = "a"; return n ? SafeKinds(n - 1) : fixed + ++own + ++safe + sizeof count + SafeMarked() + text.size(); }
    int RacyDirect() { return [] { return count; }(); }
    int RacyPointer() { return *pointer; }
    int RacyVirtual() { Derived d; const Base& b = d; return b.Get(); }
    int RacyTemplate() { std::vector<Key> keys(2); std::sort(keys.begin(), keys.end()); return 0; }
    int RacyDestructor() { Guard guard; return 0; }
    int RacyOtherFile() { return Elsewhere(); })");
  // This processor has no precompiled header.
  CodeBehind code({source, other}, {folder.path("inc")}, "x86-64");
  REQUIRE(code.read());
  CHECK(signatures(code.declarations(), "Inline") == "Int32 .Inline()");
  for (const cxx::Member& member : code.declarations().members) {
    CAPTURE(member.name);
    if (member.name.starts_with("Safe")) CHECK_FALSE(code.has_writable_globals(member));
    if (member.name.starts_with("Racy")) CHECK(code.has_writable_globals(member));
  }
  CHECK(code.included_files() == std::vector{source, other, header, header});
}

TEST_CASE("two files that define one function are refused") {
  const test::ScratchFolder folder;
  CodeBehind code({folder.write("a.cpp", "int F() { return 1; }"), folder.write("b.cpp", "int F() { return 2; }")}, {},
                  "x86-64-v3");
  REQUIRE(code.read());
  llvm::LLVMContext context;
  CHECK_THROWS_AS(code.compile(context), std::runtime_error);
}

}  // namespace
}  // namespace usql
