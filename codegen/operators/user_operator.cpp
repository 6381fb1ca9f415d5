// Operators of the code-behind. Each gets its rows and its `emit` as callbacks, in a record on the stack; once its
// method is inlined, the optimiser sees through those, and the rest of the pipeline is fused into the user's loop.
#include <algorithm>

#include "codegen/operators/folds.h"
#include "codegen/operators/sort.h"
#include "runtime/abi/keys.h"
#include "stdlib/core/operator_call.h"

namespace usql::codegen {
namespace {

// What the callbacks share with the pipeline. A Slot for each column that passes the operator by follows it.
struct Captures {
  rt::WorkerState* worker;
  const rt::GroupBatch* group;
  uint64_t next[2];
  uint64_t end[2];
  bool has_emitted;
};

plan::Columns carried_columns(const plan::Node& node, const plan::UserOperator& op) {
  plan::Columns carried = node.columns;
  std::erase_if(carried, [&](ColumnId column) { return std::ranges::contains(op.outputs, column); });
  return carried;
}

plan::Columns stored_columns(const plan::Node& node, const plan::UserOperator& op) {
  plan::Columns stored = plan::concat(carried_columns(node, op), plan::concat(op.inputs[0], op.inputs[1]));
  if (op.side) stored.push_back(*op.side);
  return plan::unique(stored);
}

class UserStage : public SortingStage {
 public:
  UserStage(Graph& graph, const plan::Node& node, const plan::UserOperator& op)
      : SortingStage(graph, node, op.partition, op.order, stored_columns(node, op)),
        op_(op),
        carried_(carried_columns(node, op)) {}

  void consume(Frame& frame, size_t, const Row& row) override {
    if (op_.is_grouped()) return write(frame, row);
    ir::Builder& b = frame.b;
    const ir::Value captures = new_captures(frame);
    for (size_t i = 0; i < carried_.size(); ++i) row.get(carried_[i]).store(carried_place(captures, i));
    const ir::Value fields = new_row(b, op_.inputs[0].size());
    store_fields(row, 0, fields);
    run(frame, captures, fields, b.null());
  }

  void produce(Frame& frame, ir::Value batch) override {
    ir::Builder& b = frame.b;
    frame.releasing([&] {
      const ir::Value captures = new_captures(frame);
      const ir::Value count = b.load(batch, USQL_FIELD(rt::GroupBatch, count));
      const ir::Value middle = op_.side ? count_of_first_side(frame, batch, count) : count;
      b.store(captures, USQL_FIELD(Captures, group), batch);
      b.store(captures, USQL_FIELD(Captures, end[0]), middle);
      b.store(captures, USQL_FIELD(Captures, next[1]), middle);
      b.store(captures, USQL_FIELD(Captures, end[1]), count);
      // The first row of a large group is paged out long before the last is reached.
      const Row first = row_at(frame, batch, b.i64(0));
      for (size_t i = 0; i < carried_.size(); ++i)
        store_owned(b, first.get(carried_[i]), carried_place(captures, i), frame.arena());
      run(frame, captures, new_row(b, op_.inputs[0].size()), new_row(b, op_.inputs[1].size()));
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    constexpr uint32_t kCursors = 4;
    if (!op_.is_grouped()) return {};
    return {frame.b.call(USQL_HELPER(usql_sort), job, sort_options(frame, nullptr, nullptr, kCursors), pipeline)};
  }

 private:
  static ir::Value new_row(ir::Builder& b, size_t fields) {
    return b.stack(sizeof(Slot) * std::max<size_t>(fields, 1));
  }
  static ir::Value carried_place(ir::Value captures, size_t index) {
    return captures + sizeof(Captures) + sizeof(Slot) * index;
  }

  ir::Value new_captures(Frame& frame) const {
    const ir::Value captures = frame.b.stack(sizeof(Captures) + sizeof(Slot) * carried_.size());
    frame.b.clear(captures, frame.b.i64(sizeof(Captures)));
    frame.b.store(captures, USQL_FIELD(Captures, worker), frame.worker);
    return captures;
  }

  void store_fields(const Row& row, size_t side, ir::Value fields) const {
    for (size_t i = 0; i < op_.inputs[side].size(); ++i) row.get(op_.inputs[side][i]).store(fields + sizeof(Slot) * i);
  }

  Row row_at(Frame& frame, ir::Value batch, ir::Value index) const {
    Row row;
    frame.b.call(USQL_HELPER(usql_group_look_ahead), batch, index);
    layout().read(frame, record_of_group(frame.b, batch, index), row);
    return row;
  }

  // The first side's rows sort before the second's.
  ir::Value count_of_first_side(Frame& frame, ir::Value batch, ir::Value count) const {
    ir::Builder& b = frame.b;
    const ir::Variable low = b.variable(b.i64(0));
    const ir::Variable high = b.variable(count);
    b.while_([&] { return low.get() < high.get(); },
             [&] {
               const ir::Value middle = (low.get() + high.get()).apply(ir::Operation::kShiftRight, 1);
               b.if_(
                   row_at(frame, batch, middle).get(*op_.side).scalar(), [&] { high.set(middle); },
                   [&] { low.set(middle + 1); });
             });
    return low.get();
  }

  ir::Symbol define_callback(bool is_inlined, ir::Type result,
                             const std::function<void(Frame&, ir::Value captures, ir::Value fields)>& body) {
    return unit().module.define(is_inlined ? "usql.closure" : "usql.emit",
                                is_inlined ? ir::Heat::kInlined : ir::Heat::kHot, result,
                                {ir::Type::kPtr, ir::Type::kPtr}, [&](ir::Builder& b) {
                                  const ir::Value worker = b.load(b.parameter(0), USQL_FIELD(Captures, worker));
                                  Frame frame(unit(), b, worker, worker + offsetof(rt::WorkerState, row_arena));
                                  body(frame, b.parameter(0), b.parameter(1));
                                });
  }

  ir::Symbol define_next(size_t side) {
    return define_callback(true, ir::Type::kBool, [&](Frame& frame, ir::Value captures, ir::Value fields) {
      ir::Builder& b = frame.b;
      const ir::Value cursor = captures + offsetof(Captures, next) + sizeof(uint64_t) * side;
      const ir::Value index = b.load(ir::Type::kI64, cursor);
      b.if_(index >= b.load(ir::Type::kI64, captures + offsetof(Captures, end) + sizeof(uint64_t) * side),
            [&] { b.return_(b.boolean(false)); });
      b.store(cursor, index + 1);
      store_fields(row_at(frame, b.load(captures, USQL_FIELD(Captures, group)), index), side, fields);
      b.return_(b.boolean(true));
    });
  }

  // The rest of the pipeline. Under OUTER APPLY it is also called, with null fields, for a row that gave nothing.
  ir::Symbol define_emit() {
    // A copy for each call would multiply along a chain of operators.
    const bool is_inlined = op_.method->op->emits_in_one_place && !op_.outer;
    return define_callback(is_inlined, ir::Type::kVoid, [&](Frame& frame, ir::Value captures, ir::Value fields) {
      ir::Builder& b = frame.b;
      const ir::Value is_present = op_.outer ? fields.differs(0) : b.boolean(true);
      b.store(captures, USQL_FIELD(Captures, has_emitted), true);
      Row row;
      for (size_t i = 0; i < carried_.size(); ++i)
        row.set(carried_[i], load(b, type_of(carried_[i]), carried_place(captures, i)));
      for (size_t i = 0; i < op_.outputs.size(); ++i) {
        const ir::Value slot = new_slot(b);
        b.if_(is_present, [&] {
          load(b, op_.output_types[i], fields + sizeof(Slot) * i).widened(type_of(op_.outputs[i])).store(slot);
        });
        row.set(op_.outputs[i], load(b, type_of(op_.outputs[i]), slot));
      }
      frame.releasing([&] { give(frame, row); });
      frame.set_site(node_.span);
    });
  }

  // Only a usql::Row asks for one.
  void store_schema(ir::Builder& b, ir::Value call, size_t index, const cxx::Struct& declared,
                    const std::vector<TypeRef>& types) const {
    if (!declared.is_dynamic) return;
    ir::Data table;
    for (size_t i = 0; i < types.size(); ++i) {
      const size_t offset = table.append(
          usql::Row::Column{nullptr, 1 + static_cast<uint32_t>(scalar_type(types[i])), types[i]->accepts_null()});
      table.pointers[offset] = b.module().text(op_.names[index][i]);
    }
    const ir::Value schema = call + offsetof(OperatorCall, schemas) + sizeof(RowSchema) * index;
    b.store(schema, USQL_FIELD(RowSchema, columns), b.module().constant(table));
    b.store(schema, USQL_FIELD(RowSchema, count), types.size());
  }

  // The constructor's arguments are evaluated only when the worker has no instance.
  ir::Value instance(Frame& frame) const {
    ir::Builder& b = frame.b;
    const ir::Value handle = frame.local(handle_);
    b.block([&](ir::Label made) {
      const ir::Value kept = b.load(ir::Type::kPtr, handle);
      b.if_(
          kept.differs(0), [&] { b.jump_if(b.load(ir::Type::kPtr, kept).differs(0), made, ir::Odds::kLikely); },
          ir::Odds::kLikely);
      b.rarely([&] { evaluate(frame, op_.object).store(handle); });
    });
    return handle;
  }

  void run(Frame& frame, ir::Value captures, ir::Value first, ir::Value second) {
    ir::Builder& b = frame.b;
    const cxx::Operator& declared = *op_.method->op;
    const ir::Symbol emit = define_emit();
    const ir::Value call = new_struct<OperatorCall>(b);
    b.store(call, USQL_FIELD(OperatorCall, arena), frame.worker + offsetof(rt::WorkerState, row_arena));
    b.store(call, USQL_FIELD(OperatorCall, captures), captures);
    b.store(call, USQL_FIELD(OperatorCall, rows[0]), first);
    b.store(call, USQL_FIELD(OperatorCall, rows[1]), second);
    b.store(call, USQL_FIELD(OperatorCall, rows[2]), new_row(b, op_.outputs.size()));
    b.store(call, USQL_FIELD(OperatorCall, emit), emit);
    for (size_t side = 0; side < declared.inputs.size(); ++side) {
      store_schema(b, call, side, declared.inputs[side], types_of(op_.inputs[side]));
      if (op_.is_grouped())
        b.store(call + offsetof(OperatorCall, next) + sizeof(void*) * side, b.address(define_next(side)));
    }
    store_schema(b, call, 2, declared.output, op_.output_types);
    const ir::Value handle = instance(frame);
    frame.set_site(node_.span);
    b.call(unit().user_thunk(*op_.method, 0), ir::Origin::kModule, ir::Type::kVoid, {handle, call});
    if (!op_.outer) return;
    b.if_(!b.load(captures, USQL_FIELD(Captures, has_emitted)),
          [&] { b.call(b.address(emit), ir::Type::kVoid, {captures, b.null()}); });
  }

  const plan::UserOperator& op_;
  plan::Columns carried_;
  uint64_t handle_ = unit().allocate_locals(sizeof(Slot));
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::UserOperator& op) {
  return std::make_unique<UserStage>(graph, node, op);
}

}  // namespace usql::codegen
