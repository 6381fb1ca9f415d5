// The scan against a plain sequential reader, and the vector kernels against each other.
#include <doctest/doctest.h>
#include <malloc.h>

#include <algorithm>
#include <random>

#include "runtime/formats/text/dialect.h"
#include "runtime/formats/text/kernels.h"
#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "tests/runtime/harness.h"

namespace usql::rt::testing {
namespace {

using Fields = std::vector<std::string>;

struct Line {
  std::string text;
  std::string ending;
};

std::vector<Line> split_lines(std::string_view text, const char* row_delimiter) {
  const Fields endings = row_delimiter != nullptr ? Fields{row_delimiter} : Fields{"\r\n", "\r", "\n"};
  std::vector<Line> lines;
  for (bool is_open = false; !text.empty();) {
    if (!std::exchange(is_open, true)) lines.emplace_back();
    const auto ending = std::ranges::find_if(endings, [text](const std::string& end) { return text.starts_with(end); });
    is_open = ending == endings.end();
    (is_open ? lines.back().text : lines.back().ending) += is_open ? text.substr(0, 1) : *ending;
    text.remove_prefix(is_open ? 1 : ending->size());
  }
  return lines;
}

enum class State { kStart, kBare, kQuoted, kClosed, kBroken };

State split_fields(std::string_view text, std::string_view delimiter, bool quoting, Fields& fields) {
  fields = {""};
  State state = State::kStart;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_quote = quoting && text[0] == '"';
    if (state != State::kQuoted && text.starts_with(delimiter)) {
      text.remove_prefix(delimiter.size() - 1);
      fields.emplace_back();
      state = State::kStart;
    } else if (is_quote && state != State::kBare) {
      if (state == State::kClosed) fields.back() += '"';
      state = state == State::kQuoted ? State::kClosed : State::kQuoted;
    } else if (state == State::kClosed) {
      return State::kBroken;
    } else {
      fields.back() += text[0];
      if (state == State::kStart) state = State::kBare;
    }
  }
  return state;
}

struct Reading {
  std::string rows;  // As Outputters.Csv() writes them.
  std::vector<size_t> bad_lines;
};

std::string csv_row(const Fields& fields) {
  std::string row;
  for (const std::string& field : fields) {
    row += row.empty() ? "\"" : ",\"";
    for (const char c : field) row.append(c == '"' ? 2 : 1, c);
    row += '"';
  }
  return row + "\r\n";
}

// The contract's rules, with whole lines and no care for speed.
Reading read_sequentially(std::string_view text, const TextFormat& format) {
  std::string delimiter;
  append_character(delimiter, format.delimiter);
  Fields fields;
  const auto split = [&](std::string_view row) {
    return split_fields(row, delimiter, (format.flags & kQuoting) != 0, fields);
  };
  const auto fits = [&](std::string_view row) {
    const State state = split(row);
    return state != State::kQuoted && state != State::kBroken && fields.size() == format.columns.size();
  };
  const std::vector<Line> lines = split_lines(text, format.row_delimiter);
  Reading reading;
  for (size_t first = static_cast<size_t>(format.skip); first < lines.size(); ++first) {
    std::string row = lines[first].text;
    if (row.empty() && format.columns.size() != 1) continue;
    size_t last = first;
    for (; split(row) == State::kQuoted && last + 1 < lines.size(); ++last) {
      if (last != first && (format.flags & kSilent) != 0 && fits(lines[last].text)) break;
      row += lines[last].ending + lines[last + 1].text;
    }
    if (fits(row)) {
      reading.rows += csv_row(fields);
      first = last;
    } else {
      reading.bad_lines.push_back(first + 1);
    }
  }
  return reading;
}

std::string random_text(std::mt19937& random, const TextFormat& format, size_t rows, uint32_t faults_per_thousand) {
  std::string delimiter;
  append_character(delimiter, format.delimiter);
  const Fields endings =
      format.row_delimiter != nullptr ? Fields{format.row_delimiter} : Fields{"\n", "\n", "\r\n", "\r"};
  const Fields bare{"a", "bc", "é", "東", "😀", "0123456789012345678901234567890123456789", "", " "};
  const Fields inner{"a", "\"\"", delimiter, "\n", "\r\n", "\r", "é", "xyz", endings[0]};
  const Fields noise{"\"", delimiter, endings[0], "\r", "\"x", endings[0] + endings[0]};
  const auto pick = [&random](const Fields& from) { return from[random() % from.size()]; };
  const std::string usual_ending = pick(endings);
  const bool has_quotes = (format.flags & kQuoting) != 0 && random() % 3 != 0;
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < format.columns.size(); ++column) {
      const bool is_quoted = has_quotes && random() % 3 == 0;
      text += concat(column == 0 ? "" : delimiter, is_quoted ? "\"" : "");
      for (size_t part = random() % 3; part != 0; --part) text += pick(is_quoted ? inner : bare);
      if (is_quoted) text += '"';
      if (random() % 1000 < faults_per_thousand) text += pick(noise);
    }
    if (row + 1 < rows || random() % 2 == 0) text += random() % 20 == 0 ? pick(endings) : usual_ending;
  }
  return text;
}

TextFormat random_format(std::mt19937& random) {
  constexpr size_t kWidths[] = {1, 2, 3, 3, 7, 70};
  TextFormat format{string_columns(kWidths[random() % std::size(kWidths)])};
  format.flags = (random() % 5 != 0 ? kQuoting : 0U) | (random() % 2 == 0 ? kSilent : 0U);
  if (random() % 6 == 0) format.delimiter = u'§';
  if (random() % 5 == 0) format.row_delimiter = std::array{"\n", "~", "\r\n", "→"}[random() % 4];
  if (random() % 4 == 0) format.skip = static_cast<int32_t>(random() % 6);
  return format;
}

TEST_CASE("any morsel size and thread count gives the rows and the first error of one sequential read") {
  Sandbox box;
  for (uint32_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const TextFormat format = random_format(random);
    const std::string text = random_text(random, format, random() % (600 / (format.columns.size() + 5)), seed % 3 * 25);
    box.write("in.csv", text);
    const Reading expected = read_sequentially(text, format);
    const size_t morsel_size = std::array{7, 61, 300, 100'000}[random() % 4];
    const Outcome outcome = copy(box, "in.csv", format, "out.csv", {format.columns},
                                 {"--morsel-size", concat(morsel_size), "--threads", concat(1 + random() % 3),
                                  "--rejects", box.path("bad.csv")});
    CAPTURE(outcome.messages);
    if ((format.flags & kSilent) == 0 && !expected.bad_lines.empty()) {
      REQUIRE(outcome.says(concat("in.csv:", expected.bad_lines.front(), ": error")));
      continue;
    }
    REQUIRE(outcome.status == 0);
    REQUIRE(box.read("out.csv").value() == expected.rows);
    const std::string rejects = box.read("bad.csv").value();
    size_t at = 0;
    for (const size_t line : expected.bad_lines) at = rejects.find(concat("in.csv\",", line, ','), at);
    REQUIRE(at != std::string::npos);
    REQUIRE(outcome.says(concat("dropped ", expected.bad_lines.size(), " row")) == !expected.bad_lines.empty());
  }
}

TEST_CASE("an empty first row does not depend on what fresh memory holds") {
  Sandbox box;
  box.write("in.csv", "→a→");
  TextFormat format{string_columns(1)};
  format.row_delimiter = "→";
  // The allocator then fills each block with the complement of this number's low byte.
  mallopt(M_PERTURB, 0x100 | static_cast<uint8_t>(~kNoByte));
  const Outcome outcome = copy(box, "in.csv", format, "out.csv", {format.columns});
  REQUIRE(outcome.messages == "");
  CHECK(box.read("out.csv").value() == csv_row({""}) + csv_row({"a"}));
}

TEST_CASE("every indexer finds the same rows as the portable one") {
  const std::vector<TextKernels> kernels = usable_text_kernels();
  size_t rows_found = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const TextFormat format{string_columns(1 + random() % (seed % 8 == 0 ? 150 : 6))};
    std::string text = random_text(random, format, 12, seed % 2 * 10);
    if (seed % 5 == 0) std::erase_if(text, [](char c) { return c != ',' && c != '\n'; });
    text.insert(0, "\n");
    const auto end = static_cast<uint32_t>(text.size());
    text.append(2 * kPadding, ',');
    const char escape = seed % 7 == 0 ? '\\' : kNoByte;
    const IndexRules rules{',', '\n', '\r', '"', escape, seed % 3 != 0, static_cast<uint32_t>(format.columns.size())};
    const auto index = [&](Indexer indexer) {
      std::vector<uint32_t> separators(end + kIndexOverrun);
      separators.resize(indexer(rules, text.data(), 1, end, separators.data()) * rules.field_count);
      return separators;
    };
    for (const TextKernels& kernel : kernels) {
      INFO(kernel.name, " with seed ", seed);
      REQUIRE(index(kernel.index) == index(kernels.back().index));
    }
    rows_found += index(kernels.back().index).size() / rules.field_count;
  }
  CHECK(rows_found > 4000);
}

TEST_CASE("every UTF-8 check agrees with the scalar one") {
  const Fields valid{"a", "é", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"};
  const Fields invalid{"\x80",     "\xC1\xBF",         "\xC3",         "\xE0\x9F\xBF",     "\xED\xA0\x80",
                       "\xE2\x82", "\xF0\x8F\xBF\xBF", "\xF0\x90\x80", "\xF4\x90\x80\x80", "\xF5\x80\x80\x80",
                       "\xFF"};
  for (uint32_t seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    const size_t kinds = 1 + random() % valid.size();
    while (text.size() < 1016) text += valid[text.size() > 1000 ? 0 : random() % kinds];
    text.append(random() % 10, 'x');
    text += seed % 3 == 0 ? valid[random() % valid.size()] : invalid[random() % invalid.size()];
    text.append(std::array{0, 5, 1100}[random() % 3], 'x');
    text.insert(0, random() % 2 * 500, 'x');
    REQUIRE((valid_utf8_prefix(text) == text.size()) == (seed % 3 == 0));
    const std::string padded = "   " + text + "\x80\x80\x80";
    for (const TextKernels& kernel : usable_text_kernels())
      REQUIRE(kernel.is_utf8(padded.data() + 3, text.size()) == (seed % 3 == 0));
  }
}

TEST_CASE("a row that does not fit is explained") {
  struct Case {
    std::string text;
    Fields says;
  };
  const TextFormat format{{{"name", ScalarType::kString, 0}, {"price", ScalarType::kDecimal, 0}}};
  const Case cases[] = {
      {"tea;1\n", {"in.csv:1: error", "1 field", "tea;1", "delimiter : ';'"}},
      {"Name,Unit Price\ntea,1\n", {"in.csv:1: error", "price", "decimal", "Unit Price", "skipFirstNRows : 1"}},
      {"Stocktake\nName,Price\n", {"in.csv:1: error", "skipFirstNRows : 1"}},
      {"a,1\n\n\r\nb,\"1,50\"\n", {"in.csv:4: error", "1,50", "decimal comma"}},
      {"a,1,\n", {"in.csv:1: error", "end of a row"}},
      {"a,1\nb,\n", {"in.csv:2: error", "decimal?"}},
      {"a,1\nb,NULL\n", {"in.csv:2: error", "nullEscape"}},
      {"\"a\nb\",1\nRen\xE9,2\nx\n", {"in.csv:3: error", "UTF-8", "Ren\\xE9", "1252"}},
      {"a,x\nRen\xE9,2\n", {"in.csv:1: error", "price"}},
      {"a,1\n\xE2\x82", {"in.csv:2: error", "UTF-8"}},
      {std::string("\xFF\xFE"
                   "a\0,\0"
                   "1\0",
                   8),
       {"in.csv:1: error", "Encoding.Unicode"}},
      {"a,1\n\"b,2\nc,3\n", {"in.csv:2: error", "quoting : false"}},
  };
  Sandbox box;
  for (const Case& one : cases) {
    box.write("in.csv", one.text);
    for (const char* morsel_size : {"3", "1M"}) {
      const Outcome outcome = copy(box, "in.csv", format, "out.csv", format, {"--morsel-size", morsel_size});
      CAPTURE(outcome.messages);
      CHECK(outcome.status == 1);
      for (const std::string& part : one.says) CHECK(outcome.says(part));
      CHECK(box.listing() == "in.csv");
    }
  }
}

TEST_CASE("a row may be far longer than a morsel") {
  Sandbox box;
  const std::string rows = "\"a\",\"b\"\r\n\"" + std::string(300'000, 'x') + "\n\",\"c\"\r\n\"d\",\"e\"\r\n";
  box.write("in.csv", "\xEF\xBB\xBF" + rows);
  const TextFormat format{string_columns(2)};
  CHECK(copy(box, "in.csv", format, "out.csv", format, {"--morsel-size", "4K", "--threads", "3"}).status == 0);
  CHECK(box.read("out.csv") == rows);
}

}  // namespace
}  // namespace usql::rt::testing
