#include "codegen/operators/manifest.h"

#include <xxhash.h>

#include <algorithm>

#include "frontend/plan/explain.h"
#include "runtime/formats/json/values.h"
#include "runtime/job/errors.h"

namespace usql::codegen {
namespace {

using rt::concat;
using rt::json::quoted;
using Texts = std::vector<std::string>;

std::string array_of(const Texts& values) {
  std::string json = "[";
  for (const std::string& value : values) json += concat(json.size() == 1 ? "" : ",", value);
  return json + "]";
}

void add_once(Texts& values, const std::string& value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

// A path that depends on a parameter is given as its expression.
void add_path(Texts& values, const plan::Plan& plan, const Expr& path) {
  if (path.op != Op::kConstant)
    return add_once(values, concat("{\"expression\":", quoted(plan::describe(plan, path)), '}'));
  if (path.constant.text != "") add_once(values, quoted(path.constant.text.value_or("")));
}

std::string hash_sources(const plan::Plan& plan, const rt::Report& description) {
  std::string all;
  for (const rt::Report::Source& source : description.sources) all += concat(source.text.size(), ':', source.text);
  for (const plan::Resource& resource : plan.resources) all += concat(resource.bytes.size(), ':', resource.bytes);
  const XXH128_hash_t hash = XXH3_128bits(all.data(), all.size());
  std::string text = "xxh128:";
  for (const uint64_t half : {hash.high64, hash.low64}) {
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[half >> shift & 15];
  }
  return text;
}

}  // namespace

std::string write_manifest(const plan::Plan& plan, const rt::Report& description, const ProgramOptions& options) {
  Texts parameters, inputs, outputs, tables_read, tables_written, libraries;
  for (const plan::Variable& variable : plan.variables) {
    if (!variable.is_external) continue;
    parameters.push_back(
        concat("{\"name\":", quoted(variable.name.substr(variable.name.starts_with('@') ? 1 : 0)),
               ",\"type\":", quoted(variable.value->type->spelling()), ",\"default\":", quoted(variable.default_text),
               ",\"built_value\":", variable.built_value ? quoted(*variable.built_value) : "null", '}'));
  }
  for (const plan::Node* node : plan.live_nodes()) {
    if (const plan::Scan* scan = node->as<plan::Scan>()) {
      for (const ExprPtr& path : scan->paths) add_path(scan->table ? tables_read : inputs, plan, *path);
    } else if (const plan::Output* output = node->as<plan::Output>()) {
      add_path(output->is_to_catalog ? tables_written : outputs, plan, *output->path);
    }
  }
  for (const std::string& name : options.shared_libraries) libraries.push_back(quoted(name));
  return concat("{\"script\":", quoted(description.sources.front().name), ",\"compiler\":", quoted(options.compiler),
                ",\"source_hash\":", quoted(hash_sources(plan, description)), ",\"cpu\":", quoted(options.cpu),
                ",\"shared_libraries\":", array_of(libraries), ",\"parameters\":", array_of(parameters),
                ",\"inputs\":", array_of(inputs), ",\"outputs\":", array_of(outputs),
                ",\"tables_read\":", array_of(tables_read), ",\"tables_written\":", array_of(tables_written), '}');
}

}  // namespace usql::codegen
