// ORDER BY.
#include "codegen/operators/sort.h"

#include "codegen/operators/text.h"

namespace usql::codegen {
namespace {

class SortStage : public SortingStage {
 public:
  SortStage(Graph& graph, const plan::Node& node) : SortingStage(graph, node), sort_(*node.as<plan::Sort>()) {}

  void consume(Frame& frame, size_t, const Row& row) override {
    OutputStage* output = text_output();
    write(frame, row, {}, sort_.keys, output ? output->line(frame, row) : payload_piece(frame, row.get(node_.columns)));
  }

  void produce(Frame& frame, ir::Value batch) override {
    for_each_record(frame, batch, [&](ir::Value record) {
      const ir::Value payload = payload_of_keyed_record(record);
      Row row;
      if (OutputStage* output = text_output()) {
        output->take_lines_from(payload, record + frame.b.load(record, USQL_FIELD(rt::Record, size)) - payload);
      } else {
        read_payload(frame, payload, node_.columns, row);
      }
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    return {create_sort(frame, job, pipeline, sort_.offset, sort_.limit, 0)};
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

void SortingStage::write(Frame& frame, const Row& row, const plan::Columns& partition,
                         const std::vector<plan::SortKey>& order, const Piece& payload) {
  ir::Builder& b = frame.b;
  std::vector<KeyPart> group;
  std::vector<KeyPart> keys;
  for (ColumnId column : partition) group.push_back({row.get(column)});
  for (const plan::SortKey& key : order) keys.push_back({row.get(key.column), key.descending});
  sample_keys(frame, 0, row.get(partition));
  keys.push_back(next_sequence_number(frame));
  write_keyed_record(b, frame.local(buffer_), hash_of(b, row.get(partition)), key_piece(b, group), key_piece(b, keys),
                     payload);
}

ir::Value SortingStage::create_sort(Frame& frame, ir::Value job, ir::Value pipeline, const ExprPtr& offset,
                                    const ExprPtr& limit, uint32_t cursors) {
  ir::Builder& b = frame.b;
  const auto count = [&](const ExprPtr& value, int64_t otherwise) {
    return value ? b.max(evaluate(frame, value).scalar(), b.i64(0)) : b.i64(otherwise);
  };
  const ir::Value options = new_struct<rt::SortOptions>(b);
  b.store(options, USQL_FIELD(rt::SortOptions, grouped), cursors > 0);
  b.store(options, USQL_FIELD(rt::SortOptions, cursors), cursors);
  b.store(options, USQL_FIELD(rt::SortOptions, offset), count(offset, 0));
  b.store(options, USQL_FIELD(rt::SortOptions, limit), count(limit, -1));
  b.store(options, USQL_FIELD(rt::SortOptions, locals_offset), buffer_);
  return b.call(USQL_HELPER(usql_sort), job, options, pipeline);
}

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Sort&) {
  return std::make_unique<SortStage>(graph, node);
}

}  // namespace usql::codegen
