// Reading members that are declared as the standard library's are.
#include <doctest/doctest.h>

#include <algorithm>

#include "frontend/cxx/reader.h"
#include "frontend/cxx/table.h"
#include "tests/support/signatures.h"

namespace usql::cxx {
namespace {

using test::signatures;

constexpr const char* kLibrary = R"(
#include "stdlib/core/generics.h"
#include "stdlib/core/memo.h"
namespace usql {
enum class USQL_TYPE("N.Mode") Mode : int32_t { Off, On = 4 };
template <class X> struct USQL_TYPE("N.Box") USQL_BASE("N.Base") Box { X item; };
template <class X> struct Shared {
  static constexpr X Zero = 0;
  static auto Twice(X self, Mode mode = Mode::On, X scale = {}, String text = {}) noexcept(sizeof(X) == 4) { return self; }
  static X Hidden(X from_base);
  static X Wide(X value) requires(sizeof(X) == 8);
};
struct USQL_MEMBERS("System.Int32") Members : Shared<int32_t> {
  static int32_t Hidden(int32_t value);
  static bool Try__Text(Arena& arena, Memo memo, USQL_KEY String text, Nullable<int64_t>& result);
  static double op_Explicit_Double(Mode value);
  USQL_IMPURE static void Fill(Box<T0>* self, TypeOf<T0> type, Params<Object> items);
 private:
  static char Helper();
};
struct USQL_EXTENSIONS("N.Linq") Linq {
  static bool Map(Yield<T1> yield, Each<T0> source, Func<T1(T0, int32_t)> selector);
  static bool Pieces(ArrayYield<String> yield, Sequence<Array<uint8_t>> source);
  static int32_t Broken(char letter);
};
})";

TEST_CASE("the library's annotations give its members and types, and the table keeps them") {
  Unit unit("library.cpp", kLibrary, {"-std=c++23", "-I" USQL_SOURCE_DIR});
  REQUIRE(unit.messages() == "");
  const Reading reading = unit.read_library();
  const Declarations library = read_table(write_table(reading.declarations));

  CHECK(signatures(library, "get_Zero") == "Int32 Int32.get_Zero() noexcept");
  CHECK(signatures(library, "Twice") ==
        "Int32 Int32.Twice(self Int32 self, N.Mode mode=4, Int32 scale=null, String text=null) noexcept");
  CHECK(signatures(library, "Hidden") == "Int32 Int32.Hidden(Int32 value)");
  CHECK(signatures(library, "Wide") + signatures(library, "Helper") == "");
  CHECK(signatures(library, "Try") ==
        "Boolean Int32.Try(arena Void arena, memo Void memo, String text key, out Nullable<Int64> result)");
  CHECK(signatures(library, "op_Explicit") == "Double Int32.op_Explicit(N.Mode value)");
  CHECK(signatures(library, "Fill") ==
        "Void Int32.Fill(self N.Box<T0> self, typeof T0 type, params Object[] items) impure");
  CHECK(
      signatures(library, "Map") ==
      "IEnumerable<T1> N.Linq.Map(yield T1 yield, each IEnumerable<T0> source, Func<T0,Int32,T1> selector) extension");
  CHECK(signatures(library, "Pieces") ==
        "String[] N.Linq.Pieces(yield[] String yield, IEnumerable<Byte[]> source) extension");
  REQUIRE(reading.faults.size() == 1);
  CHECK(reading.faults[0].contains("N.Linq.Broken: its parameter 'letter'"));

  const auto type = [&](const std::string& name) {
    return library.types.at(std::ranges::find(library.types, name, &TypeDeclaration::name) - library.types.begin());
  };
  CHECK(type("N.Mode").enumerators.at(1).value == 4);
  CHECK(type("N.Box").kind == TypeKind::kReference);
  CHECK(type("N.Box").base == "N.Base");
  CHECK(type("[]").arity == 1);
  CHECK(type("System.Decimal").size == 16);
  CHECK(type("System.Char").size == 2);
}

}  // namespace
}  // namespace usql::cxx
