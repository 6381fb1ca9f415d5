// Why a row does not fit, and which parameter would most likely mend it. Nothing is ever guessed on a user's behalf.
#pragma once

#include "runtime/formats/text/row_parser.h"

namespace usql::rt {

struct BadRow {
  std::string_view path;
  uint64_t line;
  std::string_view text;
};

// "path:line: SEVERITY: cause", the row's text, and the advice if there is any.
std::string describe(const BadRow& row, std::string_view severity, std::string_view cause,
                     std::string_view advice = {});

std::string fault_cause(const Dialect& dialect, const ParsedRow& fault);
std::string fault_advice(const Dialect& dialect, const ParsedRow& fault, const BadRow& row);

// `field` is null where the field is empty or the nullEscape.
std::string field_cause(const Column& column, String field);
std::string field_advice(const Dialect& dialect, const Column& column, String field, const BadRow& row);

std::string encoding_cause(const Dialect& dialect, char byte);
std::string encoding_advice(const Dialect& dialect, const BadRow& row);

}  // namespace usql::rt
