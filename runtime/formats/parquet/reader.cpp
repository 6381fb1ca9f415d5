// Flat columns go straight from their pages to the batch. Arrays and maps are put together from their leaves' levels.
#include "runtime/formats/parquet/reader.h"

#include <numeric>

#include "stdlib/collections/sql_types.h"

namespace usql::rt::parquet {
namespace {

// Batches of long rows are shorter, so that they hold about this many bytes and entries.
constexpr double kBatchWeight = 1 << 20;

[[noreturn]] void refuse_levels() { damaged("the levels of a list or map do not fit together"); }

}  // namespace

Contents select_contents(const Footer& footer, Layout its_layout, std::span<const Comparison> comparisons) {
  Contents contents{std::move(its_layout)};
  const Layout& layout = contents.layout;
  for (const Leaf& leaf : layout.leaves) find_conversion(leaf);
  uint64_t next_row = 0;
  for (const RowGroup& group : footer.groups) {
    const uint64_t first_row = std::exchange(next_row, next_row + group.row_count);
    const auto may_match = [&](const Comparison& comparison) {
      const std::optional<Shape>& shape = layout.fields[comparison.field];
      if (!shape) return true;
      const Leaf& leaf = layout.leaves[shape->first_leaf];
      return may_satisfy(leaf, group.chunks[leaf.chunk], comparison);
    };
    if (group.row_count == 0 || !std::ranges::all_of(comparisons, may_match)) continue;
    contents.groups.push_back({first_row, group.row_count});
    for (const Leaf& leaf : layout.leaves) contents.groups.back().chunks.push_back(group.chunks[leaf.chunk]);
  }
  contents.pruned_groups = footer.groups.size() - contents.groups.size();
  return contents;
}

void GroupReader::start(Input& input, const Layout& layout, const Contents::Group& group) {
  layout_ = &layout;
  first_row_ = group.first_row;
  row_count_ = group.row_count;
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (fields_[field].is_used != 0 && !layout.fields[field])
      std::memset(arrays_.columns()[field], 0, kBatchRows * fields_[field].type->size);
  }
  position_ = 0;
  progress_.assign(fields_.size(), {});
  double weight = 1;
  for (size_t leaf = 0; leaf < layout.leaves.size(); ++leaf) {
    if (leaf == lanes_.size()) lanes_.emplace_back();
    const Chunk& chunk = group.chunks[leaf];
    lanes_[leaf].reader.start(input, layout.leaves[leaf], chunk);
    weight += static_cast<double>(chunk.plain_size + chunk.entry_count);
  }
  batch_rows_ =
      static_cast<uint64_t>(std::clamp<double>(kBatchWeight * static_cast<double>(row_count_) / weight, 1, kBatchRows));
}

template <class Body>
void GroupReader::in_field(size_t field, Body body) try {
  body();
} catch (const JobError&) {
  throw;
} catch (const std::exception& error) {
  fail("column '", fields_[field].name, "': ", error.what());
}

size_t GroupReader::advance(uint64_t end) {
  const size_t rows = std::min(batch_rows_, end - position_);
  batch_start_ = std::exchange(position_, position_ + rows);
  arena_.release(empty_);
  if (const std::optional<size_t> field = layout_->numbered_field) {
    auto* numbers = reinterpret_cast<uint64_t*>(columns()[*field]);
    std::iota(numbers, numbers + rows, layout_->first_number + first_row_ + batch_start_);
  }
  return rows;
}

// Passes over the rows that nothing asked for, and then holds or reads those of the batch.
void GroupReader::catch_up(size_t field) {
  Progress& progress = progress_[field];
  const std::optional<Shape>& shape = layout_->fields[field];
  if (!shape || progress.position == position_) return;
  LeafReader& reader = lanes_[shape->first_leaf].reader;
  const auto take = [&](size_t rows) {
    progress.position += rows;
    progress.is_held = shape->parts.empty() && reader.hold(rows);
    if (!progress.is_held) read_field(*shape, rows, columns()[field]);
  };
  in_field(field, [&] {
    if (shape->parts.empty() && progress.position != batch_start_)
      progress.position += reader.skip_pages(batch_start_ - progress.position);
    for (const Arena::Mark mark = arena_.mark(); progress.position != batch_start_; arena_.release(mark))
      take(std::min(batch_start_ - progress.position, batch_rows_));
    take(position_ - batch_start_);
    for (size_t leaf = shape->first_leaf; position_ == row_count_ && leaf < shape->end_leaf; ++leaf) {
      if (!lanes_[leaf].reader.is_finished()) damaged("a column has more rows than its row group");
    }
  });
}

void GroupReader::fetch(size_t field, std::span<const uint16_t> rows) {
  catch_up(field);
  if (std::exchange(progress_[field].is_held, false))
    in_field(field, [&] { lanes_[layout_->fields[field]->first_leaf].reader.fetch(rows, columns()[field]); });
}

const LeafReader* GroupReader::indexed(size_t field) {
  catch_up(field);
  const LeafReader* reader = progress_[field].is_held ? &lanes_[layout_->fields[field]->first_leaf].reader : nullptr;
  return reader != nullptr && reader->held_indexes() != nullptr ? reader : nullptr;
}

void GroupReader::read_field(const Shape& shape, size_t rows, char* out) {
  if (shape.parts.empty()) return lanes_[shape.first_leaf].reader.read_values(rows, out);
  for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
    Lane& lane = lanes_[leaf];
    lane.reader.read_entries(rows, lane.entries);
    lane.next = lane.next_value = 0;
  }
  for (size_t row = 0; row < rows; ++row) {
    for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
      const Lane& lane = lanes_[leaf];
      if (lane.next == lane.entries.count || lane.entries.repetitions[lane.next] != 0) refuse_levels();
    }
    assemble(shape, out + row * shape.type->size);
  }
  for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
    if (lanes_[leaf].next != lanes_[leaf].entries.count) refuse_levels();
  }
}

void GroupReader::assemble(const Shape& shape, char* out) {
  Lane& lead = lanes_[shape.first_leaf];
  const LeafReader::Entries& entries = lead.entries;
  if (lead.next == entries.count) refuse_levels();
  const uint32_t definition = entries.definitions[lead.next];
  const size_t size = shape.type->size;
  if (definition <= shape.levels.definition) {
    for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
      Lane& lane = lanes_[leaf];
      if (lane.next == lane.entries.count || lane.entries.definitions[lane.next++] != definition) refuse_levels();
    }
    if (definition < shape.levels.definition) {
      if (!can_be_null(*shape.type)) refuse_null(*shape.type);
      std::memset(out, 0, size);
    } else if (shape.parts.empty()) {
      std::memcpy(out, &entries.values[lead.next_value++ * size], size);
    } else {
      store(out, Array<char>{arena_.allocate(0), 0});
    }
    return;
  }
  const uint32_t depth = shape.levels.repetition + 1;
  size_t count = 1;
  for (size_t at = lead.next + 1; at < entries.count && entries.repetitions[at] >= depth; ++at)
    count += static_cast<size_t>(entries.repetitions[at] == depth);
  const size_t stride = shape.stride();
  char* items = static_cast<char*>(std::memset(arena_.allocate(count * stride), 0, count * stride));
  for (size_t item = 0; item < count; ++item) {
    for (size_t part = 0; part < shape.parts.size(); ++part)
      assemble(shape.parts[part], items + item * stride + part * sizeof(Slot));
  }
  if (shape.parts.size() == 1) return store(out, Array<char>{items, count});
  store(out, make_map(arena_, *shape.parts[0].type, {reinterpret_cast<MapEntry*>(items), count}));
}

}  // namespace usql::rt::parquet
