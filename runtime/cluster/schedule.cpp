#include "runtime/cluster/schedule.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/io/rejects.h"

namespace usql::rt::cluster {
namespace {

constexpr size_t kMostSteps = 2000;
constexpr uint32_t kMostStages = 200;
// Each stage costs seconds, so after this many, nothing is held back.
constexpr uint32_t kMostPatientStages = 24;
// A side that depends on no larger source is copied without waiting to see its size. So is one that would be worth
// copying even if it had all of its source's bytes, up to kLargestUnseenCopy.
constexpr uint64_t kSmallMorsels = 16;
constexpr uint64_t kLargestUnseenCopy = uint64_t{128} << 20;

// Such as the check that a row path has matched, which must see the whole of a scan.
bool needs_every_row(Sink* sink) {
  return dynamic_cast<RecordSink*>(sink) == nullptr && dynamic_cast<OrderedOutput*>(sink) == nullptr &&
         dynamic_cast<Rejects*>(sink) == nullptr;
}

// One host would sample these sources again, now that `side` has filled its filters. Here it is assumed that as large a
// share of their rows pass as did of that side's.
void expect_filters(Job& job, const Step::Input& side, std::vector<SourceSize>& sizes) {
  const std::vector<const FilteredKey*> keys = side.sink->filled_filters();
  for (size_t index = 0; index < sizes.size(); ++index) {
    const auto is_tested = [&](const FilteredKey* key) { return job.sources().at(index)->tests(*key->filter); };
    if (std::ranges::none_of(keys, is_tested)) continue;
    sizes[index].estimate = static_cast<uint64_t>(std::ceil(static_cast<double>(sizes[index].estimate) * side.passing));
    sizes[index].passing *= side.passing;
  }
}

// Goes through the graph as Job::run_graph does.
std::vector<Step> list_steps(Job& job, const std::vector<SourceSize>& sizes) {
  std::vector<SourceSize> filtered = sizes;
  std::map<const Sink*, Step::Input> inputs;
  for (Sink* sink : job.sinks()) {
    if (auto* records = dynamic_cast<RecordSink*>(sink)) inputs[sink] = {records};
  }
  std::vector<Step> steps;
  std::vector<RecordSink*> ready;
  const auto add = [&](Step step) {
    if (steps.size() == kMostSteps) fail("a job of more than ", kMostSteps, " pipelines cannot be submitted");
    for (size_t index = step.pipeline->sinks().size(); index-- != 0;) {
      const auto fed = inputs.find(step.pipeline->sinks()[index]);
      if (fed == inputs.end()) continue;
      Step::Input& input = fed->second;
      input.feeders.push_back(steps.size());
      input.weight = std::max(input.weight, step.weight);
      input.passing = input.feeders.size() == 1 ? step.passing : std::max(input.passing, step.passing);
      if (input.feeders.size() == input.sink->open_feeders()) ready.push_back(input.sink);
    }
    steps.push_back(std::move(step));
  };
  std::map<const Pipeline*, std::vector<Step::Input>> closed;
  const auto close_ready = [&] {
    while (!ready.empty()) {
      const RecordSink* sink = ready.back();
      ready.pop_back();
      const Crossing crossing = sink->crossing();
      std::vector<Step::Input>& sides = closed[crossing.pipeline];
      sides.push_back(inputs[sink]);
      if (crossing.other_side != nullptr && sides.size() == 1) {
        expect_filters(job, sides[0], filtered);
        continue;
      }
      // With no key, a side that is not copied leaves all the work to one task.
      if (!crossing.has_key && !sides[0].sink->crossing().can_be_copied) std::swap(sides[0], sides[1]);
      add({.pipeline = crossing.pipeline,
           .inputs = sides,
           .weight = std::max(sides.front().weight, sides.back().weight),
           .passing = std::min(sides.front().passing, sides.back().passing),
           .is_in_one_task = crossing.route == Crossing::Route::kToOne});
    }
  };
  for (Sink* sink : job.sinks()) {
    if (sink->open_feeders() == 0 && inputs.contains(sink)) ready.push_back(inputs[sink].sink);
  }
  close_ready();
  std::vector<size_t> waiting(sizes.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  while (!waiting.empty()) {
    const auto smallest = std::ranges::min_element(waiting, {}, [&](size_t each) { return filtered[each].estimate; });
    const size_t index = *smallest;
    waiting.erase(smallest);
    Source* source = job.sources().at(index);
    Pipeline& pipeline = source->pipeline();
    add({.pipeline = &pipeline,
         .source = source,
         .weight = source->size() == 0 ? 0 : std::min(sizes[index].estimate, source->size()),
         .passing = filtered[index].passing,
         .work = sizes[index].work,
         .is_in_one_task = !source->divides() || std::ranges::any_of(pipeline.sinks(), needs_every_row)});
    close_ready();
  }
  return steps;
}

class Scheduler {
 public:
  Scheduler(std::vector<Step>& steps, const JobOptions& options)
      : steps_(steps), options_(options), awaited_(steps.size()), states_(steps.size()) {
    for (size_t join = 0; join < steps.size(); ++join) {
      if (!steps[join].is_join()) continue;
      const Crossing crossing = steps[join].small().sink->crossing();
      const Step::Input& small = steps[join].small();
      if (!crossing.can_be_copied && small.sink->filled_filters().empty()) continue;
      const std::vector<bool> large = upstream_of(steps[join].large());
      for (size_t index = small.feeders.empty() ? 0 : small.feeders.back() + 1; index < join; ++index) {
        if (large[index]) awaited_[index].push_back(&small);
      }
    }
  }

  bool is_done() const { return std::ranges::all_of(states_, &State::is_finished); }

  // Returns whether the stage has work for more than one task.
  bool fill(uint32_t stage) {
    std::vector<size_t> chosen;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const auto is_ready = [stage](const Step::Input& input) { return input.ready <= stage; };
      if (!states_[index].is_finished && std::ranges::all_of(steps_[index].inputs, is_ready)) chosen.push_back(index);
    }
    const auto waits = [&](size_t index) {
      return std::ranges::any_of(awaited_[index], [stage](const Step::Input* input) { return input->ready > stage; });
    };
    if (stage < kMostPatientStages) std::erase_if(chosen, waits);
    for (const size_t index : chosen) steps_[index].stage = stage;
    for (size_t index = 0; index < steps_.size(); ++index) follow(steps_[index], states_[index], stage);
    return !std::ranges::all_of(chosen, [this](size_t index) { return steps_[index].is_in_one_task; });
  }

 private:
  struct State {
    bool may_give_rows = false;  // In the stage at hand.
    bool is_finished = false;
    // For a join: rows of its large side may have come before the small side was complete.
    bool was_fed_early = false;
  };

  std::vector<bool> upstream_of(const Step::Input& last) const {
    std::vector<bool> is_upstream(steps_.size());
    for (const size_t feeder : last.feeders) is_upstream[feeder] = true;
    for (size_t index = steps_.size(); index-- != 0;) {
      if (!is_upstream[index]) continue;
      for (const Step::Input& input : steps_[index].inputs) {
        for (const size_t feeder : input.feeders) is_upstream[feeder] = true;
      }
    }
    return is_upstream;
  }

  bool is_surely_small(const Step& join) const {
    const uint64_t affordable = std::min(affordable_copy(join.large().weight, options_.tasks), kLargestUnseenCopy);
    return join.small().weight <= std::max<uint64_t>(affordable, kSmallMorsels * options_.morsel_size);
  }

  void follow(Step& step, State& state, uint32_t stage) {
    state.may_give_rows = step.stage == stage;
    state.is_finished |= step.stage == stage;
    if (state.is_finished) return;
    for (Step::Input& input : step.inputs) {
      if (std::ranges::all_of(input.feeders, [this](size_t feeder) { return states_[feeder].is_finished; }))
        input.ready = std::min(input.ready, stage + 1);
    }
    if (!step.is_relay() && !step.is_join()) return;
    const bool is_fed =
        std::ranges::any_of(step.large().feeders, [this](size_t feeder) { return states_[feeder].may_give_rows; });
    const Crossing crossing = step.small().sink->crossing();
    const bool streams = step.is_relay() || (crossing.can_be_copied && step.small().ready <= stage);
    state.may_give_rows = is_fed && streams;
    state.was_fed_early |= is_fed && !streams;
    const bool always_streams = step.is_relay() || is_surely_small(step) || !crossing.has_key;
    state.is_finished = streams && always_streams && !state.was_fed_early && step.large().ready != kNever;
  }

  std::vector<Step>& steps_;
  const JobOptions& options_;
  // For each step, the small sides that it had better follow. All their feeders come before it, so some step can run.
  std::vector<std::vector<const Step::Input*>> awaited_;
  std::vector<State> states_;
};

}  // namespace

Schedule make_schedule(Job& job, const std::vector<SourceSize>& sizes) {
  Schedule schedule{list_steps(job, sizes)};
  Scheduler scheduler(schedule.steps, job.options());
  for (uint32_t stage = 0; !scheduler.is_done(); ++stage) {
    if (stage == kMostStages) fail("a job of more than ", kMostStages, " stages cannot be submitted");
    schedule.widths.push_back(scheduler.fill(stage) ? job.options().tasks : 1);
  }
  return schedule;
}

}  // namespace usql::rt::cluster
