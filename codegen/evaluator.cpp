#include "codegen/evaluator.h"

#include "codegen/backend/jit.h"
#include "codegen/expressions/emitter.h"
#include "runtime/io/input.h"
#include "runtime/job/job.h"
#include "stdlib/core/exception.h"
#include "stdlib/text/bytes.h"

namespace usql::codegen {
namespace {

// Null for a type that a Constant cannot hold.
ExprPtr constant_from(const Slot& slot, TypeRef type, Span span) {
  if (type->kind == Type::kString) {
    const auto text = usql::load<String>(&slot);
    return text.is_null() ? make_default(type, span) : make_string(std::string(text.view()), span);
  }
  if (!type->is_value_type()) return nullptr;
  Constant constant;
  std::memcpy(constant.words.data(), &slot, type->core()->size() + (type->kind == Type::kNullable ? 1 : 0));
  return make({.op = Op::kConstant, .type = type, .span = span, .constant = constant});
}

// Asks about files as a job would, by way of one that never runs.
template <class Ask>
auto ask_job(const std::string& data_root, Ask ask) -> std::optional<decltype(ask(std::declval<rt::Job&>()))> {
  const rt::Site nowhere{};
  const rt::Program program{.script_name = "", .site_count = 1, .sites = &nowhere};
  try {
    rt::Job job(program, {.data_root = data_root, .memory = uint64_t{1} << 30});
    return ask(job);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

Evaluator::Evaluator(const Library& library, std::string data_root)
    : library_(library), data_root_(std::move(data_root)) {}

Evaluator::~Evaluator() = default;

ExprPtr Evaluator::built_value(const plan::Variable& parameter) {
  TypeRef type = parameter.value->type;
  Slot value;
  bool given = false;
  const rt::Parameter declared{{parameter.name.c_str(), scalar_type(type), type->kind == Type::kNullable ? 1U : 0U},
                               "",
                               parameter.built_value->c_str(),
                               &value,
                               &given};
  Arena arena;
  rt::bind_parameters({}, {.parameter_count = 1, .parameters = &declared}, arena);
  const ExprPtr constant = constant_from(value, type, parameter.value->span);
  return constant ? constant : parameter.value;
}

ExprPtr Evaluator::file_fact(const plan::Plan& plan, const Expr& node) {
  const ExprPtr path = plan::evaluate(*this, plan, node.operands[0]).value;
  int64_t value = 0;
  const bool exists = path && ask_job(data_root_, [&](rt::Job& job) {
                                const String text = copy(job.worker(0).lasting_arena, path->constant.text.value_or(""));
                                return rt::usql_file_fact(&job, &text, static_cast<rt::FileFact>(node.id), &value);
                              }).value_or(false);
  if (node.type->kind == Type::kBool) return make_bool(exists, node.span);
  return exists ? make_nullable(make_integer(node.type->core(), value, node.span)) : make_default(node.type, node.span);
}

std::unique_ptr<catalog::Catalog> Evaluator::open_catalog() {
  if (!snapshot_) snapshot_.emplace(data_root_);
  // The checker may be starting on another plan.
  stepped_ = nullptr;
  results_.clear();
  return snapshot_->open();
}

ExprPtr Evaluator::catalog_step(const plan::Plan& plan, const Expr& node) {
  if (!stepped_) stepped_ = open_catalog();
  while (results_.size() <= node.id) {
    const auto& [step, id] = plan.steps[results_.size()];
    const plan::Variable& variable = plan.variables[id];
    const ExprPtr holds = variable.guard ? plan::evaluate(*this, plan, variable.guard).value : make_bool(true, {});
    int64_t result = 0;
    if (holds && integer_value(*holds) == 1 && step.action < catalog::Action::kListFiles) {
      catalog::Label label;
      for (const ExprPtr& operand : variable.value->operands) {
        const ExprPtr text = plan::evaluate(*this, plan, operand).value;
        label.push_back(text ? text->constant.text : std::nullopt);
      }
      try {
        result = stepped_->apply(step, label);
      } catch (const catalog::Refusal&) {
        // The job will say so, if it still holds then.
        result = 0;
      }
    }
    results_.push_back(result);
  }
  return make_integer(node.type, results_[node.id], node.span);
}

std::optional<uint64_t> Evaluator::input_size(const std::string& path) {
  return ask_job(data_root_, [&](rt::Job& job) {
    const rt::PathPattern pattern = rt::parse_path_pattern(path);
    std::string wildcards = pattern.literals[0];
    for (size_t i = 1; i < pattern.literals.size(); ++i) wildcards += "{*}" + pattern.literals[i];
    const String text = copy(job.worker(0).lasting_arena, wildcards);
    uint64_t size = 0;
    for (const rt::InputFile& file : rt::find_input_files(job, {.path_count = 1, .paths = &text, .enabled = 1}))
      size += file.size;
    return size;
  });
}

plan::Resource Evaluator::read_resource(const std::string& path) {
  constexpr uint64_t kLargestResource = uint64_t{400} << 20;
  const auto file = ask_job(data_root_, [&](rt::Job& job) {
    const String text = copy(job.worker(0).lasting_arena, path);
    return rt::find_input_files(job, {.path_count = 1, .paths = &text, .enabled = 1});
  });
  if (!file || file->size() != 1) throw std::runtime_error("there is no such file under the data root");
  const rt::InputFile& found = file->front();
  if (found.size > kLargestResource) throw std::runtime_error("it is larger than the limit of 400 MB");
  std::string bytes(found.size, '\0');
  bytes.resize(rt::open_plain_input(found)->read(0, bytes.data(), bytes.size()));
  return {path.substr(path.find_last_of("/\\") + 1), found.path, std::move(bytes)};
}

plan::Evaluation Evaluator::evaluate(const plan::Plan& plan, const ExprPtr& expression) {
  ir::Module module;
  Unit unit(module, plan, library_, {expression}, nullptr);
  // Such an error has been reported already.
  const auto has_error = [](const Expr& node) { return node.type->is_error(); };
  if (any_node(*expression, has_error)) return {};
  for (const uint32_t id : unit.used_variables()) {
    if (any_node(*plan.variables[id].value, has_error)) return {};
  }

  const std::string name = "usql.evaluate" + std::to_string(++evaluations_);
  module.export_symbol(unit.define(name, ir::Heat::kCold, ir::Type::kVoid, 1, [&](Frame& frame) {
    // Guards are ignored: the expression is asked for as it would be where its own branch is taken.
    for (const uint32_t id : unit.used_variables()) {
      const plan::Variable& variable = plan.variables[id];
      const ExprPtr value = variable.built_value                     ? built_value(variable)
                            : variable.value->op == Op::kFileFact    ? file_fact(plan, *variable.value)
                            : variable.value->op == Op::kCatalogStep ? catalog_step(plan, *variable.value)
                                                                     : variable.value;
      codegen::evaluate(frame, value).store(frame.b.address(unit.variable(id)));
    }
    codegen::evaluate(frame, expression).store(frame.b.parameter(1));
  }));
  if (!jit_) jit_ = std::make_unique<Jit>();
  std::vector<Memoized*> locals(unit.locals_size() / sizeof(void*) + 1);
  rt::WorkerState worker{.locals = reinterpret_cast<char*>(locals.data())};
  Slot result;
  plan::Evaluation evaluation;
  try {
    reinterpret_cast<void (*)(rt::WorkerState*, Slot*)>(jit_->load(module, name))(&worker, &result);
    evaluation.value = constant_from(result, expression->type, expression->span);
  } catch (const DotNetException& error) {
    evaluation.exception = error.what();
  }
  for (const Memoized* kept : std::span(locals).first(unit.memo_count())) delete kept;
  return evaluation;
}

}  // namespace usql::codegen
