// Decimal arithmetic, and numbers to and from text. Expected values are .NET's.
#include <random>

#include "stdlib/numbers/convert.h"
#include "stdlib/numbers/math.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

Decimal dec(std::string_view text) {
  Decimal value;
  REQUIRE(parse_decimal(text, value));
  return value;
}

std::string show(Decimal value) {
  char text[96];
  return {text, write_decimal(text, value)};
}

template <class Real>
std::string shortest(Real value) {
  char text[96];
  return {text, write_shortest(text, value)};
}

TEST_CASE("decimal arithmetic keeps .NET's digits and scale") {
  const struct {
    const char* left;
    Decimal (*operation)(Decimal, Decimal);
    const char* right;
    const char* expected;
  } cases[] = {
      {"19.990", add, "0.01", "20.000"},
      {"19.990", subtract, "19.99", "0.000"},
      {"9223372036854775807", add, "1", "9223372036854775808"},
      {"-9223372036854775808", subtract, "0.5", "-9223372036854775808.5"},
      {"79228162514264337593543950335", add, "0.4", "79228162514264337593543950335"},
      {"79228162514264337593543950335", add, "0.5", "OverflowException"},
      {"7922816251426433759354395033.5", add, "0.05", "7922816251426433759354395034"},
      {"19.990", multiply, "9007199254740993", "180053913102272450.070"},
      {"0.00", multiply, "1.5", "0.000"},
      {"0.00", multiply, "5000000000", "0"},
      {"0.00000000000005", multiply, "0.000000000000005", "0.0000000000000000000000000002"},
      {"1.2345678901234567890123456789", multiply, "9.876543210987654321098765432", "12.193263113702179522618503273"},
      {"42", divide, "19.990", "2.1010505252626313156578289145"},
      {"19.990", divide, "3", "6.6633333333333333333333333333"},
      {"-2", divide, "3", "-0.6666666666666666666666666667"},
      {"1.00", divide, "4", "0.25"},
      {"10.00", divide, "2", "5.00"},
      {"100", divide, "0.1", "1000"},
      {"1", divide, "0.0", "DivideByZeroException"},
      {"79228162514264337593543950335", divide, "0.5", "OverflowException"},
      {"19.990", remainder, "3", "1.990"},
      {"-10", remainder, "0.3", "-0.1"},
  };
  for (const auto& test : cases) {
    CAPTURE(test.left);
    CHECK(outcome([&] { return show(test.operation(dec(test.left), dec(test.right))); }) == test.expected);
  }
}

TEST_CASE("a quotient has the same digits whether its operands are narrow or wide") {
  std::mt19937_64 random(1);
  const auto mantissa = [&] {
    const uint64_t choices[] = {random() >> (random() % 63 + 1), uint64_t{1} << random() % 63,
                                kPowersOfTen[random() % 19] / 2};
    return Int128{std::max<uint64_t>(choices[random() % 3], 1)} * (random() % 2 == 0 ? 1 : -1);
  };
  for (int round = 0; round < 200'000; ++round) {
    const Int128 sizes[] = {mantissa(), mantissa()};
    const uint64_t scales[] = {random() % 20, random() % 20};
    const auto quotient = [&](uint32_t zeros) {
      const auto operand = [&](size_t index) {
        return pack_decimal(sizes[index] * kPowersOfTen[zeros], scales[index] + zeros);
      };
      return outcome([&] { return show(divide(operand(0), operand(1))); });
    };
    if (quotient(0) != quotient(9)) REQUIRE(quotient(0) == quotient(9));
  }
}

TEST_CASE("decimals that are equal compare and hash alike at any scale") {
  CHECK(compare(dec("1"), dec("1.0000000000000000000000000000")) == 0);
  CHECK(hash(dec("1")) == hash(dec("1.0000000000000000000000000000")));
  CHECK(compare(dec("-10000000000000000000000"), dec("-0.1")) == -1);
  CHECK(compare(dec("0.11"), dec("0.1")) == 1);
}

TEST_CASE("a decimal sum may pass the range on its way") {
  DecimalSum sum;
  DecimalSum other;
  for (const char* text : {"79228162514264337593543950335", "1.5", "79228162514264337593543950335"}) sum.add(dec(text));
  CHECK_RAISES(sum.result(), "OverflowException");
  for (const char* text : {"-79228162514264337593543950335", "0.25", "-79228162514264337593543950335"})
    other.add(dec(text));
  sum.merge(other);
  CHECK(show(sum.result()) == "1.75");
  DecimalSum fresh;
  for (const DecimalSum& part : {DecimalSum{}, sum, DecimalSum{}, sum}) fresh.merge(part);
  CHECK(show(fresh.result()) == "3.50");
}

TEST_CASE("decimals round and convert") {
  CHECK(show(DecimalRounding::Round(dec("2.5"))) == "2");
  CHECK(show(DecimalRounding::Round(dec("-2.345"), 2, MidpointRounding::AwayFromZero)) == "-2.35");
  CHECK(show(DecimalRounding::Floor(dec("-19.990"))) == "-20");
  CHECK(show(to_decimal(0.1 / 3)) == "0.0333333333333333");
  CHECK(show(to_decimal(1.1F)) == "1.1");
  CHECK(show(to_decimal(1e20)) == "100000000000000000000");
  CHECK_RAISES(to_decimal(2.5e30), "OverflowException");
  CHECK(convert<int32_t>(dec("-12.50")) == -12);
  CHECK(convert<int32_t>(3.5) == 4);
  CHECK_RAISES(convert<int64_t>(0x1p63), "OverflowException");
  CHECK_RAISES(convert<uint8_t>(-7), "OverflowException");
  CHECK_RAISES(convert<double>(u'x'), "InvalidCastException");
  CHECK(MathMembers::Round(0.125, 2) == 0.12);
}

TEST_CASE("integers and doubles are written so that they read back") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    char text[96];
    const auto integer = static_cast<int64_t>(random()) >> random() % 64;
    REQUIRE(std::string(text, write_integer(text, integer)) == std::to_string(integer));
    const double real = i % 2 == 0 ? std::bit_cast<double>(random() >> 2) : static_cast<double>(integer) / 1e9;
    REQUIRE(std::strtod(shortest(real).c_str(), nullptr) == real);
    const Decimal exact = pack_decimal(Int128{integer} * (1 << i % 31), i % 29);
    REQUIRE(show(dec(show(exact))) == show(exact));
  }
  CHECK(shortest(1e14) == "100000000000000");
  CHECK(shortest(1e15) == "1E+15");
  CHECK(shortest(-0.0001) == "-0.0001");
  CHECK(shortest(1.5e-5) == "1.5E-05");
  CHECK(shortest(1.1e7F) == "1.1E+07");
  CHECK(shortest(-0.0) == "0");
}

TEST_CASE_FIXTURE(Fixture, "number formats") {
  const auto format = [&](auto value, std::string_view text) {
    return outcome([&] { return str(format_value(arena, {}, value, s(text), nullptr)); });
  };
  CHECK(format(0.1 + 0.2, "") == "0.3");
  CHECK(format(0.1 + 0.2, "R") == "0.30000000000000004");
  CHECK(format(9007199254740993.0, "") == "9.00719925474099E+15");
  CHECK(format(1.1F, "G9") == "1.10000002");
  CHECK(format(1.005, "F2") == "1.01");
  CHECK(format(-0.001, "F2") == "0.00");
  CHECK(format(-3086.4175, "N2") == "-3,086.42");
  CHECK(format(-1.5, "C") == "($1.50)");
  CHECK(format(0.125, "P1") == "12.5 %");
  CHECK(format(3085.0, "G3") == "3.09E+03");
  CHECK(format(12345.678, "e2") == "1.23e+004");
  CHECK(format(1.5, "D") == "FormatException");
  CHECK(format(-7, "D3") == "-007");
  CHECK(format(-7, "X") == "FFFFFFF9");
  CHECK(format(int16_t{-7}, "x6") == "00fff9");
  CHECK(format(dec("19.990"), "G29") == "19.99");
  CHECK(format(dec("999.995"), "#,##0.00") == "1,000.00");
  CHECK(format(int64_t{4255550142}, "(###) ###-####") == "(425) 555-0142");
  CHECK(format(42000000, "#,##0,,M") == "42M");
  CHECK(format(30862.5, "0.00E+00") == "3.09E+04");
  CHECK(format(0, "#").empty());
  CHECK(format(0.5, "#.##") == ".5");
  CHECK(format(12.0, ".0#") == "12.0");
  CHECK(format(-5, "0;(0);none") == "(5)");
  CHECK(format(-0.01, "0;(0);none") == "none");
  CHECK(format(0.256, "0.0% 'done'") == "25.6% done");
}

TEST_CASE_FIXTURE(Fixture, "numbers are parsed by their styles") {
  CHECK(parse_or_throw<int32_t>(s("12345678")) == 12345678);
  CHECK(parse_or_throw<int32_t>(s(" -2147483648 ")) == INT32_MIN);
  CHECK(parse_or_throw<int32_t>(s("FFFFFFFF"), NumberStyles::HexNumber) == -1);
  CHECK(parse_or_throw<int32_t>(s("(1,2.0e1)"), NumberStyles::Any) == -120);
  CHECK(parse_or_throw<double>(s("1,234.5")) == 1234.5);
  CHECK(show(parse_or_throw<Decimal>(s("$1234.50"), NumberStyles::Currency)) == "1234.50");
  for (const char* text : {"", "1.0", "1,000", "12:", "- 1"})
    CHECK_RAISES(parse_or_throw<int32_t>(s(text)), "FormatException");
  CHECK_RAISES(parse_or_throw<uint8_t>(s("256")), "OverflowException");
  CHECK_RAISES(parse_or_throw<double>(s("1e999")), "OverflowException");
  CHECK_RAISES(parse_or_throw<double>(s("inf")), "FormatException");
  CHECK_RAISES(parse_or_throw<Decimal>(s("1e2")), "FormatException");
  CHECK_RAISES(parse_or_throw<Decimal>({}), "ArgumentNullException");

  NumberFormatInfo* comma = NumberFormatInfoMembers::New(arena);
  NumberFormatInfoMembers::set_NumberDecimalSeparator(comma, ","_s);
  NumberFormatInfoMembers::set_NumberGroupSeparator(comma, "."_s);
  CHECK(DoubleMembers::Parse(s("1.012,5"), comma) == 1012.5);
  CHECK(str(format_value(arena, {}, 1012.5, "N1"_s, comma)) == "1.012,5");
}

TEST_CASE_FIXTURE(Fixture, "other bases and Base64") {
  CHECK(ConvertMembers::ToInt32(s("1010"), 2) == 10);
  CHECK(ConvertMembers::ToInt16(s("0xFFFF"), 16) == -1);
  CHECK(str(ConvertToBase<int32_t>::ToString(arena, -8, 8)) == "37777777770");
  for (const char* text : {"", "YQ==", "YWI=", "SsO8cmdlbg==", "+/+/"}) {
    CHECK(str(ConvertMembers::ToBase64String(arena, ConvertMembers::FromBase64String(arena, s(text)))) == text);
  }
  CHECK_RAISES(ConvertMembers::FromBase64String(arena, s("YQ=")), "FormatException");
}

}  // namespace
}  // namespace usql
