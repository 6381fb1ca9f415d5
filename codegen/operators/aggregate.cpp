// GROUP BY. The probe of the worker's table and the update of its entry are fused into the pipeline that feeds it.
//
// An entry is its hash, its keys in their own layouts, and one state for each aggregate.
// Invariant: a stored key owns its bytes, since the input's buffers are reused.
#include <algorithm>

#include "codegen/operators/folds.h"
#include "codegen/operators/row_tests.h"
#include "codegen/operators/stage.h"
#include "runtime/abi/formats.h"
#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

class AggregateStage : public Stage {
 public:
  AggregateStage(Graph& graph, const plan::Node& node)
      : Stage(graph, node),
        aggregate_(*node.as<plan::Aggregate>()),
        table_(unit().allocate_locals(sizeof(rt::GroupTable))) {
    entry_size_ = sizeof(uint32_t);
    for (TypeRef type : types_of(aggregate_.keys))
      key_offsets_.push_back(place(type->size(), std::min(type->core()->size(), 8U)));
    inputs_ = aggregate_.keys;
    for (const plan::FoldCall& call : aggregate_.calls) {
      folds_.emplace_back(unit().plan, call);
      state_offsets_.push_back(place(folds_.back().size(), 8));
      inputs_ = plan::concat(inputs_, call.inputs());
    }
    inputs_ = plan::unique(inputs_);
    place(0, 8);
  }

  void consume(Frame& frame, size_t, const Row& row) override {
    ir::Builder& b = frame.b;
    const ir::Value table = frame.local(table_);
    row.get(inputs_);
    if (!aggregate_.keys.empty()) sample_keys(frame, 0, [&] { return row.get(aggregate_.keys); });
    const ir::Value bypass = b.load(table, USQL_FIELD(rt::GroupTable, bypass)).differs(0);
    const auto fold = [&](const std::function<void(ir::Value entry)>& found) {
      find_or_miss(frame, table, hash_of(b, row.get(aggregate_.keys)), row, table + offsetof(rt::GroupTable, overflow),
                   bypass, found);
    };
    if (!takes_key_codes()) return fold([&](ir::Value entry) { add_row(frame, table, entry, row); });

    // Entries keep their offsets for as long as the table is not bypassed.
    const ir::Variable offset = b.variable(b.i64(0).to(ir::Type::kI32));
    const ir::Variable note = b.variable(b.stack(sizeof(uint32_t)));
    const ir::Value codes = b.load(frame.worker, USQL_FIELD(rt::WorkerState, key_codes));
    b.if_(codes.differs(0) & !bypass, [&] {
      const ir::Value index = b.load(frame.worker, USQL_FIELD(rt::WorkerState, row)).to(ir::Type::kI64);
      const ir::Value code = selected_row(codes + offsetof(rt::KeyCodes, codes), index);
      note.set(b.load(codes, USQL_FIELD(rt::KeyCodes, entries)) + code * sizeof(uint32_t));
      offset.set(b.load(ir::Type::kI32, note.get()));
    });
    const auto entries = [&] { return b.load(table, USQL_FIELD(rt::GroupTable, entries)); };
    b.if_(offset.get().equals(0), [&] {
      fold([&](ir::Value entry) {
        offset.set((entry - entries()).to(ir::Type::kI32));
        b.store(note.get(), offset.get());
      });
    });
    b.if_(offset.get().differs(0), [&] { add_row(frame, table, entries() + offset.get(), row); });
  }

  void produce(Frame& frame, ir::Value batch) override {
    for_each_entry(frame, batch, [&](ir::Value entry) {
      Row row;
      for (size_t i = 0; i < key_offsets_.size(); ++i) row.set(aggregate_.keys[i], key_of(frame.b, entry, i));
      frame.set_site(node_.span);
      std::vector<TypeRef> types;
      for (const FoldState& fold : folds_) types.push_back(type_of(fold.result_column()));
      const std::vector<Home> results = new_homes(frame.b, types);
      ColumnLoop loop;
      for (size_t i = 0; i < folds_.size(); ++i) {
        loop.add(i, folds_[i].kind(), state_offsets_[i], results[i].offset);
        row.house(folds_[i].result_column(), results[i]);
      }
      loop.emit(frame.b, [&](size_t fold, ir::Value state, ir::Value result) {
        folds_[fold].result(frame, entry + state).store(results[fold].area + result);
      });
      give(frame, row);
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    using Options = rt::AggregateOptions;
    ir::Builder& b = frame.b;
    const ir::Value options = new_struct<Options>(b);
    b.store(options, USQL_FIELD(Options, entry_size), entry_size_);
    b.store(options, USQL_FIELD(Options, mergeable), is_mergeable());
    b.store(options, USQL_FIELD(Options, global), aggregate_.keys.empty());
    b.store(options, USQL_FIELD(Options, locals_offset), table_);
    b.store(options, USQL_FIELD(Options, save), define("usql.save", 2, &AggregateStage::save));
    b.store(options, USQL_FIELD(Options, merge), define("usql.merge", 2, &AggregateStage::merge));
    b.store(options, USQL_FIELD(Options, update), define("usql.update", 3, &AggregateStage::update));
    return {b.call(USQL_HELPER(usql_aggregate), job, options, pipeline)};
  }

 private:
  size_t place(size_t size, size_t alignment) {
    const size_t offset = (entry_size_ + alignment - 1) / alignment * alignment;
    entry_size_ = offset + size;
    return offset;
  }

  bool takes_key_codes() const {
    const plan::Node* source = node_.inputs[0];
    while (source->as<plan::Filter>() || source->as<plan::Project>()) source = source->inputs[0];
    return graph_.aggregate_keyed_by(*source) == &node_;
  }

  bool is_mergeable() const { return std::ranges::all_of(folds_, &FoldState::is_mergeable); }

  ir::Symbol define(const std::string& name, size_t pointers,
                    void (AggregateStage::*body)(Frame&, ir::Value, ir::Value)) {
    return unit().define(name, ir::Heat::kHot, ir::Type::kVoid, pointers,
                         [&](Frame& frame) { (this->*body)(frame, frame.b.parameter(1), frame.b.parameter(2)); });
  }

  // The words of an entry that point to bytes which each row is compared with.
  uint64_t compared_pointers() const {
    uint64_t words = 0;
    const auto add = [&](ColumnId column, size_t offset) {
      if (has_bytes(type_of(column)) && offset < 64 * sizeof(void*)) words |= uint64_t{1} << offset / sizeof(void*);
    };
    for (size_t i = 0; i < key_offsets_.size(); ++i) add(aggregate_.keys[i], key_offsets_[i]);
    for (size_t i = 0; i < state_offsets_.size(); ++i) {
      const plan::FoldCall& call = aggregate_.calls[i];
      if (call.fold == plan::Fold::kMin || call.fold == plan::Fold::kMax) add(call.result, state_offsets_[i]);
    }
    return words;
  }

  Datum key_of(ir::Builder& b, ir::Value entry, size_t index) const {
    return load(b, type_of(aggregate_.keys[index]), entry + key_offsets_[index]);
  }

  static FoldState::Storage storage(ir::Builder& b, ir::Value table) {
    return {b.load(table, USQL_FIELD(rt::GroupTable, arena))};
  }

  void for_each_entry(Frame& frame, ir::Value batch, const std::function<void(ir::Value entry)>& body) const {
    const ir::Value entries = frame.b.load(batch, USQL_FIELD(rt::EntryBatch, entries));
    for_each_row(frame, frame.b.load(batch, USQL_FIELD(rt::EntryBatch, count)),
                 [&](ir::Value index) { body(entries + index * entry_size_); });
  }

  // Jumps to `full`, if given, where the group is not in the table and there is no room for it.
  ir::Value find_or_insert(ir::Builder& b, ir::Value table, ir::Value hash, const std::vector<Datum>& keys,
                           std::optional<ir::Label> full) const {
    const ir::Variable entry = b.variable(b.null());
    b.block([&](ir::Label found) {
      const ir::Variable position = b.variable(hash.to(ir::Type::kI64));
      b.block([&](ir::Label absent) {
        b.loop([&] {
          const ir::Value index = position.get() & b.load(table, USQL_FIELD(rt::GroupTable, slot_mask));
          const ir::Value offset =
              b.load(ir::Type::kI32, b.load(table, USQL_FIELD(rt::GroupTable, slots)) + index * sizeof(uint32_t));
          b.jump_if(offset.equals(0), absent, ir::Odds::kUnlikely);
          entry.set(b.load(table, USQL_FIELD(rt::GroupTable, entries)) + offset);
          b.block([&](ir::Label other) {
            b.jump_if(b.load(ir::Type::kI32, entry.get()).differs(hash), other, ir::Odds::kUnlikely);
            for (size_t i = 0; i < keys.size(); ++i)
              b.jump_if(!equal(b, key_of(b, entry.get(), i), keys[i], true), other, ir::Odds::kUnlikely);
            b.jump(found);
          });
          position.set(index + 1);
        });
      });
      entry.set(b.call(USQL_HELPER(usql_group_insert), table, hash));
      if (full) b.jump_if(entry.get().equals(0), *full);
      for (size_t i = 0; i < keys.size(); ++i)
        store_owned(b, keys[i], entry.get() + key_offsets_[i], storage(b, table).arena);
    });
    return entry.get();
  }

  void add_row(Frame& frame, ir::Value table, ir::Value entry, const Row& row) const {
    std::vector<size_t> simple;
    plan::Columns arguments;
    for (size_t i = 0; i < folds_.size(); ++i) {
      if (const std::optional<ColumnId> argument = folds_[i].only_input()) {
        simple.push_back(i);
        arguments.push_back(*argument);
      } else {
        folds_[i].add(frame, entry + state_offsets_[i], row, storage(frame.b, table));
      }
    }
    const std::vector<Home> homes = homes_of(frame, row, arguments);
    ColumnLoop loop;
    for (size_t i = 0; i < simple.size(); ++i) {
      ColumnLoop::Kind kind = folds_[simple[i]].kind();
      kind.area = homes[i].area.native;
      loop.add(i, kind, state_offsets_[simple[i]], homes[i].offset);
    }
    loop.emit(frame.b, [&](size_t i, ir::Value state, ir::Value offset) {
      Row argument;
      argument.set(arguments[i], homes[i].at(offset));
      folds_[simple[i]].add(frame, entry + state, argument, storage(frame.b, table));
    });
  }

  void find_or_miss(Frame& frame, ir::Value table, ir::Value hash, const Row& row, ir::Value misses, ir::Value bypass,
                    const std::function<void(ir::Value entry)>& found) const {
    ir::Builder& b = frame.b;
    b.block([&](ir::Label done) {
      b.block([&](ir::Label overflow) {
        b.jump_if(bypass, overflow);
        found(find_or_insert(b, table, hash, row.get(aggregate_.keys), overflow));
        b.jump(done);
      });
      write_record(b, misses, hash, payload_piece(frame, row, inputs_));
    });
  }

  void save(Frame& frame, ir::Value batch, ir::Value buffer) {
    ir::Builder& b = frame.b;
    for_each_entry(frame, batch, [&](ir::Value entry) {
      std::vector<Home> values;
      for (size_t i = 0; i < key_offsets_.size(); ++i)
        values.push_back({type_of(aggregate_.keys[i]), entry, key_offsets_[i]});
      for (size_t i = 0; i < folds_.size(); ++i) {
        size_t offset = state_offsets_[i];
        for (TypeRef type : folds_[i].saved_types())
          values.push_back({type, entry, std::exchange(offset, offset + type->size())});
      }
      write_record(b, buffer, b.load(ir::Type::kI32, entry), payload_piece(frame, values));
    });
  }

  void merge(Frame& frame, ir::Value table, ir::Value batch) {
    ir::Builder& b = frame.b;
    if (aggregate_.keys.empty()) find_or_insert(b, table, hash_of(b, {}), {}, std::nullopt);
    if (!is_mergeable()) return;
    std::vector<TypeRef> types = types_of(aggregate_.keys);
    for (const FoldState& fold : folds_) types.append_range(fold.saved_types());
    for_each_record(frame, batch, [&](ir::Value record) {
      const PayloadReader reader(payload_of_record(record), types);
      std::vector<Datum> keys;
      size_t next = 0;
      for (; next < aggregate_.keys.size(); ++next)
        keys.push_back(reader.read(frame, types[next], b.i64(static_cast<int64_t>(reader.offset_of(next)))));
      const ir::Value entry =
          find_or_insert(b, table, b.load(record, USQL_FIELD(rt::Record, hash)), keys, std::nullopt);
      ColumnLoop loop;
      for (size_t i = 0; i < folds_.size(); next += folds_[i++].saved_types().size())
        loop.add(i, folds_[i].kind(), state_offsets_[i], reader.offset_of(next));
      loop.emit(b, [&](size_t fold, ir::Value state, ir::Value saved) {
        const ir::Value other = b.stack(folds_[fold].size());
        for (size_t offset = 0; TypeRef type : folds_[fold].saved_types()) {
          reader.read(frame, type, saved).store(other + std::exchange(offset, offset + type->size()));
          saved = saved + fixed_size(type);
        }
        folds_[fold].merge(frame, entry + state, other, storage(b, table));
      });
    });
  }

  void update(Frame& frame, ir::Value table, ir::Value batch) {
    const ir::Value records = frame.b.load(batch, USQL_FIELD(rt::RecordBatch, records));
    for_each_row(frame, frame.b.load(batch, USQL_FIELD(rt::RecordBatch, count)), [&](ir::Value index) {
      frame.b.call(USQL_HELPER(usql_table_look_ahead), table, batch, index, entry_size_, compared_pointers());
      const ir::Value record = record_at(records, index);
      Row row;
      read_payload(frame, payload_of_record(record), inputs_, row);
      find_or_miss(frame, table, frame.b.load(record, USQL_FIELD(rt::Record, hash)), row, frame.b.parameter(3),
                   frame.b.boolean(false), [&](ir::Value entry) { add_row(frame, table, entry, row); });
    });
  }

  const plan::Aggregate& aggregate_;
  uint64_t table_;
  std::vector<FoldState> folds_;
  plan::Columns inputs_;  // What a row that overflows takes with it.
  std::vector<size_t> key_offsets_;
  std::vector<size_t> state_offsets_;
  size_t entry_size_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Aggregate&) {
  return std::make_unique<AggregateStage>(graph, node);
}

}  // namespace usql::codegen
