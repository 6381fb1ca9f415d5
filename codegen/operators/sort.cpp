// ORDER BY.
#include "codegen/operators/sort.h"

#include "codegen/operators/text.h"

namespace usql::codegen {
namespace {

std::vector<KeyedLayout::Part> group_parts(const plan::Plan& plan, const plan::Columns& partition) {
  std::vector<KeyedLayout::Part> parts;
  for (const ColumnId column : partition) parts.push_back({plan.type_of(column), column});
  return parts;
}

// A sequence number comes last, so that rows that tie keep the order of the input.
std::vector<KeyedLayout::Part> order_parts(const plan::Plan& plan, const std::vector<plan::SortKey>& order) {
  std::vector<KeyedLayout::Part> parts;
  for (const auto& [column, descending] : order) parts.push_back({plan.type_of(column), column, descending});
  parts.push_back({Type::of(Type::kULong)});
  return parts;
}

class SortStage : public SortingStage {
 public:
  SortStage(Graph& graph, const plan::Node& node, const plan::Sort& sort)
      : SortingStage(graph, node, {}, sort.keys, node.columns), sort_(sort) {}

  void consume(Frame& frame, size_t, const Row& row) override {
    if (OutputStage* output = text_output()) return write(frame, row, output->line(frame, row));
    if (!sort_.limit || sort_.keys.empty() || has_bytes(type_of(sort_.keys[0].column))) return write(frame, row);
    // Every column is computed first, so that a bad value is reported whether or not its row is wanted.
    const Piece payload = layout().payload(frame, row);
    const std::vector<Datum> keys = row.get(key_columns());
    const ir::Value floor = frame.b.load(input(frame), USQL_FIELD(rt::SortInput, floor));
    frame.b.if_(!layout().inverted_lead(frame.b, keys[0]).apply(ir::Operation::kLess, floor, ir::Sign::kUnsigned),
                [&] { write(frame, row, payload); });
  }

  void produce(Frame& frame, ir::Value batch) override {
    for_each_record(frame, batch, [&](ir::Value record) {
      Row row;
      if (OutputStage* output = text_output()) {
        const ir::Value payload = layout().payload_of(record);
        output->take_lines_from(payload, frame.b.call(USQL_HELPER(usql_record_payload_end), record) - payload);
      } else {
        layout().read(frame, record, row);
      }
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    return {frame.b.call(USQL_HELPER(usql_sort), job, sort_options(frame, sort_.offset, sort_.limit, 0), pipeline)};
  }

 private:
  // Where every row goes to one text file, it is formatted before the sort: a line is smaller than its values, and
  // is then only copied.
  OutputStage* text_output() {
    const std::vector<plan::Edge>& edges = graph_.consumers(node_);
    const plan::Output* output = edges.size() == 1 ? edges[0].consumer->as<plan::Output>() : nullptr;
    if (!output || output->outputter || !output->path_columns.empty() || sort_.limit || sort_.offset) return nullptr;
    return static_cast<OutputStage*>(&graph_.stage(*edges[0].consumer));
  }

  const plan::Sort& sort_;
};

}  // namespace

ir::Value record_of_group(ir::Builder& b, ir::Value batch, ir::Value index) {
  const ir::Value records = b.load(batch, USQL_FIELD(rt::GroupBatch, records));
  const ir::Variable found = b.variable(b.null());
  b.if_(
      records.differs(0), [&] { found.set(record_at(records, index)); },
      [&] {
        b.rarely([&] {
          found.set(b.call(USQL_HELPER(usql_group_fetch), b.load(batch, USQL_FIELD(rt::GroupBatch, paged)), index));
        });
      },
      ir::Odds::kLikely);
  return found.get();
}

SortingStage::SortingStage(Graph& graph, const plan::Node& node, plan::Columns partition,
                           const std::vector<plan::SortKey>& order, plan::Columns stored)
    : Stage(graph, node),
      partition_(std::move(partition)),
      keys_(partition_),
      layout_(group_parts(unit().plan, partition_), order_parts(unit().plan, order), std::move(stored)),
      input_(unit().allocate_locals(sizeof(rt::SortInput))) {
  for (const plan::SortKey& key : order) keys_.push_back(key.column);
}

void SortingStage::write(Frame& frame, const Row& row, const Piece& payload) {
  ir::Builder& b = frame.b;
  std::vector<Datum> keys = row.get(keys_);
  if (!partition_.empty()) sample_keys(frame, 0, [&] { return row.get(partition_); });
  const ir::Variable sequence{frame.worker + offsetof(rt::WorkerState, sequence), ir::Type::kI64};
  keys.push_back({Type::of(Type::kULong), {sequence.get()}});
  sequence.set(keys.back().scalar() + 1);
  layout_.write(b, input(frame) + offsetof(rt::SortInput, buffer), hash_of(b, row.get(partition_)), keys, payload);
}

ir::Value SortingStage::sort_options(Frame& frame, const ExprPtr& offset, const ExprPtr& limit,
                                     uint32_t cursors) const {
  ir::Builder& b = frame.b;
  const auto count = [&](const ExprPtr& value, int64_t otherwise) {
    return value ? b.max(evaluate(frame, value).scalar(), b.i64(0)) : b.i64(otherwise);
  };
  const ir::Value options = new_struct<rt::SortOptions>(b);
  b.store(options, USQL_FIELD(rt::SortOptions, grouped), cursors > 0);
  b.store(options, USQL_FIELD(rt::SortOptions, cursors), cursors);
  b.store(options, USQL_FIELD(rt::SortOptions, offset), count(offset, 0));
  b.store(options, USQL_FIELD(rt::SortOptions, limit), count(limit, -1));
  b.store(options, USQL_FIELD(rt::SortOptions, locals_offset), input_);
  return options;
}

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Sort& sort) {
  return std::make_unique<SortStage>(graph, node, sort);
}

}  // namespace usql::codegen
