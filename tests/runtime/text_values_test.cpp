// Fields: their conversion, their spelling, and that what is written is read back.
#include <doctest/doctest.h>

#include <format>
#include <numeric>
#include <random>

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/formats/text/words.h"
#include "runtime/job/errors.h"
#include "tests/runtime/harness.h"

namespace usql::rt::testing {
namespace {

// What a field becomes when it is read and written again.
std::string respelled(ScalarType type, const std::string& field) {
  Sandbox box;
  box.write("in", field + "\r\n");
  const TextFormat format{{{"value", type, 1}}};
  if (copy(box, "in", format, "out", format).status != 0) return "error";
  const std::string row = box.read("out").value();
  return row.substr(0, row.size() - 2);
}

TEST_CASE("each type takes its own spellings") {
  using enum ScalarType;
  const std::tuple<ScalarType, const char*, const char*> cases[] = {
      {kByte, "255", "255"},
      {kByte, "256", "error"},
      {kByte, "-0", "error"},
      {kSByte, "-128", "-128"},
      {kShort, " +7 ", "7"},
      {kInt, "\"12\"", "12"},
      {kInt, "-", "error"},
      {kInt, "12.0", "error"},
      {kInt, "", ""},
      {kInt, "123456789.", "error"},
      {kInt, "\"\"", "error"},
      {kInt, "-2147483648", "-2147483648"},
      {kInt, "2147483648", "error"},
      {kLong, "-9223372036854775808", "-9223372036854775808"},
      {kLong, "9223372036854775808", "error"},
      {kULong, "18446744073709551615", "18446744073709551615"},
      {kULong, "18446744073709551616", "error"},
      {kDouble, "-0", "0"},
      {kDouble, "1.5d2", "150"},
      {kDouble, ".", "error"},
      {kDouble, "1e999", "error"},
      {kDouble, "-1e-400", "0"},
      {kDouble, "-Infinity", "-Infinity"},
      {kDouble, "inf", "error"},
      {kDouble, "NaN", "NaN"},
      {kFloat, "0.3333333333", "0.33333334"},
      {kDecimal, "+003.10", "3.10"},
      {kDecimal, "-.5", "-0.5"},
      {kDecimal, "2.5e3", "error"},
      {kBool, " TRUE", "True"},
      {kBool, "false", "False"},
      {kBool, "1", "error"},
      {kChar, "8364", "8364"},
      {kChar, "A", "error"},
      {kBytes, "0aFf", "0AFF"},
      {kBytes, "ABC", "error"},
      {kBool, "fALSE", "False"},
      {kBool, "falsy", "error"},
      {kBool, "truee", "error"},
      {kUInt, "-0", "error"},
      {kGuid, "7C9E6679742540de944be07fc1f90ae7", "7c9e6679-7425-40de-944b-e07fc1f90ae7"},
      {kDateTime, "2020-02-29", "2020-02-29T00:00:00.0000000"},
      {kDateTime, "2021-02-29", "error"},
      {kDateTime, "2021-03-04T05:06:07Z", "2021-03-04T05:06:07.0000000+00:00"},
      {kDateTime, "2021-03-04T05:06:07.125Z", "2021-03-04T05:06:07.1250000+00:00"},
      {kDateTime, "2021-03-04T05:06:07.125+00:00", "2021-03-04T05:06:07.1250000+00:00"},
      {kDateTime, "2021-03-04T05:06:07ZZ", "error"},
      {kDateTime, "2021-03-04 05:06:07.25", "2021-03-04T05:06:07.2500000"},
      {kString, "\"a \"\"b\"\"\"", "\"a \"\"b\"\"\""},
  };
  for (const auto& [type, field, expected] : cases) {
    const std::string text = field;
    CAPTURE(text);
    CHECK(respelled(type, text) == expected);
    if (!text.empty() && text[0] != '"') CHECK(respelled(type, '"' + text + '"') == expected);
  }
}

TEST_CASE("numbers read a word at a time agree with the general parsers") {
  std::mt19937 random(1);
  Arena arena;
  for (int round = 0; round < 200'000; ++round) {
    constexpr const char* kStarts[] = {
        "", "", "", "-", "-", "0.0000", "9007199254740993", "922337203685477580", "-922337203685477580"};
    std::string text = kStarts[random() % std::size(kStarts)];
    for (size_t size = 1 + random() % 25; text.size() < size;) {
      text += random() % 12 == 0 ? ".....-/:,\xAE"[random() % 10] : static_cast<char>('0' + random() % 10);
    }
    if (random() % 3 == 0)
      text += concat(
          "eE" [random() % 2], std::array { "", "+", "-", "-", "+-", "e" }[random() % 6],
          concat(random() % 400).substr(random() % 2));
    const String field = slice(usql::copy(arena, std::string_view(text + "9.9")), 0, text.size());
    // A leading blank sends a field to the general parser.
    const String spaced = usql::copy(arena, std::string_view(' ' + text));
    for (const ScalarType type : {ScalarType::kInt, ScalarType::kLong, ScalarType::kULong, ScalarType::kFloat,
                                  ScalarType::kDouble, ScalarType::kDecimal}) {
      Slot quick;
      Slot general;
      const bool converts = convert_text(type, spaced, false, arena, &general);
      if (convert_text(type, field, false, arena, &quick) != converts ||
          (converts && std::memcmp(&quick, &general, size_of(type)) != 0)) {
        FAIL(text, " as ", type_name({"", type, 0}));
      }
    }
  }
}

template <class Real>
void check_rounding_near_halves(ScalarType type) {
  std::mt19937_64 random(2);
  Arena arena;
  for (int round = 0; round < 50'000; ++round) {
    const Real below = std::ldexp(static_cast<Real>(random()), static_cast<int>(random() % 100) - 110);
    const long double half = std::midpoint<long double>(below, std::nextafter(below, 2 * below));
    const std::string text = std::format("{:.{}e}", round % 2 == 0 ? half : -half, 8 + random() % 11);
    const std::string plain = std::format("{:.{}f}", half, random() % 23);
    for (const std::string& each : {text, plain}) {
      Real expected = 0;
      std::from_chars(each.data(), each.data() + each.size(), expected);
      Slot value;
      if (!convert_text(type, usql::copy(arena, std::string_view(each)), false, arena, &value) ||
          load<Real>(&value) != expected)
        FAIL(each);
    }
  }
}

TEST_CASE("a number that lies nearly halfway between two reals becomes the nearer") {
  check_rounding_near_halves<float>(ScalarType::kFloat);
  check_rounding_near_halves<double>(ScalarType::kDouble);
}

TEST_CASE("timestamps read a word at a time agree with DateTime.Parse") {
  std::mt19937 random(2);
  int accepted = 0;
  for (int round = 0; round < 50'000; ++round) {
    const auto two = [&random](uint32_t bound) { return concat(100 + random() % bound).substr(1); };
    std::string text =
        concat(two(100), two(100), '-', two(14), '-', two(33), " T"[random() % 2], two(25), ':', two(61), ':', two(61));
    if (round % 4 == 0) text[random() % text.size()] = static_cast<char>(random());
    const uint32_t size = round % 3 == 0 ? 10 : 19;
    int64_t ticks = 0;
    if (!words::read_date_time(text.append(8, '0').data(), size, ticks)) continue;
    ++accepted;
    DateTime expected;
    if (!try_parse_date_time(text.substr(0, size), expected) || expected.bits != static_cast<uint64_t>(ticks))
      FAIL(text);
  }
  CHECK(accepted > 20'000);
}

TEST_CASE("what is written is read back, in every dialect, encoding and compression") {
  const std::vector<std::string> parts{
      "a", ",", "\"\"", "\n", "\r", "\t", "#", "§", "~", "é", "n", "€", std::string(70, 'x')};
  for (uint32_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const TextFormat plain{{{"id", ScalarType::kInt, 1}, {"a", ScalarType::kString, 0}, {"b", ScalarType::kString, 0}}};
    std::string rows;
    for (int row = 0; row < 60; ++row) {
      rows += random() % 5 == 0 ? "" : concat(row);
      for (int column = 0; column < 2; ++column) {
        rows += ",\"";
        for (size_t count = random() % 5; count != 0; --count) rows += parts[random() % parts.size()];
        rows += '"';
      }
      rows += "\r\n";
    }
    TextFormat format = plain;
    format.delimiter = u",\t§"[random() % 3];
    format.row_delimiter = random() % 3 == 0 ? "~" : nullptr;
    format.escape = std::array<int32_t, 3>{-1, '#', u'€'}[random() % 3];
    format.flags = format.escape >= 0 && random() % 2 == 0 ? 0U : kQuoting;
    format.null_escape = random() % 2 == 0 ? "NULL" : nullptr;
    format.code_page = std::array{65001, 65001, 1200, 1201, 12000, 1252, 65000}[random() % 7];
    format.header = (format.skip = random() % 2) != 0;
    const std::string name = std::array{"mid", "mid.gz", "mid.zst"}[random() % 3];
    const Flags flags{"--morsel-size", "200", "--threads", concat(1 + random() % 3)};

    Sandbox box;
    box.write("in", rows);
    REQUIRE(copy(box, "in", plain, name, format, flags).messages == "");
    REQUIRE(copy(box, name, format, "out", plain, flags).messages == "");
    REQUIRE(box.read("out").value() == rows);
  }
}

TEST_CASE("workers decode one file together, wherever its blocks cut a character") {
  const TextFormat plain{string_columns(1), 0};
  for (uint32_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    TextFormat format = plain;
    format.code_page = std::array{1200, 1201, 12000, 1252}[seed % 4];
    std::string rows;
    for (int row = 0; row < 10'000; ++row) {
      for (size_t count = 1 + random() % 30; count != 0; --count)
        rows += random() % 4 == 0 ? "a" : format.code_page == 1252 ? "€" : "😀";
      rows += "\r\n";
    }
    const Flags flags{"--morsel-size", std::array{"1000", "256K"}[random() % 2], "--threads", concat(1 + seed % 5)};
    Sandbox box;
    box.write("in", rows);
    REQUIRE(copy(box, "in", plain, "mid", format, flags).messages == "");
    REQUIRE(copy(box, "mid", format, "out", plain, flags).messages == "");
    REQUIRE((box.read("out").value() == rows));
    if (format.code_page == 1252) continue;
    box.write("mid", box.read("mid").value() + 'x');
    CHECK(copy(box, "mid", format, "out", plain, flags).says("mid:10001: error: the row is not valid"));
  }
}

TEST_CASE("silent counts the cells that it nulls, and still refuses a bad value that cannot be null") {
  Sandbox box;
  const TextFormat format{{{"id", ScalarType::kInt, 0}, {"qty", ScalarType::kInt, 1}}, kQuoting | kSilent};
  box.write("in.csv", "1,x\n2\n3,4\n5,y\n");
  CHECK(copy(box, "in.csv", format, "out", format, {"--rejects", box.path("bad")})
            .says("dropped 1 row and nulled 2 cells"));
  CHECK(box.read("out") == "1,\r\n3,4\r\n5,\r\n");
  CHECK(box.read("bad").value().ends_with(
      ",4,\"cell nulled: column 'qty' is of type int?, but its field is 'y'\",\"5,y\"\r\n"));
  box.write("in.csv", "1,1\nx,1\n");
  CHECK(copy(box, "in.csv", format, "out", format).says("in.csv:2: error: column 'id'"));
}

TEST_CASE("text that an encoding cannot hold is refused, in and out") {
  Sandbox box;
  const TextFormat utf8{string_columns(1)};
  box.write("in", "€\n東\n");
  CHECK(copy(box, "in", utf8, "out", {.columns = utf8.columns, .code_page = 1252})
            .says("Windows-1252 has no character '東'"));
  CHECK(copy(box, "in", {.columns = utf8.columns, .code_page = 20127}, "out", utf8)
            .says("in:1: error: the row is not valid ASCII"));
  box.write("in", std::string("a\0\n\0\x00\xD8\n\0", 8));
  CHECK(copy(box, "in", {.columns = utf8.columns, .code_page = 1200}, "out", utf8)
            .says("in:2: error: the row is not valid UTF-16"));

  const Outcome outcome = box.run([&](Job* job) {
    const auto write = [&](WorkerState* worker, const void*) {
      Slot half;
      store(&half, "a\xED\xA0\xBD"_s);
      write_row(local<TextBuffer>(worker, 0), utf8, {half});
    };
    usql_single_row(job, pipeline(job, write, {output(job, "out", utf8, 0)}));
  });
  CHECK(outcome.says("half of a surrogate pair"));
  CHECK(box.listing() == "in");
}

TEST_CASE("damaged compressed input is refused") {
  const TextFormat format{string_columns(1), kQuoting | kSilent};
  for (const char* name : {"a.gz", "a.zst"}) {
    Sandbox box;
    box.write("in", "one\ntwo\n");
    REQUIRE(copy(box, "in", format, name, format).status == 0);
    const std::string whole = box.read(name).value();
    std::string flipped = whole;
    flipped[whole.size() - 6] ^= 1;
    for (const std::string& damaged :
         {whole.substr(0, whole.size() - 1), whole + "junk", flipped, std::string("plain text")}) {
      box.write(name, damaged);
      CHECK(copy(box, name, format, "out", format).says(concat(name, ": error")));
    }
  }
}

}  // namespace
}  // namespace usql::rt::testing
