// Reads each column of a would-be Parquet file as the types that suit it. Refusing is fine; crashing is not.
#include "runtime/formats/parquet/reader.h"
#include "tests/support/column_types.h"

namespace usql::rt::parquet {
namespace {

// A few bytes can rightly stand for billions of equal rows.
constexpr uint64_t kMostRows = 3000;
constexpr size_t kMostColumns = 32;

class MemoryInput final : public Input {
 public:
  explicit MemoryInput(std::string_view bytes) : bytes_(bytes) {}

  size_t read(uint64_t offset, char* to, size_t size) override {
    // The reader never asks for what lies outside a file that it has accepted.
    if (offset > bytes_.size()) std::abort();
    return bytes_.copy(to, size, offset);
  }

 private:
  std::string_view bytes_;
};

ScalarType suitable_scalar(const Element& leaf) {
  using enum ScalarType;
  constexpr ScalarType kByPhysical[] = {kBool, kInt, kLong, kDateTime, kFloat, kDouble, kBytes, kBytes, kInt};
  if (leaf.meaning == Meaning::kDecimal) return kDecimal;
  if (leaf.meaning == Meaning::kText) return kString;
  if (leaf.meaning == Meaning::kUuid) return kGuid;
  if (leaf.meaning >= Meaning::kDate && leaf.meaning <= Meaning::kNanos) return kDateTime;
  return leaf.is_unsigned() ? kULong : kByPhysical[static_cast<size_t>(leaf.physical)];
}

// For the element at `index`, as if lists and maps were laid out in the usual way.
const TypeInfo* suitable_type(test::ColumnTypes& types, const std::vector<Element>& schema, size_t index) {
  if (index >= std::min(schema.size(), kMostColumns)) return types.of(ScalarType::kInt);
  const Element& element = schema[index];
  if (element.meaning == Meaning::kList) return types.array(suitable_type(types, schema, index + 2));
  if (element.meaning == Meaning::kMap)
    return types.map(types.of(ScalarType::kString), suitable_type(types, schema, index + 3));
  const TypeInfo* scalar = types.or_null(types.of(suitable_scalar(element)));
  return element.repetition == Repetition::kRepeated ? types.array(scalar) : scalar;
}

void read_batch(GroupReader& reader, uint64_t end, size_t step) {
  std::vector<uint16_t> rows;
  for (size_t row = 0, count = reader.advance(end); row < count; row += step) rows.push_back(row);
  reader.fetch(0, rows);
}

void read_column(Input& input, size_t size, const Field& field) try {
  std::vector<Comparison> comparisons;
  if (const std::optional<ScalarType> type = scalar_type_of(*field.type))
    comparisons.push_back({0, Relation::kGreaterEqual, *type, {}});
  const Footer footer = read_footer(input, size);
  const Contents contents = select_contents(footer, bind_fields({&field, 1}, footer.schema), comparisons);
  GroupReader reader({&field, 1});
  for (const Contents::Group& group : contents.groups) {
    const uint64_t end = std::min(group.row_count, kMostRows);
    reader.start(input, contents.layout, group);
    read_batch(reader, (end + 2) / 3, 1);
    reader.skip_to(std::max(reader.position(), end / 2));
    while (reader.position() != end) read_batch(reader, end, 1 + reader.position() % 5);
  }
} catch (const std::runtime_error&) {
  return;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  MemoryInput input({data, size});
  const std::vector<Element> schema = read_footer(input, size).schema;
  test::ColumnTypes types;
  for (size_t index = 1; index < std::min(schema.size(), kMostColumns); ++index)
    read_column(input, size, {schema[index].name.c_str(), suitable_type(types, schema, index), 1});
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}

}  // namespace usql::rt::parquet
