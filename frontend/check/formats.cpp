#include "frontend/check/formats.h"

#include <algorithm>

#include "frontend/check/expressions.h"
#include "runtime/abi/text.h"

namespace usql::check {
namespace {

constexpr Message kUnknownFormat{"unknown-format", "there is no {}.{}"};
constexpr Message kWrongDirection{"unknown-format", "{} needs one of the {}"};
constexpr Message kNotCalled{"unknown-format", "{}.{} needs parentheses, even with no arguments"};
constexpr Message kUnknownParameter{"format-parameter", "{} has no parameter '{}'"};
constexpr Message kFixedDelimiter{"format-parameter",
                                  "the delimiter of {0}.{1} is fixed; use {0}.Text(delimiter : ...) for another"};
constexpr Message kRepeatedParameter{"format-parameter", "parameter '{}' is given twice"};
constexpr Message kTooManyArguments{"format-parameter", "{} has only {} parameters"};
constexpr Message kCharFormat{"format-parameter", "charFormat must be \"uint16\" or \"string\""};

std::string family_of(Direction direction) { return direction == Direction::kRead ? "Extractors" : "Outputters"; }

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
      const std::string name = argument.name                  ? argument.name->text
                               : is_encoding(*argument.value) ? "encoding"
                               : i < names.size()             ? names[i]
                                                              : "";
      if (name.empty()) {
        context_.report(span, kTooManyArguments, callee, names.size());
      } else if (name == "delimiter" && format != "Text") {
        context_.report(span, kFixedDelimiter, family, format);
      } else if (!std::ranges::contains(names, name)) {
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
    const ExprPtr encoding = value("encoding", make_default(encoding_type(), {}));
    const ExprPtr page =
        encoding->op == Op::kConstant
            ? nullptr
            : context_.evaluate_constant(checker.property(encoding, "CodePage", encoding->span), "encoding");
    return page ? static_cast<int32_t>(*integer_value(*page)) : plan::TextFormat{}.code_page;
  }

 private:
  TypeRef encoding_type() const { return context_.library.find_type("System.Text.Encoding"); }

  // An encoding is known by its type wherever it stands, as in `Extractors.Tsv(Encoding.Unicode)`.
  bool is_encoding(const ast::Expression& argument) {
    const size_t reported = context_.diagnostics.count();
    TypeRef type = ExpressionChecker(context_).check(argument)->type;
    context_.diagnostics.truncate(reported);
    return type == encoding_type();
  }

  Context& context_;
  std::map<std::string, const ast::Expression*> given_;
};

bool may_be_set(const ExprPtr& value) { return value->op != Op::kConstant || value->constant != Constant{}; }

plan::TextFormat check_text_format(Context& context, const ast::Call& call, const std::string& name,
                                   Direction direction, Span span) {
  const ExprPtr no_text = make_default(Type::of(Type::kString), span);
  TextArguments arguments(context);
  arguments.collect(call, family_of(direction), name, parameter_names(direction));
  plan::TextFormat format{
      .delimiter = arguments.value("delimiter", make_integer(Type::of(Type::kChar), name == "Tsv" ? '\t' : ',', span)),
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
  return format;
}

ExprPtr check_format_object(Context& context, const ast::Expression& expression, Direction direction) {
  const std::string interface = direction == Direction::kRead ? "IExtractor" : "IOutputter";
  const ExprPtr object = ExpressionChecker(context).check(
      expression, context.library.find_type("Microsoft.Analytics.Interfaces." + interface));
  context.require_start_up_value(object, "a USING clause");
  return object;
}

}  // namespace

std::optional<Format> check_format(Context& context, const ast::Expression& expression, Direction direction) {
  const bool reads = direction == Direction::kRead;
  const std::string family = family_of(direction);
  const auto* call = std::get_if<ast::Call>(&expression.node);
  const auto* access = call ? std::get_if<ast::MemberAccess>(&call->callee->node) : nullptr;
  const std::string_view written = access ? last_part(*access->object) : "";
  const size_t reported = context.diagnostics.count();
  std::vector<std::string> known = {"Csv", "Tsv", "Text"};
  const bool is_text = written == family && std::ranges::contains(known, access->name.text);
  if (TypeRef factories = context.library.find_type("Microsoft.Analytics.Defaults." + family))
    known.append_range(context.library.member_names(factories));
  Format format;
  if (is_text) {
    format.text = check_text_format(context, *call, access->name.text, direction, expression.span);
  } else if (written == family_of(reads ? Direction::kWrite : Direction::kRead)) {
    context.report(access->object->span, kWrongDirection, reads ? "EXTRACT" : "OUTPUT", family).fix_it(family);
  } else if (written == family && access->name.text == "Orc") {
    context.report(expression.span, kNotSupported, access->name.text);
  } else if (written == family && !std::ranges::contains(known, access->name.text)) {
    context.report(access->name.span, kUnknownFormat, family, access->name.text).suggest(access->name.text, known);
  } else if (const auto* bare = std::get_if<ast::MemberAccess>(&expression.node);
             bare && last_part(*bare->object) == family) {
    context.report(bare->name.span, kNotCalled, family, bare->name.text).fix_it(bare->name.text + "()");
  } else {
    format.object = check_format_object(context, expression, direction);
  }
  return context.diagnostics.has_errors(reported) ? std::nullopt : std::optional(format);
}

}  // namespace usql::check
