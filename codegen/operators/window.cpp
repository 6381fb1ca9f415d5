// Window functions: one pass over each sorted partition, with a cursor for each thing that looks at other rows.
//
// A frame that starts at the first row only grows, so one state serves. A frame that slides is kept as two parts:
// for its older rows, the state of each suffix; for its newer rows, one running state. Nothing is ever subtracted.
// Of a wide frame's suffixes only one block is held at a time, and is computed from the state at that block's start.
//
// A large partition comes in slices. Each cursor then starts from the summaries of the slices before, if it needs to.
#include <algorithm>

#include "codegen/operators/folds.h"
#include "codegen/operators/sort.h"
#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

constexpr int64_t kSuffixBlockBits = 12;
constexpr int64_t kSuffixBlock = int64_t{1} << kSuffixBlockBits;

// A slice is some frames long, since it reads one more than it gives.
constexpr uint64_t kFramesPerSlice = 4;

const plan::WindowCall::Framed* growing_frame(const plan::WindowCall& call) {
  const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function);
  return framed && !framed->frame.first ? framed : nullptr;
}

bool is_dense_rank(const plan::WindowCall& call) {
  const auto* place = std::get_if<plan::Place>(&call.function);
  return place && *place == plan::Place::kDenseRank;
}

// Where a call's part of a slice's summary lies.
struct Summary {
  size_t offset;
  size_t stride;
};

// The rows of one partition.
class Partition {
 public:
  Partition(Frame& frame, ir::Value batch, const KeyedLayout& layout)
      : frame_(frame),
        b_(frame.b),
        batch_(batch),
        layout_(layout),
        count_(b_.load(batch, USQL_FIELD(rt::GroupBatch, count))),
        slice_(b_.load(batch, USQL_FIELD(rt::GroupBatch, slice))),
        begin_(of_slice(USQL_FIELD(rt::GroupSlice, begin), b_.i64(0))),
        end_(of_slice(USQL_FIELD(rt::GroupSlice, end), count_)) {}

  // Each gives the code that yields its value for a row; rows are asked for in order.
  using Cursor = std::function<Datum(ir::Value index)>;

  // Those of its slice, if it has one.
  void for_each_row(bool only_first, const std::function<void(ir::Value index)>& body) const {
    b_.for_(only_first ? begin_.equals(0).to(ir::Type::kI64) : end_ - begin_, [&](ir::Value done) {
      const ir::Value index = begin_ + done;
      b_.call(USQL_HELPER(usql_group_look_ahead), batch_, index);
      body(index);
    });
  }

  void summarize(const plan::WindowCall& call, ir::Value summary, ir::Value index) const {
    if (const auto* framed = growing_frame(call)) {
      FoldState(frame_.unit.plan, framed->call)
          .add(frame_, summary, row(index), {frame_.worker + offsetof(rt::WorkerState, lasting_arena)});
    } else if (is_dense_rank(call)) {
      if_no_tie(index, [&] { b_.store(summary, b_.load(ir::Type::kI64, summary) + 1); });
    }
  }

  Row row(ir::Value index) const {
    Row values;
    layout_.read(frame_, record(index), values);
    return values;
  }

  Cursor place(plan::Place which, Summary summary) const {
    const ir::Variable number = b_.variable(begin_);
    if (which == plan::Place::kRank) number.set(of_slice(USQL_FIELD(rt::GroupSlice, peers_begin), begin_) + 1);
    if (which == plan::Place::kDenseRank) {
      number.set(b_.i64(0));
      for_each_summary(summary, begin_,
                       [&](ir::Value ranks) { number.set(number.get() + b_.load(ir::Type::kI64, ranks)); });
    }
    return [=, this](ir::Value index) {
      if (which == plan::Place::kRank || which == plan::Place::kDenseRank) {
        if_no_tie(index, [&] { number.set((which == plan::Place::kRank ? index : number.get()) + 1); });
      } else if (which == plan::Place::kLastPeer) {
        b_.if_(index >= number.get(), [&] {
          b_.block([&](ir::Label last) {
            b_.while_([&] { return number.get() + 1 < end_; },
                      [&] {
                        number.set(number.get() + 1);
                        b_.jump_if(!ties(number.get() - 1, number.get()), last);
                      });
            number.set(of_slice(USQL_FIELD(rt::GroupSlice, peers_end), count_));
          });
        });
      } else {
        number.set(which == plan::Place::kRowNumber ? index + 1 : count_);
      }
      return Datum{Type::of(Type::kLong), {number.get()}};
    };
  }

  Cursor framed(const plan::WindowCall::Framed& call, Summary summary) const {
    const FoldState fold(frame_.unit.plan, call.call);
    const ir::Value newer = new_state(fold);
    const auto end_of_frame = [=, this](ir::Value index) {
      return call.frame.last ? within(index + (*call.frame.last + 1)) : count_;
    };
    const ir::Variable next =
        b_.variable(call.frame.first ? within(begin_ + *call.frame.first)
                                     : for_each_summary(summary, end_of_frame(begin_), [&](ir::Value state) {
                                         fold.merge(frame_, newer, state, storage());
                                       }));
    const auto advance = [=, this](ir::Value index) {
      const ir::Value end = end_of_frame(index);
      b_.while_([&] { return next.get() < end; },
                [&] {
                  fold.add(frame_, newer, row(next.get()), storage());
                  next.set(next.get() + 1);
                });
      return end;
    };
    if (call.frame.first) return sliding(call.frame, fold, newer, next.get(), advance);
    return [=, this](ir::Value index) {
      advance(index);
      return fold.result(frame_, newer);
    };
  }

  Datum lookup(ColumnId column, TypeRef result, ir::Value row_number) const {
    const ir::Value slot = new_slot(b_);
    b_.if_((row_number - 1).apply(ir::Operation::kLess, count_, ir::Sign::kUnsigned),
           [&] { row(row_number - 1).get(column).widened(result).store(slot); });
    return load(b_, result, slot);
  }

 private:
  FoldState::Storage storage() const { return {frame_.arena()}; }

  ir::Value within(ir::Value index) const { return b_.min(count_, b_.max(index, b_.i64(0))); }

  ir::Value of_slice(ir::Field field, ir::Value otherwise) const {
    const ir::Variable value = b_.variable(otherwise);
    b_.if_(slice_.differs(0), [&] { value.set(b_.load(slice_, field)); }, ir::Odds::kUnlikely);
    return value.get();
  }

  // Visits the slices that lie wholly before `row`, and returns the number of their rows.
  ir::Value for_each_summary(Summary summary, ir::Value row, const std::function<void(ir::Value)>& visit) const {
    const ir::Variable rows = b_.variable(b_.i64(0));
    if (summary.stride == 0) return rows.get();
    const auto visit_all = [&] {
      const ir::Value stride = b_.load(slice_, USQL_FIELD(rt::GroupSlice, stride));
      const ir::Value first = b_.load(slice_, USQL_FIELD(rt::GroupSlice, summaries)) + summary.offset;
      const ir::Value slices = b_.select(row < count_, row, row + stride - 1).apply(ir::Operation::kDivide, stride);
      b_.for_(slices, [&](ir::Value index) { visit(first + index * summary.stride); });
      rows.set(b_.min(slices * stride, count_));
    };
    b_.if_(slice_.differs(0), [&] { b_.rarely(visit_all); }, ir::Odds::kUnlikely);
    return rows.get();
  }

  void if_no_tie(ir::Value index, const ir::Builder::Body& body) const {
    b_.block([&](ir::Label same) {
      b_.if_(index > 0, [&] { b_.jump_if(ties(index - 1, index), same); });
      body();
    });
  }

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

  Cursor sliding(plan::Frame frame, const FoldState& fold, ir::Value newer, ir::Value first_row,
                 const std::function<ir::Value(ir::Value)>& advance) const {
    const ir::Value width = frame.last ? b_.min(count_, b_.i64(*frame.last - *frame.first + 1)) : count_;
    const auto block_of = [](ir::Value rows) { return rows.apply(ir::Operation::kShiftRight, kSuffixBlockBits); };
    // starts[j] holds the last j blocks of rows before `middle`, and suffixes[k] holds k rows more than
    // starts[block]. `newer` holds the rows from `middle` on.
    const ir::Value starts = new_states(fold, block_of(width) + 1);
    const ir::Value suffixes = new_states(fold, b_.min(width + 1, b_.i64(kSuffixBlock)));
    const ir::Value whole = new_state(fold);
    const ir::Variable middle = b_.variable(first_row);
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
  const KeyedLayout& layout_;
  ir::Value count_;
  ir::Value slice_;
  ir::Value begin_;
  ir::Value end_;
};

plan::Columns stored_columns(const plan::Node& node, const plan::Window& window) {
  plan::Columns stored = node.columns;
  for (const plan::WindowCall& call : window.calls) {
    std::erase(stored, call.result);
    if (const auto* lookup = std::get_if<plan::WindowCall::Lookup>(&call.function)) stored.push_back(lookup->column);
    const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function);
    if (framed && framed->call.argument) stored.push_back(*framed->call.argument);
  }
  return plan::unique(stored);
}

// As rt::SortOptions has it.
uint64_t least_slice_rows(const plan::Plan& plan, const plan::Window& window) {
  uint64_t rows = 1;
  for (const plan::WindowCall& call : window.calls) {
    const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function);
    if (!framed) continue;
    const auto [first, last] = framed->frame;
    if ((first && !last) || !FoldState(plan, framed->call).merges_exactly()) return 0;
    if (first) rows = std::max(rows, kFramesPerSlice * std::clamp<int64_t>(*last - *first, 0, UINT32_MAX));
  }
  return rows;
}

class WindowStage : public SortingStage {
 public:
  WindowStage(Graph& graph, const plan::Node& node, const plan::Window& window)
      : SortingStage(graph, node, window.partition, window.order, stored_columns(node, window)),
        window_(window),
        least_slice_rows_(least_slice_rows(unit().plan, window)) {
    for (const plan::WindowCall& call : window.calls) {
      summary_offsets_.push_back(summary_size_);
      if (least_slice_rows_ == 0) continue;
      if (const auto* framed = growing_frame(call)) summary_size_ += FoldState(unit().plan, framed->call).size();
      if (is_dense_rank(call)) summary_size_ += sizeof(int64_t);
    }
  }

  void consume(Frame& frame, size_t, const Row& row) override { write(frame, row); }

  void produce(Frame& frame, ir::Value batch) override {
    frame.releasing([&] {
      const Partition partition(frame, batch, layout());
      std::vector<std::pair<ColumnId, Partition::Cursor>> cursors;
      for (size_t i = 0; i < window_.calls.size(); ++i) {
        const plan::WindowCall& call = window_.calls[i];
        const Summary summary{summary_offsets_[i], summary_size_};
        if (const auto* place = std::get_if<plan::Place>(&call.function))
          cursors.emplace_back(call.result, partition.place(*place, summary));
        if (const auto* framed = std::get_if<plan::WindowCall::Framed>(&call.function))
          cursors.emplace_back(call.result, partition.framed(*framed, summary));
      }
      partition.for_each_row(window_.gives_one_row, [&](ir::Value index) {
        frame.set_site(node_.span);
        // States outlive the row, and a cursor may page out any row fetched before it: so cursors go first.
        std::vector<Datum> values;
        for (const auto& [column, cursor] : cursors) values.push_back(cursor(index));
        frame.releasing([&] {
          Row row = partition.row(index);
          for (size_t i = 0; i < cursors.size(); ++i) row.set(cursors[i].first, values[i]);
          for (const plan::WindowCall& call : window_.calls) {
            const auto* lookup = std::get_if<plan::WindowCall::Lookup>(&call.function);
            if (!lookup) continue;
            const ir::Value number = evaluate(frame, lookup->row_number, row).scalar();
            row.set(call.result, partition.lookup(lookup->column, type_of(call.result), number));
          }
          give(frame, row);
        });
      });
    });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    ir::Builder& b = frame.b;
    const ir::Value options =
        sort_options(frame, nullptr, window_.limit, static_cast<uint32_t>(1 + 2 * window_.calls.size()));
    static_assert(static_cast<int>(rt::Numbering::kDenseRank) == static_cast<int>(plan::Place::kDenseRank));
    b.store(options, USQL_FIELD(rt::SortOptions, numbering), window_.limited);
    b.store(options, USQL_FIELD(rt::SortOptions, least_slice_rows), least_slice_rows_);
    b.store(options, USQL_FIELD(rt::SortOptions, summarize), summarizer());
    b.store(options, USQL_FIELD(rt::SortOptions, summary_size), summary_size_);
    return {b.call(USQL_HELPER(usql_sort), job, options, pipeline)};
  }

 private:
  ir::Symbol summarizer() const {
    if (summary_size_ == 0) return {};
    return unit().define("usql.summarize", ir::Heat::kHot, ir::Type::kVoid, 2, [&](Frame& frame) {
      const Partition partition(frame, frame.b.parameter(1), layout());
      partition.for_each_row(false, [&](ir::Value index) {
        frame.releasing([&] {
          for (size_t i = 0; i < window_.calls.size(); ++i)
            partition.summarize(window_.calls[i], frame.b.parameter(2) + summary_offsets_[i], index);
        });
      });
    });
  }

  const plan::Window& window_;
  uint64_t least_slice_rows_;
  std::vector<size_t> summary_offsets_;  // For each call.
  size_t summary_size_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Window& window) {
  return std::make_unique<WindowStage>(graph, node, window);
}

}  // namespace usql::codegen
