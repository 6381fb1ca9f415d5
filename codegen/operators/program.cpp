#include "codegen/operators/program.h"

#include "codegen/ir/line_tables.h"
#include "codegen/operators/description.h"
#include "codegen/operators/files.h"
#include "codegen/operators/manifest.h"
#include "frontend/plan/explain.h"
#include "runtime/abi/catalog.h"
#include "stdlib/core/operator_call.h"

namespace usql::codegen {
namespace {

void when(Frame& frame, const ExprPtr& guard, const ir::Builder::Body& body) {
  guard ? frame.b.if_(evaluate(frame, guard).scalar(), body) : body();
}

Datum file_fact(Frame& frame, ir::Value job, const Expr& node) {
  ir::Builder& b = frame.b;
  const ir::Value path = evaluate(frame, node.operands[0]).spill();
  const ir::Value value = new_slot(b);
  frame.set_site(node.span);
  const ir::Value exists = b.call(USQL_HELPER(usql_file_fact), job, path, node.id, value);
  if (node.type->kind == Type::kBool) return {node.type, {exists}};
  return {node.type, {b.select(exists, b.load(ir::Type::kI64, value), b.i64(0)), exists}};
}

Datum catalog_step(Frame& frame, ir::Value job, const Expr& node) {
  ir::Builder& b = frame.b;
  const ir::Value label = b.stack(sizeof(String) * node.operands.size());
  for (size_t i = 0; i < node.operands.size(); ++i) evaluate(frame, node.operands[i]).store(label + sizeof(String) * i);
  const std::string step = frame.unit.plan.steps[node.id].step.encode();
  frame.set_site(node.span);
  return {
      node.type,
      {b.call(USQL_HELPER(usql_catalog_step), job, b.module().text(step), step.size(), label, node.operands.size())}};
}

class ProgramGenerator {
 public:
  ProgramGenerator(Unit& unit, const std::vector<plan::Node*>& live)
      : unit_(unit), module_(unit.module), plan_(unit.plan), live_(live) {}

  ir::Symbol generate(const Sources& sources, const ProgramOptions& options) {
    const ir::Data parameters = parameter_table();
    Graph graph(unit_, live_);
    const ir::Symbol start = module_.define(
        "usql.start", ir::Heat::kCold, ir::Type::kVoid, {ir::Type::kPtr, ir::Type::kPtr}, [&](ir::Builder& b) {
          Frame frame(unit_, b, b.parameter(1), b.parameter(1) + offsetof(rt::WorkerState, lasting_arena));
          start_up(frame, b.parameter(0));
          graph.create(frame, b.parameter(0));
        });
    ir::Data sites;
    for (const rt::Site& site : unit_.places.sites()) sites.append(site);
    const rt::Report description = describe_job(plan_, sources, unit_.places);
    ir::Data names;
    for (const rt::Report::Source& source : description.sources)
      names.pointers[names.append(nullptr)] = module_.text(source.name);
    ir::Data program;
    program.append(rt::Program{.locals_size = unit_.locals_size(),
                               .memo_count = unit_.memo_count(),
                               .site_count = unit_.places.sites().size(),
                               .parameter_count = given_.size(),
                               .single_worker = options.single_worker,
                               .has_code_behind = !options.code_behind.empty(),
                               .row_counts_offset = graph.row_counts_offset()});
    program.pointers = {{offsetof(rt::Program, script_name), module_.text(description.sources.front().name)},
                        {offsetof(rt::Program, source_names), module_.constant(names)},
                        {offsetof(rt::Program, description), module_.text(rt::to_json(description))},
                        {offsetof(rt::Program, cpu), module_.text(options.cpu)},
                        {offsetof(rt::Program, cpu_features), module_.text(options.cpu_features)},
                        {offsetof(rt::Program, files_help), module_.text(files_help())},
                        {offsetof(rt::Program, start), start},
                        {offsetof(rt::Program, sites), module_.constant(sites)},
                        {offsetof(rt::Program, parameters), module_.constant(parameters)}};
    const ir::Symbol manifest = module_.text(write_manifest(plan_, description, options));
    module_.export_symbol(module_.define("usql_manifest", ir::Heat::kCold, ir::Type::kPtr, {},
                                         [&](ir::Builder& b) { b.return_(b.address(manifest)); }));
    return module_.constant(program);
  }

 private:
  ir::Data parameter_table() {
    ir::Data table;
    for (uint32_t id = 0; id < plan_.variables.size(); ++id) {
      const plan::Variable& variable = plan_.variables[id];
      if (!variable.is_external) continue;
      const size_t offset = table.append(rt::Parameter{});
      put_column(module_, table, offset, variable.name, variable.value->type);
      table.pointers[offset + offsetof(rt::Parameter, default_text)] = module_.text(variable.default_text);
      if (variable.built_value)
        table.pointers[offset + offsetof(rt::Parameter, built_value)] = module_.text(*variable.built_value);
      table.pointers[offset + offsetof(rt::Parameter, value)] = unit_.variable(id);
      table.pointers[offset + offsetof(rt::Parameter, given)] = given_[id] = module_.zeroed(sizeof(bool));
    }
    return table;
  }

  // Variables and RAISE statements, in the script's order.
  void start_up(Frame& frame, ir::Value job) {
    ir::Builder& b = frame.b;
    auto raise = plan_.raises.begin();
    for (uint32_t id = 0; id <= plan_.variables.size(); ++id) {
      for (; raise != plan_.raises.end() && raise->variables_before == id; ++raise) {
        when(frame, raise->guard, [&] {
          b.call(USQL_HELPER(usql_raise), job, evaluate(frame, raise->message).spill(), raise->is_error,
                 unit_.site(raise->message->span));
        });
      }
      if (!unit_.used_variables().contains(id)) continue;
      const ExprPtr& value = plan_.variables[id].value;
      b.if_(given_.contains(id) ? !b.load(ir::Type::kBool, b.address(given_[id])) : b.boolean(true), [&] {
        when(frame, plan_.variables[id].guard, [&] {
          (value->op == Op::kFileFact      ? file_fact(frame, job, *value)
           : value->op == Op::kCatalogStep ? catalog_step(frame, job, *value)
                                           : evaluate(frame, value))
              .store(b.address(unit_.variable(id)));
        });
      });
    }
  }

  std::string files_help() const {
    std::string text;
    for (const plan::Node* node : live_) {
      const plan::Scan* scan = node->as<plan::Scan>();
      for (const ExprPtr& path : scan ? scan->paths : ExprList{})
        text += (scan->table ? "reads  table " : "reads  ") + plan::describe(plan_, *path) + "\n";
    }
    for (const plan::Node* node : plan_.outputs) {
      const plan::Output& output = *node->as<plan::Output>();
      const std::string line =
          (output.is_to_catalog ? "writes table " : "writes ") + plan::describe(plan_, *output.path) + "\n";
      if (output.path->constant.text != "" && !text.contains(line)) text += line;
    }
    return text;
  }

  Unit& unit_;
  ir::Module& module_;
  const plan::Plan& plan_;
  const std::vector<plan::Node*>& live_;
  std::map<uint32_t, ir::Symbol> given_;
};

void define_resources(ir::Module& module, const plan::Plan& plan) {
  ir::Data table;
  for (const plan::Resource& resource : plan.resources) {
    const size_t offset = table.append(Resource{.size = resource.bytes.size()});
    table.pointers[offset + offsetof(Resource, name)] = module.text(resource.name);
    table.pointers[offset + offsetof(Resource, data)] = module.text(resource.bytes);
  }
  table.append(Resource{});
  const ir::Symbol resources = module.constant(table);
  module.export_symbol(module.define("usql_resources", ir::Heat::kCold, ir::Type::kPtr, {},
                                     [&](ir::Builder& b) { b.return_(b.address(resources)); }));
}

}  // namespace

void generate_program(ir::Module& module, const plan::Plan& plan, const Library& library, const Sources& sources,
                      const ProgramOptions& options, Unit::ThunkNamer user_thunk) {
  Unit unit(module, plan, library, plan.roots(), std::move(user_thunk));
  unit.places.use_sources(sources, options.code_behind);
  const ir::Symbol program = ProgramGenerator(unit, plan.live_nodes()).generate(sources, options);
  define_resources(module, plan);
  module.export_symbol(
      module.define("main", ir::Heat::kCold, ir::Type::kI32, {ir::Type::kI32, ir::Type::kPtr}, [&](ir::Builder& b) {
        b.return_(b.call(USQL_HELPER(usql_run_job), b.parameter(0, ir::Type::kI32), b.parameter(1), program));
      }));
  module.line_tables().finish();
}

}  // namespace usql::codegen
