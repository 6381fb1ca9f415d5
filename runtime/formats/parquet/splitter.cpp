#include "runtime/formats/parquet/splitter.h"

#include "stdlib/collections/slots.h"

namespace usql::rt::parquet {

Design::Design(std::span<const Field> fields, std::vector<ColumnOptions> its_options, uint64_t most_rows,
               uint64_t most_bytes)
    : options(std::move(its_options)),
      schema(make_schema(fields, options)),
      layout(bind_fields(fields, schema)),
      group_rows(most_rows),
      group_size(most_bytes) {
  for (size_t field = 0; field < fields.size(); ++field) field_of_leaf.resize(layout.fields[field]->end_leaf, field);
}

void Splitter::split(const Design& design, const ColumnBatch& batch, Piece& piece) {
  design_ = &design;
  stripes_.resize(design.layout.leaves.size());
  ByteWriter out(std::move(piece.bytes), piece.size);
  for (size_t field = 0; field < design_->layout.fields.size(); ++field) {
    const Shape& shape = *design_->layout.fields[field];
    if (shape.parts.empty()) {
      split_flat(shape, batch.columns[field], batch.row_count, out);
      continue;
    }
    for (size_t row = 0; row < batch.row_count; ++row)
      split_nested(shape, batch.columns[field] + row * shape.type->size, 0);
    for (StripeBuffer& stripe : std::span(stripes_).first(shape.end_leaf).subspan(shape.first_leaf)) {
      stripe.row_count = batch.row_count;
      put_stripe(stripe.view(), out);
      stripe.clear();
    }
  }
  piece.size = out.size();
  piece.bytes = out.release();
}

void Splitter::add_values(size_t leaf, const char* values, size_t count, ByteWriter& out) const {
  const size_t field = design_->field_of_leaf[leaf];
  append_plain(design_->layout.leaves[leaf], field, design_->options[field].fidelity, values, count, out);
}

void Splitter::split_flat(const Shape& shape, const char* values, size_t count, ByteWriter& out) const {
  const size_t start = out.size();
  const size_t levels = shape.levels.definition != 0 ? count : 0;
  char* definitions = out.extend(sizeof(StripeSizes) + levels) + sizeof(StripeSizes);
  const size_t stride = shape.type->size;
  const size_t flag = shape.type->shape == TypeShape::kNullable ? shape.type->arguments[0]->size : 0;
  size_t present = count - levels;
  for (size_t row = 0; row < levels; ++row) {
    const char* value = values + row * stride;
    const bool is_present = flag != 0 ? value[flag] != 0 : load<const char*>(value) != nullptr;
    definitions[row] = static_cast<char>(is_present);
    present += static_cast<size_t>(is_present);
  }
  const size_t first_value = out.size();
  add_values(shape.first_leaf, values, count, out);
  store(out.data() + start, StripeSizes{0, levels, out.size() - first_value, count, present});
}

void Splitter::split_nested(const Shape& shape, const char* value, uint32_t repetition) {
  const bool is_present = !is_null(*shape.type, value);
  const Array<char> items = is_present && !shape.parts.empty() ? load<Array<char>>(value) : Array<char>{};
  for (size_t item = 0; item < items.size; ++item) {
    for (size_t part = 0; part < shape.parts.size(); ++part) {
      split_nested(shape.parts[part], items.data + item * shape.stride() + part * sizeof(Slot),
                   item == 0 ? repetition : shape.levels.repetition + 1);
    }
  }
  if (items.size != 0) return;
  for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
    stripes_[leaf].repetitions.put(static_cast<uint8_t>(repetition));
    stripes_[leaf].definitions.put(static_cast<uint8_t>(shape.levels.definition - (is_present ? 0 : 1)));
  }
  if (!is_present || !shape.parts.empty()) return;
  add_values(shape.first_leaf, value, 1, stripes_[shape.first_leaf].values);
  ++stripes_[shape.first_leaf].value_count;
}

}  // namespace usql::rt::parquet
