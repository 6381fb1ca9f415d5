// Joins and UNION ALL: the stages that bring rows of several pipelines together.
//
// Both sides of a join write the same kind of record, so the runtime can build on either and spill both.
#include <algorithm>
#include <bit>

#include "codegen/operators/column_loop.h"
#include "codegen/operators/keyed_records.h"
#include "codegen/operators/stage.h"
#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

class JoinStage : public Stage {
 public:
  JoinStage(Graph& graph, const plan::Node& node) : Stage(graph, node), join_(*node.as<plan::Join>()) {
    std::set<ColumnId> used(node.columns.begin(), node.columns.end());
    for (const ExprPtr& condition : join_.conditions) collect_columns(*condition, used);
    for (const size_t side : {0, 1}) {
      inputs_[side] = unit().allocate_locals(sizeof(rt::JoinInput));
      std::ranges::copy_if(node.inputs[side]->columns, std::back_inserter(stored_[side]),
                           [&](ColumnId column) { return used.contains(column); });
      std::vector<KeyedLayout::Part> parts;
      for (const ExprPtr& key : join_.keys(side))
        parts.push_back({key->type, key->op == Op::kColumn ? std::optional(key->id) : std::nullopt});
      layouts_.push_back({parts, {}, stored_[side]});
    }
  }

  void consume(Frame& frame, size_t side, const Row& row) override {
    ir::Builder& b = frame.b;
    std::vector<Datum> keys;
    for (const ExprPtr& key : join_.keys(side)) keys.push_back(evaluate(frame, key, row));
    if (!keys.empty()) sample_keys(frame, side, [&] { return keys; });
    const ir::Value hash = hash_of(b, keys);
    const ir::Value input = frame.local(inputs_[side]);
    b.block([&](ir::Label hopeless) {
      const ir::Value filter = b.load(input, USQL_FIELD(rt::JoinInput, filter));
      b.if_(filter.differs(0), [&] {
        const ir::Value bit = hash.to(ir::Type::kI64) & b.load(input, USQL_FIELD(rt::JoinInput, filter_mask));
        const ir::Value word =
            b.load(ir::Type::kI64, filter + bit.apply(ir::Operation::kShiftRight, 6) * sizeof(uint64_t));
        b.jump_if((word.apply(ir::Operation::kShiftRight, bit & 63) & 1).equals(0), hopeless);
      });
      layouts_[side].write(b, input + offsetof(rt::JoinInput, buffer), hash, keys, layouts_[side].payload(frame, row));
    });
  }

  void produce(Frame& frame, ir::Value batch) override {
    using enum ast::Join::Kind;
    ir::Builder& b = frame.b;
    const ir::Value records[] = {b.load(batch, USQL_FIELD(rt::PairBatch, left)),
                                 b.load(batch, USQL_FIELD(rt::PairBatch, right))};
    const bool is_given[] = {join_.kind < kRightSemi, join_.kind != kLeftSemi && join_.kind != kLeftAnti};
    const bool may_be_missing[] = {join_.kind == kRightOuter || join_.kind == kFullOuter,
                                   join_.kind == kLeftOuter || join_.kind == kFullOuter};
    for_each_row(frame, b.load(batch, USQL_FIELD(rt::PairBatch, count)), [&](ir::Value index) {
      Row row;
      for (const size_t side : {0, 1}) {
        if (!is_given[side]) continue;
        const ir::Value record = record_at(records[side], index);
        may_be_missing[side] ? read_or_default(frame, record, side, row) : layouts_[side].read(frame, record, row);
      }
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    static_assert(static_cast<int>(rt::JoinKind::kRightAnti) == static_cast<int>(plan::JoinKind::kRightAnti));
    ir::Builder& b = frame.b;
    const ir::Value options = new_struct<rt::JoinOptions>(b);
    b.store(options, USQL_FIELD(rt::JoinOptions, kind), join_.kind);
    b.store(options, USQL_FIELD(rt::JoinOptions, matches), matcher());
    b.store(options, USQL_FIELD(rt::JoinOptions, left_offset), inputs_[0]);
    b.store(options, USQL_FIELD(rt::JoinOptions, right_offset), inputs_[1]);
    b.store(options, USQL_FIELD(rt::JoinOptions, key_count), join_.left_keys.size());
    b.store(options, USQL_FIELD(rt::JoinOptions, filtered_key_count), join_.filtered_keys.size());
    b.store(options, USQL_FIELD(rt::JoinOptions, filtered_keys), filtered_keys());
    if (join_.left_keys.size() == 1 && rt::is_word_sized(scalar_type(join_.left_keys[0]->type))) {
      b.store(options + offsetof(rt::JoinOptions, only_word), b.i64(std::bit_cast<int64_t>(word_of(0))));
    }
    b.store(options, USQL_FIELD(rt::JoinOptions, left_bounds), bounds_finder(0));
    b.store(options, USQL_FIELD(rt::JoinOptions, right_bounds), bounds_finder(1));
    const ir::Variable left = b.variable(b.null());
    const ir::Variable right = b.variable(b.null());
    b.call(USQL_HELPER(usql_join), job, options, pipeline, left.address, right.address);
    return {left.get(), right.get()};
  }

 private:
  void read_or_default(Frame& frame, ir::Value record, size_t side, Row& row) const {
    ir::Builder& b = frame.b;
    const plan::Columns& columns = stored_[side];
    const std::vector<Home> homes = new_homes(b, types_of(columns));
    for (const Home& home : homes) b.clear(home.area + home.offset, b.i64(static_cast<int64_t>(home.type->size())));
    b.if_(record.differs(0), [&] {
      Row found;
      layouts_[side].read(frame, record, found);
      for (size_t i = 0; i < columns.size(); ++i) found.get(columns[i]).store(homes[i].area + homes[i].offset);
    });
    for (size_t i = 0; i < columns.size(); ++i) row.house(columns[i], homes[i]);
  }

  rt::KeyWord word_of(size_t key) const {
    return {layouts_[0].offset_of_value(key), rt::word_bits(scalar_type(join_.left_keys[key]->type))};
  }

  ir::Symbol filtered_keys() const {
    ir::Data table;
    for (const auto& [id, side, key, is_relied_on] : join_.filtered_keys) {
      const rt::FilteredKey entry{nullptr, side, word_of(key), is_relied_on};
      table.pointers[table.append(entry)] = unit().key_filter(id);
    }
    return unit().module.constant(table);
  }

  ir::Symbol matcher() {
    if (join_.conditions.empty()) return {};
    return unit().define("usql.matches", ir::Heat::kHot, ir::Type::kBool, 2, [&](Frame& frame) {
      ir::Value matches;
      frame.releasing([&] {
        Row row;
        for (const size_t side : {0, 1}) layouts_[side].read(frame, frame.b.parameter(1 + side), row);
        matches = evaluate(frame, make_chain(Op::kAnd, join_.conditions), row).scalar();
      });
      frame.b.return_(matches);
    });
  }

  ir::Symbol bounds_finder(size_t side) {
    if (join_.bounds.empty()) return {};
    return unit().define("usql.bounds", ir::Heat::kHot, ir::Type::kVoid, 2, [&](Frame& frame) {
      ir::Builder& b = frame.b;
      frame.releasing([&] {
        Row row;
        layouts_[side].read(frame, b.parameter(1), row);
        const auto word = [&](const ExprPtr& bound) {
          return b.call(USQL_HELPER(usql_key_bound), scalar_type(bound->type), evaluate(frame, bound, row).spill());
        };
        b.if_(evaluate(frame, join_.bounds[side].may_match, row).scalar(), [&] {
          b.store(b.parameter(2), USQL_FIELD(rt::Bounds, low), word(join_.bounds[side].low));
          b.store(b.parameter(2), USQL_FIELD(rt::Bounds, high), word(join_.bounds[side].high));
        });
      });
    });
  }

  const plan::Join& join_;
  uint64_t inputs_[2] = {};
  plan::Columns stored_[2];
  std::vector<KeyedLayout> layouts_;
};

class UnionStage : public Stage {
 public:
  UnionStage(Graph& graph, const plan::Node& node)
      : Stage(graph, node), buffer_(unit().allocate_locals(sizeof(rt::RecordBuffer))) {}

  void consume(Frame& frame, size_t input, const Row& row) override {
    write_record(frame.b, frame.local(buffer_), hash_of(frame.b, {}),
                 payload_piece(frame, row, node_.as<plan::Union>()->sources[input]));
  }

  void produce(Frame& frame, ir::Value batch) override {
    for_each_record(frame, batch, [&](ir::Value record) {
      Row row;
      read_payload(frame, payload_of_record(record), node_.columns, row);
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    return std::vector(node_.inputs.size(), frame.b.call(USQL_HELPER(usql_relay), job, buffer_, pipeline));
  }

 private:
  uint64_t buffer_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Join&) {
  return std::make_unique<JoinStage>(graph, node);
}
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Union&) {
  return std::make_unique<UnionStage>(graph, node);
}

}  // namespace usql::codegen
