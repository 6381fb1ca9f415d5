// Operators have the words, and pipelines the numbers, that `usqlc explain` prints.
#include "codegen/operators/description.h"

#include <unordered_map>

#include "frontend/plan/explain.h"
#include "runtime/job/errors.h"

namespace usql::codegen {

Span span_of(const plan::Node& node) {
  const plan::Node* placed = &node;
  while (placed->span.end == 0 && !placed->inputs.empty()) placed = placed->inputs.front();
  return placed->span;
}

rt::Report describe_job(const plan::Plan& plan, const Sources& sources, Places& places) {
  constexpr size_t kLongestLabel = 400;
  rt::Report report;
  const std::vector<std::string> labels = plan::describe_nodes(plan, sources);
  std::unordered_map<const plan::Node*, uint32_t> ids;
  uint32_t pipelines = 0;
  for (const plan::Node* node : plan.live_nodes()) {
    const uint32_t id = ids[node] = static_cast<uint32_t>(report.operators.size() + 1);
    const ir::Place place = places.place_of(span_of(*node), id);
    rt::Report::Operator op{.id = id,
                            .kind = plan::kind_of(*node),
                            .label = rt::printable(labels[id - 1], kLongestLabel),
                            .source = place.source,
                            .line = place.line};
    for (const plan::Node* input : node->inputs) op.inputs.push_back({ids.at(input)});
    op.pipeline = plan::starts_pipeline(*node) ? ++pipelines : report.operators[op.inputs.front().from - 1].pipeline;
    report.operators.push_back(std::move(op));
  }
  report.sources = places.listings();
  rt::summarize(report);
  return report;
}

}  // namespace usql::codegen
