// A data source is stored as the statement that would make it as it now is. It names a credential, and holds no secret.
#include "frontend/check/federated.h"

#include <algorithm>

#include "frontend/check/queries.h"
#include "frontend/check/table_schema.h"
#include "runtime/remote/sql/rowset.h"
#include "stdlib/text/ascii.h"

namespace usql::check {
namespace {

constexpr std::string_view kDataSource = "data source";
constexpr std::string_view kDatabases = "Internal.Databases";

constexpr Message kUnknownProvider{"data-source", "a data source is FROM AZURESQLDB, AZURESQLDW or SQLSERVER"};
constexpr Message kUnknownOption{"data-source", "a data source has no option '{}'"};
constexpr Message kSameOption{"data-source", "{} is given twice"};
constexpr Message kNoCredential{"data-source", "a data source needs a CREDENTIAL"};
constexpr Message kBadSettings{"data-source", "this PROVIDER_STRING cannot be used: {}"};
constexpr Message kIgnoredSetting{"provider-setting", "'{}' in a PROVIDER_STRING is ignored", Severity::kWarning};
constexpr Message kUnsafeSetting{"provider-setting", "with this '{}', the connection can be overheard",
                                 Severity::kWarning};
constexpr Message kRemoteType{"column-type", "a database cannot hold values of type '{}'"};
constexpr Message kWithdrawn{"withdrawn-credential", "only the credential's name is kept; its secret is read from {}",
                             Severity::kWarning};
constexpr Message kRemoteFault{"remote-query", "{}"};
constexpr Message kRemoteName{"remote-query", "column {} of the remote query needs a name of its own"};

rt::ScalarType remote_type(TypeRef type) {
  return type->is_bytes() ? rt::ScalarType::kBytes : static_cast<rt::ScalarType>(type->core()->kind);
}

TypeRef script_type(const rt::sql::RemoteColumn& column) {
  if (column.type == rt::ScalarType::kBytes) return Type::collection(Type::kArray, Type::of(Type::kByte));
  TypeRef type = Type::of(static_cast<Type::Kind>(column.type));
  return column.is_nullable && type->is_value_type() ? type->or_null() : type;
}

std::optional<std::string> constant_text(Context& context, const ast::Expression& written, std::string_view what) {
  const ExprPtr text =
      context.evaluate_constant(ExpressionChecker(context).check(written, Type::of(Type::kString)), what);
  if (text == nullptr) return std::nullopt;
  return text->constant.text.value_or("");
}

std::string literal(std::string_view text) {
  std::string quoted = "@\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return ascii::equal_ignoring_case(word, other); });
}

struct DataSource {
  std::string provider;
  std::string credential;
  // ADO.NET's settings that have a use here, as ODBC names them.
  std::vector<rt::sql::Setting> settings;
  std::vector<TypeRef> remotable;

  // Returns whether there was no error. Warnings about a stored definition were given when it was made.
  bool apply(Context& context, const ast::DefineConnection& node, bool warns) {
    const size_t reported = context.diagnostics.count();
    if (node.provider) provider = node.provider->text;
    if (node.provider && !is_among(provider, {"AZURESQLDB", "AZURESQLDW", "SQLSERVER"}))
      context.report(node.provider->span, kUnknownProvider);
    std::set<std::string> seen;
    for (const auto& [name, value] : node.options) {
      if (!seen.insert(name.text).second) {
        context.report(name.span, kSameOption, name.text);
      } else if (const auto* named = std::get_if<ast::ObjectName>(&value)) {
        credential = named->parts.back().text;
      } else if (const auto* types = std::get_if<std::vector<ast::Type>>(&value)) {
        set_remotable(context, *types, name.span);
      } else if (name.text == "PROVIDER_STRING") {
        set_settings(context, *std::get<ast::ExpressionPtr>(value), warns);
      } else {
        context.report(name.span, kUnknownOption, name.text)
            .suggest(name.text, std::vector<std::string>{"CREDENTIAL", "PROVIDER_STRING", "REMOTABLE_TYPES"});
      }
    }
    if (credential.empty()) context.report(node.object.name.span, kNoCredential);
    return !context.diagnostics.has_errors(reported);
  }

  void set_remotable(Context& context, const std::vector<ast::Type>& types, Span span) {
    remotable.clear();
    for (const ast::Type& written : types) {
      TypeRef type = ExpressionChecker(context).type_of(written);
      if (type->is_scalar()) remotable.push_back(type);
      if (!type->is_scalar() && !type->is_error()) context.report(span, kRemoteType, type->spelling());
    }
  }

  void set_settings(Context& context, const ast::Expression& written, bool warns) {
    settings.clear();
    try {
      const std::string text = constant_text(context, written, "a PROVIDER_STRING").value_or("");
      for (const rt::sql::Setting& setting : rt::sql::parse_settings(text, "\"'")) {
        const Message* warning = add_setting(setting);
        if (warning != nullptr && warns) context.report(written.span, *warning, setting.key);
      }
    } catch (const std::runtime_error& error) {
      context.report(written.span, kBadSettings, error.what());
    }
  }

  // Only known keys pass, so a script cannot choose the driver or the host that a secret goes to.
  const Message* add_setting(const rt::sql::Setting& setting) {
    const auto& [key, value] = setting;
    const bool is_on = is_among(value, {"true", "yes", "sspi"});
    if (value.contains('\0')) throw std::runtime_error("it holds a NUL character");
    if (is_among(key, {"server", "data source", "address", "addr", "network address", "user id", "uid", "user",
                       "password", "pwd"})) {
      throw std::runtime_error(fmt::format("'{}' belongs in the credential", key));
    }
    if (is_among(key, {"trusted_connection", "integrated security"})) {
      if (is_on) throw std::runtime_error("integrated security is not supported");
    } else if (is_among(key, {"database", "initial catalog"})) {
      set("database", value);
    } else if (is_among(key, {"app", "application name"})) {
      set("app", value);
    } else if (key == "applicationintent") {
      set(key, value);
    } else if (is_among(key, {"multisubnetfailover", "encrypt", "trustservercertificate"})) {
      if (!is_on && !is_among(value, {"false", "no"})) throw std::runtime_error(key + " must be True or False");
      const bool is_unsafe = key == (is_on ? "trustservercertificate" : "encrypt");
      if (is_unsafe && !is_among(provider, {"SQLSERVER"})) return &kIgnoredSetting;
      set(key, is_on ? "yes" : "no");
      if (is_unsafe) return &kUnsafeSetting;
    } else {
      return &kIgnoredSetting;
    }
    return nullptr;
  }

  // In ADO.NET the last one wins.
  void set(const std::string& key, const std::string& value) {
    std::erase_if(settings, [&](const rt::sql::Setting& earlier) { return earlier.key == key; });
    settings.push_back({key, value});
  }

  std::string definition(std::string_view name) const {
    std::string text;
    for (const auto& [key, value] : settings) text += fmt::format("{}={};", key, literal(value).substr(1));
    std::string types;
    for (TypeRef type : remotable) types += (types.empty() ? "" : ", ") + type->spelling();
    return fmt::format(
        "CREATE DATA SOURCE {} FROM {} WITH (\n    CREDENTIAL = {},\n    PROVIDER_STRING = {},\n"
        "    REMOTABLE_TYPES = ({})\n);",
        bracketed(name), provider, bracketed(credential), literal(text), types);
  }
};

struct StoredSource {
  catalog::Name name;
  DataSource source;

  rt::sql::RemoteRowset rowset(bool is_query, std::string text) const {
    uint32_t remotable = 0;
    for (TypeRef type : source.remotable) remotable |= 1U << static_cast<uint32_t>(remote_type(type));
    return {name.object, source.credential, rt::sql::write_settings(source.settings),
            remotable,   is_query,          std::move(text)};
  }
};

std::optional<StoredSource> require_source(Context& context, const ast::ObjectName& name, bool is_written_to = false) {
  const std::optional<catalog::Object> object = context.definitions->require(name, {kDataSource}, is_written_to);
  const auto* node = object ? context.definitions->syntax_of<ast::DefineConnection>(*object) : nullptr;
  DataSource source;
  if (node == nullptr || !source.apply(context, *node, false)) return std::nullopt;
  return StoredSource{object->name, std::move(source)};
}

// Asks the server. Nothing after an error.
std::optional<std::vector<rt::sql::RemoteColumn>> describe(Context& context, const rt::sql::RemoteRowset& rowset,
                                                           Span span) {
  try {
    return rt::sql::describe(rowset);
  } catch (const std::runtime_error& error) {
    context.report(span, kRemoteFault, error.what());
    return std::nullopt;
  }
}

Rowset scan_of(Context& context, const rt::sql::RemoteRowset& rowset, const TypedColumns& columns, Span span) {
  Rowset result;
  for (const auto& [name, type] : columns)
    result.columns.push_back({"", name, context.plan.add_column(name, type), span});
  plan::Scan scan;
  // No file is opened: this names the scan in messages and plans.
  scan.paths = {make_string(fmt::format("{} on {}", rowset.is_query ? "a query" : rowset.text, rowset.source), span)};
  scan.fields = result.ids();
  scan.extractor = ExpressionChecker(context).call_static(
      kDatabases, "Query",
      {make_string(rowset.source, span), make_string(rowset.credential, span), make_string(rowset.settings, span),
       make_integer(Type::of(Type::kInt), rowset.remotable, span), make_bool(rowset.is_query, span),
       make_string(rowset.text, span)},
      span);
  result.node = context.plan.add(std::move(scan), {}, result.ids(), span);
  return QueryChecker(context).gated(result);
}

}  // namespace

void Federation::run(const ast::DefineConnection& node, const ast::Statement& statement) {
  Definitions& definitions = *context_.definitions;
  const ast::ObjectName& name = node.object.name;
  const std::string kind = kind_name(node.kind);
  if (node.kind == ast::ObjectKind::kCredential) {
    const std::string& last = name.parts.back().text;
    context_.report(name.span, kWithdrawn, rt::sql::credential_variable(last));
    if (node.is_alter) return (void)definitions.require(name, {kind}, true);
    return definitions.create(node.object, kind, statement, {}, fmt::format("CREATE CREDENTIAL {};", bracketed(last)));
  }
  std::optional<StoredSource> stored = node.is_alter ? require_source(context_, name, true) : StoredSource{};
  if (!stored || !stored->source.apply(context_, node, true)) return;
  std::string definition = stored->source.definition(name.parts.back().text);
  if (!node.is_alter) return definitions.create(node.object, kind, statement, {}, std::move(definition));
  definitions.take({catalog::Action::kReplace, kind, stored->name, std::move(definition)}, name.span);
}

void Federation::run(const ast::CreateExternalTable& node, const ast::Statement& statement) {
  Definitions& definitions = *context_.definitions;
  const std::optional<catalog::Name> name = definitions.resolve(node.object.name, kExternalTable, true);
  const std::optional<TypedColumns> columns = check_columns(context_, node.columns);
  const std::optional<StoredSource> stored = require_source(context_, node.source);
  const std::optional<std::string> location = constant_text(context_, *node.location, "a LOCATION");
  if (!name || !columns || !stored || !location) return;

  if (!definitions.find(*name)) {
    const auto remote = describe(context_, stored->rowset(false, *location), node.location->span);
    for (size_t index = 0; remote && index < columns->size(); ++index) {
      const auto& [column, type] = (*columns)[index];
      try {
        if (type->is_scalar()) rt::sql::find_column(*remote, column, remote_type(type));
      } catch (const std::runtime_error& error) {
        context_.report(node.columns[index].name.span, kRemoteFault, error.what());
      }
    }
  }
  for (size_t index = 0; index < columns->size(); ++index) {
    TypeRef type = (*columns)[index].type;
    if (!type->is_scalar()) return (void)context_.report(node.columns[index].name.span, kRemoteType, type->spelling());
  }
  definitions.create(node.object, kExternalTable, statement, parts_of(*columns),
                     fmt::format("CREATE EXTERNAL TABLE {} (\n{}\n) FROM {}.{} LOCATION {};", bracketed(name->object),
                                 text_of(*columns), bracketed(stored->name.database), bracketed(stored->name.object),
                                 literal(*location)));
}

Rowset Federation::read(const ast::External& node, Span span) {
  const std::optional<StoredSource> stored = require_source(context_, node.source);
  const std::optional<std::string> text =
      constant_text(context_, *node.text, node.is_execute ? "a query" : "a LOCATION");
  if (!stored || !text) return {};
  const rt::sql::RemoteRowset rowset = stored->rowset(node.is_execute, *text);
  const auto remote = describe(context_, rowset, node.text->span);
  if (!remote) return {};
  // The server may have other columns next time.
  context_.plan.depends_on_files = true;
  TypedColumns columns;
  for (const rt::sql::RemoteColumn& column : *remote) {
    if (column.name.empty() || std::ranges::contains(columns, column.name, &TypedColumn::name)) {
      context_.report(node.text->span, kRemoteName, columns.size() + 1);
      return {};
    }
    columns.push_back({column.name, script_type(column)});
  }
  return scan_of(context_, rowset, columns, span);
}

Rowset Federation::read(const catalog::Object& external_table, Span span) {
  const auto* node = context_.definitions->syntax_of<ast::CreateExternalTable>(external_table);
  if (node == nullptr) return {};
  const std::optional<TypedColumns> columns = check_columns(context_, node->columns);
  const std::optional<StoredSource> stored = require_source(context_, node->source);
  const std::optional<std::string> location = constant_text(context_, *node->location, "a LOCATION");
  if (!columns || !stored || !location) return {};
  return scan_of(context_, stored->rowset(false, *location), *columns, span);
}

}  // namespace usql::check
