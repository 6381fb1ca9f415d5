// A row of a join's large side either streams through a whole copy of the small side, or crosses and meets its
// partition of that side in the join's own stage. Either is right for any row, so each stage chooses for itself.
#include "runtime/cluster/stage.h"

#include <algorithm>
#include <set>

#include "runtime/io/rejects.h"

namespace usql::rt::cluster {
namespace {

OrderedOutput* output_of(Job& job, Sink* sink) {
  return sink == &job.rejects() ? job.rejects().output() : dynamic_cast<OrderedOutput*>(sink);
}

class StageRun {
 public:
  StageRun(Job& job, const Schedule& schedule, uint32_t stage, Job::Share share, const Inbox& inbox)
      : job_(job), steps_(schedule.steps), stage_(stage), share_(share), inbox_(inbox), states_(steps_.size()) {
    for (size_t index = 0; index < steps_.size(); ++index) states_[index] = choose(steps_[index]);
  }

  // Roughly, in bytes. A join with no key does its large side's once for each row of the small one.
  double work() const {
    double work = 0;
    double factor = 1;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (states_[index].gives_rows() && step.is_join() && !step.small().sink->crossing().has_key)
        factor *= static_cast<double>(std::max<uint64_t>(inbox_.rows_for(*step.small().sink), 1));
      if (states_[index].streams) work += static_cast<double>(bytes_of(step.small()));
      if (!states_[index].runs) continue;
      work += static_cast<double>(step.work);
      for (const Step::Input& input : step.inputs) work += static_cast<double>(bytes_of(input));
    }
    return work * factor;
  }

  std::vector<Parcel> run(Outbox& outbox, const std::function<void(size_t)>& begin_step) {
    const std::vector<Sink*> closing = connect_sinks(outbox);
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (!steps_[index].is_join()) continue;
      RecordSink& small = *steps_[index].small().sink;
      if (states_[index].streams) {
        inbox_.deliver_copy(small);
        close(small);
      }
      if (states_[index].filters) small.publish_filters(inbox_.records_for(small));
    }
    // Ties in a sort break by the numbers of tasks, so those follow the steps, and then the shares.
    const uint64_t span = (uint64_t{1} << 32) / (steps_.size() * share_.count);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      const Job::Share share = step.is_in_one_task ? Job::Share{} : share_;
      const uint64_t first_task = (index * share_.count + share_.index) * span;
      job_.take_share(share, first_task);
      begin_step(index);
      outbox.begin_step(static_cast<uint32_t>(index));
      if (states_[index].runs) run_step(step, share);
      if (states_[index].streams) close(*step.large().sink);
      if (job_.tasks_done() - first_task > span)
        fail("the input is too large for one task of a job with so many pipelines");
    }
    for (Sink* sink : closing) close(*sink);
    return outbox.finish();
  }

 private:
  struct State {
    bool runs = false;
    bool streams = false;
    bool filters = false;
    // That of the largest step that runs, here or upstream.
    std::optional<uint64_t> running_weight;

    bool gives_rows() const { return runs || streams; }
  };

  uint64_t bytes_of(const Step::Input& input) const { return inbox_.bytes_for(*input.sink); }

  bool is_fed(const Step::Input& input) const {
    return std::ranges::any_of(input.feeders, [&](size_t feeder) { return states_[feeder].gives_rows(); });
  }

  std::optional<uint64_t> running_weight(const Step::Input& input) const {
    std::optional<uint64_t> weight;
    for (const size_t feeder : input.feeders) weight = std::max(weight, states_[feeder].running_weight);
    return weight;
  }

  bool is_worth_copying(const Step::Input& side, uint64_t weight, uint64_t tasks) const {
    return bytes_of(side) <= std::max<uint64_t>(affordable_copy(weight, tasks), job_.options().morsel_size);
  }

  State choose(const Step& step) const {
    State state{.runs = step.stage == stage_ && (!step.is_in_one_task || share_.index == 0)};
    // Where every row has streamed, a join's own stage has nothing to do.
    if (step.is_join() && step.small().sink->crossing().can_be_copied && bytes_of(step.large()) == 0)
      state.runs = false;
    if (state.runs) state.running_weight = step.source != nullptr ? step.weight : bytes_of(step.large());
    for (const Step::Input& input : step.inputs)
      state.running_weight = std::max(state.running_weight, running_weight(input));
    if (step.is_relay()) state.streams = is_fed(step.large());
    if (!step.is_join()) return state;

    const Crossing small = step.small().sink->crossing();
    if (step.small().ready > stage_ || step.stage <= stage_) return state;
    const bool is_copied =
        step.stage == kNever || !small.has_key || is_worth_copying(step.small(), step.large().weight, share_.count);
    state.streams = is_copied && is_fed(step.large()) && small.can_be_copied;
    // Once a filter that is relied on has dropped a row, every later stage must have it, so all decide alike.
    const std::vector<const FilteredKey*> keys = step.small().sink->filled_filters();
    const bool is_relied_on = std::ranges::any_of(keys, &FilteredKey::is_relied_on);
    const std::optional<uint64_t> filtered = running_weight(step.large());
    state.filters =
        filtered && (is_relied_on ? is_worth_copying(step.small(), step.large().weight, job_.options().tasks)
                                  : is_worth_copying(step.small(), *filtered, std::max<uint64_t>(share_.count, 2)));
    return state;
  }

  // Diverts the sinks at which this stage ends. Returns those that the task must close.
  std::vector<Sink*> connect_sinks(Outbox& outbox) {
    std::set<const Sink*> fed;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (states_[index].streams) fed.erase(step.large().sink);
      if (states_[index].gives_rows()) fed.insert(step.pipeline->sinks().begin(), step.pipeline->sinks().end());
    }
    std::vector<Sink*> closing;
    for (uint32_t number = 0; number < job_.sinks().size(); ++number) {
      Sink* sink = job_.sinks()[number];
      if (!fed.contains(sink)) continue;
      OrderedOutput* output = output_of(job_, sink);
      if (auto* records = dynamic_cast<RecordSink*>(sink)) {
        outbox.collect(number, *records);
      } else if (output != nullptr && !output->is_written_in_parts()) {
        outbox.collect(number, *output);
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
    std::vector<RecordSink*> sinks;
    for (const Step::Input& input : step.inputs) sinks.emplace_back(input.sink)->set_partial();
    inbox_.deliver(sinks, share);
    for (RecordSink* sink : sinks) close(*sink);
  }

  void close(Sink& sink) {
    job_.begin_operator(sink.operator_site());
    sink.close();
  }

  Job& job_;
  const std::vector<Step>& steps_;
  uint32_t stage_;
  Job::Share share_;
  const Inbox& inbox_;
  std::vector<State> states_;
};

}  // namespace

bool is_light(Job& job, const Schedule& schedule, uint32_t stage, const Inbox& inbox) {
  // The largest source is what the user asked many tasks for.
  const auto largest = std::ranges::max_element(schedule.steps, {}, &Step::work);
  const uint64_t limit =
      largest->stage == stage && !largest->is_in_one_task ? job.options().morsel_size : light_work(job.options());
  return StageRun(job, schedule, stage, {}, inbox).work() <= static_cast<double>(limit);
}

std::vector<Parcel> run_stage(Job& job, const Schedule& schedule, uint32_t stage, Job::Share share, const Inbox& inbox,
                              Outbox& outbox, const std::function<void(size_t)>& begin_step) {
  return StageRun(job, schedule, stage, share, inbox).run(outbox, begin_step);
}

void gather_outputs(Job& job, const Inbox& inbox) {
  for (Sink* sink : job.sinks()) {
    OrderedOutput* output = output_of(job, sink);
    if (output == nullptr) continue;
    inbox.deliver(*sink, *output);
    job.begin_operator(sink->operator_site());
    sink->close();
  }
}

}  // namespace usql::rt::cluster
