// Assemblies, which are C++ source, and resources.
#include <algorithm>

#include "frontend/check/statements.h"
#include "stdlib/text/ascii.h"

namespace usql::check {
namespace {

constexpr std::string_view kAssembly = "assembly";
// The catalog holds an assembly's files, and is copied by each commit.
constexpr size_t kLargestAssembly = size_t{16} << 20;

constexpr Message kBadResource{"bad-resource", "cannot deploy \"{}\": {}"};
constexpr Message kBadAssemblyFile{"bad-assembly", "cannot put \"{}\" in an assembly: {}"};
constexpr Message kBadAssembly{"bad-assembly", "assembly '{}' does not compile"};
constexpr Message kTwoVersions{"bad-assembly", "this script already references another version of assembly '{}'"};

std::optional<std::string> constant_text(Context& context, const ast::Expression& written, std::string_view what) {
  const ExprPtr value =
      context.evaluate_constant(ExpressionChecker(context).check(written, Type::of(Type::kString)), what);
  return value ? std::optional(value->constant.text.value_or("")) : std::nullopt;
}

void deploy(Context& context, plan::Resource resource, Span span) {
  std::vector<plan::Resource>& resources = context.plan.resources;
  const auto namesake = std::ranges::find(resources, resource.name, &plan::Resource::name);
  if (namesake == resources.end()) return resources.push_back(std::move(resource));
  if (namesake->bytes != resource.bytes)
    context.report(span, kBadResource, resource.name, "another resource has the same file name");
}

// Throws std::runtime_error with the cause.
std::string bytes_of(std::string_view digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    const int high = ascii::hex_value(digits[at]);
    const int low = at + 1 < digits.size() ? ascii::hex_value(digits[at + 1]) : -1;
    if (high < 0 || low < 0) throw std::runtime_error("its bytes need two hexadecimal digits each");
    bytes += static_cast<char>(high * 16 + low);
  }
  return bytes;
}

// Returns whether there was no error.
bool add_file(Context& context, const ast::AssemblyFile& written, std::vector<catalog::Part>& files, Span span) {
  const std::optional<std::string> path = written.path ? constant_text(context, *written.path, "a path") : "0x...";
  const std::optional<std::string> name = written.name ? constant_text(context, *written.name, "a file's name") : "";
  if (!path || !name) return false;
  try {
    plan::Resource file = written.path ? context.environment.read_resource(*path)
                                       : plan::Resource{"assembly.cpp", "", bytes_of(written.hex_digits)};
    if (written.path) context.plan.files_read.push_back(file.path);
    if (written.name) file.name = *name;
    size_t size = file.bytes.size();
    for (const catalog::Part& other : files) size += other.value.size();
    const char* fault =
        files.empty() && file.bytes.starts_with("MZ")
            ? "it is a .NET library, and an assembly is C++ source here; docs/code-behind.md says how to port one"
        : file.name.find_first_not_of('.') == std::string::npos ||
                file.name.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos
            ? "its name must be a file's, with no folder"
        : std::ranges::contains(files, file.name, &catalog::Part::name) ? "another of its files has the same name"
        : size > kLargestAssembly ? "its files would have more than 16 MB in all; use DEPLOY RESOURCE for data"
                                  : nullptr;
    if (fault != nullptr) throw std::runtime_error(fault);
    files.push_back({"file", std::move(file.name), std::move(file.bytes)});
    return true;
  } catch (const std::runtime_error& error) {
    context.report(written.path ? written.path->span : span, kBadAssemblyFile, *path, error.what());
    return false;
  }
}

}  // namespace

// The editor of the original service wrapped a script's C# in an assembly with the last prefix.
bool StatementChecker::is_built_in_assembly(const ast::ObjectName& name) {
  static const std::set<std::string> kBuiltIn = {"Newtonsoft.Json", "Microsoft.Analytics.Samples.Formats", "Avro",
                                                 "log4net", "Microsoft.Hadoop.Avro"};
  return kBuiltIn.contains(name.parts.back().text) || name.parts.back().text.starts_with("__codeBehind");
}

void StatementChecker::run(const ast::CreateAssembly& node, const ast::Statement& statement) {
  if (is_built_in_assembly(node.object.name)) return;
  std::vector<catalog::Part> files;
  const size_t reported = context_.diagnostics.count();
  if (!add_file(context_, node.source, files, node.object.name.span)) {
    // With IF NOT EXISTS, the job can do without the file as long as it finds the assembly.
    const std::optional<catalog::Name> name = definitions().resolve(node.object.name, kAssembly);
    if (!node.object.if_not_exists || !name || !definitions().find(*name)) return;
    context_.diagnostics.truncate(reported);
    context_.plan.depends_on_files = true;
    return (void)definitions().require(*name, {kAssembly}, node.object.name.span);
  }
  for (const ast::AssemblyFile& file : node.additional_files) add_file(context_, file, files, node.object.name.span);
  std::string definition = "CREATE ASSEMBLY " + catalog::quoted_name(node.object.name.parts.back().text) + ";";
  for (const catalog::Part& file : files)
    definition += fmt::format("\n// {}: {} bytes, {}", file.name, file.value.size(), catalog::guid_of(file.value));
  definitions().create(node.object, kAssembly, statement, std::move(files), std::move(definition));
}

void StatementChecker::check_node(const ast::ReferenceAssembly& node, Span span) {
  if (node.is_system || is_built_in_assembly(node.name)) return;
  const std::optional<catalog::Object> assembly = definitions().require(node.name, {kAssembly});
  if (!assembly) return;
  const std::string name = assembly->name.text();
  const auto [known, is_new] = context_.assemblies.emplace(name, assembly->definition);
  if (known->second != assembly->definition) context_.report(span, kTwoVersions, name);
  if (!is_new) return;
  const std::vector<catalog::Part> files = definitions().catalog().parts_of(*assembly);
  if (!context_.host.add_assembly(name, files)) context_.report(span, kBadAssembly, name);
  for (size_t i = 1; i < files.size(); ++i) {
    // Sources of different assemblies may share a name.
    if (std::ranges::none_of(std::array{".h", ".hpp", ".cpp"},
                             [&](const char* end) { return files[i].name.ends_with(end); }))
      deploy(context_, {files[i].name, "", files[i].value}, span);
  }
}

void StatementChecker::run(const ast::DeployResource& node, const ast::Statement&) {
  for (const ast::ExpressionPtr& written : node.paths) {
    const std::optional<std::string> path = constant_text(context_, *written, "a resource's path");
    if (!path) continue;
    try {
      plan::Resource resource = context_.environment.read_resource(*path);
      context_.plan.files_read.push_back(resource.path);
      deploy(context_, std::move(resource), written->span);
    } catch (const std::runtime_error& error) {
      context_.report(written->span, kBadResource, *path, error.what());
    }
  }
}

}  // namespace usql::check
