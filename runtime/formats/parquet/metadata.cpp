// The numbers of fields are those of the format's parquet.thrift.
#include "runtime/formats/parquet/metadata.h"

#include <bit>

#include "runtime/formats/parquet/thrift.h"

namespace usql::rt::parquet {
namespace {

using enum Meaning;

constexpr size_t kMostElements = size_t{1} << 20;
constexpr uint64_t kMostGroupRows = UINT32_MAX;
constexpr int kElement = ThriftWriter::kElement;

// By ConvertedType. Times of day are read as their numbers, and ENUM and JSON as text.
constexpr Meaning kConverted[] = {kText,  kMap,    kMap,    kList,  kText,   kDecimal,   kDate,   kNone,
                                  kNone,  kMillis, kMicros, kUInt8, kUInt16, kUInt32,    kUInt64, kInt8,
                                  kInt16, kNone,   kNone,   kText,  kNone,   kUnreadable};
// By the field of the union LogicalType. An integer's is refined by its own fields, and so is a timestamp's.
constexpr Meaning kLogical[] = {kNone,   kText, kMap,  kList,       kText, kDecimal, kDate, kNone,
                                kMillis, kNone, kNone, kAlwaysNull, kText, kNone,    kUuid, kUnreadable};
constexpr int kLogicalDecimal = 5;
constexpr int kLogicalTimestamp = 8;
constexpr int kLogicalInteger = 10;

Meaning offset_from(Meaning first, int steps) { return static_cast<Meaning>(static_cast<int>(first) + steps); }

void read_logical_type(ThriftReader& in, int kind, Element& element) {
  element.meaning = kLogical[kind];
  int size_step = 0;
  in.fields([&](int id) {
    if (kind == kLogicalDecimal && id == 1) element.scale = in.i32();
    if (kind == kLogicalTimestamp && id == 1) element.is_utc = in.boolean();
    if (kind == kLogicalTimestamp && id == 2)
      in.fields([&](int unit) { element.meaning = unit >= 1 && unit <= 3 ? offset_from(kDate, unit) : kUnreadable; });
    if (kind == kLogicalInteger && id == 1) size_step = std::countr_zero(in.byte() / 8U) & 3;
    if (kind == kLogicalInteger && id == 2 && !in.boolean()) element.meaning = offset_from(kUInt8, size_step);
  });
}

Element read_element(ThriftReader& in) {
  Element element;
  in.fields([&](int id) {
    if (id == 1) element.physical = static_cast<Physical>(in.i32());
    if (id == 2) element.length = in.i32();
    if (id == 3) element.repetition = static_cast<Repetition>(in.bits32());
    if (id == 4) element.name = in.binary();
    if (id == 5) element.child_count = in.i32();
    if (id == 6) element.meaning = kConverted[std::min<size_t>(in.i32(), std::size(kConverted) - 1)];
    if (id == 7) element.scale = in.bits32();
    if (id != 10) return;
    in.fields([&](int kind) {
      if (kind > 0 && kind < std::ssize(kLogical)) read_logical_type(in, kind, element);
    });
  });
  if (element.child_count != 0) element.physical = Physical::kGroup;
  if (element.physical > Physical::kGroup || (element.physical == Physical::kFixedBytes && element.length == 0))
    damaged("its schema has an unknown type");
  return element;
}

// The older minimum and maximum were ordered as signed numbers, whatever the type.
void read_statistics(ThriftReader& in, const Element& leaf, Chunk& chunk) {
  const bool trusts_older = !leaf.is_bytes() && !leaf.is_unsigned();
  in.fields([&](int id) {
    if (id == 5 || (id == 1 && trusts_older)) chunk.max = in.binary();
    if (id == 6 || (id == 2 && trusts_older)) chunk.min = in.binary();
    if (id == 3) chunk.null_count = in.i64();
  });
}

Chunk read_chunk(ThriftReader& in, const Element& leaf, uint64_t data_end) {
  Chunk chunk;
  uint64_t dictionary_offset = 0;
  std::optional<Physical> physical;
  in.fields([&](int part) {
    if (part == 1 && !in.binary().empty()) fail("the file only summarises other Parquet files; read those instead");
    if (part == 8) fail("the file has encrypted columns, which cannot be read");
    if (part != 3) return;
    in.fields([&](int id) {
      if (id == 1) physical = static_cast<Physical>(in.i32());
      if (id == 4) chunk.codec = static_cast<Codec>(in.i32());
      if (id == 5) chunk.entry_count = in.i64();
      if (id == 6) chunk.plain_size = in.i64();
      if (id == 7) chunk.size = in.i64();
      if (id == 9) chunk.offset = in.i64();
      if (id == 11) dictionary_offset = in.i64();
      if (id == 12) read_statistics(in, leaf, chunk);
    });
  });
  if (dictionary_offset != 0 && (dictionary_offset < chunk.offset || chunk.offset == 0))
    chunk.offset = dictionary_offset;
  if (physical != leaf.physical) damaged("a column does not have the type that the schema gives it");
  if (chunk.offset + chunk.size > data_end) damaged("a column lies outside the file");
  return chunk;
}

RowGroup read_group(ThriftReader& in, const std::vector<Element>& leaves, uint64_t data_end) {
  RowGroup group;
  in.fields([&](int id) {
    if (id == 3) group.row_count = in.i64();
    if (id != 1) return;
    in.elements([&] {
      if (group.chunks.size() == leaves.size()) damaged("a row group has too many columns");
      group.chunks.push_back(read_chunk(in, leaves[group.chunks.size()], data_end));
    });
  });
  if (group.chunks.size() != leaves.size() || leaves.empty()) damaged("a row group lacks a column");
  if (group.row_count > kMostGroupRows) fail("a row group has more than ", kMostGroupRows, " rows");
  for (const Chunk& chunk : group.chunks) {
    if (chunk.entry_count < group.row_count) damaged("a column has fewer values than its row group has rows");
  }
  return group;
}

Footer parse_footer(ByteReader bytes, uint64_t data_end) {
  ThriftReader in(bytes);
  Footer footer;
  std::vector<Element> leaves;
  uint64_t row_count = 0;
  in.fields([&](int id) {
    if (id == 2) {
      in.elements([&] {
        if (footer.schema.size() == kMostElements) fail("the schema has more than ", kMostElements, " columns");
        const Element& element = footer.schema.emplace_back(read_element(in));
        if (element.physical != Physical::kGroup && footer.schema.size() > 1) leaves.push_back(element);
      });
    }
    if (id == 3) row_count = in.i64();
    if (id == 4) in.elements([&] { footer.groups.push_back(read_group(in, leaves, data_end)); });
  });
  if (footer.schema.empty()) damaged("it has no schema");
  for (const RowGroup& group : footer.groups) {
    if (group.chunks.size() != leaves.size()) damaged("a row group lacks a column");
    row_count -= group.row_count;
  }
  if (row_count != 0) damaged("its row groups do not add up to its number of rows");
  return footer;
}

void write_element(ThriftWriter& out, const Element& element, bool is_root) {
  if (element.physical != Physical::kGroup) out.i32(1, element.physical);
  if (element.physical == Physical::kFixedBytes) out.i32(2, element.length);
  if (!is_root) out.i32(3, element.repetition);
  out.binary(4, element.name);
  if (element.physical == Physical::kGroup) out.i32(5, element.child_count);
  const Meaning* converted = std::ranges::find(kConverted, element.meaning);
  if (element.meaning != kNone && converted != std::end(kConverted)) out.i32(6, converted - kConverted);
  if (element.meaning == kDecimal) {
    out.i32(7, element.scale);
    out.i32(8, element.precision);
  }
  // The converted type says all the rest.
  if (element.meaning == kUuid) out.structure(10, [&] { out.empty(std::ranges::find(kLogical, kUuid) - kLogical); });
  if (element.meaning < kMillis || element.meaning > kNanos) return;
  out.structure(10, [&] {
    out.structure(kLogicalTimestamp, [&] {
      out.boolean(1, element.is_utc);
      out.structure(2, [&] { out.empty(static_cast<int>(element.meaning) - static_cast<int>(kDate)); });
    });
  });
}

// A leaf's element comes last.
using Path = std::vector<const Element*>;

void find_paths(const Element*& next, Path& path, std::vector<Path>& paths) {
  const Element& element = *next++;
  if (element.physical != Physical::kGroup) paths.push_back(path);
  for (uint32_t child = 0; child < element.child_count; ++child) {
    path.push_back(next);
    find_paths(next, path, paths);
    path.pop_back();
  }
}

void write_chunk(ThriftWriter& out, const Chunk& chunk, const Path& path) {
  out.i32(1, path.back()->physical);
  out.list(2, Wire::kI32, chunk.dictionary_size != 0 ? 3 : 2);
  out.i32(kElement, PageEncoding::kPlain);
  out.i32(kElement, PageEncoding::kRle);
  if (chunk.dictionary_size != 0) out.i32(kElement, PageEncoding::kDictionary);
  out.list(3, Wire::kBinary, path.size());
  for (const Element* step : path) out.binary(kElement, step->name);
  out.i32(4, chunk.codec);
  out.i64(5, chunk.entry_count);
  out.i64(6, chunk.plain_size);
  out.i64(7, chunk.size);
  out.i64(9, chunk.offset + chunk.dictionary_size);
  if (chunk.dictionary_size != 0) out.i64(11, chunk.offset);
  out.structure(12, [&] {
    if (chunk.null_count) out.i64(3, *chunk.null_count);
    if (chunk.max) out.binary(5, *chunk.max);
    if (chunk.min) out.binary(6, *chunk.min);
  });
}

void write_group(ThriftWriter& out, const RowGroup& group, const std::vector<Path>& paths) {
  uint64_t plain_size = 0;
  out.list(1, Wire::kStruct, paths.size());
  for (size_t leaf = 0; leaf < paths.size(); ++leaf) {
    plain_size += group.chunks[leaf].plain_size;
    out.structure(kElement, [&] {
      out.i64(2, 0);
      out.structure(3, [&] { write_chunk(out, group.chunks[leaf], paths[leaf]); });
    });
  }
  out.i64(2, plain_size);
  out.i64(3, group.row_count);
}

}  // namespace

size_t Element::width() const {
  constexpr size_t kWidths[] = {1, 4, 8, 12, 4, 8, 0};
  return physical >= Physical::kFixedBytes ? length : kWidths[static_cast<size_t>(physical)];
}

std::string Element::describe() const {
  constexpr std::string_view kPhysical[] = {
      "BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY", "a group"};
  constexpr std::string_view kMeanings[] = {
      "",       "STRING",  "MAP",     "LIST",    "DECIMAL", "DATE",   "TIMESTAMP", "TIMESTAMP", "TIMESTAMP",
      "UINT_8", "UINT_16", "UINT_32", "UINT_64", "INT_8",   "INT_16", "UUID",      "NULL",      "INTERVAL or FLOAT16"};
  return concat(repetition == Repetition::kRepeated ? "repeated " : "", kPhysical[static_cast<size_t>(physical)],
                meaning == kNone ? "" : concat(" (", kMeanings[static_cast<size_t>(meaning)], ')'));
}

Footer read_footer(Input& input, uint64_t file_size) {
  constexpr size_t kTailSize = sizeof(uint32_t) + kMagic.size();
  char tail[kTailSize] = {};
  if (file_size >= kTailSize + kMagic.size()) input.read(file_size - kTailSize, tail, kTailSize);
  const std::string_view mark(tail + sizeof(uint32_t), kMagic.size());
  if (mark == "PARE") fail("the file is encrypted, and cannot be read");
  if (mark != kMagic) {
    fail(std::string_view(tail, input.read(0, tail, kMagic.size())) == kMagic
             ? "the Parquet file is cut short: it has no footer"
             : "this is not a Parquet file: it neither starts nor ends with PAR1");
  }
  const uint64_t size = load<uint32_t>(tail);
  if (size > file_size - kTailSize - kMagic.size()) damaged("its footer is longer than the file");
  if (size > kLargestFooter) fail("the footer is larger than ", kLargestFooter >> 20, " MB");
  const uint64_t start = file_size - kTailSize - size;
  Buffer<> bytes;
  input.read(start, bytes.reserve(size), size);
  return parse_footer(ByteReader({bytes.data(), size}), start);
}

PageHeader read_page_header(ByteReader& bytes) {
  ThriftReader in(bytes);
  PageHeader page;
  const auto encoding = [&] { return static_cast<PageEncoding>(in.i32()); };
  in.fields([&](int part) {
    if (part == 1) page.type = static_cast<PageType>(in.i32());
    if (part == 2) page.plain_size = in.i32();
    if (part == 3) page.size = in.i32();
    if (part == 4) page.checksum = in.bits32();
    if (part != 5 && part != 7 && part != 8) return;
    in.fields([&](int id) {
      if (id == 1) page.entry_count = in.i32();
      if (id == (part == 8 ? 4 : 2)) page.encoding = encoding();
      if (part == 5 && id == 3) page.definition_encoding = encoding();
      if (part == 5 && id == 4) page.repetition_encoding = encoding();
      if (part == 8 && id == 5) page.definition_size = in.i32();
      if (part == 8 && id == 6) page.repetition_size = in.i32();
      if (part == 8 && id == 7) page.is_compressed = in.boolean();
    });
  });
  if (std::max(page.size, page.plain_size) > kLargestPage) fail("a page is larger than ", kLargestPage >> 20, " MB");
  return page;
}

void write_footer(const Footer& footer, ByteWriter& bytes) {
  std::vector<Path> paths;
  Path path;
  const Element* root = footer.schema.data();
  find_paths(root, path, paths);
  uint64_t row_count = 0;
  for (const RowGroup& group : footer.groups) row_count += group.row_count;

  const size_t start = bytes.size();
  ThriftWriter out(bytes);
  out.structure(kElement, [&] {
    out.i32(1, 1);
    out.list(2, Wire::kStruct, footer.schema.size());
    for (const Element& element : footer.schema)
      out.structure(kElement, [&] { write_element(out, element, &element == footer.schema.data()); });
    out.i64(3, row_count);
    out.list(4, Wire::kStruct, footer.groups.size());
    for (const RowGroup& group : footer.groups) out.structure(kElement, [&] { write_group(out, group, paths); });
    out.binary(6, "usqlc");
    // Each column's statistics follow the order of its type.
    out.list(7, Wire::kStruct, paths.size());
    for (size_t leaf = 0; leaf < paths.size(); ++leaf) out.structure(kElement, [&] { out.empty(1); });
  });
  const size_t size = bytes.size() - start;
  if (size > kLargestFooter)
    fail("the Parquet footer would be larger than ", kLargestFooter >> 20, " MB; raise rowGroupRows");
  bytes.put(static_cast<uint32_t>(size));
  bytes.append(kMagic);
}

void write_page_header(const PageHeader& header, ByteWriter& bytes) {
  ThriftWriter out(bytes);
  out.structure(kElement, [&] {
    out.i32(1, header.type);
    out.i32(2, header.plain_size);
    out.i32(3, header.size);
    out.structure(header.type == PageType::kData ? 5 : 7, [&] {
      out.i32(1, header.entry_count);
      out.i32(2, header.encoding);
      if (header.type != PageType::kData) return;
      out.i32(3, header.definition_encoding);
      out.i32(4, header.repetition_encoding);
    });
  });
}

}  // namespace usql::rt::parquet
