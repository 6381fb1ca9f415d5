// LINQ, the collections and the flat form, called as generated code calls them.
#include <map>
#include <random>

#include "stdlib/collections/grouping.h"
#include "stdlib/collections/totals.h"
#include "stdlib/core/intrinsics.h"
#include "stdlib/core/type_ops.h"
#include "stdlib/text/string.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

template <class X>
constexpr TypeOps kOps = make_ops<X>();

constexpr TypeInfo kInt{&kOps<int32_t>, "System.Int32", 4, TypeShape::kPlain};
constexpr TypeInfo kString{&kOps<String>, "System.String", 16, TypeShape::kString};
constexpr const TypeInfo* kJustInt[] = {&kInt};
constexpr TypeInfo kNullableInt{&kOps<Nullable<T0>>, "int?", 8, TypeShape::kNullable, 1, kJustInt};
constexpr const TypeInfo* kStringAndNullable[] = {&kString, &kNullableInt};
constexpr TypeInfo kMap{&kOps<Map>, "map", 16, TypeShape::kMap, 2, kStringAndNullable};
constexpr TypeInfo kTuple{&kOps<Tuple2<T0, T1>*>, "tuple", 8, TypeShape::kReference, 2, kStringAndNullable};

// `items` must outlive the result.
template <class As = T0, class X>
Each<As> each(const std::vector<X>& items) {
  const auto run = [](void* captures, const Yield<As>* yield) {
    for (const X& item : *static_cast<const std::vector<X>*>(captures)) {
      if (!(*yield)(slot_cast<As>(item))) return false;
    }
    return true;
  };
  return {run, const_cast<std::vector<X>*>(&items)};
}

constexpr Func<T1(T0)> kItself{[](void*, T1* result, const T0* item) { *result = {*item}; }};
constexpr Func<T1(T0)> kLength{
    [](void*, T1* result, const T0* item) { *result = slot_cast<T1>(utf16_length(slot_cast<String>(*item))); }};

template <class Run>
std::string strings(Run run) {
  return joined([&](ArrayYield<String> yield) { run(Yield<T0>{yield.code, yield.captures}); });
}

const std::vector<String> kWords = {"pear"_s, "Fig"_s, "plum"_s, "fig"_s, "apple"_s, "pear"_s};

TEST_CASE_FIXTURE(Fixture, "streaming operators and single results") {
  CHECK(strings([](Yield<T0> yield) { CHECK(EnumerableStreams::Take(yield, each(kWords), 2)); }) == "pear|Fig");
  CHECK(strings([](Yield<T0> yield) { EnumerableStreams::Skip(yield, each(kWords), 4); }) == "apple|pear");
  CHECK(str(slot_cast<String>(EnumerableResults::Min({&kString}, each(kWords)))) == "apple");
  CHECK(slot_cast<int32_t>(EnumerableResults::Max({&kInt}, each(kWords), kLength)) == 5);
  CHECK(slot_cast<String>(EnumerableResults::ElementAtOrDefault(each(kWords), 6)).is_null());
  CHECK_RAISES(EnumerableResults::Single(each(kWords)), "InvalidOperationException");
  CHECK_RAISES(EnumerableResults::Max({&kInt}, each(std::vector<int32_t>{})), "InvalidOperationException");
  CHECK_RAISES(Intrinsics::ElementOf(each(kWords), 6), "IndexOutOfRangeException");
  CHECK(str(StringJoining::Join(arena, TypeOf<T0>{&kInt}, ", "_s, each(std::vector{1, -2}))) == "1, -2");
}

TEST_CASE("sums check for overflow, and skip nulls") {
  using Ints = Totals<int32_t, double>;
  const std::vector large = {42, INT32_MAX};
  const std::vector<Nullable<int32_t>> some = {{}, {5, true}, {42, true}};
  CHECK_RAISES(Ints::Sum(each<int32_t>(large)), "OverflowException");
  CHECK(Ints::Average(each<int32_t>(large)) == 1073741844.5);
  CHECK(Ints::Average(each<Nullable<int32_t>>(some)).value == 23.5);
}

TEST_CASE_FIXTURE(Fixture, "sorting is stable, and ThenBy breaks ties") {
  const auto list = [](Ordered<T0>* ordered) {
    return strings([=](Yield<T0> yield) { OrderedMembers::GetEnumerator(yield, ordered); });
  };
  Ordered<T0>* by_length = EnumerableSorting::OrderByDescending(arena, {&kInt}, each(kWords), kLength);
  CHECK(list(EnumerableSorting::ThenBy(arena, {&kString}, by_length, kItself)) == "apple|pear|pear|plum|fig|Fig");
  CHECK(list(by_length) == "apple|pear|plum|pear|Fig|fig");
  List<T0>* words = EnumerableGroups::ToList(arena, {&kString}, each(kWords));
  ListMembers::RemoveAt({&kString}, words, 0);
  ListMembers::Insert(arena, {&kString}, words, 1, slot_cast<T0>("Z"_s));
  ListMembers::Sort(arena, {&kString}, words, StringComparerMembers::get_Ordinal());
  CHECK(strings([=](Yield<T0> yield) { ListMembers::GetEnumerator(yield, {&kString}, words); }) ==
        "Fig|Z|apple|fig|pear|plum");
}

TEST_CASE_FIXTURE(Fixture, "sets and groups keep the order of first sight") {
  CHECK(strings([&](Yield<T0> yield) {
          EnumerableSets::Distinct(arena, yield, {&kString}, each(kWords),
                                   StringComparerMembers::get_OrdinalIgnoreCase());
        }) == "pear|Fig|plum|apple");
  const auto* lookup = EnumerableGroups::ToLookup(arena, {&kInt}, TypeOf<T0>{&kString}, each(kWords), kLength);
  CHECK(strings([&](Yield<T0> yield) {
          SequenceMembers::GetEnumerator(yield, {&kString}, (*lookup)[slot_cast<T1>(4)]);
        }) == "pear|plum|pear");
  CHECK_RAISES(EnumerableGroups::ToDictionary(arena, {&kString}, each(kWords), kItself), "ArgumentException");
}

TEST_CASE_FIXTURE(Fixture, "a table agrees with std::map under insertion and removal") {
  std::mt19937 random(4);
  SlotTable table(&kInt);
  std::map<int32_t, bool> model;
  for (int i = 0; i < 3000; ++i) {
    const auto key = static_cast<int32_t>(random() % 200);
    if (random() % 3 == 0) {
      REQUIRE(table.remove(slot_cast<Slot>(key)) == (model.erase(key) == 1));
    } else {
      REQUIRE(table.add(arena, slot_cast<Slot>(key)) == model.emplace(key, true).second);
    }
  }
  CHECK(table.for_each([&](const MapEntry& entry) { return model.erase(slot_cast<int32_t>(entry.key)) == 1; }));
  CHECK(model.empty());
}

TEST_CASE_FIXTURE(Fixture, "a map sorts by bytes, keeps the last value and survives flattening") {
  String keys[] = {"b"_s, "B"_s, "b"_s, ""_s};
  Nullable<int32_t> values[] = {{1, true}, {}, {3, true}, {4, true}};
  const auto make = [&] {
    return Intrinsics::MapOf(arena, {&kString}, {&kNullableInt}, {{reinterpret_cast<T0*>(keys), 4}},
                             {{reinterpret_cast<T1*>(values), 4}});
  };
  const String flat = concatenate(arena, Intrinsics::Flatten(arena, {&kMap}, {}),
                                  Intrinsics::Flatten(arena, {&kMap}, slot_cast<T0>(make())));
  const auto maps = slot_cast<Array<Map>>(Intrinsics::UnflattenAll(arena, {&kMap}, flat));
  REQUIRE(maps.size == 2);
  CHECK(maps.data[0].is_null());
  const Map map = maps.data[1];
  CHECK(joined(slot_cast<Array<String>>(SqlMapMembers::get_Keys(arena, {&kString}, map))) == "|B|b");
  const auto at = [&](String key) {
    const T1 value = SqlMapMembers::get_Item({&kString}, map, slot_cast<T0>(key));
    return str(text_of(arena, &kNullableInt, &value));
  };
  CHECK(at("b"_s) + "," + at("B"_s) + "," + at("c"_s) == "3,,");
  keys[1] = {};
  CHECK_RAISES(make(), "ArgumentNullException");
}

TEST_CASE_FIXTURE(Fixture, "composite formats print boxed values") {
  const int32_t number = 42;
  const auto* tuple = Tuple2Members::New(arena, slot_cast<T0>("a"_s), slot_cast<T1>(Nullable<int32_t>{7, true}));
  Object arguments[] = {{&kInt, &number}, {}, {&kTuple, &tuple}};
  const auto format = [&](const char* text) {
    return outcome([&] { return str(StringJoining::Format(arena, {}, s(text), {{arguments, 3}})); });
  };
  CHECK(format("{{{0,5:D3}|{0,-4}|{1}|{2}}}") == "{  042|42  ||(a, 7)}");
  for (const char* text : {"{3}", "{0", "}", "{a}"}) CHECK(format(text) == "FormatException");
}

}  // namespace
}  // namespace usql
