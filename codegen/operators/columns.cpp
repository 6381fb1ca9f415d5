// EXTRACT and OUTPUT through a format's object, which takes and gives column arrays.
#include <algorithm>

#include "codegen/operators/files.h"
#include "codegen/operators/row_tests.h"

namespace usql::codegen {
namespace {

// An array of rt::Field. Without `names`, the columns have their own.
ir::Symbol field_table(Unit& unit, const plan::Columns& fields, const plan::Columns& used, const std::string* names,
                       const std::set<ColumnId>& tested = {}, const plan::Columns& keys = {}) {
  ir::Data table;
  for (size_t i = 0; i < fields.size(); ++i) {
    const plan::Column& column = unit.plan.columns[fields[i]];
    const bool is_given = std::ranges::contains(used, fields[i]);
    const size_t offset = table.append(rt::Field{.is_used = is_given || tested.contains(fields[i]),
                                                 .is_only_tested = !is_given,
                                                 .is_key = std::ranges::contains(keys, fields[i])});
    table.pointers[offset + offsetof(rt::Field, name)] = unit.module.text(names ? names[i] : column.name);
    table.pointers[offset + offsetof(rt::Field, type)] = unit.type_info(column.type);
  }
  return unit.module.constant(table);
}

ir::Value column_at(ir::Value batch, size_t index) {
  ir::Builder& b = *batch.builder;
  return b.load(ir::Type::kPtr, b.load(batch, USQL_FIELD(rt::ColumnBatch, columns)) + sizeof(char*) * index);
}

// Null where the stage is switched off.
ir::Value format_object(Frame& frame, const ExprPtr& guard, const ExprPtr& object) {
  const ir::Variable result = frame.b.variable(frame.b.null());
  if_enabled(frame, guard, [&] { result.set(evaluate(frame, object).scalar()); });
  return result.get();
}

class ColumnScanStage : public Stage {
 public:
  ColumnScanStage(Graph& graph, const plan::Node& node) : Stage(graph, node), scan_(*node.as<plan::Scan>()) {}

  void produce(Frame& frame, ir::Value batch) override {
    ir::Builder& b = frame.b;
    const Row of_file = file_row(frame, scan_, b.load(batch, USQL_FIELD(rt::ColumnBatch, file_values)), node_.columns);
    std::map<ColumnId, ir::Value> arrays;
    for (size_t i = 0; i < scan_.fields.size(); ++i) {
      if (std::ranges::contains(node_.columns, scan_.fields[i])) arrays[scan_.fields[i]] = column_at(batch, i);
    }
    const ir::Value rows = b.load(batch, USQL_FIELD(rt::ColumnBatch, rows));
    const plan::Columns keys = coded_keys();
    for_each_row(frame, b.load(batch, USQL_FIELD(rt::ColumnBatch, row_count)), [&](ir::Value position) {
      const ir::Value index = scan_.tests.empty() ? position : selected_row(rows, position);
      b.store(frame.worker, USQL_FIELD(rt::WorkerState, row), index);
      Row row = of_file;
      for (const auto& [column, array] : arrays) {
        TypeRef type = type_of(column);
        if (!std::ranges::contains(keys, column)) {
          defer(frame, row, column, [&b, type, array, index] { return load(b, type, array + index * type->size()); });
          continue;
        }
        row.repeat(column, [&frame, type, array, index, field = plan::position_of(column, scan_.fields)] {
          return load(frame.b, type,
                      frame.b.call(USQL_HELPER(usql_columns_find_key), frame.worker, field, index, type->size(),
                                   array + index * type->size()));
        });
      }
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    ir::Builder& b = frame.b;
    const ir::Value request = new_struct<rt::ScanRequest>(b);
    describe_files(frame, scan_, request + offsetof(rt::ScanRequest, files));
    b.store(request, USQL_FIELD(rt::ScanRequest, field_count), scan_.fields.size());
    std::set<ColumnId> tested;
    for (const ExprPtr& test : scan_.tests) collect_columns(*test, tested);
    b.store(request, USQL_FIELD(rt::ScanRequest, fields),
            field_table(unit(), scan_.fields, node_.columns, nullptr, tested, coded_keys()));
    describe_tests(frame, scan_, request);
    b.store(request, USQL_FIELD(rt::ScanRequest, reduction), reduction());
    if (!scan_.comparisons.empty()) if_enabled(frame, scan_.enabled, [&] { describe_comparisons(frame, request); });
    const ir::Value extractor = format_object(frame, scan_.enabled, scan_.extractor);
    b.call(USQL_HELPER(usql_format_scan), job, extractor, request, pipeline);
    return {};
  }

 private:
  plan::Columns coded_keys() const {
    const plan::Node* aggregate = graph_.aggregate_keyed_by(node_);
    return aggregate ? aggregate->as<plan::Aggregate>()->keys : plan::Columns();
  }

  uint64_t reduction() const {
    constexpr uint64_t kPerStep = 8;
    uint64_t reduction = 1;
    for (const plan::Node* node = &node_; !graph_.consumers(*node).empty();) {
      node = graph_.consumers(*node)[0].consumer;
      if (node->as<plan::Join>()) return reduction;
      // A filter over groups is one that no sample of the rows can try.
      if (node->as<plan::Aggregate>() || (node->as<plan::Filter>() && reduction > 1))
        reduction = std::min(reduction * kPerStep, kPerStep * kPerStep);
    }
    return 0;
  }

  void describe_comparisons(Frame& frame, ir::Value request) const {
    ir::Builder& b = frame.b;
    const ir::Value table = b.stack(sizeof(rt::Comparison) * scan_.comparisons.size());
    const ir::Variable count = b.variable(b.i64(0));
    for (const plan::Scan::Comparison& comparison : scan_.comparisons) {
      const Datum value = evaluate(frame, comparison.value);
      const ir::Value entry = table + count.get() * sizeof(rt::Comparison);
      b.store(entry, USQL_FIELD(rt::Comparison, field), comparison.field);
      b.store(entry, USQL_FIELD(rt::Comparison, relation), comparison.relation);
      b.store(entry, USQL_FIELD(rt::Comparison, type), scalar_type(value.type));
      value.store(entry + offsetof(rt::Comparison, value));
      b.if_(!value.is_null(), [&] { count.set(count.get() + 1); });
    }
    b.store(request, USQL_FIELD(rt::ScanRequest, comparison_count), count.get());
    b.store(request, USQL_FIELD(rt::ScanRequest, comparisons), table);
  }

  const plan::Scan& scan_;
};

class ColumnOutputStage : public Stage {
 public:
  ColumnOutputStage(Graph& graph, const plan::Node& node)
      : Stage(graph, node),
        output_(*node.as<plan::Output>()),
        buffer_(unit().allocate_locals(sizeof(rt::ColumnBuffer))) {}

  void consume(Frame& frame, size_t, const Row& row) override {
    ir::Builder& b = frame.b;
    const ir::Value buffer = frame.local(buffer_);
    if (!output_.path_columns.empty())
      b.call(USQL_HELPER(usql_columns_route), buffer, path_values(frame, output_, row));
    const std::vector<Datum> values = row.get(output_.fields);
    const ir::Value batch = buffer + offsetof(rt::ColumnBuffer, batch);
    const ir::Value index = b.load(batch, USQL_FIELD(rt::ColumnBatch, row_count));
    for (size_t i = 0; i < values.size(); ++i) {
      TypeRef type = type_of(output_.fields[i]);
      const ir::Value place = column_at(batch, i) + index * type->size();
      values[i].store(place);
      if (type->is_value_type()) continue;
      type->is_scalar() ? b.call(USQL_HELPER(usql_columns_keep_bytes), buffer, place)
                        : b.call(USQL_HELPER(usql_columns_keep), buffer, unit().type_info(type), place);
    }
    b.call(USQL_HELPER(usql_columns_end_row), buffer);
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value) override {
    ir::Builder& b = frame.b;
    const ir::Value request = new_struct<rt::OutputRequest>(b);
    describe_files(frame, output_, request + offsetof(rt::OutputRequest, files));
    b.store(request, USQL_FIELD(rt::OutputRequest, field_count), output_.fields.size());
    b.store(request, USQL_FIELD(rt::OutputRequest, fields),
            field_table(unit(), output_.fields, output_.fields, output_.names.data()));
    b.store(request, USQL_FIELD(rt::OutputRequest, locals_offset), buffer_);
    const ir::Value outputter = format_object(frame, output_.enabled, output_.outputter);
    return {b.call(USQL_HELPER(usql_format_output), job, outputter, request)};
  }

 private:
  const plan::Output& output_;
  uint64_t buffer_;
};

}  // namespace

std::unique_ptr<Stage> make_column_scan(Graph& graph, const plan::Node& node) {
  return std::make_unique<ColumnScanStage>(graph, node);
}
std::unique_ptr<Stage> make_column_output(Graph& graph, const plan::Node& node) {
  return std::make_unique<ColumnOutputStage>(graph, node);
}

}  // namespace usql::codegen
