// A row of a join's large side either streams through a whole copy of the small side, or crosses and meets its
// partition of that side in the join's own stage. Either is right for any row, so each stage chooses for itself.
#include "runtime/cluster/stage.h"

#include <algorithm>
#include <set>

#include "runtime/io/rejects.h"

namespace usql::rt::cluster {
namespace {

constexpr uint64_t kLargestCopy = uint64_t{256} << 20;

OrderedOutput* output_of(Job& job, Sink* sink) {
  return sink == &job.rejects() ? job.rejects().output() : dynamic_cast<OrderedOutput*>(sink);
}

class StageRun {
 public:
  StageRun(Job& job, const Schedule& schedule, uint32_t stage, uint32_t task, Inbox& inbox, Outbox& outbox)
      : job_(job),
        steps_(schedule.steps),
        stage_(stage),
        share_{task, job.options().tasks},
        inbox_(inbox),
        outbox_(outbox),
        states_(steps_.size()) {
    for (uint32_t number = 0; const Sink* sink : job.sinks()) numbers_[sink] = number++;
    for (size_t index = 0; index < steps_.size(); ++index) states_[index] = choose(steps_[index]);
  }

  std::vector<Parcel> run(const std::function<void(size_t)>& begin_step) {
    const std::vector<Sink*> closing = connect_sinks();
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (states_[index].copies_small_side) receive(steps_[index].small(), {});
    }
    // Ties in a sort break by the numbers of tasks, so those follow the steps, and then the shares.
    const uint64_t span = (uint64_t{1} << 32) / (steps_.size() * share_.count);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      const Job::Share share = step.is_in_one_task ? Job::Share{} : share_;
      const uint64_t first_task = (index * share_.count + share_.index) * span;
      job_.take_share(share, first_task);
      begin_step(index);
      outbox_.begin_step(index);
      if (states_[index].runs) run_step(step, share);
      if (states_[index].streams) close(*step.large().sink);
      if (job_.tasks_done() - first_task > span)
        fail("the input is too large for one task of a job with so many pipelines");
    }
    for (Sink* sink : closing) close(*sink);
    return outbox_.finish();
  }

 private:
  struct State {
    bool runs = false;
    bool streams = false;
    bool copies_small_side = false;
    // Whether a source runs, here or upstream.
    bool follows_source = false;

    bool gives_rows() const { return runs || streams; }
  };

  uint64_t bytes_of(const Step::Input& input) const { return inbox_.bytes_for(numbers_.at(input.sink)); }

  bool any_feeder(const Step::Input& input, const std::function<bool(const State&)>& test) const {
    return std::ranges::any_of(input.feeders, [&](size_t feeder) { return test(states_[feeder]); });
  }

  State choose(const Step& step) const {
    State state{.runs = step.stage == stage_ && (!step.is_in_one_task || share_.index == 0)};
    state.follows_source = state.runs && step.source != nullptr;
    for (const Step::Input& input : step.inputs) state.follows_source |= any_feeder(input, &State::follows_source);
    if (step.is_relay()) state.streams = any_feeder(step.large(), &State::gives_rows);
    if (!step.is_join()) return state;

    const Crossing small = step.small().sink->crossing();
    // Where every row has streamed, the join's own stage has nothing to do.
    if (small.can_be_copied && bytes_of(step.large()) == 0) state.runs = false;
    if (step.small().ready > stage_ || step.stage <= stage_) return state;
    const uint64_t affordable = std::min(step.large().weight / 2 / share_.count, kLargestCopy);
    if (step.stage != kNever && bytes_of(step.small()) > std::max<uint64_t>(affordable, job_.options().morsel_size) &&
        small.has_key)
      return state;
    const bool is_fed = any_feeder(step.large(), &State::gives_rows);
    state.streams = is_fed && small.can_be_copied;
    // A much smaller copy pays by its filters, even if no row can stream through it.
    const bool is_cheap = bytes_of(step.small()) <= std::max<uint64_t>(affordable / 8, job_.options().morsel_size);
    state.copies_small_side = state.streams || (small.fills_filters && is_cheap &&
                                                (is_fed || any_feeder(step.large(), &State::follows_source)));
    return state;
  }

  // Diverts the sinks at which this stage ends. Returns those that the task must close.
  std::vector<Sink*> connect_sinks() {
    std::set<const Sink*> fed;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (states_[index].streams) fed.erase(step.large().sink);
      if (states_[index].gives_rows()) fed.insert(step.pipeline->sinks().begin(), step.pipeline->sinks().end());
    }
    std::vector<Sink*> closing;
    for (Sink* sink : job_.sinks()) {
      if (!fed.contains(sink)) continue;
      OrderedOutput* output = output_of(job_, sink);
      if (auto* records = dynamic_cast<RecordSink*>(sink)) {
        outbox_.collect(numbers_[sink], *records);
      } else if (output != nullptr && !output->is_written_in_parts()) {
        outbox_.collect(numbers_[sink], *output);
      } else {
        closing.push_back(sink);
      }
    }
    return closing;
  }

  void run_step(const Step& step, Job::Share share) {
    if (step.source != nullptr) {
      job_.begin_operator(step.source->operator_site());
      step.source->run();
      // Every task sees all of a scan's row groups.
      if (share.index != 0) job_.file_tally() = {};
      return;
    }
    std::vector<const Step::Input*> inputs{&step.small()};
    if (step.is_join())
      inputs.insert(bytes_of(step.large()) < bytes_of(step.small()) ? inputs.begin() : inputs.end(), &step.large());
    for (const Step::Input* input : inputs) {
      input->sink->set_partial();
      receive(*input, share);
    }
  }

  void receive(const Step::Input& input, Job::Share share) {
    inbox_.deliver(numbers_[input.sink], *input.sink, share);
    close(*input.sink);
  }

  void close(Sink& sink) {
    job_.begin_operator(sink.operator_site());
    sink.close();
  }

  Job& job_;
  const std::vector<Step>& steps_;
  uint32_t stage_;
  Job::Share share_;
  Inbox& inbox_;
  Outbox& outbox_;
  std::vector<State> states_;
  std::map<const Sink*, uint32_t> numbers_;
};

}  // namespace

std::vector<Parcel> run_stage(Job& job, const Schedule& schedule, uint32_t stage, uint32_t task, Inbox& inbox,
                              Outbox& outbox, const std::function<void(size_t)>& begin_step) {
  return StageRun(job, schedule, stage, task, inbox, outbox).run(begin_step);
}

void gather_outputs(Job& job, Inbox& inbox) {
  for (uint32_t number = 0; number < job.sinks().size(); ++number) {
    Sink* sink = job.sinks()[number];
    OrderedOutput* output = output_of(job, sink);
    if (output == nullptr) continue;
    inbox.deliver(number, *output);
    job.begin_operator(sink->operator_site());
    sink->close();
  }
}

}  // namespace usql::rt::cluster
