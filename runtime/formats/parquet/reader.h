// Reads the rows of Parquet files in batches.
#pragma once

#include <deque>

#include "runtime/formats/parquet/leaf_reader.h"

namespace usql::rt::parquet {

// What a scan needs of one file's footer.
struct Contents {
  struct Group {
    uint64_t first_row;  // In the file.
    uint64_t row_count;
    std::vector<Chunk> chunks;  // One for each leaf of the layout.
  };

  Layout layout;
  std::vector<Group> groups;  // Those that may have a wanted row.
  uint64_t pruned_groups = 0;
};

Contents select_contents(const Footer& footer, Layout layout, std::span<const Comparison> comparisons);

// One worker's. After it has thrown, it can only start again.
class GroupReader {
 public:
  explicit GroupReader(std::span<const Field> fields) : fields_(fields), arrays_(fields) {}

  // The arguments outlast the reading.
  void start(Input& input, const Layout& layout, const Contents::Group& group);
  // The first row, within the group, after the batch.
  uint64_t position() const { return position_; }
  void skip_to(uint64_t row) { position_ = row; }
  // Makes some rows the batch, up to the one before `end`, and returns their number. No value is read until it is asked
  // for.
  size_t advance(uint64_t end);

  char* const* columns() const { return arrays_.columns(); }
  // Gives a field its values in these rows of the batch, which are among those of any earlier call for it.
  void fetch(size_t field, std::span<const uint16_t> rows);
  // The field's reader, if the batch's values are all in its dictionary; else null.
  const LeafReader* indexed(size_t field);

 private:
  struct Lane {
    LeafReader reader;
    LeafReader::Entries entries;
    size_t next = 0;
    size_t next_value = 0;
  };

  struct Progress {
    uint64_t position = 0;  // How far its leaves have been read.
    bool is_held = false;   // The batch's values are not in the column yet.
  };

  template <class Body>
  void in_field(size_t field, Body body);
  void catch_up(size_t field);
  void read_field(const Shape& shape, size_t rows, char* out);
  void assemble(const Shape& shape, char* out);

  std::span<const Field> fields_;
  ColumnArrays arrays_;
  const Layout* layout_ = nullptr;
  std::deque<Lane> lanes_;
  uint64_t first_row_ = 0;
  uint64_t row_count_ = 0;
  std::vector<Progress> progress_;
  uint64_t batch_start_ = 0;
  uint64_t position_ = 0;
  uint64_t batch_rows_ = 0;
  Arena arena_;
  Arena::Mark empty_ = arena_.mark();
};

}  // namespace usql::rt::parquet
