// Window functions: one pass over each sorted partition, with a cursor for each thing that looks at other rows.
//
// A frame that starts at the first row only grows, so one state serves. A frame that slides is kept as two parts:
// for its older rows, the state of each suffix; for its newer rows, one running state. Nothing is ever subtracted.
// Of a wide frame's suffixes only one block is held at a time, and is computed from the state at that block's start.
#include <algorithm>

#include "codegen/operators/folds.h"
#include "codegen/operators/sort.h"
#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

constexpr int64_t kSuffixBlockBits = 12;
constexpr int64_t kSuffixBlock = int64_t{1} << kSuffixBlockBits;

// The rows of one partition.
class Partition {
 public:
  Partition(Frame& frame, ir::Value batch, const plan::Columns& stored)
      : frame_(frame),
        b_(frame.b),
        batch_(batch),
        stored_(stored),
        count_(b_.load(batch, USQL_FIELD(rt::GroupBatch, count))) {}

  // Each gives the code that yields its value for a row; rows are asked for in order.
  using Cursor = std::function<Datum(ir::Value index)>;

  ir::Value count() const { return count_; }

  Row row(ir::Value index) const {
    Row values;
    read_payload(frame_, payload_of_keyed_record(record(index)), stored_, values);
    return values;
  }

  Cursor place(plan::Place which) const {
    const ir::Variable number = b_.variable(b_.i64(0));
    return [=, this](ir::Value index) {
      if (which == plan::Place::kRank || which == plan::Place::kDenseRank) {
        b_.block([&](ir::Label same) {
          b_.if_(index > 0, [&] { b_.jump_if(ties(index - 1, index), same); });
          number.set((which == plan::Place::kRank ? index : number.get()) + 1);
        });
      } else if (which == plan::Place::kLastPeer) {
        b_.if_(index >= number.get(), [&] {
          b_.block([&](ir::Label last) {
            b_.loop([&] {
              number.set(number.get() + 1);
              b_.jump_if(number.get() >= count_, last);
              b_.jump_if(!ties(number.get() - 1, number.get()), last);
            });
          });
        });
      } else {
        number.set(which == plan::Place::kRowNumber ? index + 1 : count_);
      }
      return Datum{Type::of(Type::kLong), {number.get()}};
    };
  }

  Cursor framed(const plan::WindowCall::Framed& call) const {
    const FoldState fold(frame_.unit.plan, call.call);
    const ir::Value newer = new_state(fold);
    const ir::Variable next = b_.variable(b_.i64(0));
    const auto advance = [=, this](ir::Value index) {
      const ir::Value end =
          call.frame.last ? b_.min(count_, b_.max(index + (*call.frame.last + 1), b_.i64(0))) : count_;
      b_.while_([&] { return next.get() < end; },
                [&] {
                  fold.add(frame_, newer, row(next.get()), storage());
                  next.set(next.get() + 1);
                });
      return end;
    };
    if (call.frame.first) return sliding(call.frame, fold, newer, advance);
    return [=, this](ir::Value index) {
      advance(index);
      return fold.result(frame_, newer);
    };
  }

  Datum lookup(ColumnId column, ir::Value row_number) const {
    const ir::Value slot = new_slot(b_);
    b_.if_((row_number - 1).apply(ir::Operation::kLess, count_, ir::Sign::kUnsigned),
           [&] { row(row_number - 1).get(column).store(slot); });
    return load(b_, frame_.unit.plan.type_of(column), slot);
  }

 private:
  FoldState::Storage storage() const { return {frame_.arena()}; }

  ir::Value new_state(const FoldState& fold) const {
    const ir::Value state = b_.stack(fold.size());
    b_.clear(state, b_.i64(static_cast<int64_t>(fold.size())));
    return state;
  }

  ir::Value new_states(const FoldState& fold, ir::Value count) const {
    const ir::Value states = b_.call(USQL_HELPER(usql_allocate), frame_.arena(), count * fold.size());
    b_.clear(states, count * fold.size());
    return states;
  }

  ir::Value record(ir::Value index) const { return record_of_group(b_, batch_, index); }

  ir::Value ties(ir::Value left, ir::Value right) const {
    const ir::Value first = record(left);
    return b_.call(USQL_HELPER(usql_key_ties), first, record(right));
  }

  Cursor sliding(plan::Frame frame, const FoldState& fold, ir::Value newer,
                 const std::function<ir::Value(ir::Value)>& advance) const {
    const ir::Value width = frame.last ? b_.min(count_, b_.i64(*frame.last - *frame.first + 1)) : count_;
    const auto block_of = [](ir::Value rows) { return rows.apply(ir::Operation::kShiftRight, kSuffixBlockBits); };
    // starts[j] holds the last j blocks of rows before `middle`, and suffixes[k] holds k rows more than
    // starts[block]. `newer` holds the rows from `middle` on.
    const ir::Value starts = new_states(fold, block_of(width) + 1);
    const ir::Value suffixes = new_states(fold, b_.min(width + 1, b_.i64(kSuffixBlock)));
    const ir::Value whole = new_state(fold);
    const ir::Variable middle = b_.variable(b_.i64(0));
    const ir::Variable block = b_.variable(b_.i64(0));
    const bool is_wide = !frame.last || *frame.last - *frame.first + 1 >= kSuffixBlock;
    return [=, this](ir::Value index) {
      const auto at = [&](ir::Value states, ir::Value place) { return states + place * fold.size(); };
      const ir::Value end = advance(index);
      const ir::Value begin = b_.min(end, b_.max(index + *frame.first, b_.i64(0)));
      b_.if_(begin > middle.get(), [&] {
        fold.reset(b_, newer);
        middle.set(end);
        block.set(b_.i64(-1));
        if (!is_wide) return;
        b_.for_(block_of(end - begin), [&](ir::Value done) {
          fold.assign(frame_, at(starts, done + 1), at(starts, done), storage());
          b_.for_(b_.i64(kSuffixBlock), [&](ir::Value taken) {
            fold.add(frame_, at(starts, done + 1), row(end - 1 - done * kSuffixBlock - taken), storage());
          });
        });
      });
      const ir::Value older = middle.get() - begin;
      const ir::Value in_block = older & (kSuffixBlock - 1);
      b_.if_(block_of(older).differs(block.get()), [&] {
        block.set(block_of(older));
        fold.assign(frame_, suffixes, at(starts, block.get()), storage());
        b_.for_(in_block, [&](ir::Value taken) {
          fold.assign(frame_, at(suffixes, taken + 1), at(suffixes, taken), storage());
          fold.add(frame_, at(suffixes, taken + 1), row(begin + in_block - 1 - taken), storage());
        });
      });
      fold.assign(frame_, whole, at(suffixes, in_block), storage());
      fold.merge(frame_, whole, newer, storage());
      return fold.result(frame_, whole);
    };
  }

  Frame& frame_;
  ir::Builder& b_;
  ir::Value batch_;
  const plan::Columns& stored_;
  ir::Value count_;
};

class WindowStage : public SortingStage {
 public:
  WindowStage(Graph& graph, const plan::Node& node)
      : SortingStage(graph, node), window_(*node.as<plan::Window>()), stored_(node.columns) {
    for (const plan::WindowCall& call : window_.calls) {
      std::erase(stored_, call.result);
      if (const auto* lookup = std::get_if<plan::WindowCall::Lookup>(&call.function)) stored_.push_back(lookup->column);
      const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function);
      if (framed && framed->call.argument) stored_.push_back(*framed->call.argument);
    }
    stored_ = plan::unique(stored_);
  }

  void consume(Frame& frame, size_t, const Row& row) override {
    write(frame, row, window_.partition, window_.order, payload_piece(frame, row.get(stored_)));
  }

  void produce(Frame& frame, ir::Value batch) override {
    frame.releasing([&] {
      const Partition partition(frame, batch, stored_);
      std::vector<std::pair<ColumnId, Partition::Cursor>> cursors;
      for (const plan::WindowCall& call : window_.calls) {
        if (const auto* place = std::get_if<plan::Place>(&call.function))
          cursors.emplace_back(call.result, partition.place(*place));
        if (const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function))
          cursors.emplace_back(call.result, partition.framed(*framed));
      }
      frame.b.for_(partition.count(), [&](ir::Value index) {
        frame.set_site(node_.span);
        frame.b.call(USQL_HELPER(usql_group_look_ahead), batch, index);
        // States outlive the row, and a cursor may page out any row fetched before it: so cursors go first.
        std::vector<Datum> values;
        for (const auto& [column, cursor] : cursors) values.push_back(cursor(index));
        frame.releasing([&] {
          Row row = partition.row(index);
          for (size_t i = 0; i < cursors.size(); ++i) row.set(cursors[i].first, values[i]);
          for (const plan::WindowCall& call : window_.calls) {
            const auto* lookup = std::get_if<plan::WindowCall::Lookup>(&call.function);
            if (lookup)
              row.set(call.result, partition.lookup(lookup->column, evaluate(frame, lookup->row_number, row).scalar()));
          }
          give(frame, row);
        });
      });
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    return {
        create_sort(frame, job, pipeline, nullptr, window_.limit, static_cast<uint32_t>(1 + 2 * window_.calls.size()))};
  }

 private:
  const plan::Window& window_;
  plan::Columns stored_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Window&) {
  return std::make_unique<WindowStage>(graph, node);
}

}  // namespace usql::codegen
