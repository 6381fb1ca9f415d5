#include "frontend/check/formats.h"

#include <algorithm>

#include "frontend/check/expressions.h"
#include "runtime/abi/text.h"

namespace usql::check {
namespace {

constexpr Message kUnknownFormat{"unknown-format", "there is no {}.{}"};
constexpr Message kWrongDirection{"unknown-format", "{} needs one of the {}"};
constexpr Message kUnknownParameter{"format-parameter", "{} has no parameter '{}'"};
constexpr Message kFixedDelimiter{"format-parameter",
                                  "the delimiter of {0}.{1} is fixed; use {0}.Text(delimiter : ...) for another"};
constexpr Message kRepeatedParameter{"format-parameter", "parameter '{}' is given twice"};
constexpr Message kTooManyArguments{"format-parameter", "{} has only {} parameters"};
constexpr Message kCharFormat{"format-parameter", "charFormat must be \"uint16\" or \"string\""};

// In the order of positional arguments.
std::vector<std::string> parameter_names(Direction direction) {
  if (direction == Direction::kRead) {
    return {"delimiter", "rowDelimiter", "escapeCharacter", "nullEscape", "encoding",
            "quoting",   "silent",       "skipFirstNRows",  "charFormat"};
  }
  return {"delimiter", "rowDelimiter", "escapeCharacter", "nullEscape",  "dateTimeFormat",
          "encoding",  "quoting",      "charFormat",      "outputHeader"};
}

// "Extractors" in `Extractors.Csv`, however fully it is qualified.
std::string_view last_part(const ast::Expression& expression) {
  if (const auto* identifier = std::get_if<ast::Identifier>(&expression.node)) return identifier->name.text;
  const auto* access = std::get_if<ast::MemberAccess>(&expression.node);
  return access ? std::string_view(access->name.text) : "";
}

class TextArguments {
 public:
  explicit TextArguments(Context& context) : context_(context) {}

  void collect(const ast::Call& call, std::string_view family, const std::string& format,
               std::vector<std::string> names) {
    const std::string callee = fmt::format("{}.{}", family, format);
    if (format != "Text") names.erase(names.begin());
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const ast::Argument& argument = call.arguments[i];
      if (!argument.value) continue;
      const Span span = argument.name ? argument.name->span : argument.value->span;
      const std::string name = argument.name ? argument.name->text : i < names.size() ? names[i] : "";
      if (name.empty()) {
        context_.report(span, kTooManyArguments, callee, names.size());
      } else if (name == "delimiter" && format != "Text") {
        context_.report(span, kFixedDelimiter, family, format);
      } else if (!std::ranges::count(names, name)) {
        context_.report(span, kUnknownParameter, callee, name).suggest(name, names);
      } else if (!given_.emplace(name, argument.value.get()).second) {
        context_.report(span, kRepeatedParameter, name);
      }
    }
  }

  // An argument that is evaluated when the job starts.
  ExprPtr value(const std::string& name, const ExprPtr& otherwise) {
    const auto found = given_.find(name);
    if (found == given_.end()) return otherwise;
    const ExprPtr value = ExpressionChecker(context_).check(*found->second, otherwise->type);
    context_.require_start_up_value(value, name);
    return value;
  }

  // One that shapes the generated code.
  ExprPtr constant(const std::string& name, const ExprPtr& otherwise) {
    const ExprPtr known = context_.evaluate_constant(value(name, otherwise), name);
    return known ? known : otherwise;
  }

  int32_t code_page() {
    ExpressionChecker checker(context_);
    const ExprPtr encoding = value("encoding", make_default(context_.library.find_type("System.Text.Encoding"), {}));
    const ExprPtr page =
        encoding->op == Op::kConstant
            ? nullptr
            : context_.evaluate_constant(checker.property(encoding, "CodePage", encoding->span), "encoding");
    return page ? static_cast<int32_t>(*integer_value(*page)) : plan::TextFormat{}.code_page;
  }

 private:
  Context& context_;
  std::map<std::string, const ast::Expression*> given_;
};

bool may_be_set(const ExprPtr& value) { return value->op != Op::kConstant || value->constant != Constant{}; }

}  // namespace

std::optional<plan::TextFormat> check_format(Context& context, const ast::Expression& expression, Direction direction) {
  const bool reads = direction == Direction::kRead;
  const std::string_view family = reads ? "Extractors" : "Outputters";
  const auto* call = std::get_if<ast::Call>(&expression.node);
  const auto* access = call ? std::get_if<ast::MemberAccess>(&call->callee->node) : nullptr;
  const std::string_view written = access ? last_part(*access->object) : "";
  const size_t reported = context.diagnostics.count();
  if (written == (reads ? "Outputters" : "Extractors")) {
    context.report(access->object->span, kWrongDirection, reads ? "EXTRACT" : "OUTPUT", family)
        .fix_it(std::string(family));
  } else if (written != family) {
    context.report(expression.span, kNotSupported, reads ? "a user-defined extractor" : "a user-defined outputter")
        .note(fmt::format("built in are {0}.Csv(), {0}.Tsv() and {0}.Text()", family));
  } else if (access->name.text == "Parquet" || access->name.text == "Orc") {
    context.report(expression.span, kNotSupported, access->name.text);
  } else if (const std::vector<std::string> known = {"Csv", "Tsv", "Text"};
             !std::ranges::count(known, access->name.text)) {
    context.report(access->name.span, kUnknownFormat, family, access->name.text).suggest(access->name.text, known);
  }
  if (context.diagnostics.has_errors(reported)) return std::nullopt;

  const Span span = expression.span;
  const ExprPtr no_text = make_default(Type::of(Type::kString), span);
  TextArguments arguments(context);
  arguments.collect(*call, family, access->name.text, parameter_names(direction));
  plan::TextFormat format{
      .delimiter = arguments.value("delimiter",
                                   make_integer(Type::of(Type::kChar), access->name.text == "Tsv" ? '\t' : ',', span)),
      .row_delimiter = arguments.value("rowDelimiter", no_text),
      .escape_character = arguments.value("escapeCharacter", make_default(Type::of(Type::kChar)->or_null(), span)),
      .null_escape = arguments.value("nullEscape", no_text),
      .date_time_format = arguments.value("dateTimeFormat", no_text),
      .skip_first_rows = arguments.value("skipFirstNRows", make_default(Type::of(Type::kInt), span)),
      .output_header = arguments.value("outputHeader", make_bool(false, span)),
      .code_page = arguments.code_page()};
  const ExprPtr char_format = arguments.constant("charFormat", no_text);
  const std::string chars = char_format->constant.text.value_or("uint16");
  if (chars != "uint16" && chars != "string") context.report(char_format->span, kCharFormat);
  const std::pair<bool, rt::TextFlags> flags[] = {
      {may_be_set(arguments.constant("quoting", make_bool(true, span))), rt::kQuoting},
      {may_be_set(arguments.constant("silent", make_bool(false, span))), rt::kSilent},
      {may_be_set(format.null_escape), rt::kHasNullEscape},
      {may_be_set(format.escape_character), rt::kHasEscapeCharacter},
      {may_be_set(format.date_time_format), rt::kHasDateTimeFormat},
      {chars == "string", rt::kCharAsString},
      {context.empty_string_is_null, rt::kEmptyStringIsNull}};
  for (const auto& [is_set, flag] : flags) format.flags |= is_set ? flag : 0;
  return context.diagnostics.has_errors(reported) ? std::nullopt : std::optional(format);
}

}  // namespace usql::check
