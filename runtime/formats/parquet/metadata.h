// A Parquet file's footer and page headers. Enumerators have the numbers that the format gives them.
#pragma once

#include <optional>
#include <vector>

#include "runtime/formats/parquet/bytes.h"
#include "runtime/io/input.h"

namespace usql::rt::parquet {

inline constexpr std::string_view kMagic = "PAR1";
inline constexpr uint64_t kLargestFooter = uint64_t{128} << 20;
// Before or after decompression.
inline constexpr uint64_t kLargestPage = uint64_t{512} << 20;

enum class Physical : uint32_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixedBytes, kGroup };
enum class Repetition : uint32_t { kRequired, kOptional, kRepeated };
enum class Codec : uint32_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };
enum class PageType : uint32_t { kData, kIndex, kDictionary, kDataV2 };
enum class PageEncoding : uint32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kDelta = 5,
  kDeltaLengths = 6,
  kDeltaBytes = 7,
  kDictionary = 8,
  kSplit = 9,
};

// What the physical values stand for, whether a converted or a logical type says it.
enum class Meaning : uint8_t {
  kNone,
  kText,
  kMap,
  kList,
  kDecimal,
  kDate,
  kMillis,
  kMicros,
  kNanos,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kInt8,
  kInt16,
  kUuid,
  kAlwaysNull,
  kUnreadable,
};

// The schema lists its elements depth first.
struct Element {
  std::string name;
  Physical physical = Physical::kGroup;
  Repetition repetition = Repetition::kRequired;
  Meaning meaning = Meaning::kNone;
  bool is_utc = false;
  uint32_t length = 0;  // Of kFixedBytes.
  uint32_t precision = 0;
  uint32_t scale = 0;
  uint32_t child_count = 0;

  bool is_unsigned() const { return meaning >= Meaning::kUInt8 && meaning <= Meaning::kUInt64; }
  // Of a value as PLAIN has it, but 1 for a boolean; 0 for a byte array.
  size_t width() const;
  // Whether decoded values are Strings, and not numbers of that width.
  bool is_bytes() const { return physical == Physical::kInt96 || physical >= Physical::kByteArray; }
  // For messages: "INT64 (TIMESTAMP)".
  std::string describe() const;
};

// One leaf column of one row group.
struct Chunk {
  Codec codec = Codec::kNone;
  uint64_t entry_count = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t plain_size = 0;
  uint64_t dictionary_size = 0;  // Of its page. Only the writer knows it.
  std::optional<uint64_t> null_count;
  std::optional<std::string> min;
  std::optional<std::string> max;
};

struct RowGroup {
  uint64_t row_count = 0;
  std::vector<Chunk> chunks;
};

struct Footer {
  std::vector<Element> schema;
  std::vector<RowGroup> groups;
};

struct PageHeader {
  PageType type = PageType::kData;
  uint32_t plain_size = 0;
  uint32_t size = 0;
  uint32_t entry_count = 0;
  PageEncoding encoding = PageEncoding::kPlain;
  PageEncoding definition_encoding = PageEncoding::kRle;
  PageEncoding repetition_encoding = PageEncoding::kRle;
  std::optional<uint32_t> checksum;
  // Of kDataV2, whose levels are never compressed.
  uint32_t definition_size = 0;
  uint32_t repetition_size = 0;
  bool is_compressed = true;
};

// Every group of the result has a chunk for each leaf, and every chunk lies inside the file.
Footer read_footer(Input& input, uint64_t file_size);
PageHeader read_page_header(ByteReader& bytes);

// With the length and the mark that end a file.
void write_footer(const Footer& footer, ByteWriter& out);
// Of kData or kDictionary.
void write_page_header(const PageHeader& header, ByteWriter& out);

}  // namespace usql::rt::parquet
