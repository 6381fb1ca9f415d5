// What a profile of a job says before anything has run: its sources, operators and pipelines.
#pragma once

#include "codegen/expressions/places.h"
#include "frontend/plan/plan.h"

namespace usql::codegen {

// The node's own span, or that of the nearest input that has one.
Span span_of(const plan::Node& node);

// An operator's id is its place among the plan's live nodes, from 1.
rt::Report describe_job(const plan::Plan& plan, const Sources& sources, Places& places);

}  // namespace usql::codegen
