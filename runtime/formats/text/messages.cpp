// The text of data errors.
#include "runtime/formats/text/messages.h"

#include <algorithm>

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSilentAdvice = "silent : true drops such rows, and --rejects FILE keeps them";
// The next line, or the one after a blank. Advice to skip more would lose the rows before it.
constexpr uint64_t kMostHeadingLines = 2;

// What the first bytes of a file, or zero bytes anywhere, give away.
std::string format_advice(const Dialect& dialect, const BadRow& row) {
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"\x1F\x8B", "the file looks like gzip, which is read only from a name that ends in .gz"},
      {"\x28\xB5\x2F\xFD", "the file looks like zstd, which is read only from a name that ends in .zst"},
      {"PAR1", "the file looks like Parquet; read it with Extractors.Parquet()"},
      {"PK\x03\x04", "the file looks like a zip archive or a spreadsheet; unpack it or export it as text"},
      {"\xFF\xFE\0\0"sv, "the file looks like UTF-32; pass encoding : Encoding.UTF32"},
      {"\xFE\xFF", "the file looks like big-endian UTF-16; pass encoding : Encoding.BigEndianUnicode"},
      {"\xFF\xFE", "the file looks like UTF-16; pass encoding : Encoding.Unicode"},
  };
  if (!dialect.encoding.is_utf8()) return {};
  for (const auto& [signature, advice] : kSignatures) {
    if (row.line == 1 && row.text.starts_with(signature)) return std::string(advice);
  }
  if (!row.text.contains("\0"sv)) return {};
  return "the file may be UTF-16; pass encoding : Encoding.Unicode or Encoding.BigEndianUnicode";
}

bool may_be_heading(const Dialect& dialect, const BadRow& row) {
  return row.line <= dialect.skipped_lines + kMostHeadingLines;
}

std::string heading_advice(const BadRow& row) {
  return concat("if this line is a header or a title, pass skipFirstNRows : ", row.line);
}

std::string delimiter_advice(const Dialect& dialect, const ParsedRow& fault, const BadRow& row) {
  for (const char candidate : ";\t|,: "sv) {
    size_t fields = 1;
    bool is_quoted = false;
    for (const char c : row.text) {
      is_quoted ^= c == '"';
      fields += c == candidate && !is_quoted;
    }
    // Blanks and colons turn up in titles too, so they count only where nothing else explains the line.
    const bool is_weak = candidate == ' ' || candidate == ':';
    if (fields == 1 || fields != dialect.columns.size() || dialect.delimiter.front() == candidate) continue;
    if (is_weak && fault.field_count != 1) continue;
    const std::string spelling = candidate == '\t' ? "'\\t'" : concat('\'', candidate, '\'');
    const std::string advice =
        concat("if the fields are separated by ", spelling, ", use Extractors.Text(delimiter : ", spelling, ')');
    return is_weak && may_be_heading(dialect, row) ? concat(heading_advice(row), "; ", advice) : advice;
  }
  return {};
}

std::string field_count_advice(const Dialect& dialect, const ParsedRow& fault, const BadRow& row) {
  if (fault.field_count < dialect.columns.size()) {
    return may_be_heading(dialect, row) ? concat(heading_advice(row), "; otherwise ", kSilentAdvice)
                                        : std::string(kSilentAdvice);
  }
  if (fault.field_count == dialect.columns.size() + 1 && row.text.ends_with(dialect.delimiter)) {
    return "a delimiter at the end of a row makes one more field; declare a string column for it";
  }
  if (!dialect.has(kQuoting) && row.text.contains("\""))
    return "if quotes protect delimiters here, pass quoting : true";
  if (row.text.contains('\\' + dialect.delimiter) && dialect.escape.empty()) {
    return "if a backslash protects delimiters here, pass escapeCharacter : '\\\\'";
  }
  return concat("every field must be declared, and a value that holds the delimiter",
                dialect.delimiter == "," ? ", as one with a decimal comma does," : "", " must be quoted; ",
                kSilentAdvice);
}

std::string value_advice(const Dialect& dialect, const Column& column, std::string_view field) {
  const auto has_only = [field](std::string_view set) {
    return field.find_first_not_of(set) == std::string_view::npos;
  };
  const bool has_digit = std::ranges::any_of(field, ascii::is_digit);
  const bool is_number = is_integer(column.type) || is_real(column.type);
  for (const std::string_view word : {"null", "\\N", "NA", "N/A", "#N/A", "none", "nil", "-"}) {
    if (!ascii::equal_ignoring_case(field, word)) continue;
    return concat("if this means null, pass nullEscape : @\"", field, '"',
                  column.nullable != 0 ? "" : " and make the column nullable");
  }
  if (!dialect.has(kQuoting) && field.starts_with('"')) return "the field is quoted; pass quoting : true";
  if (is_number && has_digit && field.contains(",") && has_only("0123456789+-., ")) {
    return concat("numbers take a decimal point, with no decimal comma or thousands separator; read ", column.name,
                  " as a string, and convert it with Replace and Parse");
  }
  if (is_integer(column.type) && has_digit && has_only("0123456789+- "))
    return "if the number is out of range, declare a wider type";
  if (is_number && column.type != ScalarType::kDouble && has_digit && has_only("0123456789+-.eE ")) {
    return is_integer(column.type) ? "declare the column as decimal or double" : "declare the column as double";
  }
  if (column.type == ScalarType::kDateTime && has_digit) {
    return "dates are read year first or month first; read any other form as a string, and use DateTime.ParseExact";
  }
  if (column.type == ScalarType::kChar && !dialect.has(kCharAsString)) {
    return "a char is read as its decimal code; pass charFormat : \"string\" for the character itself";
  }
  if (column.type == ScalarType::kBool && has_digit) return "a bool is true or false; read 0 and 1 as an int";
  return {};
}

}  // namespace

std::string describe(const BadRow& row, std::string_view severity, std::string_view cause, std::string_view advice) {
  const std::string number = std::to_string(row.line);
  return concat(printable(row.path, 4096), ':', number, ": ", severity, ": ", cause, '\n',
                std::string(5 - std::min<size_t>(number.size(), 5), ' '), number, " | ", printable(row.text),
                advice.empty() ? "" : "\nnote: ", advice);
}

std::string fault_cause(const Dialect& dialect, const ParsedRow& fault) {
  switch (fault.kind) {
    case RowKind::kUnclosedQuote:
      return "a quote opens on this line and is not closed in a row with the declared fields";
    case RowKind::kTextAfterQuote: return concat("field ", fault.field_count, " has text after its closing quote");
    case RowKind::kTooLong: return concat("the row is longer than ", kLargestRow >> 20, " MB");
    default:
      return concat("the row has ", counted(fault.field_count, "field"), ", but the EXTRACT declares ",
                    dialect.columns.size());
  }
}

std::string fault_advice(const Dialect& dialect, const ParsedRow& fault, const BadRow& row) {
  if (std::string advice = format_advice(dialect, row); !advice.empty()) return advice;
  if (fault.kind == RowKind::kTooLong) return "if rows end in some other way, pass rowDelimiter";
  if (std::string advice = delimiter_advice(dialect, fault, row); !advice.empty()) return advice;
  if (fault.kind == RowKind::kWrongFieldCount) return field_count_advice(dialect, fault, row);
  return concat("a quote inside quotes is written twice; if quotes are plain text here, pass quoting : false; ",
                kSilentAdvice);
}

std::string field_cause(const Column& column, String field) {
  const std::string subject = concat("column '", column.name, "' is of type ", type_name(column));
  if (field.is_null()) return subject + ", but its field is empty or null";
  return concat(subject, ", but its field is '", printable(field.view(), 100), '\'');
}

std::string field_advice(const Dialect& dialect, const Column& column, String field, const BadRow& row) {
  if (std::string advice = format_advice(dialect, row); !advice.empty()) return advice;
  const std::string nullable = type_name({column.name, column.type, 1});
  std::string advice = field.is_null()   ? concat("declare the column as ", nullable)
                       : field.size == 0 ? "a quoted empty field is null only with nullEscape : \"\""
                                         : value_advice(dialect, column, field.view());
  const bool is_first_row = row.line == dialect.skipped_lines + 1;
  const bool has_digit = std::ranges::any_of(field.view(), ascii::is_digit);
  if (advice.empty() ? may_be_heading(dialect, row) : is_first_row && !has_digit) {
    return advice.empty() ? heading_advice(row) : concat(advice, "; ", heading_advice(row));
  }
  return advice.empty() ? concat("with silent : true, such a field is null in a column of type ", nullable) : advice;
}

std::string encoding_cause(const Dialect& dialect, char byte) {
  const std::string cause = concat("the row is not valid ", encoding_name(dialect.encoding.code_page));
  return dialect.encoding.is_utf8() ? concat(cause, " at the byte ", printable({&byte, 1})) : cause;
}

std::string encoding_advice(const Dialect& dialect, const BadRow& row) {
  if (std::string advice = format_advice(dialect, row); !advice.empty()) return advice;
  if (!dialect.encoding.is_utf8()) return "check the encoding parameter; without it, the file is read as UTF-8";
  return "if the file is Windows-1252 or Latin-1, pass encoding : Encoding.GetEncoding(1252)";
}

}  // namespace usql::rt
