#include "frontend/check/definitions.h"

#include <algorithm>

#include "frontend/syntax/parse.h"

namespace usql::check {
namespace {

constexpr ptrdiff_t kLongestName = 128;

constexpr Message kBadName{"bad-name", "'{}' cannot be the name of this {}"};
constexpr Message kOtherAccount{"bad-name", "a name with an account can only be read"};
constexpr Message kLongName{"bad-name", "a name can have at most 128 characters"};
constexpr Message kUnknownObject{"unknown-object", "{}"};
constexpr Message kRefused{"catalog", "{}"};

bool is_too_long(std::string_view name) {
  return std::ranges::count_if(name, [](char c) { return (c & 0xC0) != 0x80; }) > kLongestName;
}

}  // namespace

std::string kind_name(ast::ObjectKind kind) {
  constexpr std::string_view kNames[] = {
      catalog::kDatabase, catalog::kSchema, catalog::kTable, "view",        "type",       "function",
      "procedure",        "package",        "assembly",      "data source", "credential", "statistics"};
  return std::string(kNames[static_cast<size_t>(kind)]);
}

std::optional<catalog::Name> Definitions::resolve(const ast::ObjectName& written, std::string_view kind,
                                                  bool is_written_to) {
  const Scope& scope = context_.scope;
  const bool is_in_database = kind == "assembly" || kind == "data source" || kind == "credential";
  catalog::Name name{scope.database};
  std::vector<std::string*> parts{&name.database};
  if (kind != catalog::kDatabase && !is_in_database) parts.push_back(&(name.schema = scope.schema));
  if (kind != catalog::kDatabase && kind != catalog::kSchema) parts.push_back(&name.object);

  const size_t count = written.parts.size();
  bool is_sound = count <= parts.size() + 1;
  for (size_t from_end = 1; from_end <= std::min(count, parts.size()); ++from_end) {
    std::string& part = *parts[parts.size() - from_end];
    part = written.parts[count - from_end].text;
    if (part.empty() && &part == &name.schema && from_end > 1) part = catalog::kDefaultSchema;
    is_sound &= !part.empty() && !context_.is_variable(written.parts[count - from_end]);
  }
  if (!is_sound) {
    context_.report(written.span, kBadName, context_.diagnostics.sources().text(written.span), kind);
  } else if (count > parts.size() && is_written_to) {
    context_.report(written.span, kOtherAccount);
  } else {
    return name;
  }
  return std::nullopt;
}

catalog::Catalog& Definitions::catalog() {
  if (catalog_ == nullptr) catalog_ = context_.environment.open_catalog();
  return *catalog_;
}

std::optional<catalog::Object> Definitions::find(const catalog::Name& name) {
  context_.plan.consulted.insert(name);
  return catalog().find(name);
}

std::optional<catalog::Object> Definitions::require(const ast::ObjectName& written,
                                                    std::initializer_list<std::string_view> kinds, bool is_written_to) {
  const std::optional<catalog::Name> name = resolve(written, *kinds.begin(), is_written_to);
  return name ? require(*name, kinds, written.span) : std::nullopt;
}

std::optional<catalog::Object> Definitions::require(const catalog::Name& name,
                                                    std::initializer_list<std::string_view> kinds, Span span) {
  std::optional<catalog::Object> found = find(name);
  try {
    if (!found || !std::ranges::contains(kinds, found->kind)) found = catalog().require(name, *kinds.begin());
  } catch (const catalog::Refusal& refusal) {
    Diagnostic& error = context_.report(span, kUnknownObject, refusal.what());
    if (found) return std::nullopt;
    const auto last_part = [](const catalog::Name& each) {
      return !each.object.empty() ? each.object : !each.schema.empty() ? each.schema : each.database;
    };
    std::vector<std::string> neighbours;
    for (const catalog::Object& other : catalog().objects_in({})) {
      if (!std::ranges::contains(kinds, other.kind)) continue;
      if (other.name.container() == name.container()) neighbours.push_back(last_part(other.name));
      if (last_part(other.name) == last_part(name)) error.note(fmt::format("there is one named {}", other.name.text()));
    }
    error.suggest(last_part(name), neighbours).replacement.clear();
    if (catalog().generation() == 0)
      error.note("no job has made a catalog under this data root; is --data-root right?");
    return std::nullopt;
  }
  if (expected_.emplace(name, found->definition, context_.guard).second)
    take({catalog::Action::kExpect, found->kind, name, found->definition}, span);
  return found;
}

const ast::CatalogStatement* Definitions::parse(const std::string& source_name, const std::string& text) {
  const ast::Statement*& statement = parsed_.statements[text];
  if (statement == nullptr) {
    const size_t reported = context_.diagnostics.count();
    Sources& sources = context_.host.sources;
    const ast::Script& script =
        parsed_.scripts.emplace_back(parse_script(sources, sources.add(source_name, text), context_.diagnostics));
    if (context_.diagnostics.has_errors(reported) || script.statements.empty()) return nullptr;
    statement = script.statements.data();
  }
  const auto* node = std::get_if<ast::Catalog>(&statement->node);
  return node ? node->statement.get() : nullptr;
}

ExprPtr Definitions::take(catalog::Step step, Span span, ExprList label) {
  plan::Plan& plan = context_.plan;
  if (std::ranges::any_of(label, failed)) return make_error(span);
  if (step.changes_definitions()) {
    const catalog::Name& name = step.name;
    if (std::ranges::any_of(
            std::array{name.database, name.schema, step.action == catalog::Action::kRename ? step.text : name.object},
            is_too_long))
      return context_.fail(span, kLongName);
    find(step.name);
    try {
      catalog().apply(step);
    } catch (const catalog::Refusal& refusal) {
      return context_.fail(span, kRefused, refusal.what());
    }
    applied_.push_back(plan.steps.size());
    // The job may take this step where the checker later undoes it, or the other way round.
    expected_.clear();
  }
  const auto index = static_cast<uint32_t>(plan.steps.size());
  plan.steps.push_back({std::move(step), static_cast<uint32_t>(plan.variables.size())});
  return context_.add_variable("catalog", make(Op::kCatalogStep, Type::of(Type::kLong), span, std::move(label), index));
}

void Definitions::create(const ast::NewObject& written, std::string_view kind, const ast::Statement& statement,
                         std::vector<catalog::Part> parts, std::string definition) {
  if (written.is_script_bound) {
    const ast::Name& name = written.name.parts[0];
    const ast::CatalogStatement* node = std::get<ast::Catalog>(statement.node).statement.get();
    if (context_.claim(name))
      context_.scope.bound[name.text] = std::make_shared<const BoundObject>(node, context_.scope);
    return;
  }
  const std::optional<catalog::Name> name = resolve(written.name, kind, true);
  if (!name) return;
  if (definition.empty() && !name->object.empty()) {
    definition = context_.diagnostics.sources().text(statement.span);
    // Messages about it then point into the script.
    parsed_.statements[definition] = &statement;
  }
  take({catalog::Action::kCreate, std::string(kind), *name, std::move(definition), written.if_not_exists,
        std::move(parts)},
       written.name.span);
}

std::vector<size_t> Definitions::undo_since(size_t count) {
  std::vector<size_t> undone(applied_.begin() + static_cast<ptrdiff_t>(count), applied_.end());
  if (undone.empty()) return undone;
  applied_.resize(count);
  catalog_ = nullptr;
  redo(std::exchange(applied_, {}));
  return undone;
}

void Definitions::redo(const std::vector<size_t>& changes) {
  for (const size_t index : changes) catalog().apply(context_.plan.steps[index].step);
  applied_.append_range(changes);
}

}  // namespace usql::check
